package integration

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	t.Parallel()
	l := servedLab(t, codec.JSON, tourConfig)
	packed := func(player object) string { return string(must(msgpack.Marshal(object{"players": []any{player}}))) }
	whole := packed(object{"id": "a", "rating": 1})
	for _, bad := range []struct{ route, body, status, says string }{
		{"duel.join", `{"players": [{"id": "a", "rat`, "400", "cut off"},
		{"duel.join", whole[:len(whole)-3], "400", "cut off"},
		{"duel.join", whole + "x", "400", "body"},
		{"duel.join", "\x81\xa7players\xdd\xff\xff\xff\xff", "400", "players"},
		{"duel.join", "\x81\xa6ticket\xdb\xff\xff\xff\xff", "400", "ticket"},
		{"duel.join", "\x81\xa7players" + strings.Repeat("\x91", 60_000), "400", "players"},
		{"duel.join", `{"players": ` + strings.Repeat("[", 60_000), "400", "players"},
		{"duel.join", packed(object{"id": "a", "rating": math.NaN()}), "400", "players[0].rating"},
		{"duel.join", packed(object{"id": "\xff", "rating": 1}), "400", "players[0].id"},
		{"duel.join", `{"players": [{"id": "a"}]}`, "400", "players[0].rating"},
		{"duel.join", `{"players": [{"id": "a", "rating": 1, "rank": 2}]}`, "400", "rank"},
		{"duel.join", `{"a\r\nNats-Msg-Id: x": 1}`, "400", "unknown field"},
		{"pair.join", `{"players": [{"id": "a"}, {"id": "a"}]}`, "400", "twice"},
		{"duel.join", `{"ticket": "a.b", "players": [{"id": "a", "rating": 1}]}`, "400", "ticket"},
		{"duel.join", solo("a", 1) + strings.Repeat(" ", codec.MaxBodyBytes), "413", "limit"},
		{"duel.jion", `{}`, "400", "jion"},
		{"duel.status.a.b", `{}`, "400", "player"},
		{strings.Repeat("q", 3000) + ".join", solo("a", 1), "404", "no queue"},
	} {
		msg := must(l.nc.Request("mm.queue."+bad.route, []byte(bad.body), rig.Patience))
		var refusal codec.Refusal
		rig.Check(t, codec.Unmarshal(msg.Data, &refusal))
		status, says := msg.Header.Get("Nats-Service-Error-Code"), msg.Header.Get("Nats-Service-Error")
		if status != bad.status || !strings.Contains(says, bad.says) || refusal.Error == nil || refusal.Error.Message != says {
			t.Errorf("%.20s %.60q: got %s %q in %.200q, want %s and %q", bad.route, bad.body, status, says, msg.Data, bad.status, bad.says)
		}
		rig.Check(t, l.nc.Publish("mm.queue."+bad.route, []byte(bad.body)))
	}
	l.ask("duel.stats", "", `{"joined": 0}`)
}

// nats.java stops reading a connection at a header that is not printable ASCII.
func TestEveryHeaderIsASCII(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, format codec.Format) {
		t.Helper()
		l := servedLab(t, format, tourConfig)
		everything := must(l.nc.SubscribeSync(">"))
		for _, request := range [][2]string{
			{"duel.status", `{"player": "josé"}`},
			{"duel.join", `{"players": [{"id": "玩家🎮", "rating": 1e300}]}`},
			{"duel.join", `{"players": [{"id": "玩家🎮", "rating": 1}], "clé\u007f": 1}`},
			{"duel.join", `{"players": [{"id": "玩家🎮", "rating": 1}]}`},
			{"duel.join", `{"players": [{"id": "玩家🎮", "rating": 1}]}`},
			{"duél.join", `{"players": [{"id": "a", "rating": 1}]}`},
			{"duel.jöin", `{}`},
			{"duel.status.josé", `{}`},
			{"duel.leave", `{"player": "玩家🎮"}`},
		} {
			rig.Check(t, l.nc.Publish("mm.queue."+request[0]+"x", l.encode(request[1])))
			must(l.nc.Request("mm.queue."+request[0], l.encode(request[1]), rig.Patience))
		}
		var headers strings.Builder
		for stored := false; !stored; {
			msg := must(everything.NextMsg(rig.Patience))
			fmt.Fprint(&headers, msg.Header)
			stored = msg.Subject == "mm.ticket.left.duel"
		}
		mustContain(t, headers.String(), `jos\u00e9`, `\u73a9\u5bb6\ud83c\udfae`, "Nats-Msg-Id")
		if strings.ContainsFunc(headers.String(), func(c rune) bool { return c < ' ' || c > '~' }) {
			t.Errorf("not all of these are printable ASCII: %q", &headers)
		}
	})
}

