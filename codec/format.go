package codec

import (
	"fmt"
	"reflect"
)

// Format is an encoding of the protocol. Both have the same field names.
type Format uint8

// The encodings.
const (
	MessagePack Format = iota
	JSON
)

// FormatOf tells the encodings apart by a body's first byte. No JSON starts as a MessagePack map, list or nil does.
func FormatOf(data []byte) Format {
	if len(data) > 0 && data[0] >= fixMap && data[0] <= map32 {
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
	for _, format := range []Format{MessagePack, JSON} {
		if format.String() == string(name) {
			*f = format
			return nil
		}
	}
	return fmt.Errorf("unknown format %q: use msgpack or json", name)
}

// ContentType is the value of an event's Content-Type header.
func (f Format) ContentType() string { return "application/" + f.String() }

// Append encodes a [Body], [Reply] or [Event] onto dst. JSON has the same bytes for the same value.
func (f Format) Append(dst []byte, message any) ([]byte, error) {
	if f == JSON {
		return appendJSON(dst, message)
	}
	return appendMessagePack(dst, message)
}

// Unmarshal decodes a [Reply] or [Event] in either encoding. It passes over unknown
// fields, so that a client keeps working with a newer service.
func Unmarshal(data []byte, into any) error {
	if v := reflect.ValueOf(into); v.Kind() != reflect.Pointer || v.IsNil() {
		return fmt.Errorf("cannot decode into %T: it must point to a value", into)
	}
	if err := new(unpacker).decode(data, into); err != nil {
		return err
	}
	return nil
}

// UnmarshalStrictly decodes a part of a request, such as a [Requirement]. An unknown field is an error.
func UnmarshalStrictly[T any](data []byte, into *T) *Error {
	return (&unpacker{strict: true}).decode(data, into)
}
