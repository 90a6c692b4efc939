package codec

import (
	"encoding/binary"
	"math"
	"reflect"
	"sync"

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

	object
}

// object is the map being read or written.
type object struct {
	// key is the one being read, until a field takes it.
	key []byte
	// fields counts those written, or those passed over in looking for key; seen marks those read.
	fields int
	seen   uint32
}

// listed is a message that lists its fields, once for both directions.
type listed interface{ list(*quick) }

// Whether a field is written when it has no value.
const (
	always = true
	ifSet  = false
)

var quicks = sync.Pool{New: func() any { return new(quick) }}

// quickly runs a quick over a message, and returns what it wrote and whether it got through.
func quickly(start quick, message any) (out []byte, done bool) {
	m, isListed := message.(listed)
	if !isListed {
		return nil, false
	}
	q := quicks.Get().(*quick)
	*q = start
	q.message(m)
	out, done = q.out, !q.gaveUp && q.at == len(q.data)
	*q = quick{}
	quicks.Put(q)
	return out, done
}

func appendQuickly(dst []byte, message any) ([]byte, bool) { return quickly(quick{out: dst}, message) }

// decodeQuickly leaves the message empty if it gives up.
func decodeQuickly(data []byte, message any, strict bool) bool {
	q := quick{scanner: scanner{data: data, stop: len(data) + 1}, reading: true, strict: strict}
	_, done := quickly(q, message)
	if _, tried := message.(listed); tried && !done {
		reflect.ValueOf(message).Elem().SetZero()
	}
	return done
}

// field starts a field, and reports whether its value is to be read or written now.
func (q *quick) field(name string, hasValue bool) bool {
	if !q.reading {
		if hasValue {
			q.out = append(append(q.out, msgpcode.FixedStrLow|byte(len(name))), name...)
			q.fields++
		}
		return hasValue
	}
	if q.fields++; string(q.key) != name {
		return false
	}
	q.gaveUp = q.gaveUp || q.seen&(1<<q.fields) != 0
	q.key, q.seen = nil, q.seen|1<<q.fields
	return !q.gaveUp
}

func (q *quick) message(m listed) {
	outer := q.object
	q.object = object{}
	if q.reading {
		q.readFields(m)
	} else {
		start := len(q.out)
		q.out = append(q.out, 0)
		m.list(q)
		q.out[start] = msgpcode.FixedMapLow | byte(q.fields)
		q.gaveUp = q.gaveUp || q.fields > int(msgpcode.FixedMapMask)
	}
	q.object = outer
}

func (q *quick) readFields(m listed) {
	_, count, isMap, f := q.header()
	q.gaveUp = q.gaveUp || !isMap || f != nil
	for ; count > 0 && !q.gaveUp; count-- {
		q.key, q.fields = q.readText(), 0
		m.list(q)
		q.gaveUp = q.gaveUp || q.key != nil
	}
}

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
	code, payload := q.take()
	q.gaveUp = q.gaveUp || !msgpcode.IsString(code)
	return payload
}

// writeLength writes the head of a text or a list whose length does not fit in its type's byte.
func (q *quick) writeLength(code16 byte, length int) {
	q.out = binary.BigEndian.AppendUint16(append(q.out, code16), uint16(length))
	q.gaveUp = q.gaveUp || length > math.MaxUint16
}

func text[S ~string](q *quick, s *S) {
	switch length := len(*s); {
	case q.reading:
		*s = S(q.readText())
		return
	case length <= int(msgpcode.FixedStrMask):
		q.out = append(q.out, msgpcode.FixedStrLow|byte(length))
	default:
		q.writeLength(msgpcode.Str16, length)
	}
	q.out = append(q.out, *s...)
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

func integer(q *quick, n *int64) {
	switch {
	case q.reading:
		*n = q.integerOf(q.take())
	case *n >= 0 && *n <= int64(msgpcode.PosFixedNumHigh):
		q.out = append(q.out, byte(*n))
	case *n == int64(int32(*n)):
		q.out = binary.BigEndian.AppendUint32(append(q.out, msgpcode.Int32), uint32(*n))
	default:
		q.out = binary.BigEndian.AppendUint64(append(q.out, msgpcode.Int64), uint64(*n))
	}
}

func number(q *quick, f *float64) {
	if !q.reading {
		q.out = binary.BigEndian.AppendUint64(append(q.out, msgpcode.Double), math.Float64bits(*f))
	} else if code, payload := q.take(); code == msgpcode.Double {
		*f = math.Float64frombits(binary.BigEndian.Uint64(payload))
	} else {
		*f = float64(q.integerOf(code, payload))
	}
}

func whole(q *quick, w *Whole) {
	integer(q, (*int64)(w))
	q.gaveUp = q.gaveUp || *w > maxMagnitude || *w < -maxMagnitude
}

func part[T any, P interface {
	*T
	listed
}](q *quick, value *T) {
	q.message(P(value))
}

func textField[S ~string](q *quick, name string, s *S, required bool) {
	if q.field(name, required || *s != "") {
		text(q, s)
	}
}

func integerField(q *quick, name string, n *int64, required bool) {
	if q.field(name, required || *n != 0) {
		integer(q, n)
	}
}

func flagField(q *quick, name string, flag *bool) {
	switch {
	case !q.field(name, *flag):
	case q.reading:
		code, _ := q.take()
		*flag, q.gaveUp = code == msgpcode.True, q.gaveUp || code != msgpcode.True && code != msgpcode.False
	default:
		q.out = append(q.out, msgpcode.True)
	}
}

func optionalField[T any](q *quick, name string, pointer **T, value func(*quick, *T)) {
	if !q.field(name, *pointer != nil) {
		return
	}
	if q.reading {
		*pointer = new(T)
	}
	value(q, *pointer)
}

func listField[L ~[]T, T any](q *quick, name string, items *L, hasValue bool, item func(*quick, *T)) {
	switch length := len(*items); {
	case !q.field(name, hasValue):
		return
	case q.reading:
		start := q.at
		_, count, _, f := q.header()
		if f != nil || !isArray(q.data[start]) || count > min(MaxBatch, uint64(len(q.data)-q.at)) {
			q.gaveUp = true
			return
		}
		*items = make(L, count)
	case length <= int(msgpcode.FixedArrayMask):
		q.out = append(q.out, msgpcode.FixedArrayLow|byte(length))
	default:
		q.writeLength(msgpcode.Array16, length)
	}
	for i := 0; i < len(*items) && !q.gaveUp; i++ {
		item(q, &(*items)[i])
	}
}

// libraryField leaves a rare field to the library.
func libraryField[T any](q *quick, name string, value *T, hasValue bool) {
	var err error
	switch {
	case !q.field(name, hasValue):
	case !q.reading:
		q.out, err = MessagePack.appendByLibrary(q.out, value)
	default:
		start := q.at
		if q.gaveUp = q.value(0) != nil; !q.gaveUp {
			_, err = unpack(q.data[start:q.at], value, q.strict)
		}
	}
	q.gaveUp = q.gaveUp || err != nil
}
