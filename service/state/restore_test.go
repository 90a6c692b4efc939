package state

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/codec"
)

// Each run loses the end of its journal. Every other one loses some of the events too.
func TestARestoredShardHasNobodyWaitingWhoWasSeatedOrHasEnded(t *testing.T) {
	t.Parallel()
	restoredSeats := 0
	for seed := range uint64(16) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m, losesEvents := newModel(t, seed/2), seed%2 == 1
			var lost []codec.Event
			var rulesChanged bool
			play := func(steps int) {
				for range steps {
					before := m.config
					m.step()
					rulesChanged = rulesChanged || m.config != before
					lost = append(lost, m.events...)
					m.follow()
					m.replicate()
				}
			}
			play(150)
			kept, keptAt, keptConfig := slices.Clone(m.journal), m.now, m.config
			lost, rulesChanged = nil, false
			play(80)
			lost = slices.DeleteFunc(lost, func(event codec.Event) bool {
				name, _ := event.Topic()
				return !name.Stored() || losesEvents && m.random.IntN(3) == 0
			})

			read := func(records []byte) *Shard {
				shard := New()
				if _, err := shard.Apply(Version, records); err != nil {
					t.Fatal(err)
				}
				return shard
			}
			leader := read(kept).Lead(keptConfig, "restorer", keptAt, m.table)
			leader.Restore(lost)
			if losesEvents {
				leader.RemoveAll(m.now)
			}
			restored := read(append(kept, leader.TakeRecords(nil)...)).store
			// Under rules that were lost too, a requeued ticket may have been seated that the kept ones refuse.
			isExact := !losesEvents && !rulesChanged
			for id, state := range m.states {
				switch got := restored.Ticket(id); {
				case got == nil:
				case got.Live() && (losesEvents || state != codec.Queued && state != codec.Proposed):
					t.Errorf("ticket %s was %s, and waits again", id, state)
				case state == codec.Matched && isExact && got.State != codec.Matched:
					t.Errorf("ticket %s was matched, and is %s", id, got.State)
				case state == codec.Matched && got.Match != nil && got.Match.At > keptAt:
					restoredSeats++
				}
			}
		})
	}
	if restoredSeats == 0 {
		t.Error("no run restored a match")
	}
}
