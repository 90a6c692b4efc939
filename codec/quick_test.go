package codec

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
)

var listedTypes = []any{&Join{}, &Leave{}, &Status{}, &Batch{}, &BatchReply{}, &TicketState{}, &Match{}, &MatchEvent{}, &TicketEvent{}, &Listing{}}

func fresh(message any) any { return reflect.New(reflect.TypeOf(message).Elem()).Interface() }

// fill gives values to the fields of any type, so that a field added to a struct alone fails the tests.
func fill(v reflect.Value, random *rand.Rand, required bool) {
	if !required && random.IntN(3) == 0 {
		return
	}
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
		fill(v.Elem(), random, true)
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value, random, true)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), value)
	case reflect.Slice:
		length := []int{0, 1, 1, 1, 2, 2, 2, 16}[random.IntN(8)]
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			fill(v.Index(i), random, true)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), random, !strings.Contains(v.Type().Field(i).Tag.Get("msgpack"), "omitempty"))
		}
	}
}

// document is what any language's library would read.
func document(t *testing.T, data []byte) any {
	t.Helper()
	decoder := msgpack.NewDecoder(bytes.NewReader(data))
	decoder.UseLooseInterfaceDecoding(true)
	value, err := decoder.DecodeInterface()
	if err != nil {
		t.Fatal(err)
	}
	text, err := JSON.Append(nil, value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// checkReadsAlike reports whether the short cut took the bytes.
func checkReadsAlike(t *testing.T, kind any, data []byte) bool {
	t.Helper()
	got, want := fresh(kind), fresh(kind)
	if !decodeQuickly(data, got, true, new(room)) {
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%T %q: giving up left %+v", kind, data, got)
		}
		return false
	}
	if err := decodeByLibrary(data, want, true); err != nil {
		t.Fatalf("%T %q: the library says %v", kind, data, err)
	}
	// The second test lets a NaN equal itself.
	if !reflect.DeepEqual(got, want) && !bytes.Equal(sorted(t, got), sorted(t, want)) {
		t.Fatalf("%T %q: got %+v, want %+v", kind, data, got, want)
	}
	return true
}

func sorted(t *testing.T, message any) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := msgpack.NewEncoder(&out).SetSortMapKeys(true).Encode(message); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestTheShortCutAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, kind := range listedTypes {
		const rounds = 60
		taken := 0
		for range rounds {
			message := fresh(kind)
			fill(reflect.ValueOf(message).Elem(), random, true)
			want, err := MessagePack.appendByLibrary(nil, message)
			if err != nil {
				t.Fatal(err)
			}
			got, done := appendQuickly(nil, message)
			if done && document(t, got) != document(t, want) {
				t.Fatalf("%T: wrote %v, want %v", kind, document(t, got), document(t, want))
			}
			if !checkReadsAlike(t, kind, want) {
				t.Fatalf("%T: gave up on %v", kind, document(t, want))
			}
			if done && checkReadsAlike(t, kind, got) {
				taken++
			}
			for range 10 {
				want[random.IntN(len(want))] = byte(random.Uint32())
				checkReadsAlike(t, kind, want)
			}
		}
		if taken < rounds/2 {
			t.Errorf("%T: the short cut wrote only %d of %d", kind, taken, rounds)
		}
	}
}

func FuzzTheShortCutAgreesWithTheLibrary(f *testing.F) {
	random := rand.New(rand.NewPCG(5, 6))
	for i, kind := range listedTypes {
		message := fresh(kind)
		fill(reflect.ValueOf(message).Elem(), random, true)
		data, err := MessagePack.Append(nil, message)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, kind uint8, data []byte) {
		checkReadsAlike(t, listedTypes[int(kind)%len(listedTypes)], data)
	})
}
