package codec_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
)

const fullJoin = `{"ticket":"t-81f3","players":[{"id":"ana","rating":1512,"tier":3.0,"roles":["mid","top"],
	"latency_ms":{"eu":24,"us-east":101.5},"data":"passed through","attributes":{"level":7,"skins":["7",0.5]}}],
	"require":[{"attribute":"id","not_in":["bob"],"of":"opponents","until_ms":60000},{"attribute":"level","in":[7,"any"],"min":1,"max":9}],
	"fill":false,"head_start_ms":5000,"also":["arena"],
	"attributes":{"build":"1.5","maps":["dunes","metro"]},"avoid":["bob"],"notify":true}`

var samples = map[codec.Op]string{
	codec.OpJoin:    fullJoin,
	codec.OpLeave:   `{"player":"ana"}`,
	codec.OpStatus:  `{"match":"m-1"}`,
	codec.OpRemove:  `{"ticket":"t-1"}`,
	codec.OpETA:     `{"players":[{"rating":0}]}`,
	codec.OpStats:   `{}`,
	codec.OpSwap:    `{"match":"m-1","players":["a","b"],"id":"s1"}`,
	codec.OpAccept:  `{"match":"m-1","player":"a"}`,
	codec.OpDecline: `{"ticket":"t-1","player":"a"}`,
	codec.OpAssign:  `{"match":"m-1","connection":"game.example:7777"}`,
	codec.OpRequeue: `{"match":"m-1","without":["a"],"delay_ms":1500.0,"reason":"no server","force":true}`,
	codec.OpBackfill: `{"game":"g","revision":2,"teams":[{"players":[{"id":"a","rating":-1.5,"role":"top",
		"attributes":{"level":2},"require":[{"attribute":"x","min":0}],"fill":false}]},{"players":[]}]}`,
	codec.OpBatch:    `{"requests":[{"join":` + fullJoin + `},{"leave":{"ticket":"t"}}]}`,
	codec.OpSetState: `{"state":"paused","reason":"patch day"}`,
	codec.OpInspect:  `{"waiting":10,"matched":20,"held":true}`,
}

// packed is the same document as another language's MessagePack library would send it.
func packed(tb testing.TB, document string) []byte {
	tb.Helper()
	var value any
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		tb.Fatal(err)
	}
	return pack(tb, value)
}

func pack(tb testing.TB, value any) []byte {
	tb.Helper()
	var out bytes.Buffer
	if err := msgpack.NewEncoder(&out).SetSortMapKeys(true).Encode(value); err != nil {
		tb.Fatal(err)
	}
	return out.Bytes()
}

func decode(op codec.Op, data []byte) (codec.Request, *codec.Error) {
	return codec.DecodeRequest(codec.Route{Queue: "q", Op: op}, data)
}

func TestBothEncodingsReadEveryOpAlike(t *testing.T) {
	for _, op := range codec.Ops() {
		want, refusal := decode(op, []byte(samples[op]))
		if refusal != nil || want.Body.Op() != op {
			t.Fatalf("%s: got %+v, %v", op, want, refusal)
		}
		bodies := [][]byte{packed(t, samples[op])}
		for _, format := range []codec.Format{codec.JSON, codec.MessagePack} {
			data, err := format.Append(nil, want.Body)
			if err != nil {
				t.Fatal(err)
			}
			bodies = append(bodies, data)
		}
		for _, data := range bodies {
			if got, refusal := decode(op, data); refusal != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s from %q: got %+v, %v", op, data, got.Body, refusal)
			}
		}
	}
}

func TestJoinKeepsEveryField(t *testing.T) {
	got, _ := decode(codec.OpJoin, packed(t, fullJoin))
	want := &codec.Join{
		Ticket: "t-81f3",
		Players: []codec.Player{{
			ID: "ana", Rating: new(1512.0), Tier: new(codec.Whole(3)), Roles: []string{"mid", "top"},
			LatencyMS: map[string]float64{"eu": 24, "us-east": 101.5}, Data: "passed through",
			Attributes: codec.Attributes{"level": {attribute.Number(7)}, "skins": {"7", attribute.Number(0.5)}},
		}},
		Attributes: codec.Attributes{"build": {"1.5"}, "maps": {"dunes", "metro"}},
		Avoid:      []string{"bob"},
		Notify:     true,
		Require: []codec.Requirement{
			{Attribute: "id", NotIn: []string{"bob"}, Of: codec.OfOpponents, UntilMS: 60000},
			{Attribute: "level", In: []string{attribute.Number(7), "any"}, Min: new(1.0), Max: new(9.0)},
		},
		Fill: new(false), HeadStartMS: 5000, Also: []string{"arena"},
	}
	if !reflect.DeepEqual(got.Body, want) {
		t.Errorf("got %+v", got.Body)
	}
}

