package state

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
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

// lose takes the shard back to a copy of its journal, and restores it under a config from the events since.
func (tb *table) lose(kept []byte, cfg *config.Config) {
	tb.Helper()
	stored := slices.DeleteFunc(tb.events, func(event codec.Event) bool {
		name, _ := event.Topic()
		return !name.Stored()
	})
	shard := New()
	if _, err := shard.Apply(Version, kept); err != nil {
		tb.Fatal(err)
	}
	tb.journal, tb.events = kept, nil
	tb.leader = shard.Lead(cfg, "restorer", 0, tb)
	tb.leader.Restore(stored)
	tb.restart()
}

func TestARestoredMatchIsTheOneThatItsEventsTold(t *testing.T) {
	tb := newTable(t, "teams: [2, 2], roles: [x, y], rating_from: mmr, rating_gap: 100")
	join := func(id string, mmr int) {
		tb.do("join", `{"ticket":"t%s","players":[{"id":%[1]q,"rating":7,"attributes":{"mmr":%d}}]}`, id, mmr)
		tb.pass(1000)
	}
	join("a", 1500)
	join("b", 1510)
	kept := tb.leader.TakeRecords(nil)
	tb.journal = slices.Clone(kept)
	join("c", 1520)
	join("d", 1530)
	formed := tb.matches(codec.MatchFormed, 1)[0]
	team := formed.Teams[0].Players
	tb.events = []codec.Event{formed}
	tb.do("swap", `{"match":%q,"players":[%q,%q]}`, formed.ID, team[0].ID, team[1].ID)
	shown := func() string { return string(tb.encode(tb.do("status", `{"match":%q}`, formed.ID))) }
	before := shown()

	tb.lose(kept, tb.config)
	tb.equal("the match", shown(), before)
	tb.do("requeue", `{"match":%q}`, formed.ID)
	tb.pass(1000)
	tb.expect("matched", "a", "b", "c", "d")
}

func TestARestoreUnderAConfigThatLacksAQueueSeatsNobodyTwice(t *testing.T) {
	tb := newTable(t, duel)
	tb.join("a", "b")
	tb.pass(100)
	wrong := *tb.config
	wrong.Queues = map[string]config.Queue{"other": tb.config.Queues["other"]}
	tb.lose(nil, &wrong)
	tb.equal("a repeated join", tb.do("join", `{%s}`, party("a")).(*codec.TicketState).State, codec.Matched)
}
