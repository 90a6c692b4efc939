package codec

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tinylib/msgp/msgp"

	"github.com/muster/muster/attribute"
)

// The types here have the JSON methods of the standard library, so that a message can go through encoding/json too.

// Whole is an integer that may also be written as 3.0, as languages with one number type do.
type Whole int64

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (w *Whole) UnmarshalJSON(data []byte) error { return Unmarshal(data, w) }

// PlayerIDs is a list that is sent even when empty, unless it is nil.
type PlayerIDs []string

// Values holds text, and numbers made by [attribute.Number]. On the wire one value may be given without the list.
type Values []string

func (v *Values) pack(out []byte) []byte {
	out = msgp.AppendArrayHeader(out, uint32(len(*v)))
	for _, value := range *v {
		switch number, isNumber := attribute.AsNumber(value); {
		case !isNumber:
			out = msgp.AppendString(out, value)
		case number == math.Trunc(number) && math.Abs(number) <= maxMagnitude:
			out = msgp.AppendInt64(out, int64(number))
		default:
			out = msgp.AppendFloat64(out, number)
		}
	}
	return out
}

func (v *Values) unpack(r *reader) *fault {
	length, f := r.list()
	if f != nil {
		value, f := readValue(r, "text, a number or a list of them")
		*v = Values{value}
		return f
	}
	*v = make(Values, length)
	for i := range *v {
		(*v)[i], f = readValue(r, "text or a number")
		if f != nil {
			return f.inItem(i)
		}
	}
	return nil
}

func readValue(r *reader, wanted string) (string, *fault) {
	if r.atNumber() {
		number, f := r.number(wanted)
		return attribute.Number(number), f
	}
	text, f := r.text(wanted)
	return string(text), f
}

// MarshalJSON implements [encoding/json.Marshaler].
func (v Values) MarshalJSON() ([]byte, error) {
	plain := make([]any, len(v))
	for i, value := range v {
		plain[i] = value
		if number, isNumber := attribute.AsNumber(value); isNumber {
			plain[i] = number
		}
	}
	return appendJSON(nil, plain)
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (v *Values) UnmarshalJSON(data []byte) error { return Unmarshal(data, v) }

// Attributes holds the [Values] of each name.
type Attributes map[string][]string

func (a *Attributes) pack(out []byte) []byte {
	out = msgp.AppendMapHeader(out, uint32(len(*a)))
	for name, values := range *a {
		out = (*Values)(&values).pack(msgp.AppendString(out, name))
	}
	return out
}

func (a *Attributes) unpack(r *reader) (f *fault) {
	*a, f = readMap(r, func(r *reader) ([]string, bool, *fault) {
		var values Values
		f := values.unpack(r)
		return values, true, f
	})
	return f
}

// MarshalJSON implements [encoding/json.Marshaler].
func (a Attributes) MarshalJSON() ([]byte, error) {
	typed := make(map[string]Values, len(a))
	for name, values := range a {
		typed[name] = values
	}
	return appendJSON(nil, typed)
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (a *Attributes) UnmarshalJSON(data []byte) error { return Unmarshal(data, a) }

// Latencies holds a player's milliseconds to each region. A region is out of reach if it is left out, or if its ping is
// infinite or not a number, both of which JavaScript writes in JSON as null.
type Latencies map[string]float64

func outOfReach(ms float64) bool { return math.IsInf(ms, 1) || math.IsNaN(ms) }

func (l *Latencies) pack(out []byte) []byte {
	out = msgp.AppendMapHeader(out, uint32(len(*l)))
	for region, ms := range *l {
		out = msgp.AppendFloat64(msgp.AppendString(out, region), ms)
	}
	return out
}

func (l *Latencies) unpack(r *reader) (f *fault) {
	*l, f = readMap(r, func(r *reader) (float64, bool, *fault) {
		ms, f := r.number("a number")
		return ms, !outOfReach(ms), f
	})
	return f
}

// MarshalJSON implements [encoding/json.Marshaler].
func (l Latencies) MarshalJSON() ([]byte, error) {
	inReach := maps.Clone(map[string]float64(l))
	maps.DeleteFunc(inReach, func(_ string, ms float64) bool { return outOfReach(ms) })
	return appendJSON(nil, inReach)
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (l *Latencies) UnmarshalJSON(data []byte) error { return Unmarshal(data, l) }

// WaitedOn says what an ended ticket's wait was spent on. On the wire it is an object from code to milliseconds.
// It is a list here, since every seat of every match has one and a map would cost several times as much.
type WaitedOn []Spent

// Spent is the part of a wait that had one cause.
type Spent struct {
	// Code is that of an [Obstacle].
	Code string
	MS   int64
}

// MS returns the time spent on a cause.
func (w WaitedOn) MS(code string) int64 {
	for _, spent := range w {
		if spent.Code == code {
			return spent.MS
		}
	}
	return 0
}

// LongestFirst returns a sorted copy.
func (w WaitedOn) LongestFirst() WaitedOn {
	return slices.SortedStableFunc(slices.Values(w), func(a, b Spent) int { return cmp.Compare(b.MS, a.MS) })
}

func (w *WaitedOn) pack(out []byte) []byte {
	out = msgp.AppendMapHeader(out, uint32(len(*w)))
	for _, spent := range *w {
		out = msgp.AppendInt64(msgp.AppendString(out, spent.Code), spent.MS)
	}
	return out
}

func (w *WaitedOn) unpack(r *reader) *fault {
	length, f := r.object()
	if f != nil {
		return f
	}
	*w = make(WaitedOn, length)
	for i := range *w {
		code, f := r.text("an object whose keys are text")
		if f != nil {
			return f
		}
		ms, f := r.whole()
		if f != nil {
			return f.inField(code)
		}
		(*w)[i] = Spent{string(code), ms}
	}
	return nil
}

// MarshalJSON implements [encoding/json.Marshaler].
func (w WaitedOn) MarshalJSON() (out []byte, err error) {
	out = append(make([]byte, 0, 64), '{')
	for i, spent := range w {
		if i > 0 {
			out = append(out, ',')
		}
		out, err = jsontext.AppendQuote(out, spent.Code)
		if err != nil {
			return nil, err
		}
		out = strconv.AppendInt(append(out, ':'), spent.MS, 10)
	}
	return append(out, '}'), nil
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (w *WaitedOn) UnmarshalJSON(data []byte) error { return Unmarshal(data, w) }
