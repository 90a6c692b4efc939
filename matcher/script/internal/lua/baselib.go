package lua

import (
	"errors"
	"strconv"
	"strings"
)

// maxResults is the most values that a builtin returns.
const maxResults = 8000

func (s *State) openBase() {
	s.next, s.nextItem = &Function{name: "next", multiple: next}, &Function{name: "ipairs", multiple: nextItem}
	s.SetField(s.globals, "_G", s.globals.Value())
	s.SetField(s.globals, "_VERSION", String("Lua 5.1"))
	s.SetField(s.globals, "next", s.next.Value())
	s.Define(s.globals, Builtins{
		"getmetatable": getMetatable,
		"rawequal":     func(a Args) Value { return Bool(a.rawEqual(a.given(1), a.given(2))) },
		"rawget":       func(a Args) Value { return a.get(a.Table(1), a.given(2)) },
		"rawset":       rawSet,
		"setmetatable": setMetatable,
		"tonumber":     toNumber,
		"tostring":     func(a Args) Value { return a.ToString(a.given(1)) },
		"type":         func(a Args) Value { return a.NewString(a.given(1).Type()) },
	})
	s.defineMulti(s.globals, multiBuiltins{
		"assert": assert,
		"error":  raise,
		"ipairs": func(a Args) { a.results(s.nextItem.Value(), a.Table(1).Value(), Int(0)) },
		"pairs":  func(a Args) { a.results(s.next.Value(), a.Table(1).Value(), Nil) },
		"pcall":  pcall,
		"print":  func(Args) {},
		"select": selectArguments,
		"unpack": unpack,
		"xpcall": xpcall,
	})
}

func next(a Args) {
	t := a.Table(1)
	if e, _ := a.entryFrom(t, a.positionAfter(t, a.Get(2))); e.key.IsNil() {
		a.results(Nil)
	} else {
		a.results(e.key, e.value)
	}
}

func nextItem(a Args) {
	key := Int(a.Int(2) + 1)
	if item := a.get(a.Table(1), key); !item.IsNil() {
		a.results(key, item)
	}
}

func rawSet(a Args) Value {
	a.set(a.Table(1), a.given(2), a.given(3))
	return a.Get(1)
}

func getMetatable(a Args) Value {
	if shown := a.metamethod(a.given(1), "__metatable"); !shown.IsNil() {
		return shown
	}
	if meta := a.metatable(a.Get(1)); meta != nil {
		return meta.Value()
	}
	return Nil
}

func setMetatable(a Args) Value {
	t := a.Table(1)
	meta, isTable := a.Get(2).ref.(*Table)
	if a.Len() < 2 || !isTable && !a.Get(2).IsNil() {
		a.Bad(2, "nil or table expected")
	}
	if !a.metamethod(t.Value(), "__metatable").IsNil() {
		a.Raise("cannot change a protected metatable")
	}
	t.meta = meta
	return t.Value()
}

func toNumber(a Args) Value {
	base := a.OptionalInt(2, 10)
	if base == 10 {
		if x, ok := a.toNumber(a.given(1)); ok {
			return Number(x)
		}
		return Nil
	}
	text := a.Text(1)
	if base < 2 || base > 36 {
		a.Bad(2, "base out of range")
	}
	a.Charge(convertSteps + len(text))
	digits, negative := strings.CutPrefix(strings.ToLower(strings.Trim(text, spaces)), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return Nil
	}
	if negative && err == nil {
		n = -n // as C's strtoul wraps it
	}
	return Number(float64(n))
}

func assert(a Args) {
	switch {
	case a.given(1).truthy():
		a.results(a.values...)
	case a.Get(2).IsNil():
		a.Raise("assertion failed!")
	default:
		a.Raise("%s", a.Text(2))
	}
}

// raise is Lua's error.
func raise(a Args) {
	value, level := a.Get(1), a.OptionalInt(2, 1)
	if message, ok := a.toText(value); ok && level > 0 {
		line := 0
		if level == 1 {
			line = a.line
		} else if up := len(a.callLines) - (level - 1); up >= 0 {
			line = a.callLines[up]
		}
		value = a.NewString(a.position(line) + message)
	}
	panic(&Error{value})
}

// try pushes true and the function's results, or returns its error. Running out of steps is not caught.
func (s *State) try(function Value, args ...Value) *Error {
	s.Charge(2 * callSteps)
	err := s.protect(func() {
		s.push(Bool(true))
		at := len(s.stack)
		s.stack = append(s.stack, args...)
		s.callFromGo(function, at)
	})
	if err != nil && s.OutOfSteps() {
		s.runOut()
	}
	return err
}

func pcall(a Args) {
	function := a.given(1)
	if err := a.try(function, a.values[1:]...); err != nil {
		a.results(Bool(false), err.Value)
	}
}

func xpcall(a Args) {
	handler, at := a.given(2), len(a.stack)
	err := a.try(a.Get(1))
	if err == nil {
		return
	}
	if a.try(handler, err.Value) != nil {
		a.results(Nil, String("error in error handling"))
	}
	a.setTop(at + 2)
	a.stack[at] = Bool(false)
}

func selectArguments(a Args) {
	if text, _ := a.Get(1).AsString(); strings.HasPrefix(text, "#") {
		a.results(Int(a.Len() - 1))
		return
	}
	first := a.Int(1)
	if first < 0 {
		first += a.Len()
	}
	if first < 1 {
		a.Bad(1, "index out of range")
	}
	a.results(a.values[min(first, a.Len()):]...)
}

func unpack(a Args) {
	t := a.Table(1)
	first, last := a.OptionalInt(2, 1), a.OptionalInt(3, a.length(t))
	if last-first >= maxResults {
		a.Raise("too many results to unpack")
	}
	for i := first; i <= last; i++ {
		a.Charge(1)
		a.push(a.get(t, Int(i)))
	}
}
