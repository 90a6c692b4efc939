package codec

import (
	"reflect"

	"github.com/tinylib/msgp/msgp"
)

// unpacker reads MessagePack into Go values. It recurses only as deep as the type does, whatever the body holds.
type unpacker struct {
	reader
	// strict refuses unknown fields.
	strict bool
	arena  arena
}

// message reads a whole body. After a fault, v holds what came before it.
func (u *unpacker) message(data []byte, l *layout, v reflect.Value) *fault {
	u.rest = data
	f := u.value(l, v)
	if f == nil && len(u.rest) > 0 {
		f = &fault{cause: "more bytes follow the MessagePack map"}
	}
	u.rest = nil
	return f
}

// value treats a null as a field that was left out.
func (u *unpacker) value(l *layout, v reflect.Value) *fault {
	if u.null() {
		return nil
	}
	if l.custom {
		return v.Addr().Interface().(customType).unpack(&u.reader)
	}
	switch l.kind {
	case reflect.String:
		text, f := u.text("text")
		v.SetString(string(text))
		return f
	case reflect.Bool:
		flag, f := u.flag()
		v.SetBool(flag)
		return f
	case reflect.Int, reflect.Int64:
		whole, f := u.whole()
		v.SetInt(whole)
		return f
	case reflect.Float64:
		number, f := u.number("a number")
		v.SetFloat(number)
		return f
	case reflect.Pointer:
		u.arena.newPointer(v)
		return u.value(l.element, v.Elem())
	case reflect.Slice:
		return u.items(l, v)
	case reflect.Map:
		return u.entries(l, v)
	default:
		return u.fields(l, v)
	}
}

func (u *unpacker) items(l *layout, v reflect.Value) *fault {
	length, f := u.list()
	if f != nil {
		return f
	}
	u.arena.newList(v, length)
	for i := range length {
		if f := u.value(l.element, v.Index(i)); f != nil {
			return f.inItem(i)
		}
	}
	return nil
}

func (u *unpacker) entries(l *layout, v reflect.Value) *fault {
	entries, f := readMap(&u.reader, func(*reader) (reflect.Value, bool, *fault) {
		value := reflect.New(v.Type().Elem()).Elem()
		return value, true, u.value(l.element, value)
	})
	v.Set(reflect.MakeMapWithSize(v.Type(), len(entries)))
	for key, value := range entries {
		v.SetMapIndex(reflect.ValueOf(key), value)
	}
	return f
}

func (u *unpacker) fields(l *layout, v reflect.Value) *fault {
	length, f := u.object()
	if f != nil {
		return f
	}
	var seen uint64
	for range length {
		key, f := u.key()
		if f != nil {
			return f
		}
		i := l.fieldIndex(key)
		switch {
		case i < 0:
			f = u.skipUnknown()
		case seen&(1<<i) != 0:
			return repeatedKey(key)
		default:
			seen |= 1 << i
			if field := &l.fields[i]; field.noLimit == 0 || !u.skipNumber(field.noLimit) {
				f = u.value(field.layout, field.of(v))
			}
		}
		if f != nil {
			return f.inField(key)
		}
	}
	return nil
}

func (l *layout) fieldIndex(key []byte) int {
	for i := range l.fields {
		if l.fields[i].name == string(key) {
			return i
		}
	}
	return -1
}

func (u *unpacker) skipUnknown() *fault {
	if u.strict {
		return &fault{cause: "unknown field"}
	}
	rest, err := msgp.Skip(u.rest)
	return u.advance(rest, err, "MessagePack")
}
