package codec

import "reflect"

// arena is the memory that the commonest values are decoded into. It costs a batch few allocations, and none once it is reused.
type arena struct {
	joins    slab[Join]
	players  slab[Player]
	states   slab[TicketState]
	numbers  slab[float64]
	integers slab[int64]
	texts    slab[string]
}

func (a *arena) reuse() {
	a.joins.reuse()
	a.players.reuse()
	a.states.reuse()
	a.numbers.reuse()
	a.integers.reuse()
	a.texts.reuse()
}

// newPointer points v at a zero value.
func (a *arena) newPointer(v reflect.Value) {
	switch pointer := v.Addr().Interface().(type) {
	case **float64:
		*pointer = &a.numbers.take(1)[0]
	case **int64:
		*pointer = &a.integers.take(1)[0]
	case **Join:
		*pointer = &a.joins.take(1)[0]
	case **TicketState:
		*pointer = &a.states.take(1)[0]
	default:
		v.Set(reflect.New(v.Type().Elem()))
	}
}

// newList sets v to a list of zero values, which is never nil.
func (a *arena) newList(v reflect.Value, length int) {
	switch list := v.Addr().Interface().(type) {
	case *[]Player:
		*list = a.players.take(length)
	case *[]string:
		*list = a.texts.take(length)
	default:
		v.Set(reflect.MakeSlice(v.Type(), length, length))
	}
}

// slab holds the values given out of its latest block.
type slab[T any] []T

// take returns n zero values, and never nil.
func (s *slab[T]) take(n int) []T {
	if cap(*s)-len(*s) < n || *s == nil {
		*s = make([]T, 0, max(n, 2*cap(*s)))
	}
	first := len(*s)
	*s = (*s)[:first+n]
	return (*s)[first : first+n : first+n]
}

func (s *slab[T]) reuse() {
	// mostKept covers a full batch. A larger block comes from an odd request, and is not worth keeping.
	const mostKept = 4 * MaxBatch
	clear(*s)
	if cap(*s) > mostKept {
		*s = nil
	}
	*s = (*s)[:0]
}
