package lua

import (
	"maps"
	"math"
	"slices"
)

// Args is a call of a builtin. Arguments are numbered from 1, and a method that finds the wrong type raises an error.
type Args struct {
	*State
	values   []Value
	function *Function
}

// Builtins are functions with one result, by name.
type Builtins map[string]func(Args) Value

// multiBuiltins push any number of results.
type multiBuiltins map[string]func(Args)

// Define adds functions to a table, in the order of their names so that pairs repeats itself.
func (s *State) Define(t *Table, builtins Builtins) {
	for _, name := range slices.Sorted(maps.Keys(builtins)) {
		s.SetField(t, name, (&Function{name: name, single: builtins[name]}).Value())
	}
}

func (s *State) defineMulti(t *Table, builtins multiBuiltins) {
	for _, name := range slices.Sorted(maps.Keys(builtins)) {
		s.SetField(t, name, (&Function{name: name, multiple: builtins[name]}).Value())
	}
}

func (s *State) newLibrary(name string) *Table {
	library := s.NewTable()
	s.SetField(s.globals, name, library.Value())
	return library
}

func (a Args) results(values ...Value) { a.stack = append(a.stack, values...) }

// Len returns the number of arguments.
func (a Args) Len() int { return len(a.values) }

// Get returns an argument, or nil.
func (a Args) Get(n int) Value {
	if n > len(a.values) {
		return Nil
	}
	return a.values[n-1]
}

// Bad raises an error about an argument.
func (a Args) Bad(n int, problem string) {
	a.Raise("bad argument #%d to '%s' (%s)", n, a.function.name, problem)
}

func (a Args) wrongType(n int, want string) {
	got := "no value"
	if n <= len(a.values) {
		got = a.Get(n).Type()
	}
	a.Bad(n, want+" expected, got "+got)
}

func (a Args) given(n int) Value {
	if n > len(a.values) {
		a.Bad(n, "value expected")
	}
	return a.values[n-1]
}

// Number returns a number, or a string that spells one.
func (a Args) Number(n int) float64 {
	x, ok := a.toNumber(a.Get(n))
	if !ok {
		a.wrongType(n, "number")
	}
	return x
}

// maxInt is beyond the length of any string or list, and leaves room for sums in an int of 32 bits.
const maxInt = 1 << 30

// Int returns a number without its fraction.
func (a Args) Int(n int) int {
	x := a.Number(n)
	if math.IsNaN(x) {
		a.Bad(n, "number expected, got nan")
	}
	return int(max(-maxInt, min(x, maxInt)))
}

// OptionalInt is Int for an argument that may be nil.
func (a Args) OptionalInt(n, otherwise int) int {
	if a.Get(n).IsNil() {
		return otherwise
	}
	return a.Int(n)
}

// Text returns a string, or a number as one.
func (a Args) Text(n int) string {
	text, ok := a.toText(a.Get(n))
	if !ok {
		a.wrongType(n, "string")
	}
	return text
}

// Table returns a table.
func (a Args) Table(n int) *Table {
	t, ok := a.Get(n).ref.(*Table)
	if !ok {
		a.wrongType(n, "table")
	}
	return t
}
