package codec

import (
	"errors"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/vmihailenco/msgpack/v5"
)

// Whole is an integer that may also be written as 3.0, as languages with one number type do.
type Whole int64

var errNotWhole = errors.New("must be a whole number")

func (w *Whole) set(number float64, err error) error {
	if err != nil {
		return err
	}
	if number != math.Trunc(number) || math.Abs(number) > maxMagnitude {
		return errNotWhole
	}
	*w = Whole(number)
	return nil
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (w *Whole) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var number float64
	err := json.UnmarshalDecode(dec, &number)
	return w.set(number, err)
}

// DecodeMsgpack implements [msgpack.CustomDecoder].
func (w *Whole) DecodeMsgpack(dec *msgpack.Decoder) error { return w.set(dec.DecodeFloat64()) }

// PlayerIDs is a list that is sent even when empty, unless it is nil.
type PlayerIDs []string

// IsZero tells the encoders when to leave the list out.
func (ids PlayerIDs) IsZero() bool { return ids == nil }

// Attributes holds the values that a ticket accepts for each name.
// On the wire one value may be given without the list.
type Attributes map[string][]string

// values is one attribute on the wire.
type values []string

func (a *Attributes) set(read map[string]values, err error) error {
	if err != nil || read == nil {
		return err
	}
	*a = make(Attributes, len(read))
	for name, list := range read {
		(*a)[name] = list
	}
	return nil
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (a *Attributes) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var read map[string]values
	err := json.UnmarshalDecode(dec, &read)
	return a.set(read, err)
}

// DecodeMsgpack implements [msgpack.CustomDecoder].
func (a *Attributes) DecodeMsgpack(dec *msgpack.Decoder) error {
	var read map[string]values
	err := dec.Decode(&read)
	return a.set(read, err)
}

func (v *values) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '[' {
		return json.UnmarshalDecode(dec, (*[]string)(v))
	}
	*v = make(values, 1)
	return json.UnmarshalDecode(dec, &(*v)[0])
}

func (v *values) DecodeMsgpack(dec *msgpack.Decoder) error {
	if code, err := dec.PeekCode(); err == nil && isArray(code) {
		return dec.Decode((*[]string)(v))
	}
	*v = make(values, 1)
	return dec.Decode(&(*v)[0])
}

// Latencies holds a player's milliseconds to each region. On the wire a null, which is how
// JavaScript writes Infinity, is a region that they cannot reach.
type Latencies map[string]float64

func (l *Latencies) set(read map[string]*float64, err error) error {
	if err != nil || read == nil {
		return err
	}
	*l = make(Latencies, len(read))
	for region, ms := range read {
		if ms != nil {
			(*l)[region] = *ms
		}
	}
	return nil
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (l *Latencies) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var read map[string]*float64
	err := json.UnmarshalDecode(dec, &read)
	return l.set(read, err)
}

// DecodeMsgpack implements [msgpack.CustomDecoder].
func (l *Latencies) DecodeMsgpack(dec *msgpack.Decoder) error {
	var read map[string]*float64
	err := dec.Decode(&read)
	return l.set(read, err)
}
