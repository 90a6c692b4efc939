package state

import (
	"cmp"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Snapshot writes out a shard as it stood at one moment, a part at a time, while the shard
// goes on changing: a live ticket that is about to change is copied first. Applying the parts
// to a new shard, and then the records from that moment on, gives the present state.
type Snapshot struct {
	shard *Shard
	// pending is in an order that puts each proposal after its tickets.
	pending []saving
	copies  map[*ticket]*ticket
}

// saving is a record, or one that is written already.
type saving struct {
	record  record
	written []byte
}

// Snapshot starts a snapshot, in place of any unfinished one.
func (s *Shard) Snapshot() *Snapshot {
	s.cool(0)
	s.epoch++
	pending := make([]saving, 0, 2*len(s.queues)+s.live+s.openGames+s.shelf.slots.len())
	for _, q := range byKey(s.queues) {
		pending = s.appendQueue(pending, q)
	}
	s.snapshot = &Snapshot{shard: s, pending: pending, copies: map[*ticket]*ticket{}}
	return s.snapshot
}

func (s *Shard) appendQueue(pending []saving, q *queue) []saving {
	if q.totals != (totals{}) {
		pending = append(pending, saving{record: &savedQueue{q, q.totals}})
	}
	for _, t := range q.live {
		pending = append(pending, saving{record: (*savedTicket)(t)})
	}
	for _, m := range byKey(q.proposals) {
		pending = append(pending, saving{record: new(proposed(*m))})
	}
	for _, g := range q.openGames() {
		pending = append(pending, saving{record: g})
	}
	for _, r := range q.retained {
		// What is not frozen is a dissolved match or a game, which never change, or has no weight.
		switch held := s.shelf.slots.at(r.slot); {
		case held.item == nil:
			pending = append(pending, saving{written: held.record()})
		case held.item.weight() > 0:
			pending = append(pending, saving{record: held.item.(record)})
		}
	}
	return pending
}

// openGames lists a queue's open backfill requests, earliest first.
func (q *queue) openGames() []*game {
	games := make([]*game, 0, q.gauges.openGames)
	for _, g := range q.games {
		if g.open() {
			games = append(games, g)
		}
	}
	slices.SortFunc(games, func(a, b *game) int { return cmp.Compare(a.place, b.place) })
	return games
}

// Next returns a part of about size bytes, and whether it is the last.
func (p *Snapshot) Next(size int) (part []byte, last bool) {
	s, c := p.shard, coder.Coder{Data: make([]byte, 0, size+size/8)}
	for ; len(p.pending) > 0 && len(c.Data) < size; p.pending = p.pending[1:] {
		switch r := p.pending[0].record.(type) {
		case nil:
			c.Data = append(c.Data, p.pending[0].written...)
		case *savedTicket:
			if r.epoch == s.epoch {
				r = (*savedTicket)(p.copies[(*ticket)(r)])
			}
			r.epoch = s.epoch
			s.write(&c, r)
		default:
			s.write(&c, r)
		}
	}
	if last = len(p.pending) == 0; last {
		s.snapshot = nil
	}
	return c.Data, last
}

// preserve copies a ticket that a snapshot has yet to write.
func (s *Shard) preserve(t *ticket) {
	if s.snapshot != nil && t.epoch != s.epoch {
		s.snapshot.copies[t], t.epoch = new(*t), s.epoch
	}
}

type savedQueue struct {
	queue  *queue
	totals totals
}

func (*savedQueue) kind() kind { return kindSavedQueue }

func (r *savedQueue) code(c *coder.Coder, s *Shard) {
	s.codeQueue(c, &r.queue)
	t := &r.totals
	for _, count := range []*int64{&t.joined, &t.requeued, &t.matched, &t.left, &t.expired, &t.matches} {
		coder.Number(c, count)
	}
	for _, sum := range []*float64{&t.waitedMS, &t.deviation, &t.teamGap} {
		coder.Float(c, sum)
	}
}

func (r *savedQueue) apply(*Shard) { r.queue.totals = r.totals }

// savedTicket restores a ticket that is not in a formed match.
type savedTicket ticket

func (*savedTicket) kind() kind { return kindSavedTicket }

func (r *savedTicket) code(c *coder.Coder, s *Shard) {
	(*joined)(r).code(c, s)
	codeState(c, &r.state)
	coder.Optional(c, &r.aftermath, codeAftermath)
}

func (r *savedTicket) apply(s *Shard) {
	t := (*ticket)(r)
	if s.add(t); !t.live() {
		s.retain(t.queue, t, t.endedAt)
	}
}

// savedMatch restores a formed match, with its tickets.
type savedMatch match

func (*savedMatch) kind() kind { return kindSavedMatch }

func (r *savedMatch) code(c *coder.Coder, s *Shard) {
	m := (*match)(r)
	if c.Reading() {
		m.state = codec.StateFormed
	}
	m.codeWith(c, s, func(c *coder.Coder, t **ticket) {
		if c.Reading() {
			*t = &ticket{queue: m.queue, state: codec.Matched, match: m}
		}
		(*t).codeJoin(c, m.at)
		coder.Optional(c, &(*t).aftermath, codeAftermath)
	})
}

func (r *savedMatch) apply(s *Shard) {
	m := (*match)(r)
	for t := range m.tickets() {
		s.add(t)
	}
	s.directory.table.insert(s.directory.matchCell(m))
	s.retain(m.queue, m, m.at)
}
