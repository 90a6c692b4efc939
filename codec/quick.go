package codec

import (
	"encoding/binary"
	"math"
	"reflect"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// quick is a short cut for the MessagePack of a join's life, where the library's reflection would
// cost as much as NATS does. It handles only plain, sound values. At anything else it gives up and
// the library starts over, so the library alone decides what is valid. Tests hold the two equal.
type quick struct {
	// scanner has what is being read; out has what has been written.
	scanner
	out             []byte
	reading, strict bool
	gaveUp          bool
	*room
}

// appendQuickly returns false if it gives up.
func appendQuickly(dst []byte, message any) ([]byte, bool) {
	q := quick{out: dst, room: &noRoom}
	done := q.message(message) && !q.gaveUp
	return q.out, done
}

// decodeQuickly leaves the message empty if it gives up.
func decodeQuickly(data []byte, message any, strict bool, r *room) bool {
	q := quick{scanner: scanner{data: data, stop: len(data) + 1}, reading: true, strict: strict, room: r}
	tried := q.message(message)
	done := tried && !q.gaveUp && q.at == len(data)
	if tried && !done {
		reflect.ValueOf(message).Elem().SetZero()
	}
	return done
}

// object is a map that is being read or written.
type object struct {
	// key is the one whose value is to be read.
	key []byte
	// at is where that value starts, or where the map's head is written.
	at int
	// fields counts those left to read, or those written.
	fields int
	begun  bool
}

// next drives a loop over a message's fields. In writing it makes one round, and in reading one for each key.
func (q *quick) next(o *object) bool {
	begun := o.begun
	switch o.begun = true; {
	case !q.reading && !begun:
		o.at, q.out = len(q.out), append(q.out, 0)
		return true
	case !q.reading:
		q.out[o.at] = msgpcode.FixedMapLow | byte(o.fields)
		q.require(o.fields <= int(msgpcode.FixedMapMask))
		return false
	case !begun:
		_, count, isMap, f := q.header()
		q.require(isMap && f == nil)
		o.fields = int(count)
	default:
		q.require(q.at > o.at) // or no field took the key
	}
	if o.fields--; o.fields < 0 || q.gaveUp {
		return false
	}
	o.key = q.readText()
	o.at = q.at
	return !q.gaveUp
}

// field reports whether a field's value is to be read or written now. It must stay small enough to be inlined.
func (q *quick) field(o *object, name string, hasValue bool) bool {
	if q.reading {
		return string(o.key) == name
	}
	if hasValue {
		q.out = append(append(q.out, fixedText|byte(len(name))), name...)
		o.fields++
	}
	return hasValue
}

// fixedText and shortText mark, and measure, a text whose length is in its type's byte.
const fixedText, shortText = 0xa0, 0x1f

// always is for a field that is written even when it has no value.
const always = true

func (q *quick) require(holds bool) { q.gaveUp = q.gaveUp || !holds }

// take reads a value that has no parts, and returns its type and its bytes.
func (q *quick) take() (code byte, payload []byte) {
	start := q.at
	size, _, _, f := q.header()
	if f != nil || size > uint64(len(q.data)-q.at) {
		q.gaveUp = true
		return msgpcode.Nil, nil
	}
	q.at += int(size)
	return q.data[start], q.data[q.at-int(size) : q.at]
}

func (q *quick) readText() []byte {
	if rest := q.data[q.at:]; len(rest) > 0 && rest[0]&^shortText == fixedText && int(rest[0]&shortText) < len(rest) {
		size := 1 + int(rest[0]&shortText)
		q.at += size
		return rest[1:size]
	}
	code, payload := q.take()
	q.require(msgpcode.IsString(code))
	return payload
}

// writeLength writes the head of a text or a list whose length does not fit in its type's byte.
func (q *quick) writeLength(code16 byte, length int) {
	q.out = binary.BigEndian.AppendUint16(append(q.out, code16), uint16(length))
	q.require(length <= math.MaxUint16)
}

func (q *quick) text(s *string) {
	switch length := len(*s); {
	case q.reading:
		*s = string(q.readText())
	case length <= shortText:
		q.out = append(append(q.out, fixedText|byte(length)), *s...)
	default:
		q.writeLength(msgpcode.Str16, length)
		q.out = append(q.out, *s...)
	}
}

func (q *quick) texts(list *[]string) {
	for i := range items(q, list, &q.room.texts) {
		q.text(&(*list)[i])
	}
}

func (q *quick) integerOf(code byte, payload []byte) (n int64) {
	if msgpcode.IsFixedNum(code) {
		return int64(int8(code))
	}
	if code < msgpcode.Uint8 || code > msgpcode.Int64 {
		q.gaveUp = true
		return 0
	}
	if code >= msgpcode.Int8 && int8(payload[0]) < 0 {
		n = -1
	}
	for _, b := range payload {
		n = n<<8 | int64(b)
	}
	return n
}

func (q *quick) integer(n *int64) {
	switch {
	case q.reading:
		*n = q.integerOf(q.take())
	case *n >= 0 && *n <= math.MaxInt8:
		q.out = append(q.out, byte(*n))
	case *n == int64(int16(*n)):
		q.out = binary.BigEndian.AppendUint16(append(q.out, msgpcode.Int16), uint16(*n))
	case *n == int64(int32(*n)):
		q.out = binary.BigEndian.AppendUint32(append(q.out, msgpcode.Int32), uint32(*n))
	default:
		q.out = binary.BigEndian.AppendUint64(append(q.out, msgpcode.Int64), uint64(*n))
	}
}

func (q *quick) number(f **float64) {
	if !q.reading {
		q.out = binary.BigEndian.AppendUint64(append(q.out, msgpcode.Double), math.Float64bits(**f))
	} else if code, payload := q.take(); code == msgpcode.Double {
		*optional(q, f, &q.numbers) = math.Float64frombits(binary.BigEndian.Uint64(payload))
	} else {
		*optional(q, f, &q.numbers) = float64(q.integerOf(code, payload))
	}
}

func (q *quick) whole(w **Whole) {
	q.integer((*int64)(optional(q, w, &q.wholes)))
	q.require(**w >= -maxMagnitude && **w <= maxMagnitude)
}

// flag is written only when it is set.
func (q *quick) flag(flag *bool) {
	if !q.reading {
		q.out = append(q.out, msgpcode.True)
		return
	}
	code, _ := q.take()
	*flag = code == msgpcode.True
	q.require(*flag || code == msgpcode.False)
}

// optional returns a pointer, which in reading it first sets. The library would merge a field that comes twice.
func optional[T any](q *quick, pointer **T, from *supply[T]) *T {
	if q.reading {
		q.require(*pointer == nil)
		*pointer = &from.take(1)[0]
	}
	return *pointer
}

// items reads or writes the head of a list, and returns how many items are to follow.
func items[T any](q *quick, list *[]T, from *supply[T]) int {
	switch length := len(*list); {
	case q.reading:
		start := q.at
		_, count, _, f := q.header()
		q.require(f == nil && isArray(q.data[start]) && count <= min(MaxListed, uint64(len(q.data)-q.at)) && length == 0)
		if q.gaveUp {
			return 0
		}
		*list = from.take(int(count))
	case length <= int(msgpcode.FixedArrayMask):
		q.out = append(q.out, msgpcode.FixedArrayLow|byte(length))
	default:
		q.writeLength(msgpcode.Array16, length)
	}
	return len(*list)
}

// byLibrary leaves a rare field, given by a pointer, to the library.
func (q *quick) byLibrary(value any) {
	var err error
	if start := q.at; !q.reading {
		q.out, err = MessagePack.appendByLibrary(q.out, value)
	} else if q.require(q.value(0) == nil); !q.gaveUp {
		_, err = unpack(q.data[start:q.at], value, q.strict)
	}
	q.require(err == nil)
}
