package codec

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/tinylib/msgp/msgp"
)

// layout is how a Go type looks on the wire. It is worked out once from the json tags, so a field is declared only in
// its struct. MessagePack libraries that reflect on every value cost a join as much as NATS does, and generated code
// can neither refuse unknown fields nor read 3.0 as 3.
type layout struct {
	kind reflect.Kind
	// custom is set for a [customType].
	custom bool
	// element is what a pointer, a list or a map holds.
	element *layout
	fields  []field
}

type field struct {
	name string
	// key is the name in MessagePack.
	key      []byte
	index    []int
	omitZero bool
	// noLimit, from the tag of that name, is the infinity that means the same as leaving the field out.
	noLimit float64
	*layout
}

// of returns the field in its struct, which may hold it in an embedded one.
func (f *field) of(v reflect.Value) reflect.Value {
	for _, i := range f.index {
		v = v.Field(i)
	}
	return v
}

// customType is a type whose form on the wire is not that of its Go type.
type customType interface {
	pack(out []byte) []byte
	unpack(r *reader) *fault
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
	l = &layout{kind: t.Kind(), custom: reflect.PointerTo(t).Implements(reflect.TypeFor[customType]())}
	switch kind := t.Kind(); {
	case l.custom, kind == reflect.String, kind == reflect.Bool, kind == reflect.Int, kind == reflect.Int64, kind == reflect.Float64:
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map && t.Key() == reflect.TypeFor[string]():
		l.element, err = layoutOf(t.Elem())
	case kind == reflect.Struct:
		l.fields, err = fieldsOf(t)
	default:
		err = fmt.Errorf("the protocol has no %v", t)
	}
	return l, err
}

func fieldsOf(t reflect.Type) ([]field, error) {
	var fields []field
	for _, declared := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(declared.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		l, err := layoutOf(declared.Type)
		if err != nil {
			return nil, err
		}
		noLimit, _ := strconv.ParseFloat(declared.Tag.Get("nolimit"), 64) // 0 without the tag
		fields = append(fields, field{name, msgp.AppendString(nil, name), declared.Index, options == "omitzero", noLimit, l})
	}
	if len(fields) > maxFields {
		return nil, fmt.Errorf("%v has more than %d fields", t, maxFields)
	}
	return fields, nil
}
