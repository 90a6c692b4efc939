package lua

import "strings"

const maxCaptures = 32

// search looks for a Lua pattern in a text, by backtracking. Every attempt is charged, so a pattern
// that backtracks without end runs out of steps like any loop.
type search struct {
	*State
	text, pattern string
	anchored      bool

	// The latest match.
	start, end int
	captures   []capture
}

type capture struct{ start, end int }

// The end of a capture that has none.
const (
	stillOpen    = -1
	onlyPosition = -2 // "()"
)

const noMatch = -1

func (s *State) newSearch(text, pattern string, mayAnchor bool) *search {
	s.allocate(96)
	m := &search{State: s, text: text, pattern: pattern}
	if mayAnchor {
		m.pattern, m.anchored = strings.CutPrefix(pattern, "^")
	}
	return m
}

// find looks for the first match at or after an offset.
func (m *search) find(from int) bool {
	for m.start = from; m.start <= len(m.text); m.start++ {
		m.captures = m.captures[:0]
		m.end = m.matchAt(m.start, m.pattern)
		if m.end != noMatch || m.anchored {
			return m.end != noMatch
		}
	}
	return false
}

// matchAt returns where a match of the rest of the pattern ends, if one starts at the offset.
func (m *search) matchAt(at int, pattern string) int {
	for at != noMatch && pattern != "" {
		m.Charge(2)
		switch {
		case strings.HasPrefix(pattern, "()"):
			return m.openCapture(capture{at, onlyPosition}, pattern[2:])
		case pattern[0] == '(':
			return m.openCapture(capture{at, stillOpen}, pattern[1:])
		case pattern[0] == ')':
			return m.closeCapture(at, pattern[1:])
		case pattern == "$" && at < len(m.text):
			return noMatch
		case pattern == "$":
			return at
		case strings.HasPrefix(pattern, "%b"):
			at, pattern = m.balanced(at, pattern[2:])
		case strings.HasPrefix(pattern, "%f"):
			at, pattern = m.frontier(at, pattern[2:])
		case len(pattern) > 1 && pattern[0] == '%' && isDigit(pattern[1]):
			at, pattern = m.backReference(at, int(pattern[1])-'1'), pattern[2:]
		default:
			class, rest := m.cutClass(pattern)
			if rest != "" && strings.IndexByte("?*+-", rest[0]) >= 0 {
				return m.repeated(at, class, rest[0], rest[1:])
			}
			if !m.accepts(class, at) {
				return noMatch
			}
			at, pattern = at+1, rest
		}
	}
	return at
}

