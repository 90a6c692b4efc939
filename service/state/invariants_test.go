package state

import (
	"slices"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

// image lists a snapshot's records. They are sorted, as the order of live tickets is no part of the state.
func image(s *store.Shard) (records []string) {
	for snapshot, last := s.Snapshot(), false; !last; {
		var record []byte
		record, last = snapshot.Next(1)
		records = append(records, string(record))
	}
	slices.Sort(records)
	return records
}

func checkSum(t *testing.T, c codec.Counts) {
	t.Helper()
	if c.Joined+c.Requeued != c.Matched+c.MatchedElsewhere+c.Left+c.Expired+c.Waiting+c.Proposed {
		t.Fatalf("the counts do not add up: %+v", c)
	}
}

// checkShard counts everything again the slow way, from the tickets and matches that events have named.
func (m *model) checkShard(s *store.Shard) {
	want, usage := map[*store.Queue]*store.Gauges{}, store.Usage{}
	for _, q := range s.Queues() {
		want[q] = &store.Gauges{}
		checkSum(m.T, m.leader.counts(q))
		for _, g := range q.Games {
			if g.Open() {
				want[q].OpenGames++
				usage.OpenGames++
			} else {
				usage.Retained++
			}
		}
	}
	for id := range m.states {
		t := s.Ticket(id)
		if t.Live() {
			usage.Live++
			m.checkLive(s, t, want)
		} else {
			usage.Retained++
		}
		if inMatch := t.State == codec.Proposed || t.State == codec.Matched; inMatch != (t.Match != nil) || inMatch && s.Match(t.Match.ID) != t.Match {
			m.Fatalf("ticket %s is %s with match %+v", id, t.State, t.Match)
		}
	}
	for id := range m.seats {
		if match := s.Match(id); match != nil {
			m.checkMatch(match, want[match.Queue])
		} else if s.DissolvedMatch(id) != nil {
			usage.Retained++
		}
	}
	for q, gauges := range want {
		if q.Gauges != *gauges || len(q.Live) != gauges.Waiting+gauges.Proposed {
			m.Fatalf("queue %s has %+v and lists %d, want %+v", q.Name, q.Gauges, len(q.Live), *gauges)
		}
	}
	usage.LiveBytes, usage.ArchiveBytes = s.Usage().LiveBytes, s.Usage().ArchiveBytes
	if s.Usage() != usage {
		m.Fatalf("the shard holds %+v, want %+v", s.Usage(), usage)
	}
}

func (m *model) checkMatch(match *store.Match, g *store.Gauges) {
	held := 0
	for t := range match.Tickets() {
		if t.Match != match {
			m.Fatalf("ticket %s is in two matches", t.ID)
		}
		if match.State == codec.StateFormed {
			held += t.HeldPlayers()
		}
	}
	g.HeldPlayers += held
	g.HeldMatches += min(held, 1)
	if players := seated(new(views).match(match, "")); len(slices.Compact(slices.Clone(players))) != len(players) {
		m.Fatalf("match %s seats %v", match.ID, players)
	}
}

func (m *model) checkLive(s *store.Shard, t *store.Ticket, want map[*store.Queue]*store.Gauges) {
	for _, player := range t.PlayerIDs() {
		if s.Latest(player) != t {
			m.Fatalf("%s waits on ticket %s and on another", player, t.ID)
		}
	}
	for _, p := range t.Places {
		g := want[p.Queue]
		g.LivePlayers += len(t.Players)
		if t.State == codec.Queued {
			g.Waiting++
		} else {
			g.Proposed++
		}
		if t.Notify {
			g.Notifying++
		}
		if t.Shared {
			g.Shared++
		}
		if !slices.Contains(p.Queue.Live, t) {
			m.Fatalf("queue %s does not list ticket %s", p.Queue.Name, t.ID)
		}
	}
}

// checkMatchers holds each matcher to exactly the tickets that are queued there.
func (m *model) checkMatchers() {
	l := m.leader
	if l.NextTick() <= l.now {
		return
	}
	for _, q := range l.served {
		waiting := 0
		for _, t := range q.Live {
			_, held := q.matcher.Forecast(t.ID, l.clock())
			if held != (t.State == codec.Queued && t.Since <= l.now) {
				m.Fatalf("ticket %s is %s, but that the matcher of %s holds it is %v", t.ID, t.State, q.Name, held)
			}
			if held {
				waiting++
			}
		}
		m.equal("tickets in the matcher of "+q.Name, q.matcher.Len(), waiting)
	}
}

func checkEmpty(t *testing.T, l *Leader) {
	t.Helper()
	sizes := []int{len(l.unnotified), len(l.alive), len(l.told), l.timers.Len()}
	for _, q := range l.queues {
		sizes = append(sizes, len(q.Live), len(q.Proposals), len(q.Games))
	}
	for _, q := range l.served {
		sizes = append(sizes, q.matcher.Len(), len(q.gameTimers), len(q.carried))
	}
	if slices.Max(sizes) != 0 || l.store.Usage() != (store.Usage{}) {
		t.Fatalf("not every index is empty: %v, %+v", sizes, l.store.Usage())
	}
}
