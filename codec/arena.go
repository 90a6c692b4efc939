package codec

import (
	"reflect"
	"unsafe"
)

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

// take returns the address of n zero values of a type. It is never nil.
func (a *arena) take(t reflect.Type, n int) unsafe.Pointer {
	switch t {
	case reflect.TypeFor[float64]():
		return unsafe.Pointer(unsafe.SliceData(a.numbers.take(n)))
	case reflect.TypeFor[Player]():
		return unsafe.Pointer(unsafe.SliceData(a.players.take(n)))
	case reflect.TypeFor[string]():
		return unsafe.Pointer(unsafe.SliceData(a.texts.take(n)))
	case reflect.TypeFor[Join]():
		return unsafe.Pointer(unsafe.SliceData(a.joins.take(n)))
	case reflect.TypeFor[int64]():
		return unsafe.Pointer(unsafe.SliceData(a.integers.take(n)))
	case reflect.TypeFor[TicketState]():
		return unsafe.Pointer(unsafe.SliceData(a.states.take(n)))
	}
	if n == 1 {
		return reflect.New(t).UnsafePointer()
	}
	return reflect.MakeSlice(reflect.SliceOf(t), n, n).UnsafePointer()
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
