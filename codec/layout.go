package codec

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

// layout is how a Go type looks on the wire. It is worked out once from the json tags, so a field is declared only in
// its struct. Generated code could neither refuse unknown fields nor read 3.0 as 3.
//
// A value is reached by its address, and read as the type that its layout names. Going through a [reflect.Value] for
// each field instead costs the shard's loop a quarter more for a join.
type layout struct {
	goType reflect.Type
	kind   reflect.Kind
	size   uintptr
	// custom is set for a [customType].
	custom func(value unsafe.Pointer) customType
	// element is what a pointer, a list or a map holds.
	element *layout
	fields  []field
}

type field struct {
	name string
	// key is the name in MessagePack.
	key      []byte
	offset   uintptr
	omitZero bool
	// noLimit, from the tag of that name, is the infinity that means the same as leaving the field out.
	noLimit float64
	*layout
}

// list is any slice.
type list struct {
	first            unsafe.Pointer
	length, capacity int
}

// at returns the address of an item of a list whose items have this layout.
func (l *layout) at(items list, i int) unsafe.Pointer {
	return unsafe.Add(items.first, uintptr(i)*l.size)
}

// customType is a type whose form on the wire is not that of its Go type.
type customType interface {
	pack(out []byte) []byte
	unpack(r *reader) *fault
}

var customTypes = map[reflect.Type]func(unsafe.Pointer) customType{
	reflect.TypeFor[Values]():     func(p unsafe.Pointer) customType { return (*Values)(p) },
	reflect.TypeFor[Attributes](): func(p unsafe.Pointer) customType { return (*Attributes)(p) },
	reflect.TypeFor[Latencies]():  func(p unsafe.Pointer) customType { return (*Latencies)(p) },
	reflect.TypeFor[WaitedOn]():   func(p unsafe.Pointer) customType { return (*WaitedOn)(p) },
}

// maxFields lets one word record which fields have been read.
const maxFields = 64

var layouts sync.Map // from reflect.Type to *layout

func layoutOf(t reflect.Type) (*layout, error) {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout), nil
	}
	l, err := newLayout(t)
	if err == nil {
		layouts.Store(t, l)
	}
	return l, err
}

func newLayout(t reflect.Type) (l *layout, err error) {
	l = &layout{goType: t, kind: t.Kind(), size: t.Size(), custom: customTypes[t]}
	switch kind := t.Kind(); {
	case l.custom != nil, kind == reflect.String, kind == reflect.Bool, kind == reflect.Int, kind == reflect.Int64, kind == reflect.Float64:
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map && t.Key() == reflect.TypeFor[string]():
		l.element, err = layoutOf(t.Elem())
	case kind == reflect.Struct:
		l.fields, err = fieldsOf(t)
	default:
		err = fmt.Errorf("the protocol has no %v", t)
	}
	return l, err
}

// fieldsOf lists a struct's tagged fields, and in the place of an embedded struct its own.
func fieldsOf(t reflect.Type) ([]field, error) {
	var fields []field
	for declared := range t.Fields() {
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if name == "-" || name == "" && !declared.Anonymous {
			continue
		}
		l, err := layoutOf(declared.Type)
		if err != nil {
			return nil, err
		}
		if name == "" {
			for _, inner := range l.fields {
				inner.offset += declared.Offset
				fields = append(fields, inner)
			}
			continue
		}
		noLimit, _ := strconv.ParseFloat(declared.Tag.Get("nolimit"), 64) // 0 without the tag
		fields = append(fields, field{name, msgp.AppendString(nil, name), declared.Offset, options == "omitzero", noLimit, l})
	}
	if len(fields) > maxFields {
		return nil, fmt.Errorf("%v has more than %d fields", t, maxFields)
	}
	return fields, nil
}