func TestEmptyCollectionsOfLuaAndPHP(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, format codec.Format) {
		t.Helper()
		l := servedLab(t, format, tourConfig)
		l.ask("duel.backfill", `{"game": "g", "avoid": {}, "teams": [{"players": [{"id": "di", "rating": 1}]}, {"players": {}}]}`, `{"open_seats": 1}`)
		l.ask("duel.join", `{"players": [{"id": "a", "rating": 1e6, "latency_ms": [], "roles": {}}], "attributes": []}`, queued)
		emptyList := map[codec.Format]string{codec.JSON: "[]", codec.MessagePack: "\x90"}[format]
		reply := must(l.nc.Request("mm.queue.duel.stats", []byte(emptyList), rig.Patience))
		var counts codec.Counts
		if err := codec.Unmarshal(reply.Data, &counts); err != nil || counts.Waiting != 1 || codec.FormatOf(reply.Data) != format {
			t.Errorf("an empty list as the body: got %q, %v", reply.Data, err)
		}
	})
}

func TestAnInfinitePingAndANullAttributeAreAccepted(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, format codec.Format) {
		t.Helper()
		l := servedLab(t, format, tourConfig)
		player := object{"id": "a", "rating": 1, "latency_ms": object{"eu": 9, "us": math.Inf(1)}, "attributes": object{"map": nil, "level": 3}}
		join := map[codec.Format][]byte{
			codec.MessagePack: must(msgpack.Marshal(object{"ticket": "a", "players": []any{player}})),
			codec.JSON: []byte(`{"ticket": "a", "players": [
				{"id": "a", "rating": 1, "latency_ms": {"eu": 9, "us": 1e999}, "attributes": {"map": null, "level": 3}}]}`),
		}[format]
		l.match(l.decode(must(l.nc.Request("mm.queue.duel.join", join, rig.Patience))), queued)
	})
}

func TestMangledRequestsNeverStopTheService(t *testing.T) {
	inBothEncodings(t, func(t *testing.T, format codec.Format) {
		t.Helper()
		l, random := servedLab(t, format, tourConfig), rand.New(rand.NewPCG(1, 2))
		l.ask("duel.join", solo("patient", 1e6), queued)
		bodies := [][]byte{
			l.encode(`{"ticket": "t1", "players": [{"id": "a", "rating": 1, "roles": ["tank"], "latency_ms": {"eu": 1}}], "notify": true}`),
			l.encode(`{"game": "g", "revision": 1, "teams": [{"players": [{"id": "x", "rating": 1, "role": "tank"}]}]}`),
			l.encode(`{"requests": [{"join": {"players": [{"id": "b", "rating": 1}]}}, {"leave": {"player": "b"}}]}`),
			l.encode(`{"ticket": "t1", "player": "a"}`), l.encode(`{"ticket": "t1"}`), l.encode(`{"ticket": "t1", "players": ["a", "b"]}`),
		}
		const rounds = 100
		replies := l.subscribe("replies")
		for range rounds {
			for _, op := range codec.Ops() {
				for _, body := range bodies {
					body = bytes.Clone(body)
					body[random.IntN(len(body))] ^= 1 << random.IntN(8)
					queue := []string{"duel", "pair", "ready", "room"}[random.IntN(4)]
					rig.Check(t, l.nc.PublishRequest("mm.queue."+queue+"."+string(op), "replies", body))
				}
			}
			l.advance(100 * time.Millisecond)
		}
		for range rounds * len(codec.Ops()) * len(bodies) {
			must(replies.NextMsg(rig.Patience))
		}
		l.ask("duel.status", `{"ticket": "patient"}`, queued)
	})
}
