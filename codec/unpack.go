package codec

import (
	"reflect"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

// unpacker reads MessagePack into Go values. It recurses only as deep as the type does, whatever the body holds.
type unpacker struct {
	reader
	// strict refuses unknown fields.
	strict bool
	arena  arena
}

// message reads a whole body. After a fault, the value holds what came before it.
func (u *unpacker) message(data []byte, l *layout, p unsafe.Pointer) *fault {
	u.rest = data
	f := u.value(l, p)
	if f == nil && len(u.rest) > 0 {
		f = &fault{cause: "more bytes follow the MessagePack map"}
	}
	u.rest = nil
	return f
}

// value treats a null as a field that was left out.
func (u *unpacker) value(l *layout, p unsafe.Pointer) (f *fault) {
	if u.null() {
		return nil
	}
	if l.custom != nil {
		return l.custom(p).unpack(&u.reader)
	}
	switch l.kind {
	case reflect.String:
		text, f := u.text("text")
		*(*string)(p) = string(text)
		return f
	case reflect.Bool:
		*(*bool)(p), f = u.flag()
		return f
	case reflect.Int:
		whole, f := u.whole()
		*(*int)(p) = int(whole)
		return f
	case reflect.Int64:
		*(*int64)(p), f = u.whole()
		return f
	case reflect.Float64:
		*(*float64)(p), f = u.number("a number")
		return f
	case reflect.Pointer:
		target := u.arena.take(l.element.goType, 1)
		*(*unsafe.Pointer)(p) = target
		return u.value(l.element, target)
	case reflect.Slice:
		return u.items(l.element, (*list)(p))
	case reflect.Map:
		return u.entries(l.element, reflect.NewAt(l.goType, p).Elem())
	default:
		return u.fields(l, p)
	}
}

func (u *unpacker) items(item *layout, into *list) *fault {
	length, f := u.list()
	if f != nil {
		return f
	}
	*into = list{u.arena.take(item.goType, length), length, length}
	for i := range length {
		if f := u.value(item, item.at(*into, i)); f != nil {
			return f.inItem(i)
		}
	}
	return nil
}

func (u *unpacker) entries(entry *layout, into reflect.Value) *fault {
	entries, f := readMap(&u.reader, func(*reader) (reflect.Value, bool, *fault) {
		value := reflect.New(entry.goType)
		return value.Elem(), true, u.value(entry, value.UnsafePointer())
	})
	into.Set(reflect.MakeMapWithSize(into.Type(), len(entries)))
	for key, value := range entries {
		into.SetMapIndex(reflect.ValueOf(key), value)
	}
	return f
}

func (u *unpacker) fields(l *layout, p unsafe.Pointer) *fault {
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
				f = u.value(field.layout, unsafe.Add(p, field.offset))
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
