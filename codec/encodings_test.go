package codec_test

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
)

type object = map[string]any

// infinity is written in JSON as a number too large for a float.
type infinity int

func (i infinity) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "%de999", int(i)), nil }

func (i infinity) EncodeMsgpack(e *msgpack.Encoder) error { return e.EncodeFloat64(math.Inf(int(i))) }

var oddValues = []any{
	nil, object{}, []any{}, "", "x", "3", "é", true, false, 0, -1, 3, 3.0, 2.5, float32(0.5), 1e15, 2e15, 1e300, uint64(math.MaxUint64),
	infinity(1), infinity(-1), []any{nil}, []any{"a", 1}, []any{[]any{}}, []any{object{}}, object{"a": nil}, object{"a": object{}}, object{"": 1},
}

// withOddValue returns the document with one of its values, at any depth, replaced.
func withOddValue(document any, random *rand.Rand, depth int) any {
	if depth > 0 && random.IntN(4) == 0 {
		return oddValues[random.IntN(len(oddValues))]
	}
	if fields, ok := document.(object); ok && len(fields) > 0 {
		key := slices.Sorted(maps.Keys(fields))[random.IntN(len(fields))]
		fields = maps.Clone(fields)
		fields[key] = withOddValue(fields[key], random, depth+1)
		return fields
	}
	if items, ok := document.([]any); ok && len(items) > 0 {
		i := random.IntN(len(items))
		items = slices.Clone(items)
		items[i] = withOddValue(items[i], random, depth+1)
		return items
	}
	return oddValues[random.IntN(len(oddValues))]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnyDocumentGetsTheSameVerdictInBothEncodings(t *testing.T) {
	random, accepted, refused := rand.New(rand.NewPCG(7, 8)), 0, 0
	for _, op := range codec.Ops() {
		var sound any
		if err := stdjson.Unmarshal([]byte(samples[op]), &sound); err != nil {
			t.Fatal(err)
		}
		for range 2 * len(samples[op]) {
			document := withOddValue(sound, random, 0)
			text, binary := must(stdjson.Marshal(document)), pack(t, document)
			fromJSON, jsonVerdict := decode(op, text)
			fromMessagePack, messagePackVerdict := decode(op, binary)
			if _, isObject := document.(object); !isObject && jsonVerdict != nil && messagePackVerdict != nil {
				continue // such a body may not even show which encoding it is in
			}
			if !reflect.DeepEqual(jsonVerdict, messagePackVerdict) || !reflect.DeepEqual(fromJSON, fromMessagePack) {
				t.Fatalf("%s %s:\nJSON gives %+v, %v\nMessagePack gives %+v, %v", op, text, fromJSON.Body, jsonVerdict, fromMessagePack.Body, messagePackVerdict)
			}
			checkDecoding(t, op, text)
			if jsonVerdict == nil {
				accepted++
			} else {
				refused++
			}
		}
	}
	if accepted < 300 || refused < 300 {
		t.Errorf("%d were accepted and %d refused, which tests too little", accepted, refused)
	}
}

func TestEachLanguagesFormsMeanThePlainOne(t *testing.T) {
	undefined := msgpack.RawMessage{0xd4, 0, 0}
	player := func(field string, value any) object { return object{"players": []any{object{"id": "a", field: value}}} }
	requiring := func(field string, value any) object {
		return object{"players": []any{object{"id": "a"}}, "require": []any{object{"attribute": "x", "not_in": []any{}, field: value}}}
	}
	for _, c := range []struct {
		sent, plain any
		// binaryOnly marks what JSON cannot say.
		binaryOnly bool
	}{
		{player("roles", object{}), player("roles", []any{}), false},
		{player("latency_ms", []any{}), player("latency_ms", object{}), false},
		{player("attributes", []any{}), player("attributes", object{}), false},
		{player("attributes", object{"maps": object{}}), player("attributes", object{"maps": []any{}}), false},
		{player("attributes", object{"maps": nil, "level": 3.0}), player("attributes", object{"level": []any{3}}), false},
		{player("latency_ms", object{"eu": 9, "us": infinity(1), "sa": nil}), player("latency_ms", object{"eu": 9}), false},
		{player("latency_ms", map[int]int{1: 9}), player("latency_ms", object{"1": 9}), false},
		{requiring("max", infinity(1)), requiring("max", nil), false},
		{requiring("min", infinity(-1)), requiring("min", nil), false},
		{requiring("until_ms", infinity(1)), requiring("until_ms", 0), false},
		{requiring("in", "pc"), requiring("in", []any{"pc"}), false},
		{player("latency_ms", object{"us": math.NaN()}), player("latency_ms", object{}), true},
		{player("data", []byte("é")), player("data", "é"), true},
		{player("tier", undefined), player("tier", nil), true},
	} {
		want, refusal := decode(codec.OpJoin, must(stdjson.Marshal(c.plain)))
		if refusal != nil {
			t.Fatalf("%v: %v", c.plain, refusal)
		}
		bodies := [][]byte{must(msgpack.Marshal(c.sent))}
		if !c.binaryOnly {
			bodies = append(bodies, must(stdjson.Marshal(c.sent)))
		}
		for _, data := range bodies {
			if got, refusal := decode(codec.OpJoin, data); refusal != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %+v, %v", data, got.Body, refusal)
			}
		}
	}
	for _, empty := range []string{"", " \r\n", "{}", "[]", "null", "\ufeff{}", "\x80", "\x90", "\xc0"} {
		if _, refusal := decode(codec.OpStats, []byte(empty)); refusal != nil {
			t.Errorf("the empty body %q: %v", empty, refusal)
		}
	}
}

