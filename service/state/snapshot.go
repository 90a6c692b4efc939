package state

import (
	"cmp"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/stored"
)

// Snapshot writes out a shard as it stood at one moment, a part at a time, while the shard
// goes on changing: whatever is about to change is copied first. Applying the parts to a new
// shard, and then the records from that moment on, gives the present state.
type Snapshot struct {
	shard *Shard
	// head is the first part's beginning; pending holds the rest, in the order of writing.
	head    []byte
	pending []retainable
	tickets map[*ticket]*ticket
	matches map[*match]*match
}

// Snapshot starts a snapshot, in place of any unfinished one.
func (s *Shard) Snapshot() *Snapshot {
	s.epoch++
	snapshot := &Snapshot{shard: s, tickets: map[*ticket]*ticket{}, matches: map[*match]*match{}}
	var head stored.Coder
	for _, q := range byKey(s.queues) {
		if q.totals != (totals{}) {
			s.write(&head, &savedQueue{q, q.totals})
		}
		snapshot.pending = q.appendContents(snapshot.pending)
	}
	snapshot.head, s.snapshot = head.Data, snapshot
	return snapshot
}

// appendContents lists a queue's things so that each comes after the tickets that it names.
func (q *queue) appendContents(items []retainable) []retainable {
	items = slices.Grow(items, len(q.live)+len(q.proposals)+len(q.games)+len(q.retained))
	for _, t := range q.live {
		items = append(items, t)
	}
	for _, m := range byKey(q.proposals) {
		items = append(items, m)
	}
	for _, g := range q.openGames() {
		items = append(items, g)
	}
	for _, r := range q.retained {
		if g, isGame := r.item.(*game); !isGame || g.weight() > 0 {
			items = append(items, r.item)
		}
	}
	return items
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
	c := stored.Coder{Data: slices.Grow(p.head, size+size/8)}
	for p.head = nil; len(p.pending) > 0 && len(c.Data) < size; p.pending = p.pending[1:] {
		switch item := p.pending[0].(type) {
		case *ticket:
			p.writeTicket(&c, item)
		case *match:
			p.writeMatch(&c, item)
		case record: // games and dissolved matches never change
			p.shard.write(&c, item)
		}
	}
	if last = len(p.pending) == 0; last {
		p.shard.snapshot = nil
	}
	return c.Data, last
}

func (p *Snapshot) writeTicket(c *stored.Coder, t *ticket) {
	if t.epoch == p.shard.epoch {
		t = p.tickets[t]
	}
	t.epoch = p.shard.epoch
	p.shard.write(c, (*savedTicket)(t))
}

func (p *Snapshot) writeMatch(c *stored.Coder, m *match) {
	if m.epoch == p.shard.epoch {
		m = p.matches[m]
	}
	m.epoch = p.shard.epoch
	switch m.state {
	case codec.StateDissolved:
		return
	case codec.StateFormed:
		for t := range m.tickets() {
			p.writeTicket(c, t)
		}
	}
	p.shard.write(c, (*savedMatch)(m))
}

func (s *Shard) preserveTicket(t *ticket) {
	if s.snapshot != nil && t.epoch != s.epoch {
		s.snapshot.tickets[t], t.epoch = new(*t), s.epoch
	}
}

func (s *Shard) preserveMatch(m *match) {
	if s.snapshot != nil && m.epoch != s.epoch {
		s.snapshot.matches[m], m.epoch = new(*m), s.epoch
	}
}

type savedQueue struct {
	queue  *queue
	totals totals
}

func (*savedQueue) kind() kind { return kindSavedQueue }

func (r *savedQueue) code(c *stored.Coder, s *Shard) {
	s.codeQueue(c, &r.queue)
	t := &r.totals
	for _, count := range []*int64{&t.joined, &t.requeued, &t.matched, &t.left, &t.expired, &t.matches} {
		stored.Number(c, count)
	}
	for _, sum := range []*float64{&t.waitedMS, &t.deviation, &t.teamGap} {
		stored.Float(c, sum)
	}
}

func (r *savedQueue) apply(*Shard) { r.queue.totals = r.totals }

// savedTicket restores a ticket in any state. A matched one is counted when its match follows.
type savedTicket ticket

func (*savedTicket) kind() kind { return kindSavedTicket }

func (r *savedTicket) code(c *stored.Coder, s *Shard) {
	(*joined)(r).code(c, s)
	codeState(c, &r.state)
	stored.Text(c, &r.reason)
	stored.Number(c, &r.endedAt)
	stored.List(c, &r.holds, stored.Number[hold])
}

func (r *savedTicket) apply(s *Shard) {
	t := (*ticket)(r)
	s.add(t)
	if t.state == codec.Matched {
		return
	}
	s.tally(t, +1)
	if !t.live() {
		t.queue.retain(t, t.endedAt)
	}
}

type savedMatch match

func (*savedMatch) kind() kind { return kindSavedMatch }

func (r *savedMatch) code(c *stored.Coder, s *Shard) {
	(*proposed)(r).code(c, s)
	stored.Text(c, &r.state)
}

func (r *savedMatch) apply(s *Shard) {
	m := (*match)(r)
	s.matches[m.id] = m
	for t := range m.tickets() {
		if t.match = m; t.state == codec.Matched {
			s.tally(t, +1)
		}
	}
	if m.state == codec.StateFormed {
		m.queue.retain(m, m.at)
	} else {
		m.queue.proposals[m.id] = m
	}
}