func TestANullLatencyIsARegionOutOfReach(t *testing.T) {
	const join = `{"players":[{"id":"a","latency_ms":{"eu":0,"asia":null}}]}`
	for _, data := range [][]byte{[]byte(join), packed(t, join)} {
		got, err := decode(codec.OpJoin, data)
		if err != nil || !reflect.DeepEqual(got.Body.(*codec.Join).Players[0].LatencyMS, codec.Latencies{"eu": 0}) {
			t.Errorf("%s: got %+v, %v", codec.FormatOf(data), got.Body, err)
		}
	}
}

func TestBadDocumentsNameTheFieldInBothEncodings(t *testing.T) {
	for _, c := range []struct {
		op             codec.Op
		document, want string
	}{
		{"join", `{}`, "players: a ticket needs"},
		{"join", `{"players":[{"id":"a","ratng":1}]}`, "players[0].ratng: unknown field"},
		{"join", `{"players":[{"id":"a","rating":"high"}]}`, "players[0].rating: "},
		{"join", `{"players":[{"id":"a","rating":1e300}]}`, "players[0].rating: must be a finite"},
		{"join", `{"players":[{"id":"a","tier":1.5}]}`, "players[0].tier: must be a whole number"},
		{"join", `{"players":{"id":"a"}}`, "players: "},
		{"join", `{"players":["a"]}`, "players[0]: "},
		{"join", `{"players":[{"id":"a"},{"id":"a"}]}`, `players: "a" is listed twice`},
		{"join", `{"players":[{"id":"a"},{"id":""}]}`, "players[1].id: must not be empty"},
		{"join", `{"players":[{"id":"` + strings.Repeat("x", 129) + `"}]}`, "players[0].id: has 129 bytes"},
		{"join", `{"players":[{"id":"a.b"}],"notify":true}`, "players[0].id: with notify"},
		{"join", `{"players":[{"id":"a","latency_ms":{"eu":-1,"us":-1}}]}`, `players[0].latency_ms: "eu"`},
		{"join", `{"players":[{"id":"a","data":"` + strings.Repeat(`\u0001`, 400) + `"}]}`, "players[0].data: has too many control"},
		{"join", `{"ticket":"a b","players":[{"id":"a"}]}`, `ticket: "a b" must match`},
		{"join", `{"players":[{"id":"a"}],"attributes":{"build":true}}`, "attributes.build: must be text, a number or a list"},
		{"join", `{"bad\r\nkey":1}`, `"bad\r\nkey": unknown field`},
		{"eta", `{"players":[{"attributes":{"clan":76561198000000001}}]}`, "players[0].attributes.clan: a number must be finite"},
		{"eta", `{"attributes":{"maps":["a",null]}}`, "attributes.maps[1]: must be text or a number"},
		{"eta", `{"require":[{"attribute":"x"}]}`, `require[0].attribute: "x" needs one of`},
		{"eta", `{"require":[{"min":1}]}`, "require[0].attribute: must not be empty"},
		{"eta", `{"require":[{"attribute":"x","in":[]}]}`, "require[0].in: is empty"},
		{"eta", `{"require":[{"attribute":"x","min":2,"max":1}]}`, "require[0].min: is above max"},
		{"eta", `{"require":[{"attribute":"x","min":2,"of":"foes"}]}`, "require[0].of: must be everyone, teammates or opponents"},
		{"eta", `{"require":[{"attribute":"id","not_in":[17]}]}`, "require[0].attribute: an id is text"},
		{"eta", `{"head_start_ms":-1}`, "head_start_ms: must be from 0"},
		{"eta", `{"also":["a","a"]}`, `also: "a" is listed twice`},
		{"eta", `{"also":["a.*"]}`, `also: "a.*" must match`},
		{"backfill", `{"game":"g","teams":[{"players":[{"id":"a","require":[{"attribute":"x"}]}]}]}`, "teams[0].players[0].require[0]."},
		{"inspect", `{"ticket":"t","match":"m"}`, "give exactly one of"},
		{"eta", `{"rating":1,"players":[{"rating":1}]}`, "give rating or players"},
		{"leave", `{"ticket":"t","player":"p"}`, "give exactly one of ticket and player"},
		{"leave", `{"match":"m"}`, "match: leave takes"},
		{"requeue", `{"match":"m","delay_ms":-1}`, "delay_ms: must be from 0"},
		{"swap", `{"match":"m","players":["a","a"]}`, "players: name two"},
		{"backfill", `{"game":"g","teams":[{"players":[{"id":"a"}]},{"players":[{"id":"a"}]}]}`, `teams: "a" is listed twice`},
		{"batch", `{"requests":[{}]}`, "requests[0]: give exactly one"},
		{"dance", `{}`, `unknown op "dance"`},
	} {
		for _, data := range [][]byte{[]byte(c.document), packed(t, c.document)} {
			if _, err := decode(c.op, data); err == nil || err.Code != codec.Invalid || !strings.HasPrefix(err.Message, c.want) {
				t.Errorf("%s %.60s as %s: got %v, want %q", c.op, c.document, codec.FormatOf(data), err, c.want)
			}
		}
	}
}

