package lua

import (
	"math"
	"strings"
)

// maxIndexChain is how many tables __index or __newindex may lead through.
const maxIndexChain = 100

func (s *State) metatable(v Value) *Table {
	switch ref := v.ref.(type) {
	case *Table:
		return ref.meta
	case string:
		return s.stringMeta
	default:
		return nil
	}
}

func (s *State) metamethod(v Value, event string) Value {
	if meta := s.metatable(v); meta != nil {
		s.steps += 2
		return s.Field(meta, event)
	}
	return Nil
}

func (s *State) callMetamethod(handler Value, args ...Value) Value {
	at := len(s.stack)
	s.stack = append(s.stack, args...)
	s.call(callee{value: handler}, at)
	return s.popFirst(at)
}

// eitherMetamethod returns the first operand's handler, or else the second's.
func (s *State) eitherMetamethod(a, b Value, event string) Value {
	if handler := s.metamethod(a, event); !handler.IsNil() {
		return handler
	}
	return s.metamethod(b, event)
}

// compareByMetamethod asks a handler that both operands have.
func (s *State) compareByMetamethod(a, b Value, event string) (result, handled bool) {
	handler := s.metamethod(a, event)
	if handler.IsNil() || handler != s.metamethod(b, event) {
		return false, false
	}
	return s.callMetamethod(handler, a, b).truthy(), true
}

// typeError takes the name by which the source knows the value, such as "local 'x'", if it has one.
func (s *State) typeError(action string, v Value, name string) {
	if name == "" {
		s.Raise("attempt to %s a %s value", action, v.Type())
	}
	s.Raise("attempt to %s %s (a %s value)", action, name, v.Type())
}

// index returns object[key].
func (s *State) index(object, key Value, name string) Value {
	for range maxIndexChain {
		switch ref := object.ref.(type) {
		case *Table:
			if value := s.get(ref, key); !value.IsNil() || ref.meta == nil {
				return value
			}
		case *Userdata:
			s.steps++
			field, _ := s.toText(key)
			return ref.fields.Field(s, field)
		case string:
		default:
			s.typeError("index", object, name)
		}
		handler := s.metamethod(object, "__index")
		switch handler.ref.(type) {
		case nil:
			return Nil
		case *Function:
			return s.callMetamethod(handler, object, key)
		}
		object, name = handler, ""
	}
	s.Raise("loop in gettable")
	return Nil
}

// setIndex does object[key] = value.
func (s *State) setIndex(object, key, value Value, name string) {
	for range maxIndexChain {
		t, ok := object.ref.(*Table)
		if object.AsUserdata() != nil {
			field, _ := s.toText(key)
			s.Raise("cannot set %q of a read-only value", field)
		} else if !ok {
			s.typeError("index", object, name)
		}
		handler := s.metamethod(object, "__newindex")
		if handler.IsNil() || !s.get(t, key).IsNil() {
			s.set(t, key, value)
			return
		}
		if _, ok := handler.AsFunction(); ok {
			s.callMetamethod(handler, object, key, value)
			return
		}
		object, name = handler, ""
	}
	s.Raise("loop in settable")
}

// arithmetic is one of + - * / % ^, or negation.
type arithmetic byte

const negation arithmetic = '_'

var arithmeticEvents = map[arithmetic]string{
	'+': "__add", '-': "__sub", '*': "__mul", '/': "__div", '%': "__mod", '^': "__pow", negation: "__unm",
}

func (s *State) calculate(op arithmetic, x, y float64) float64 {
	switch op {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '/':
		return x / y
	case '%':
		return x - float64(math.Floor(x/y)*y) // the conversion forbids a fused multiply-add, which rounds otherwise
	case '^':
		return s.power(x, y)
	default:
		return -x
	}
}

// calculateAny is calculate for operands that are not both numbers.
func (s *State) calculateAny(op arithmetic, a, b Value, names [2]string) Value {
	x, xOK := s.toNumber(a)
	y, yOK := s.toNumber(b)
	if xOK && yOK {
		return Number(s.calculate(op, x, y))
	}
	handler := s.eitherMetamethod(a, b, arithmeticEvents[op])
	if handler.IsNil() && xOK {
		s.typeError("perform arithmetic on", b, names[1])
	} else if handler.IsNil() {
		s.typeError("perform arithmetic on", a, names[0])
	}
	return s.callMetamethod(handler, a, b)
}

// rawEqual is ==, with the charge for comparing long strings.
func (s *State) rawEqual(a, b Value) bool {
	if x, ok := a.AsString(); ok {
		y, ok := b.AsString()
		s.steps += min(len(x), len(y)) / scannedPerStep
		return ok && x == y
	}
	return a == b
}

func (s *State) equal(a, b Value) bool {
	if s.rawEqual(a, b) {
		return true
	}
	if t, ok := a.ref.(*Table); !ok || t.meta == nil {
		return false
	}
	result, _ := s.compareByMetamethod(a, b, "__eq")
	return result
}

// less is a < b, or a <= b.
func (s *State) less(a, b Value, orEqual bool) bool {
	switch x := a.ref.(type) {
	case isNumber:
		if y, ok := b.AsNumber(); ok {
			return a.number < y || orEqual && a.number == y
		}
	case string:
		if y, ok := b.AsString(); ok {
			s.Charge(1 + min(len(x), len(y))/scannedPerStep)
			return x < y || orEqual && x == y
		}
	}
	if a.Type() != b.Type() {
		s.Raise("attempt to compare %s with %s", a.Type(), b.Type())
	}
	if orEqual {
		if result, handled := s.compareByMetamethod(a, b, "__le"); handled {
			return result
		}
		a, b = b, a // a <= b is then not (b < a)
	}
	result, handled := s.compareByMetamethod(a, b, "__lt")
	if !handled {
		s.Raise("attempt to compare two %s values", a.Type())
	}
	return result != orEqual
}

func isText(v Value) bool {
	switch v.ref.(type) {
	case string, isNumber:
		return true
	default:
		return false
	}
}

// concatenate pops the values from at up and joins them, from the right as ".." does.
func (s *State) concatenate(at int, names []string) Value {
	for len(s.stack) > at+1 {
		top := len(s.stack)
		first := top
		for first > at && isText(s.stack[first-1]) {
			first--
		}
		if top-first >= 2 {
			s.stack = append(s.stack[:first], s.join(s.stack[first:], ""))
			continue
		}
		a, b := s.stack[top-2], s.stack[top-1]
		handler := s.eitherMetamethod(a, b, "__concat")
		if handler.IsNil() && isText(a) {
			s.typeError("concatenate", b, names[top-1-at])
		} else if handler.IsNil() {
			s.typeError("concatenate", a, names[top-2-at])
		}
		result := s.callMetamethod(handler, a, b)
		s.stack = append(s.stack[:top-2], result)
	}
	return s.popFirst(at)
}

// join takes strings and numbers.
func (s *State) join(values []Value, separator string) Value {
	parts, size := make([]string, 0, 8), 0
	for _, v := range values {
		text, _ := s.toText(v)
		parts = append(parts, text)
		size += len(text) + len(separator)
	}
	s.allocate(stringBytes*(2+len(parts)) + size)
	return String(strings.Join(parts, separator))
}
