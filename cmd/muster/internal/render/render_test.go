package render_test

import (
	"strings"
	"testing"

	"github.com/muster/muster/cmd/muster/internal/render"
	"github.com/muster/muster/codec"
)

func decoded[T any](t *testing.T, document string) *T {
	t.Helper()
	message := new(T)
	if err := codec.UnmarshalStrictly([]byte(document), message); err != nil {
		t.Fatal(err)
	}
	return message
}

func TestTermsShapesAndWaitsInWords(t *testing.T) {
	var out strings.Builder
	p := render.Printer{Out: &out}
	const teams = `[{"name": "killer", "rating": 9, "attributes": {"level": [3, "3"]}, "players": [{"id": "a", "ticket": "t", "waited_ms": 9000,
		"waited_on": {"next_tick": 10, "rule": 990, "players": 8000}}]}, {"name": "survivors", "rating": 0, "open_seats": 4, "players": []}]`
	for _, err := range []error{
		p.Reply(decoded[codec.TicketState](t, `{"ticket": "t", "queue": "a", "queues": ["a", "b"], "state": "queued", "eta_ms": 4000, "eta_high_ms": 9000,
			"ranges": [{"queue": "a", "rating": 9, "gap": 50}, {"queue": "b", "rating": 7}],
			"joined_as": {"players": [{"id": "a", "attributes": {"class": "medic"}}], "fill": false, "head_start_ms": 5000,
				"require": [{"attribute": "level", "not_in": [4], "min": 1, "of": "opponents", "until_ms": 60000}]}}`)),
		p.Reply(decoded[codec.Match](t, `{"match": "m", "queue": "a", "state": "formed", "teams": `+teams+`}`)),
		p.Event(decoded[codec.MatchEvent](t, `{"event": "match.formed", "match": "m", "teams": `+teams+`}`)),
		p.Event(decoded[codec.TicketEvent](t, `{"event": "ticket.left", "ticket": "t", "waited_ms": 2000, "waited_on": {"role": 2000}}`)),
		p.Stats([]*codec.Counts{{
			Queue: "a", State: "paused", StateReason: "new\npatch", MatchedElsewhere: 77, TargetWaitMS: 30_000, RecentWaitMS: 50_000, MissesTarget: true,
		}}),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range []string{
		"Ticket t in a: queued, queues [a, b], about 4s to go, likely within 9s\n",
		"  In a: rating 9, rating gap 50\n  In b: rating 7, rating gap no limit\n",
		"  Joined with no fill, head start 5s\n  Player a: class [medic]\n",
		"  Requires of opponents: level not in [4], at least 1, for the first 1m0s\n",
		`  Team 1 killer, rating 9, level [3, "3"]`, "waited 9s (players 8s, rule 1s)", "  Team 2 survivors, 4 open seats\n",
		"m, killer [a] 9 vs survivors [4 open]\n", "t, waited 2s (role 2s)\n",
		" 77\n" + `a is paused: "new\npatch"` + "\na misses its target wait of 30s; the latest matches waited 50s\n",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
