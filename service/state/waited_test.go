package state

import (
	"testing"

	"github.com/muster/muster/codec"
)

// expectWait allows each cause a tick more or less, as a matcher learns of a cause only at a tick.
func (tb *table) expectWait(got codec.WaitedOn, waitedMS int64, want map[string]int64) {
	tb.Helper()
	const slackMS = 200
	tb.equal("the sum", total(got), waitedMS)
	for cause, ms := range want {
		if off := got.MS(cause) - ms; off < -slackMS || off > slackMS {
			tb.Fatalf("waited on %v, want %v", got, want)
		}
		waitedMS -= ms
	}
	tb.equal("what the test leaves out", waitedMS, 0)
}

func TestEveryPartOfAWaitHasItsCause(t *testing.T) {
	const rules = duel + ", accept_within: 10s"
	tb := newTable(t, rules)
	tb.join("a")
	tb.pass(2000)
	tb.reload(rules + ", state: paused")
	tb.pass(3000)
	tb.expectWait(tb.status("a").WaitedOn, 5000, map[string]int64{"players": 2000, "paused": 3000})
	tb.reload(rules)
	tb.pass(600)
	tb.do("set_state", `{"state":"paused"}`)
	tb.pass(800)
	tb.do("set_state", `{"state":"open"}`)
	tb.pass(400)
	tb.leader.SaveWaits(tb.now)
	tb.now += 4000
	tb.restart()
	tb.join("b")
	tb.pass(1500)
	tb.accept(tb.matchOf("a"), "a", "b")
	want := map[string]int64{"players": 3000, "paused": 3800, "failover": 4000, "ready_check": 1500}
	tb.restart()
	state := tb.status("a")
	tb.expectWait(state.WaitedOn, state.WaitedMS, want)

	tb.pass(700)
	tb.do("requeue", `{"ticket":"ta","without":["b"],"delay_ms":900}`)
	tb.pass(500)
	tb.equal("delayed so far", tb.status("a").WaitedOn.MS("delayed"), 500)
	tb.pass(1400)
	tb.do("join", `{"ticket":"next","replaces":"ta","players":[{"id":"a"}]}`)
	tb.pass(1000)
	tb.do("leave", `{"player":"a"}`)
	want["players"], want["in_match"], want["delayed"] = 5000, 700, 900
	left := eventsNamed[*codec.TicketEvent](tb, codec.TicketLeft)[2]
	tb.expectWait(left.WaitedOn, *left.WaitedMS, want)
}

func TestACrashLosesLittleOfALongWaitsAccount(t *testing.T) {
	tb := newTable(t, duel+", max_wait: 200s")
	tb.join("a")
	tb.pass(120_000)
	tb.restart()
	tb.pass(80_000)
	w := eventsNamed[*codec.TicketEvent](tb, codec.TicketExpired)[0].WaitedOn
	if lost := w.MS("failover"); lost > 13_000 || w.MS("players") < 199_000-lost {
		t.Errorf("waited on %v", w)
	}
}
