package store

import (
	"iter"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// retainable is something that has ended, but still answers status and absorbs retries.
type retainable interface {
	// weight is its share of max_retained: zero once a later record has taken its place.
	weight() int
}

func (*Ticket) weight() int { return 1 }

func (m *Match) weight() (tickets int) {
	for i := range m.Teams {
		tickets += len(m.Teams[i].Tickets)
	}
	return tickets
}

func (*DissolvedMatch) weight() int { return 1 }

func (g *Game) weight() int {
	if g.Queue.Games[g.ID] != g {
		return 0
	}
	return 1
}

type retention struct {
	slot slot
	at   int64
}

func (s *Shard) retain(q *Queue, item retainable, at int64) {
	slot := s.archive.slots.add(entry{item: item})
	s.archive.fresh = append(s.archive.fresh, slot)
	q.retained = append(q.retained, retention{slot, at})
}

// OldestRetained is when the first thing that the queue retains ended.
func (q *Queue) OldestRetained() (at int64, found bool) {
	if len(q.retained) == 0 {
		return 0, false
	}
	return q.retained[0].at, true
}

// LatestMatches loads the formed matches among the last few things that a queue retains, newest first.
func (s *Shard) LatestMatches(q *Queue, among int, heldOnly bool) iter.Seq[*Match] {
	return func(yield func(*Match) bool) {
		for _, r := range slices.Backward(q.retained[max(0, len(q.retained)-among):]) {
			if e := s.archive.slots.at(r.slot); e.item == nil && (e.matchIn == nil || heldOnly && e.held == 0) {
				continue
			}
			m, isMatch := s.load(r.slot).(*Match)
			if isMatch && m.State == codec.StateFormed && (!heldOnly || m.held > 0) && !yield(m) {
				return
			}
		}
	}
}

// Forgotten drops a queue's oldest retained things. Those without weight go too but
// are not counted, since a shard built from a snapshot does not have them.
type Forgotten struct {
	queue *Queue
	count int
}

// NewForgotten covers the things that ended by a time, until their share of max_retained reaches a limit.
// It also returns that share. The record is nil if there is nothing to forget.
func (s *Shard) NewForgotten(q *Queue, endedBy int64, limit int) (r *Forgotten, weight int) {
	for _, oldest := range q.retained {
		if oldest.at > endedBy || weight >= limit {
			break
		}
		if r == nil {
			r = &Forgotten{queue: q}
		}
		w := s.archive.slots.at(oldest.slot).weight()
		r.count, weight = r.count+min(w, 1), weight+w
	}
	return r, weight
}

func (r *Forgotten) code(c *coder.Coder, s *Shard) {
	s.codeQueue(c, &r.queue)
	coder.Number(c, &r.count)
	c.NoFields()
}

func (r *Forgotten) fits(*Shard) bool { return r.count >= 0 && r.count <= len(r.queue.retained) }

func (r *Forgotten) apply(s *Shard) {
	q, left := r.queue, r.count
	for ; len(q.retained) > 0; q.retained = q.retained[1:] {
		oldest := q.retained[0].slot
		left -= min(s.archive.slots.at(oldest).weight(), 1)
		if left < 0 {
			return
		}
		s.discard(q, oldest)
	}
	q.retained = nil
}
