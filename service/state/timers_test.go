package state

import (
	"math"
	"testing"

	"github.com/muster/muster/codec"
)

func TestEveryDeadlineWaitsToBeReadUpToAndGetsAStallBack(t *testing.T) {
	const roster = `{"game":"g","expires_in_ms":%d,"reserve_ms":2000,"teams":[{"players":[{"id":"host","rating":1}]},{"players":[]}]}`
	heard := func(reason string) func(*table) bool {
		return func(tb *table) bool {
			updates := eventsNamed[*codec.BackfillEvent](tb, codec.BackfillUpdated)
			return updates[len(updates)-1].Reason == reason
		}
	}
	expired := func(tb *table) bool { return len(eventsNamed[*codec.TicketEvent](tb, codec.TicketExpired)) > 0 }
	for name, c := range map[string]struct {
		rules string
		start func(*table)
		fired func(*table) bool
	}{
		"ready check":   {", accept_within: 2s", func(tb *table) { tb.join("a", "b") }, expired},
		"ticket_ttl":    {", ticket_ttl: 2s", func(tb *table) { tb.join("a") }, expired},
		"backfill":      {"", func(tb *table) { tb.do("backfill", roster, 2000) }, heard(codec.ReasonExpired)},
		"reserved seat": {"", func(tb *table) { tb.do("backfill", roster, 60_000); tb.join("a") }, heard(codec.ReasonSeatTimeout)},
	} {
		t.Run(name, func(t *testing.T) {
			tb := newTable(t, "teams: [1, 1], rating_gap: 10"+c.rules)
			c.start(tb)
			tb.pass(1000)
			tb.leader.FireTimersUntil(tb.now)
			tb.pass(3000)
			tb.equal("fired while held back", c.fired(tb), false)
			tb.leader.GiveBack(3000)
			tb.leader.FireTimersUntil(math.MaxInt64)
			tb.pass(999)
			tb.equal("fired with time to go", c.fired(tb), false)
			tb.pass(101)
			tb.equal("fired in the end", c.fired(tb), true)
		})
	}
}