func TestBrokenBytesAreRefused(t *testing.T) {
	player := func(field string, value any) []byte {
		return pack(t, map[string]any{"players": []any{map[string]any{"id": "a", field: value}}})
	}
	for _, c := range []struct {
		data []byte
		want string
	}{
		{[]byte("\x81\xa7players\xdd\xff\xff\xff\xff"), "players: the MessagePack is cut off"},
		{[]byte("\x81\xa6ticket\xdb\xff\xff\xff\xff"), "ticket: the MessagePack is cut off"},
		{[]byte("\x81\xa6ticket\xc6\xff\xff\xff\xff"), "ticket: the MessagePack is cut off"},
		{[]byte("\xdf\xff\xff\xff\xff"), "body: the MessagePack is cut off"},
		{[]byte("\x81\x01\x01"), "1: unknown field"},
		{[]byte("\x81\xa5avoid\xd4\x01\x00"), "avoid: must be a list"},
		{append([]byte("\x81\xa5avoid"), bytes.Repeat([]byte{0x91}, 60000)...), "avoid[0]: must be text"},
		{append(packed(t, fullJoin), 0), "more bytes follow"},
		{player("rating", math.NaN()), "players[0].rating: must be a finite"},
		{player("rating", math.Inf(1)), "players[0].rating: must be a finite"},
		{player("rating", uint64(math.MaxUint64)), "players[0].rating: must be a finite"},
		{player("data", "\xff"), "players[0].data: is not valid UTF-8"},
		{[]byte(`{"players":[{"id":"a","rating":NaN}]}`), "players[0].rating: bad JSON"},
		{[]byte(`{"players":[{"id":"a","rating":1e999}]}`), "players[0].rating: must be a finite"},
		{[]byte(`{"players":[{"id":"a"`), "cut off"},
		{[]byte("\x82\xa6ticket\xa1a\xa6ticket\xa1b"), "ticket: is a duplicate"},
		{[]byte(`{"ticket":"a","ticket":"b"}`), "duplicate"},
		{[]byte(strings.Repeat("[", 60000)), "[0]: is nested more than 16"},
		{[]byte(fullJoin + "x"), "bad JSON"},
	} {
		if _, err := decode(codec.OpJoin, c.data); err == nil || err.Code != codec.Invalid || !strings.Contains(err.Message, c.want) {
			t.Errorf("%.40q: got %v, want %q", c.data, err, c.want)
		}
	}
	if _, err := decode(codec.OpJoin, make([]byte, codec.MaxBodyBytes+1)); !errors.Is(err, codec.TooLarge) {
		t.Errorf("a body past the limit: got %v", err)
	}
}

func TestAJoinAndItsETAHaveTheSameFields(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		var join codec.Join
		fill(reflect.ValueOf(&join).Elem(), random)
		if got := join.ETA().Join(); !reflect.DeepEqual(got, &join) {
			t.Fatalf("got %+v, want %+v", got, join)
		}
	}
}

func TestACutOffRequestStillNamesItsTicket(t *testing.T) {
	for _, data := range []string{`{"ticket":"t-1","players":[{"id":`, "\x82\xa6ticket\xa3t-1\xa7players\x91"} {
		if request, refusal := decode(codec.OpJoin, []byte(data)); refusal == nil || request.TicketID() != "t-1" {
			t.Errorf("%q: got %+v, %v", data, request.Body, refusal)
		}
	}
}

func TestATraceHoldsNoToken(t *testing.T) {
	join := &codec.Join{Ticket: "t-1", Token: "secret"}
	if line := must(codec.AppendTraceLine(nil, 0, codec.Request{Queue: "q", Body: join})); bytes.Contains(line, []byte("secret")) || join.Token == "" {
		t.Errorf("got %s, and the join is now %+v", line, join)
	}
}

