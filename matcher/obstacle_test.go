package matcher_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/muster/muster/matcher"
)

func TestWaitingOn(t *testing.T) {
	with := func(r matcher.Rules, change func(*matcher.Rules)) matcher.Rules {
		change(&r)
		return r
	}
	wide := with(open(5, 5), func(r *matcher.Rules) { r.Roles = mobaRoles })
	worldwide := with(open(1, 1), func(r *matcher.Rules) { r.Shared, r.LatencyMS = []string{"maps"}, rising(50, 200, 100*second) })
	eu, us := map[string]float64{"eu": 20, "us": 120}, map[string]float64{"eu": 120, "us": 20}
	champion := ticket("champion", 0)
	champion.Players[0].Tier = 5
	never := ownRules{allows: func(_, _ *matcher.Group, _ matcher.Relation) (bool, error) { return false, nil }}
	for _, c := range []struct {
		code, message string
		rules         matcher.Rules
		tickets       []matcher.Ticket
	}{
		{"players", "7 of 10 players in range", mobaRules(), append(equals(4), partyOf("trio", 3, 50), partyOf("far", 5, 500))},
		{"role", "no support in range", wide, makeTickets(500, "p", noSupport)},
		{"role", "too few support players in range", wide, append(makeTickets(500, "p", noSupport), playing("one", 0, "support"))},
		{"region", "no common region yet", worldwide, []matcher.Ticket{located("p0", eu, "dunes"), located("b", us, "dunes")}},
		{"attribute", "too few players in range have maps in common", worldwide, []matcher.Ticket{located("p0", eu, "dunes"), located("b", eu, "metro")}},
		{"tier", "9 of 10 players in range are of a close enough tier", mobaRules(), append(equals(9), champion)},
		{"load_factor", "gathering 8 players in range to choose from", with(open(1, 1), func(r *matcher.Rules) { r.LoadFactor = 8 }), equals(3)},
		{"teams", "the players in range make no fair teams yet", mobaRules(), append(equals(5), partyOf("five", 5, 0))},
		{"script", "the queue's own rules allow no match yet", with(open(1, 1), func(r *matcher.Rules) { r.Script = never }), equals(2)},
		{"closer_match", "holding briefly for a closer match", gapped(matcher.Curve{{Wait: tick / 2}, {Wait: tick, Limit: 10}}, 1, 1), solos(0, 10)},
	} {
		q := newQueue(t, c.rules, c.tickets...)
		q.nothingUntil(tick)
		if got, ok := q.WaitingOn("p0", q.now); !ok || got.Code != c.code || got.Message != c.message {
			t.Errorf("got %+v, want %s: %s", got, c.code, c.message)
		}
	}

	q := newQueue(t, open(1, 1), equals(2)...)
	if got, _ := q.WaitingOn("p0", q.now); got.Code != "next_tick" {
		t.Errorf("before the tick got %+v", got)
	}
	q.only()
	if got, ok := q.WaitingOn("p0", q.now); ok {
		t.Errorf("after the match got %+v", got)
	}
}

func TestBlockersNameEachPlayersNearestRegion(t *testing.T) {
	rules := configured(t, "{teams: [2, 2], rating_gap: .inf, latency_ms: 50}")
	eu, us := map[string]float64{"eu": 20, "us": 120}, map[string]float64{"eu": 120, "us": 20}
	q := newQueue(t, rules, located("a", eu), located("b", eu), located("c", eu), located("d", us))
	q.nothingUntil(tick)
	want := []matcher.Blocker{{Code: "region", Name: "eu", Players: 3}, {Code: "region", Name: "us", Players: 1}}
	if got := q.Blockers(); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMadeUpRegionsCrowdOutNoCause(t *testing.T) {
	const players = 5000
	q := newQueue(t, configured(t, "{teams: [1, 1], rating_gap: .inf, latency_ms: 50}"), makeTickets(players, "p", func(_ *rand.Rand, id string) matcher.Ticket {
		return located(id, map[string]float64{"near " + id: 20})
	})...)
	q.nothingUntil(2 * second)
	blockers, blocked := q.Blockers(), 0
	for _, b := range blockers {
		if b.Code == matcher.NeedsRegion {
			blocked += b.Players
		}
	}
	if blocked != players || len(blockers) == players {
		t.Errorf("%d of %d players are blocked on a region, under %d causes", blocked, players, len(blockers))
	}
}