// repeated matches a class with a quantifier, and then the rest of the pattern.
func (m *search) repeated(at int, class string, quantifier byte, rest string) int {
	if quantifier == '-' {
		for ; ; at++ {
			if end := m.matchAt(at, rest); end != noMatch || !m.accepts(class, at) {
				return end
			}
		}
	}
	shortest, longest := at, at
	for m.accepts(class, longest) && (quantifier != '?' || longest == at) {
		longest++
	}
	if quantifier == '+' {
		shortest++
	}
	for ; longest >= shortest; longest-- {
		if end := m.matchAt(longest, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *search) openCapture(c capture, rest string) int {
	if len(m.captures) == maxCaptures {
		m.Raise("too many captures")
	}
	m.captures = append(m.captures, c)
	end := m.matchAt(c.start, rest)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *search) closeCapture(at int, rest string) int {
	innermost := len(m.captures) - 1
	for innermost >= 0 && m.captures[innermost].end != stillOpen {
		innermost--
	}
	if innermost < 0 {
		m.Raise("invalid pattern capture")
	}
	m.captures[innermost].end = at
	end := m.matchAt(at, rest)
	if end == noMatch {
		m.captures[innermost].end = stillOpen
	}
	return end
}

func (m *search) backReference(at, n int) int {
	if n < 0 || n >= len(m.captures) || m.captures[n].end == stillOpen {
		m.Raise("invalid capture index")
	}
	c := m.captures[n]
	m.Charge(max(0, c.end-c.start) / scannedPerStep)
	if c.end == onlyPosition || !strings.HasPrefix(m.text[at:], m.text[c.start:c.end]) {
		return noMatch
	}
	return at + c.end - c.start
}

// balanced matches %bxy, given the pattern from x on.
func (m *search) balanced(at int, pattern string) (end int, rest string) {
	if len(pattern) < 2 {
		m.Raise("unbalanced pattern")
	}
	if at == len(m.text) || m.text[at] != pattern[0] {
		return noMatch, ""
	}
	depth := 1
	for end = at + 1; end < len(m.text); end++ {
		m.Charge(1)
		switch m.text[end] {
		case pattern[1]:
			depth--
		case pattern[0]:
			depth++
		}
		if depth == 0 {
			return end + 1, pattern[2:]
		}
	}
	return noMatch, ""
}

// frontier matches %f[set], given the pattern from the set on. Beyond both ends of the text is a zero byte.
func (m *search) frontier(at int, pattern string) (end int, rest string) {
	if !strings.HasPrefix(pattern, "[") {
		m.Raise("missing '[' after '%%f' in pattern")
	}
	set, rest := m.cutClass(pattern)
	var before, after byte
	if at > 0 {
		before = m.text[at-1]
	}
	if at < len(m.text) {
		after = m.text[at]
	}
	if inSet(set, before) || !inSet(set, after) {
		return noMatch, ""
	}
	return at, rest
}

// cutClass takes what matches one byte off the front of a pattern: x, %x or a set.
func (m *search) cutClass(pattern string) (class, rest string) {
	size := 1
	switch pattern[0] {
	case '%':
		size = 2
		if len(pattern) < size {
			m.Raise("malformed pattern (ends with '%%')")
		}
	case '[':
		size = m.setSize(pattern)
	}
	return pattern[:size], pattern[size:]
}

func (m *search) setSize(pattern string) int {
	first := 1
	if strings.HasPrefix(pattern, "[^") {
		first = 2
	}
	for i := first; i < len(pattern); i++ {
		if pattern[i] == '%' {
			i++
		} else if pattern[i] == ']' && i > first {
			m.Charge(i / 4)
			return i + 1
		}
	}
	m.Raise("malformed pattern (missing ']')")
	return 0
}

// accepts reports whether the text has a byte of the class at an offset.
func (m *search) accepts(class string, at int) bool {
	m.Charge(1 + len(class)/4)
	if at >= len(m.text) {
		return false
	}
	switch c := m.text[at]; class[0] {
	case '.':
		return true
	case '%':
		return inEscape(class[1], c)
	case '[':
		return inSet(class, c)
	default:
		return class[0] == c
	}
}

func inSet(set string, c byte) bool {
	members, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for members != "" {
		found, size := members[0] == c, 1
		if len(members) >= 2 && members[0] == '%' {
			found, size = inEscape(members[1], c), 2
		} else if len(members) >= 3 && members[1] == '-' {
			found, size = members[0] <= c && c <= members[2], 3
		}
		if found {
			return !negated
		}
		members = members[size:]
	}
	return negated
}

const lowerCaseBit = 'a' - 'A'

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isLower(c | lowerCaseBit) }

// inEscape reports whether c is in the class that % and a letter name, or is the escaped byte itself.
func inEscape(letter, c byte) bool {
	var in bool
	switch letter | lowerCaseBit {
	case 'a':
		in = isLetter(c)
	case 'c':
		in = c < ' ' || c == 127
	case 'd':
		in = isDigit(c)
	case 'l':
		in = isLower(c)
	case 'p':
		in = c > ' ' && c < 127 && !isLetter(c) && !isDigit(c)
	case 's':
		in = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		in = isLetter(c) && !isLower(c)
	case 'w':
		in = isLetter(c) || isDigit(c)
	case 'x':
		in = isDigit(c) || isLetter(c) && c|lowerCaseBit <= 'f'
	case 'z':
		in = c == 0
	default:
		return letter == c
	}
	return in == isLower(letter) // a capital is the complement
}

// capture returns a capture of the latest match, from 0. A pattern without any captures the whole match.
func (m *search) capture(n int) Value {
	switch {
	case n == 0 && len(m.captures) == 0:
		return m.substring(m.text[m.start:m.end])
	case n >= len(m.captures):
		m.Raise("invalid capture index")
	case m.captures[n].end == stillOpen:
		m.Raise("unfinished capture")
	case m.captures[n].end == onlyPosition:
		return Int(m.captures[n].start + 1)
	}
	return m.substring(m.text[m.captures[n].start:m.captures[n].end])
}

func (m *search) pushCaptures() {
	for n := range max(1, len(m.captures)) {
		m.push(m.capture(n))
	}
}
