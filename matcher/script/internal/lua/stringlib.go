package lua

import (
	"slices"
	"strings"
)

func (s *State) openString() {
	library := s.newLibrary("string")
	s.stringMeta = s.NewTable()
	s.SetField(s.stringMeta, "__index", library.Value())
	s.Define(library, Builtins{
		"char":    char,
		"format":  format,
		"gmatch":  gmatch,
		"len":     func(a Args) Value { return Int(len(a.Text(1))) },
		"lower":   rewriting(shiftLetters('A', 'a')),
		"rep":     repeat,
		"reverse": rewriting(slices.Reverse[[]byte]),
		"sub":     func(a Args) Value { return a.substring(between(a.Text(1), a.Int(2), a.OptionalInt(3, -1))) },
		"upper":   rewriting(shiftLetters('a', 'A')),
	})
	s.defineMulti(library, multiBuiltins{"byte": byteValues, "find": find, "gsub": gsub, "match": match})
}

// fromStart turns a position that may count from the end into one that counts from 1.
func fromStart(position int, text string) int {
	if position < 0 {
		return max(0, position+len(text)+1)
	}
	return position
}

func between(text string, first, last int) string {
	first, last = max(1, fromStart(first, text)), min(len(text), fromStart(last, text))
	if first > last {
		return ""
	}
	return text[first-1 : last]
}

func byteValues(a Args) {
	text := a.Text(1)
	first := fromStart(a.OptionalInt(2, 1), text)
	part := between(text, first, a.OptionalInt(3, first))
	if len(part) >= maxResults {
		a.Raise("stack overflow (string slice too long)")
	}
	a.Charge(len(part))
	for i := range len(part) {
		a.push(Int(int(part[i])))
	}
}

func char(a Args) Value {
	text := make([]byte, a.Len())
	for i := range text {
		code := a.Int(i + 1)
		if code < 0 || code > 255 {
			a.Bad(i+1, "invalid value")
		}
		text[i] = byte(code)
	}
	return a.NewString(string(text))
}

func repeat(a Args) Value {
	text, count := a.Text(1), max(0, a.Int(2))
	a.allocate(stringBytes + int(min(int64(len(text))*int64(count), maxInt)))
	return String(strings.Repeat(text, count))
}

// rewriting makes a builtin from a function that changes bytes in place.
func rewriting(change func([]byte)) func(Args) Value {
	return func(a Args) Value {
		text := a.Text(1)
		a.Charge(2 + len(text)/4)
		changed := []byte(text)
		change(changed)
		return a.NewString(string(changed))
	}
}

// shiftLetters changes the case of ASCII letters only, as C does.
func shiftLetters(from, to byte) func([]byte) {
	return func(text []byte) {
		for i, c := range text {
			if c >= from && c < from+26 {
				text[i] = c - from + to
			}
		}
	}
}

// searchStart returns the offset at which find and match begin.
func searchStart(a Args, text string) int {
	return max(0, min(fromStart(a.OptionalInt(3, 1), text)-1, len(text)))
}

func find(a Args) {
	text, pattern := a.Text(1), a.Text(2)
	from := searchStart(a, text)
	a.Charge(len(pattern) / 4)
	if a.Get(4).truthy() || !strings.ContainsAny(pattern, "^$*+?.([%-") {
		findPlain(a, text, pattern, from)
		return
	}
	m := a.newSearch(text, pattern, true)
	if !m.find(from) {
		a.results(Nil)
		return
	}
	a.results(Int(m.start+1), Int(m.end))
	if len(m.captures) > 0 {
		m.pushCaptures()
	}
}

func findPlain(a Args, text, wanted string, from int) {
	const bytesPerStep = 8 // the search slows where the first byte is common
	offset := strings.Index(text[from:], wanted)
	if offset < 0 {
		a.Charge((len(text) - from) / bytesPerStep)
		a.results(Nil)
		return
	}
	a.Charge(offset / bytesPerStep)
	a.results(Int(from+offset+1), Int(from+offset+len(wanted)))
}

func match(a Args) {
	text := a.Text(1)
	if m := a.newSearch(text, a.Text(2), true); m.find(searchStart(a, text)) {
		m.pushCaptures()
	} else {
		a.results(Nil)
	}
}

func gmatch(a Args) Value {
	m, from := a.newSearch(a.Text(1), a.Text(2), false), 0
	a.allocate(functionBytes + 2*cellBytes)
	iterator := &Function{name: "gmatch", multiple: func(Args) {
		if m.find(from) {
			from = max(m.end, m.start+1)
			m.pushCaptures()
		}
	}}
	iterator.upvalues = []*cell{{value: a.Get(1)}, {value: a.Get(2)}} // for Measure
	return iterator.Value()
}

func gsub(a Args) {
	text, replacement := a.Text(1), a.Get(3)
	m, most := a.newSearch(text, a.Text(2), true), a.OptionalInt(4, maxInt)
	if kind := replacement.Type(); !isText(replacement) && kind != "table" && kind != "function" {
		a.Bad(3, "string/function/table expected")
	}
	out := builder{State: a.State}
	count, copied := 0, 0
	for from := 0; count < most && m.find(from); from = max(m.end, m.start+1) {
		out.add(text[copied:m.start])
		m.replace(&out, replacement)
		count, copied = count+1, m.end
		if m.anchored {
			break
		}
	}
	out.add(text[copied:])
	a.results(out.value(), Int(count))
}

// replace adds what gsub puts in place of the present match.
func (m *search) replace(out *builder, replacement Value) {
	var result Value
	switch replacement.ref.(type) {
	case *Table:
		result = m.index(replacement, m.capture(0), "")
	case *Function:
		at := len(m.stack)
		m.pushCaptures()
		m.callFromGo(replacement, at)
		result = m.popFirst(at)
	default:
		template, _ := m.toText(replacement)
		m.expand(out, template)
		return
	}
	text, ok := m.toText(result)
	if !result.truthy() {
		text = m.text[m.start:m.end]
	} else if !ok {
		m.Raise("invalid replacement value (a %s)", result.Type())
	}
	out.add(text)
}

// expand adds a template in which %0 is the match, and %1 to %9 its captures.
func (m *search) expand(out *builder, template string) {
	for {
		plain, rest, found := strings.Cut(template, "%")
		out.add(plain)
		switch {
		case !found:
			return
		case rest == "":
			m.Raise("invalid use of '%%' in replacement string")
		case rest[0] == '0':
			out.add(m.text[m.start:m.end])
		case isDigit(rest[0]):
			text, _ := m.toText(m.capture(int(rest[0] - '1')))
			out.add(text)
		default:
			out.add(rest[:1])
		}
		template = rest[1:]
	}
}

// builder makes a string, and charges for each part before it takes the memory.
type builder struct {
	*State
	text strings.Builder
}

func (b *builder) add(part string) {
	b.allocate(len(part))
	b.text.WriteString(part)
}

func (b *builder) value() Value { return b.substring(b.text.String()) }
