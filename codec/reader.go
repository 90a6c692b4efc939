package codec

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/tinylib/msgp/msgp"
)

// reader takes MessagePack values from the front of a body, in each form that clients' libraries write them.
type reader struct {
	rest []byte
}

// fault is why a body cannot be read. Its path is built from the inside out, as the calls return.
type fault struct{ path, cause string }

func (f *fault) inField(name []byte) *fault {
	f.path = "." + string(name) + f.path
	return f
}

func (f *fault) inItem(i int) *fault {
	f.path = "[" + strconv.Itoa(i) + "]" + f.path
	return f
}

func cutOff() *fault {
	return &fault{cause: "the MessagePack is cut off, or declares more than it holds"}
}

func repeatedKey(key []byte) *fault { return (&fault{cause: "is a duplicate"}).inField(key) }

// advance moves past a value that the library has read, or says what was wanted in its place.
func (r *reader) advance(rest []byte, err error, wanted string) *fault {
	switch {
	case err == nil:
		r.rest = rest
		return nil
	case errors.Is(err, msgp.ErrShortBytes):
		return cutOff()
	default:
		return &fault{cause: "must be " + wanted}
	}
}

// undefined is how JavaScript's MessagePack libraries write a value that JSON.stringify leaves out.
var undefined = []byte{0xd4, 0, 0}

// null takes a null, if one is next.
func (r *reader) null() bool {
	switch {
	case msgp.IsNil(r.rest):
		r.rest = r.rest[1:]
	case len(r.rest) > 0 && r.rest[0] == undefined[0] && bytes.HasPrefix(r.rest, undefined):
		r.rest = r.rest[len(undefined):]
	default:
		return false
	}
	return true
}

func (r *reader) atNumber() bool {
	next := msgp.NextType(r.rest)
	return next == msgp.IntType || next == msgp.UintType || next == msgp.Float32Type || next == msgp.Float64Type
}

// text also takes binary data, which is all that some libraries make of a string. The result is part of the body.
func (r *reader) text(wanted string) ([]byte, *fault) {
	text, rest, err := msgp.ReadMapKeyZC(r.rest)
	if f := r.advance(rest, err, wanted); f != nil {
		return nil, f
	}
	if !utf8.Valid(text) {
		return nil, &fault{cause: "is not valid UTF-8"}
	}
	return text, nil
}

// key also takes a number, which a JSON library would have written as text.
func (r *reader) key() ([]byte, *fault) {
	key, rest, err := msgp.ReadMapKeyZC(r.rest)
	if err != nil && r.atNumber() {
		number, f := r.number("a number")
		return strconv.AppendFloat(nil, number, 'f', -1, 64), f
	}
	return key, r.advance(rest, err, "an object whose keys are text")
}

func (r *reader) flag() (bool, *fault) {
	flag, rest, err := msgp.ReadBoolBytes(r.rest)
	return flag, r.advance(rest, err, "true or false")
}

func (r *reader) number(wanted string) (float64, *fault) {
	switch msgp.NextType(r.rest) {
	case msgp.IntType:
		number, rest, err := msgp.ReadInt64Bytes(r.rest)
		return float64(number), r.advance(rest, err, wanted)
	case msgp.UintType:
		number, rest, err := msgp.ReadUint64Bytes(r.rest)
		return float64(number), r.advance(rest, err, wanted)
	default:
		number, rest, err := msgp.ReadFloat64Bytes(r.rest)
		if err != nil && len(r.rest) > 0 && !r.atNumber() { // the library calls any short value cut off
			return 0, &fault{cause: "must be " + wanted}
		}
		return number, r.advance(rest, err, wanted)
	}
}

// whole also takes 3.0, as languages with one number type write it.
func (r *reader) whole() (int64, *fault) {
	number, f := r.number("a whole number")
	switch {
	case f != nil:
		return 0, f
	case number != math.Trunc(number):
		return 0, &fault{cause: "must be a whole number"}
	case math.Abs(number) > maxMagnitude:
		return 0, &fault{cause: "the number is too large"}
	}
	return int64(number), nil
}

// skipNumber takes that number, if it is next.
func (r *reader) skipNumber(number float64) bool {
	next, rest, err := msgp.ReadFloat64Bytes(r.rest)
	if err != nil || next != number {
		return false
	}
	r.rest = rest
	return true
}

// list starts a list, and says how many items follow. It also takes an empty object, since Lua cannot tell the two apart.
func (r *reader) list() (int, *fault) {
	return r.collection(msgp.ReadArrayHeaderBytes, msgp.ReadMapHeaderBytes, "a list")
}

// object starts an object, and says how many entries follow. It also takes an empty list, as PHP and Lua write one.
func (r *reader) object() (int, *fault) {
	return r.collection(msgp.ReadMapHeaderBytes, msgp.ReadArrayHeaderBytes, "an object")
}

type headerReader func(body []byte) (length uint32, rest []byte, err error)

func (r *reader) collection(readHeader, readOtherHeader headerReader, wanted string) (int, *fault) {
	length, rest, err := readHeader(r.rest)
	if err != nil {
		if length, rest, err := readOtherHeader(r.rest); err == nil && length == 0 {
			return 0, r.advance(rest, nil, wanted)
		}
	} else if uint64(length) > uint64(len(rest)) { // checked before any memory is taken for the items
		return 0, cutOff()
	}
	return int(length), r.advance(rest, err, wanted)
}

// readMap reads an object with any keys. An entry is left out if it is null, or if readValue does not keep it.
func readMap[V any](r *reader, readValue func(*reader) (value V, keep bool, f *fault)) (map[string]V, *fault) {
	length, f := r.object()
	if f != nil {
		return nil, f
	}
	entries := make(map[string]V, min(length, MaxRegions))
	for range length {
		key, f := r.key()
		if f != nil {
			return nil, f
		}
		if !utf8.Valid(key) {
			return nil, &fault{cause: "has a key that is not valid UTF-8"}
		}
		if _, found := entries[string(key)]; found {
			return nil, repeatedKey(key)
		}
		if r.null() {
			continue
		}
		value, keep, f := readValue(r)
		if f != nil {
			return nil, f.inField(key)
		}
		if keep {
			entries[string(key)] = value
		}
	}
	return entries, nil
}