func TestAGoCallersInfinitePingIsSentInBothEncodings(t *testing.T) {
	join := &codec.Join{Players: []codec.Player{{ID: "a", LatencyMS: codec.Latencies{"eu": 9, "us": math.Inf(1)}}}}
	for _, format := range []codec.Format{codec.JSON, codec.MessagePack} {
		got, refusal := decode(codec.OpJoin, must(format.Append(nil, join)))
		if refusal != nil || join.Validate() != nil || len(got.Body.(*codec.Join).Players[0].LatencyMS) != 1 {
			t.Errorf("%s: got %+v, %v", format, got.Body, refusal)
		}
	}
}

func TestTextCannotPassForANumber(t *testing.T) {
	data := pack(t, object{"players": []any{object{"id": "a"}}, "attributes": object{"level": attribute.Number(3)}})
	if _, refusal := decode(codec.OpJoin, data); !strings.Contains(fmt.Sprint(refusal), "attributes.level: is not valid UTF-8") {
		t.Errorf("got %v", refusal)
	}
}

// fill gives values to the fields of any type, so that a new field is tested without a word here.
func fill(v reflect.Value, random *rand.Rand) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(strings.Repeat("é", random.IntN(1<<random.IntN(9))))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int64, reflect.Int:
		v.SetInt(int64(random.Uint64()) >> (15 + random.IntN(49)))
	case reflect.Float64:
		v.SetFloat(random.NormFloat64())
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value, random)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), value)
	case reflect.Slice:
		length := []int{0, 1, 1, 1, 2, 2, 2, 16}[random.IntN(8)]
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			fill(v.Index(i), random)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if random.IntN(3) > 0 || !strings.HasSuffix(v.Type().Field(i).Tag.Get("json"), "omitzero") {
				fill(v.Field(i), random)
			}
		}
	}
	switch special := v.Addr().Interface().(type) {
	case *codec.Attributes:
		(*special)["numbers"] = []string{attribute.Number(3), "3", attribute.Number(-0.5)}
	case *codec.WaitedOn:
		for i := range *special {
			(*special)[i].Code = fmt.Sprint("code", i)
		}
	}
}

func TestEveryMessageIsOneDocumentInBothEncodings(t *testing.T) {
	random, messages := rand.New(rand.NewPCG(3, 4)), []any{&codec.Refusal{}}
	for _, op := range codec.Ops() {
		messages = append(messages, op.NewBody(), replyTypes[op][0])
	}
	for _, name := range codec.EventNames() {
		messages = append(messages, name.NewEvent())
	}
	for _, kind := range slices.Repeat(messages, 3) {
		empty := func() any { return reflect.New(reflect.TypeOf(kind).Elem()).Interface() }
		message := empty()
		fill(reflect.ValueOf(message).Elem(), random)
		text, binary := must(codec.JSON.Append(nil, message)), must(codec.MessagePack.Append(nil, message))

		var fromJSON, fromMessagePack any // as other languages' libraries read them
		if err := stdjson.Unmarshal(text, &fromJSON); err != nil || msgpack.Unmarshal(binary, &fromMessagePack) != nil ||
			!bytes.Equal(must(stdjson.Marshal(fromJSON)), must(stdjson.Marshal(fromMessagePack))) {
			t.Fatalf("%T: JSON has %v, but MessagePack has %v", kind, fromJSON, fromMessagePack)
		}
		for how, read := range map[string]func(any) error{
			"JSON":          func(into any) error { return codec.Unmarshal(text, into) },
			"MessagePack":   func(into any) error { return codec.Unmarshal(binary, into) },
			"encoding/json": func(into any) error { return stdjson.Unmarshal(must(stdjson.Marshal(message)), into) },
		} {
			if got := empty(); read(got) != nil || !reflect.DeepEqual(got, message) {
				t.Fatalf("%s does not read back %s: %v", how, text, read(got))
			}
		}
	}
}

func TestAReplyMayHaveFieldsOfALaterRelease(t *testing.T) {
	const reply = `{"later":{"a":[1,{"b":null}]},"eta_ms":5}`
	for _, data := range [][]byte{[]byte(reply), packed(t, reply)} {
		var got codec.Estimate
		if err := codec.Unmarshal(data, &got); err != nil || got.ETAMS != 5 {
			t.Errorf("%q: got %+v, %v", data, got, err)
		}
	}
}
