package matcher_test

import (
	"slices"
	"testing"

	"github.com/muster/muster/matcher"
)

func TestYieldingTicketsHoldUpNobodyAndTakeNobodysSeat(t *testing.T) {
	for _, keys := range []string{"rating_gap: 100", "rating_gap: {0s: 50, 60s: 650}", "target_wait: 30s", "rating_gap: 100, tier_gap: 1"} {
		t.Run(keys, func(t *testing.T) {
			q := newQueue(t, configured(t, "{teams: [1, 1], "+keys+"}"))
			for _, id := range []string{"a", "b"} {
				shared := ticket(id, 1500)
				shared.Elsewhere, shared.Yield = true, 30*second
				q.join(shared)
			}
			q.nothingUntil(second)
			if why, _ := q.WaitingOn("a", q.now); why.Code != matcher.NeedsCloserMatch || why.Name != "also" {
				t.Errorf("a waits on %+v", why)
			}
			q.join(ticket("duellist", 1500))
			if got := ticketsOf(q.only().Teams...); !slices.Contains(got, "duellist") {
				t.Errorf("got %v", got)
			}
		})
	}
}
