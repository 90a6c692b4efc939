package state

import (
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/store"
)

// This file answers what a process must know to take over under a config other than the last leader's.

// StoreConfig keeps a copy of the config in force, for [Shard.Config].
func (l *Leader) StoreConfig(encoded string) {
	if encoded != l.store.Config() {
		l.commit(&store.Configured{Config: encoded})
	}
}

// Config is what a leader last stored, or empty if none has.
func (s *Shard) Config() string { return s.store.Config() }

// Retained counts what has ended and is still remembered, as max_retained does.
func (s *Shard) Retained() int { return s.store.Usage().Retained }

// Holdings gives the number of live tickets of each queue that holds anything, live or retained.
func (s *Shard) Holdings() map[string]int {
	live := map[string]int{}
	for _, q := range s.store.Queues() {
		if _, retains := q.OldestRetained(); retains || len(q.Live)+q.Gauges.OpenGames > 0 {
			live[q.Name] = len(q.Live)
		}
	}
	return live
}

// IsLive reports whether a ticket is queued or proposed.
func (s *Shard) IsLive(ticket string) bool {
	t := s.store.Ticket(ticket)
	return t != nil && t.Live()
}

// Unseatable names a live ticket of a queue that valid rules could never seat, or is empty if there is none.
func (s *Shard) Unseatable(queue string, rules config.Queue) string {
	q := s.store.Queue(queue)
	if q == nil || len(q.Live) == 0 {
		return ""
	}
	m, err := matcher.New(rules.Rules)
	mustBeValid(q, err)
	var players []matcher.Player
	for _, t := range q.Live {
		offered := matcherTicket(new(t.Whole(nil)), players)
		if m.Check(offered) != nil {
			return t.ID
		}
		players = offered.Players
	}
	return ""
}

// JoinedBy names a live ticket of a queue that had joined by a time, or is empty if there is none.
func (s *Shard) JoinedBy(queue string, ms int64) string {
	for _, t := range valueOf(s.store.Queue(queue)).Live {
		if t.JoinedAt <= ms {
			return t.ID
		}
	}
	return ""
}
