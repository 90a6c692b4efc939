package state

import (
	"math"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// retainable is something that has ended and still answers status and absorbs retries.
type retainable interface {
	// weight is its share of max_retained: zero once a later record has taken its place.
	weight() int
}

type retention struct {
	slot slot
	at   int64
}

func (s *Shard) retain(q *queue, item retainable, at int64) {
	q.retained = append(q.retained, retention{s.shelf.put(item), at})
}

func (*ticket) weight() int { return 1 }

func (m *match) weight() (tickets int) {
	for i := range m.teams {
		tickets += len(m.teams[i].tickets)
	}
	return tickets
}

func (*dissolvedMatch) weight() int { return 1 }

func (g *game) weight() int {
	if g.queue.games[g.id] != g {
		return 0
	}
	return 1
}

// forgotten drops a queue's oldest retained things. Those without weight go too but
// are not counted, since a shard built from a snapshot does not have them.
type forgotten struct {
	queue *queue
	count int
}

func (*forgotten) kind() kind { return kindForgotten }

func (r *forgotten) code(c *coder.Coder, s *Shard) {
	s.codeQueue(c, &r.queue)
	coder.Number(c, &r.count)
}

func (r *forgotten) apply(s *Shard) {
	q := r.queue
	for left, fetched := r.count, 0; len(q.retained) > 0; q.retained, fetched = q.retained[1:], fetched-1 {
		if fetched <= 0 {
			fetched = s.fetchCells(q.retained[:min(left, len(q.retained))])
		}
		oldest := q.retained[0].slot
		if left -= min(s.shelf.weight(oldest), 1); left < 0 {
			return
		}
		s.discard(q, oldest)
	}
	q.retained = nil
}

const (
	// orphanRetain serves a queue that the config no longer has.
	orphanRetain = time.Hour
	// maxForgetting keeps a tick short when much falls due at once, as after an outage.
	maxForgetting = 20_000
	// forgettingStep is how many things go from one queue before the oldest queue is looked for again.
	forgettingStep = 64
)

// byteLimit keeps a limit on tickets a limit on memory, however large the tickets are.
func byteLimit(tickets int) int {
	const perTicket, least = 2 << 10, 64 << 20
	return max(min(tickets, math.MaxInt/perTicket)*perTicket, least)
}

func (l *Leader) forgetDue() {
	l.forgetOld()
	l.forgetExcess()
}

// forgetOld drops what has been retained for long enough.
func (l *Leader) forgetOld() {
	budget := maxForgetting
	for _, q := range l.ordered {
		retain := orphanRetain
		if q.duty != nil {
			retain = q.duty.Retain
		}
		budget -= l.forget(q, func(r retention, weight int) bool {
			return weight < budget && r.at+retain.Milliseconds() <= l.now
		})
	}
}

// forgetExcess drops the shard's oldest retained things until max_retained holds.
func (l *Leader) forgetExcess() {
	for l.shard.retained > l.config.MaxRetained || l.shard.shelf.frozenBytes > byteLimit(l.config.MaxRetained) {
		var oldest *queue
		for _, q := range l.ordered {
			if len(q.retained) > 0 && (oldest == nil || q.retained[0].at < oldest.retained[0].at) {
				oldest = q
			}
		}
		excess := min(max(l.shard.retained-l.config.MaxRetained, 1), forgettingStep)
		l.forget(oldest, func(_ retention, weight int) bool { return weight < excess })
	}
}

// forget drops from the front of a queue while due, given the weight dropped so far, which it returns.
func (l *Leader) forget(q *queue, due func(retention, int) bool) (weight int) {
	count, looked := 0, false
	for _, r := range q.retained {
		if !due(r, weight) {
			break
		}
		w := l.shard.shelf.weight(r.slot)
		count, weight, looked = count+min(w, 1), weight+w, true
	}
	if looked {
		l.commit(&forgotten{q, count})
	}
	return weight
}

// heldBy returns a player's latest ticket, unless a remove has released them from it.
func (s *Shard) heldBy(player string) *ticket {
	t := s.latestOf(player)
	if t != nil && t.state == codec.Matched && t.hold(t.indexOf(player)) == holdReleased {
		return nil
	}
	return t
}
