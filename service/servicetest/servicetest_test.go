package servicetest_test

import (
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/servicetest"
)

func TestAdvanceWidensACurve(t *testing.T) {
	muster := servicetest.Start(t, "queues: {duel: {teams: [1, 1], rating_gap: {0s: 0, 1h: 1000}, max_wait: 2h}}")
	for id, rating := range map[string]float64{"ana": 1000, "bob": 1400} {
		if _, err := muster.Client.Join(t.Context(), "duel", codec.Join{Ticket: id, Players: []codec.Player{{ID: id, Rating: &rating}}}); err != nil {
			t.Fatal(err)
		}
	}
	muster.Advance(time.Hour)
	if match, err := muster.Client.Wait(t.Context(), "duel", "ana"); err != nil || len(match.Teams) != 2 {
		t.Fatalf("got %+v, %v", match, err)
	}
}