func TestAPlayersSubjectConfinesTheRequest(t *testing.T) {
	for _, c := range []struct {
		op, body string
		allowed  bool
	}{
		{"join", `{"players":[{"id":"ana"}]}`, true},
		{"join", `{"players":[{"id":"bob"}]}`, false},
		{"join", `{"players":[{"id":"bob"},{"id":"ana"}]}`, true},
		{"leave", ``, true},
		{"leave", `{"player":"bob"}`, false},
		{"accept", `{"match":"m"}`, true},
		{"decline", `{"match":"m","player":"bob"}`, false},
		{"assign", samples[codec.OpAssign], false},
		{"inspect", `{}`, false},
		{"set_state", `{"state":"paused"}`, false},
		{"batch", samples[codec.OpBatch], false},
	} {
		route := codec.DefaultPrefix.Route(codec.DefaultPrefix.PlayerRequest("q", codec.Op(c.op), "ana"))
		if _, err := codec.DecodeRequest(route, []byte(c.body)); (err == nil) != c.allowed {
			t.Errorf("%s %s: got %v", c.op, c.body, err)
		}
	}
}

func TestEachPlayerHasOneSubject(t *testing.T) {
	const status = "mm.queue.q.status."
	for id, token := range map[string]string{
		"ana": "ana", "auth0|1": "auth0%7C1", "a.b *>": "a%2Eb%20%2A%3E", "é%41": "%C3%A9%2541", strings.Repeat("a", 128): strings.Repeat("a", 128),
	} {
		subject := codec.DefaultPrefix.PlayerRequest("q", codec.OpStatus, codec.EscapePlayer(id))
		if got, err := codec.DecodeRequest(codec.DefaultPrefix.Route(subject), nil); subject != status+token || err != nil || got.Player != id {
			t.Errorf("%q: got %s, %q, %v", id, subject, got.Player, err)
		}
	}
	for _, token := range []string{"auth0|1", "auth0%7c1", "%61na", "a%", "a.b", "%FF", strings.Repeat("a", 129)} {
		if _, err := codec.DecodeRequest(codec.DefaultPrefix.Route(status+token), nil); err == nil || err.Code != codec.Invalid {
			t.Errorf("%s: got %v", token, err)
		}
	}
}

func TestTraceLinesRoundTrip(t *testing.T) {
	for _, op := range codec.Ops() {
		want, _ := decode(op, []byte(samples[op]))
		text, err := codec.AppendTraceLine(nil, 1500, want)
		if err != nil {
			t.Fatal(err)
		}
		line, err := codec.ParseTraceLine(text)
		if err != nil || line.AtMS != 1500 {
			t.Fatalf("%s: got %+v, %v", text, line, err)
		}
		if got, refusal := codec.DecodeRequest(line.Route, line.Body); refusal != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got.Body, refusal)
		}
	}
}

// checkDecoding holds for any bytes: a refusal can be sent, and an accepted body survives a round trip.
func checkDecoding(t *testing.T, op codec.Op, data []byte) {
	t.Helper()
	request, refusal := decode(op, data)
	if batch, ok := request.Body.(*codec.Batch); ok {
		for i := 0; refusal == nil && i < len(batch.Requests); i++ {
			refusal = batch.Requests[i].Body().Validate()
		}
	}
	for _, format := range []codec.Format{codec.JSON, codec.MessagePack} {
		if refusal != nil {
			if _, err := format.Append(nil, &codec.Refusal{Error: refusal}); err != nil || strings.ContainsAny(refusal.Message, "\r\n") {
				t.Fatalf("%s %q: the refusal %q cannot be sent: %v", op, data, refusal, err)
			}
			continue
		}
		again, err := format.Append(nil, request.Body)
		if err != nil {
			t.Fatalf("%s %q: accepted but not encodable: %v", op, data, err)
		}
		if _, refusal := decode(op, again); refusal != nil && refusal.Code != codec.TooLarge {
			t.Fatalf("%s %q: accepted, then refused as %q: %v", op, data, again, refusal)
		}
	}
}

func TestMutatedBodies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, op := range codec.Ops() {
		for _, sound := range [][]byte{[]byte(samples[op]), packed(t, samples[op])} {
			for cut := range sound {
				checkDecoding(t, op, sound[:cut])
			}
			for range 1000 {
				data := bytes.Clone(sound)
				for range 1 + random.IntN(3) {
					data[random.IntN(len(data))] = byte(random.Uint32())
				}
				checkDecoding(t, op, data)
			}
		}
	}
}

func FuzzDecodeRequest(f *testing.F) {
	for _, op := range codec.Ops() {
		f.Add(string(op), []byte(samples[op]))
		f.Add(string(op), packed(f, samples[op]))
	}
	f.Fuzz(func(t *testing.T, op string, data []byte) { checkDecoding(t, codec.Op(op), data) })
}
