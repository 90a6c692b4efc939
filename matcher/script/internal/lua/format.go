package lua

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// directive is one conversion of string.format, such as %-8.2f.
type directive struct {
	flags            string
	width, precision int // the precision is -1 if none is given
	verb             byte
}

func format(a Args) Value {
	template, out := a.Text(1), builder{State: a.State}
	for n := 2; ; {
		plain, rest, found := strings.Cut(template, "%")
		out.add(plain)
		if !found {
			return out.value()
		}
		if strings.HasPrefix(rest, "%") {
			out.add("%")
			template = rest[1:]
			continue
		}
		if n > a.Len() {
			a.Bad(n, "no value")
		}
		var d directive
		d, template = a.cutDirective(rest)
		a.Charge(2 * convertSteps)
		out.add(d.apply(a, n))
		n++
	}
}

// cutDirective reads what follows a %.
func (s *State) cutDirective(text string) (d directive, rest string) {
	rest = strings.TrimLeft(text, "-+ #0")
	d = directive{flags: text[:len(text)-len(rest)], precision: -1}
	if len(d.flags) > 5 {
		s.Raise("invalid format (repeated flags)")
	}
	d.width, rest = s.cutSize(rest)
	if strings.HasPrefix(rest, ".") {
		d.precision, rest = s.cutSize(rest[1:])
	}
	if rest == "" {
		s.Raise("invalid option '%%' to 'format'")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func (s *State) cutSize(text string) (size int, rest string) {
	for digits := 0; text != "" && isDigit(text[0]); digits++ {
		if digits == 2 {
			s.Raise("invalid format (width or precision too long)")
		}
		size, text = 10*size+int(text[0]-'0'), text[1:]
	}
	return size, text
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

func (d directive) apply(a Args, n int) string {
	switch d.verb {
	case 'c':
		return d.pad("", string([]byte{byte(a.Int(n))}), false)
	case 's':
		text := a.Text(n)
		if d.precision >= 0 {
			text = text[:min(len(text), d.precision)]
		}
		return d.pad("", text, false)
	case 'q':
		text := a.Text(n)
		a.Charge(len(text) / 2)
		return `"` + quoter.Replace(text) + `"`
	case 'd', 'i', 'u', 'o', 'x', 'X':
		x := a.Number(n)
		if signed := d.verb == 'd' || d.verb == 'i'; !(x >= -1<<63 && x < 1<<63 || !signed && x >= 0 && x < 1<<64) {
			a.Bad(n, "number has no integer representation")
		}
		return d.integer(x)
	case 'e', 'E', 'f', 'g', 'G':
		x := a.Number(n)
		if _, exponent := math.Frexp(x); d.verb == 'f' || d.precision > 15 {
			a.Charge(30 + 2*max(exponent, -exponent) + d.precision) // these take long arithmetic
		}
		return d.float(x)
	default:
		a.Raise("invalid option '%%%c' to 'format'", d.verb)
		return ""
	}
}

func (d directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has('+'):
		return "+"
	case d.has(' '):
		return " "
	default:
		return ""
	}
}

func (d directive) integer(x float64) string {
	magnitude, prefix := uint64(math.Abs(x)), ""
	if d.verb == 'd' || d.verb == 'i' {
		prefix = d.sign(x <= -1)
	} else if x < 0 {
		magnitude = -magnitude
	}
	base := 10
	switch d.verb {
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	digits := strconv.FormatUint(magnitude, base)
	if magnitude == 0 && d.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(0, d.precision-len(digits))) + digits
	if d.has('#') && base == 16 && magnitude != 0 {
		prefix = "0x"
	} else if d.has('#') && base == 8 && !strings.HasPrefix(digits, "0") {
		prefix = "0"
	}
	return d.inCase(d.pad(prefix, digits, d.precision < 0))
}

func (d directive) float(x float64) string {
	sign := d.sign(math.Signbit(x))
	if !isFinite(x) {
		return d.inCase(d.pad(sign, formatNumber(math.Abs(x)), false))
	}
	precision, verb := d.precision, "%.*"
	if precision < 0 {
		precision = 6
	}
	if d.verb|lowerCaseBit == 'g' {
		precision = max(precision, 1)
	}
	if d.has('#') {
		verb = "%#.*"
	}
	return d.pad(sign, fmt.Sprintf(verb+string(d.verb), precision, math.Abs(x)), true)
}

func (d directive) inCase(text string) string {
	if isLower(d.verb) {
		return text
	}
	return strings.ToUpper(text)
}

// pad fills the width, which counts bytes. Zeros go between the sign and the digits.
func (d directive) pad(sign, body string, mayUseZeros bool) string {
	missing := max(0, d.width-len(sign)-len(body))
	switch {
	case d.has('-'):
		return sign + body + strings.Repeat(" ", missing)
	case d.has('0') && mayUseZeros:
		return sign + strings.Repeat("0", missing) + body
	default:
		return strings.Repeat(" ", missing) + sign + body
	}
}
