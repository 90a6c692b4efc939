package lua

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Value is any Lua value. The zero Value is nil, and == is Lua's rawequal.
type Value struct {
	// ref is nil, isNumber, a bool, a string, a *Table, a *Function or a *Userdata.
	// In the stack slot of a local that a closure has captured, it is a *cell.
	ref    any
	number float64
}

// isNumber marks a number, which is held beside ref so that making one allocates nothing.
type isNumber struct{}

// Nil is nil.
var Nil Value

// Number returns x as a value.
func Number(x float64) Value { return Value{isNumber{}, x} }

// Int returns n as a value.
func Int(n int) Value { return Number(float64(n)) }

// Bool returns b as a value.
func Bool(b bool) Value { return Value{ref: b} }

// String returns a constant as a value. [State.NewString] is for text that a program may pile up.
func String(text string) Value { return Value{ref: text} }

// NewString returns text as a value, and charges for it.
func (s *State) NewString(text string) Value {
	s.allocate(stringBytes + len(text))
	return String(text)
}

// substring copies the part, which would otherwise keep the whole in memory, uncounted.
func (s *State) substring(part string) Value { return s.NewString(strings.Clone(part)) }

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.ref == nil }

// AsNumber returns v if it is a number.
func (v Value) AsNumber() (float64, bool) {
	_, ok := v.ref.(isNumber)
	return v.number, ok
}

// AsString returns v if it is a string.
func (v Value) AsString() (string, bool) {
	text, ok := v.ref.(string)
	return text, ok
}

// AsBool returns v if it is true or false.
func (v Value) AsBool() (b, ok bool) {
	b, ok = v.ref.(bool)
	return b, ok
}

// AsFunction returns v if it is a function.
func (v Value) AsFunction() (*Function, bool) {
	f, ok := v.ref.(*Function)
	return f, ok
}

// AsUserdata returns what v stands for, or nil if it is no userdata.
func (v Value) AsUserdata() Fields {
	if u, ok := v.ref.(*Userdata); ok {
		return u.fields
	}
	return nil
}

func (v Value) truthy() bool {
	b, isBool := v.ref.(bool)
	return b || !isBool && v.ref != nil
}

// Type returns what Lua's type function does.
func (v Value) Type() string {
	switch v.ref.(type) {
	case nil:
		return "nil"
	case isNumber:
		return "number"
	case bool:
		return "boolean"
	case string:
		return "string"
	case *Table:
		return "table"
	case *Function:
		return "function"
	default:
		return "userdata"
	}
}

// Describe is for messages: it gives nil, a boolean or a number itself, and the type of anything else.
func (v Value) Describe() string {
	switch ref := v.ref.(type) {
	case nil:
		return "nil"
	case bool:
		return strconv.FormatBool(ref)
	case isNumber:
		return formatNumber(v.number)
	default:
		return "a " + v.Type()
	}
}

// object is the part that tables, functions and userdata have in common.
type object struct {
	id   uint32 // stands in for an address, which would differ from run to run; 0 until asked for
	mark uint32 // the latest Measure that reached it
}

func (o *object) header() *object { return o }

type hasHeader interface{ header() *object }

// Function is a Lua closure, or a builtin with either one result or any number.
type Function struct {
	object
	code     *functionCode
	upvalues []*cell

	name     string
	single   func(Args) Value
	multiple func(Args) // pushes its results
}

// cell holds a local that closures share.
type cell struct {
	object
	value Value
}

// Value returns f as a value.
func (f *Function) Value() Value { return Value{ref: f} }

// Line returns the line at which f is defined, or 0 for a builtin.
func (f *Function) Line() int {
	if f.code == nil {
		return 0
	}
	return f.code.line
}

// Fields is a Go value that a program can read, but not change.
type Fields interface {
	Field(s *State, name string) Value
}

// Userdata shows [Fields] to a program. It can be part of the struct that it shows, which saves an allocation.
type Userdata struct {
	object
	fields Fields
}

// InitUserdata makes u show fields, and returns it as a value.
func (s *State) InitUserdata(u *Userdata, fields Fields) Value {
	s.allocate(userdataBytes)
	u.fields = fields
	return Value{ref: u}
}

// toNumber converts as arithmetic does: a number, or a string that spells one.
func (s *State) toNumber(v Value) (float64, bool) {
	if text, ok := v.AsString(); ok {
		s.Charge(convertSteps + len(text))
		return parseNumber(text)
	}
	return v.AsNumber()
}

// toText converts as ".." does: a string, or a number.
func (s *State) toText(v Value) (string, bool) {
	if x, ok := v.AsNumber(); ok {
		s.Charge(convertSteps)
		return formatNumber(x), true
	}
	return v.AsString()
}

// ToString is Lua's tostring.
func (s *State) ToString(v Value) Value {
	if handler := s.metamethod(v, "__tostring"); !handler.IsNil() {
		return s.Call(handler, v)
	}
	s.Charge(convertSteps)
	switch ref := v.ref.(type) {
	case string:
		return v
	case hasHeader:
		if ref.header().id == 0 {
			s.lastID++
			ref.header().id = s.lastID
		}
		return s.NewString(fmt.Sprintf("%s: 0x%08x", v.Type(), ref.header().id))
	default:
		return s.NewString(v.Describe())
	}
}

const spaces = " \t\n\v\f\r"

// parseNumber reads what C's strtod does, with spaces around it.
func parseNumber(text string) (float64, bool) {
	text = strings.Trim(text, spaces)
	if strings.Contains(text, "_") { // Go allows 0x1_0
		return 0, false
	}
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
		text += "p0" // Go wants an exponent in hexadecimal
	}
	x, err := strconv.ParseFloat(text, 64)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

// formatNumber writes what C's %.14g does.
func formatNumber(x float64) string {
	switch {
	case x == math.Trunc(x) && x != 0 && math.Abs(x) < 1e14:
		return strconv.FormatInt(int64(x), 10)
	case isFinite(x):
		return strconv.FormatFloat(x, 'g', 14, 64)
	}
	name := "inf"
	if math.IsNaN(x) {
		name = "nan"
	}
	if math.Signbit(x) {
		return "-" + name
	}
	return name
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
