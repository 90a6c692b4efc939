package codec

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Format is an encoding of the protocol. Both have the same field names.
type Format uint8

// The encodings.
const (
	MessagePack Format = iota
	JSON
)

// FormatOf returns MessagePack for a body that starts as a MessagePack map, and JSON for any other.
func FormatOf(data []byte) Format {
	if len(data) > 0 && (msgpcode.IsFixedMap(data[0]) || data[0] == msgpcode.Map16 || data[0] == msgpcode.Map32) {
		return MessagePack
	}
	return JSON
}

func (f Format) String() string {
	if f == JSON {
		return "json"
	}
	return "msgpack"
}

// UnmarshalText reads "msgpack" or "json".
func (f *Format) UnmarshalText(name []byte) error {
	for _, *f = range []Format{MessagePack, JSON} {
		if f.String() == string(name) {
			return nil
		}
	}
	return fmt.Errorf("unknown format %q: use msgpack or json", name)
}

// ContentType is the value of an event's Content-Type header.
func (f Format) ContentType() string { return "application/" + f.String() }

type encoder struct {
	out  bytes.Buffer
	pack *msgpack.Encoder
}

var encoders = sync.Pool{New: func() any {
	e := new(encoder)
	e.pack = msgpack.NewEncoder(&e.out)
	e.pack.UseCompactInts(true)
	return e
}}

// Append encodes a [Body], [Reply] or [Event] onto dst. JSON has the same bytes for the same value.
func (f Format) Append(dst []byte, message any) ([]byte, error) {
	if f == MessagePack {
		if out, done := appendQuickly(dst, message); done {
			return out, nil
		}
	}
	return f.appendByLibrary(dst, message)
}

func (f Format) appendByLibrary(dst []byte, message any) ([]byte, error) {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.out = *bytes.NewBuffer(dst)
	var err error
	if f == JSON {
		err = json.MarshalWrite(&e.out, message, json.Deterministic(true))
	} else {
		err = e.pack.Encode(message)
	}
	dst, e.out = e.out.Bytes(), bytes.Buffer{}
	return dst, err
}

// Unmarshal decodes a [Reply] or [Event] in either encoding. It passes over unknown
// fields, so that a client keeps working with a newer service.
func Unmarshal(data []byte, into any) error {
	d := decoders.Get().(*Decoder)
	defer d.abandon()
	if err := decode(data, into, false, &d.room); err != nil {
		return err
	}
	return nil
}
