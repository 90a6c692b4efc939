package codec

import (
	"encoding/binary"
	"errors"
	"reflect"

	"github.com/tinylib/msgp/msgp"
)

// Type bytes of MessagePack, for lengths that are filled in once the items have been written.
const (
	fixMap, maxFixMap = 0x80, 15
	map16, map32      = 0xde, 0xdf
	array32           = 0xdd
)

func appendMessagePack(out []byte, message any) ([]byte, error) {
	v := reflect.ValueOf(message)
	if !v.IsValid() {
		return out, errors.New("there is no message")
	}
	l, err := layoutOf(v.Type())
	if err != nil {
		return out, err
	}
	return l.pack(out, v), nil
}

func (l *layout) pack(out []byte, v reflect.Value) []byte {
	if l.custom {
		return addressable(v).Addr().Interface().(customType).pack(out)
	}
	switch l.kind {
	case reflect.String:
		return msgp.AppendString(out, v.String())
	case reflect.Bool:
		return msgp.AppendBool(out, v.Bool())
	case reflect.Int, reflect.Int64:
		return msgp.AppendInt64(out, v.Int())
	case reflect.Float64:
		return msgp.AppendFloat64(out, v.Float())
	case reflect.Pointer:
		if v.IsNil() {
			return msgp.AppendNil(out)
		}
		return l.element.pack(out, v.Elem())
	case reflect.Slice:
		out = msgp.AppendArrayHeader(out, uint32(v.Len()))
		for i := range v.Len() {
			out = l.element.pack(out, v.Index(i))
		}
		return out
	case reflect.Map:
		out = msgp.AppendMapHeader(out, uint32(v.Len()))
		for entry := v.MapRange(); entry.Next(); {
			out = l.element.pack(msgp.AppendString(out, entry.Key().String()), entry.Value())
		}
		return out
	default:
		return l.packFields(out, v)
	}
}

func (l *layout) packFields(out []byte, v reflect.Value) []byte {
	header, isSmall := len(out), len(l.fields) <= maxFixMap
	if isSmall {
		out = append(out, fixMap)
	} else {
		out = append(out, map16, 0, 0)
	}
	written := 0
	for i := range l.fields {
		f := &l.fields[i]
		if value := f.of(v); !f.omitZero || !value.IsZero() {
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

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
