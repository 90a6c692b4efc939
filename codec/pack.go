package codec

import (
	"encoding/binary"
	"errors"
	"reflect"
	"unsafe"

	"github.com/tinylib/msgp/msgp"
)

// Type bytes of MessagePack, for lengths that are filled in once the items have been written.
const (
	fixMap, maxFixMap = 0x80, 15
	map16, map32      = 0xde, 0xdf
	array32           = 0xdd
)

func appendMessagePack(out []byte, message any) ([]byte, error) {
	v := reflect.Indirect(reflect.ValueOf(message))
	if !v.IsValid() {
		return out, errors.New("there is no message")
	}
	l, err := layoutOf(v.Type())
	if err != nil {
		return out, err
	}
	return l.pack(out, addressOf(v)), nil
}

// addressOf copies a value that has no address.
func addressOf(v reflect.Value) unsafe.Pointer {
	if v.CanAddr() {
		return unsafe.Pointer(v.UnsafeAddr())
	}
	copied := reflect.New(v.Type())
	copied.Elem().Set(v)
	return copied.UnsafePointer()
}

func (l *layout) pack(out []byte, p unsafe.Pointer) []byte {
	if l.custom != nil {
		return l.custom(p).pack(out)
	}
	switch l.kind {
	case reflect.String:
		return msgp.AppendString(out, *(*string)(p))
	case reflect.Bool:
		return msgp.AppendBool(out, *(*bool)(p))
	case reflect.Int:
		return msgp.AppendInt(out, *(*int)(p))
	case reflect.Int64:
		return msgp.AppendInt64(out, *(*int64)(p))
	case reflect.Float64:
		return msgp.AppendFloat64(out, *(*float64)(p))
	case reflect.Pointer:
		if target := *(*unsafe.Pointer)(p); target != nil {
			return l.element.pack(out, target)
		}
		return msgp.AppendNil(out)
	case reflect.Slice:
		items := *(*list)(p)
		out = msgp.AppendArrayHeader(out, uint32(items.length))
		for i := range items.length {
			out = l.element.pack(out, l.element.at(items, i))
		}
		return out
	case reflect.Map:
		return l.packEntries(out, reflect.NewAt(l.goType, p).Elem())
	default:
		return l.packFields(out, p)
	}
}

func (l *layout) packEntries(out []byte, entries reflect.Value) []byte {
	out = msgp.AppendMapHeader(out, uint32(entries.Len()))
	for entry := entries.MapRange(); entry.Next(); {
		out = l.element.pack(msgp.AppendString(out, entry.Key().String()), addressOf(entry.Value()))
	}
	return out
}

func (l *layout) packFields(out []byte, p unsafe.Pointer) []byte {
	header, isSmall := len(out), len(l.fields) <= maxFixMap
	if isSmall {
		out = append(out, fixMap)
	} else {
		out = append(out, map16, 0, 0)
	}
	written := 0
	for i := range l.fields {
		f := &l.fields[i]
		if value := unsafe.Add(p, f.offset); !f.omitZero || !f.isZero(value) {
			out = f.pack(append(out, f.key...), value)
			written++
		}
	}
	if isSmall {
		out[header] |= byte(written)
	} else {
		binary.BigEndian.PutUint16(out[header+1:], uint16(written))
	}
	return out
}

func (l *layout) isZero(p unsafe.Pointer) bool {
	switch l.kind {
	case reflect.Pointer, reflect.Map, reflect.Slice: // each starts with a pointer
		return *(*unsafe.Pointer)(p) == nil
	case reflect.String:
		return *(*string)(p) == ""
	case reflect.Bool:
		return !*(*bool)(p)
	case reflect.Int:
		return *(*int)(p) == 0
	case reflect.Int64:
		return *(*int64)(p) == 0
	default:
		return reflect.NewAt(l.goType, p).Elem().IsZero()
	}
}
