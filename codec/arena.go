package codec

import (
	"reflect"
	"unsafe"

	"github.com/muster/muster/internal/slab"
)

// arena is the memory that the commonest values are decoded into. It costs a batch few allocations, and none once it is reused.
type arena struct {
	joins    slab.Of[Join]
	players  slab.Of[Player]
	states   slab.Of[TicketState]
	numbers  slab.Of[float64]
	integers slab.Of[int64]
	texts    slab.Of[string]
}

func (a *arena) reuse() {
	a.joins.Reuse()
	a.players.Reuse()
	a.states.Reuse()
	a.numbers.Reuse()
	a.integers.Reuse()
	a.texts.Reuse()
}

// take returns the address of n zero values of a type. It is never nil.
func (a *arena) take(t reflect.Type, n int) unsafe.Pointer {
	switch t {
	case reflect.TypeFor[float64]():
		return unsafe.Pointer(unsafe.SliceData(a.numbers.Take(n)))
	case reflect.TypeFor[Player]():
		return unsafe.Pointer(unsafe.SliceData(a.players.Take(n)))
	case reflect.TypeFor[string]():
		return unsafe.Pointer(unsafe.SliceData(a.texts.Take(n)))
	case reflect.TypeFor[Join]():
		return unsafe.Pointer(unsafe.SliceData(a.joins.Take(n)))
	case reflect.TypeFor[int64]():
		return unsafe.Pointer(unsafe.SliceData(a.integers.Take(n)))
	case reflect.TypeFor[TicketState]():
		return unsafe.Pointer(unsafe.SliceData(a.states.Take(n)))
	}
	if n == 1 {
		return reflect.New(t).UnsafePointer()
	}
	return reflect.MakeSlice(reflect.SliceOf(t), n, n).UnsafePointer()
}
