package store

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Snapshot writes out a shard as it stood at one moment, a part at a time, while the shard
// goes on changing: a live ticket that is about to change is copied first. Applying the parts
// to a new shard, and then the records from that moment on, gives the present state.
type Snapshot struct {
	shard *Shard
	// pending is in an order that puts each proposal after its tickets.
	pending []unsaved
	copies  map[*Ticket]*Ticket
}

// unsaved is a record, or the archive's bytes of one.
type unsaved struct {
	record  Record
	written []byte
}

// Snapshot starts a snapshot, in place of any unfinished one.
func (s *Shard) Snapshot() *Snapshot {
	s.Archive(0)
	s.epoch++
	p := &Snapshot{shard: s, copies: map[*Ticket]*Ticket{}}
	p.pending = make([]unsaved, 0, 2*len(s.queues)+s.usage.Live+s.usage.OpenGames+s.archive.slots.len())
	if s.config != "" {
		p.add(&Configured{s.config})
	}
	for _, q := range s.Queues() {
		for _, t := range q.Live {
			if t.Places[0].Queue == q {
				p.add((*savedTicket)(t))
			}
		}
	}
	for _, q := range s.Queues() {
		p.addQueue(q)
	}
	s.snapshot = p
	return p
}

func (p *Snapshot) add(r Record) { p.pending = append(p.pending, unsaved{record: r}) }

func (p *Snapshot) addQueue(q *Queue) {
	if q.Totals != (Totals{}) {
		p.add(&savedQueue{q, q.Totals})
	}
	if q.Override != (Override{}) {
		p.add(&Overridden{q, q.Override})
	}
	for _, m := range q.ReadyChecks() {
		p.add(&Proposed{Match: new(*m)})
	}
	for _, g := range q.OpenGames() {
		p.add(g)
	}
	for _, r := range q.retained {
		// What is not archived is a dissolved match or a game, which never change, or has no weight.
		switch e := p.shard.archive.slots.at(r.slot); {
		case e.item == nil:
			p.pending = append(p.pending, unsaved{written: e.record()})
		case e.weight() > 0:
			p.add(e.item.(Record))
		}
	}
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
				r = (*savedTicket)(p.copies[(*Ticket)(r)])
			}
			r.epoch = s.epoch
			s.write(&c, r)
		default:
			s.write(&c, r)
		}
	}
	if len(p.pending) > 0 {
		return c.Data, false
	}
	s.snapshot = nil
	return c.Data, true
}

// preserve copies a ticket that a snapshot has yet to write.
func (s *Shard) preserve(t *Ticket) {
	if s.snapshot != nil && t.epoch != s.epoch {
		s.snapshot.copies[t], t.epoch = new(*t), s.epoch
	}
}

// savedQueue restores a queue's totals.
type savedQueue struct {
	queue  *Queue
	totals Totals
}

func (r *savedQueue) code(c *coder.Coder, s *Shard) {
	s.codeQueue(c, &r.queue)
	t := &r.totals
	for _, count := range []*int64{&t.Joined, &t.Requeued, &t.Matched, &t.Left, &t.Expired, &t.Matches} {
		coder.Number(c, count)
	}
	for _, sum := range []*float64{&t.WaitedMS, &t.Deviation, &t.TeamGap} {
		coder.Float(c, sum)
	}
	f := c.Fields()
	if f.Has(1, t.MatchedElsewhere > 0) {
		coder.Number(c, &t.MatchedElsewhere)
	}
	f.End()
}

func (*savedQueue) fits(*Shard) bool { return true }

func (r *savedQueue) apply(*Shard) { r.queue.Totals = r.totals }

// savedTicket restores a ticket that is not in a formed match.
type savedTicket Ticket

func (r *savedTicket) code(c *coder.Coder, s *Shard) {
	(*Joined)(r).code(c, s)
	coder.Choice(c, &r.State, storedStates)
	coder.Optional(c, &r.Ending, codeEnding)
}

func codeEnding(c *coder.Coder, e *Ending) {
	coder.Text(c, &e.Reason)
	coder.Number(c, &e.EndedAt)
	coder.List(c, &e.holds, coder.Number[Hold])
	c.NoFields()
}

func (r *savedTicket) fits(s *Shard) bool {
	if t := (*Ticket)(r); !t.Live() {
		return t.State != codec.Matched && t.Ending != nil && t.fitsAsNew(s)
	}
	return r.Ending == nil && (*Joined)(r).fits(s)
}

func (r *savedTicket) apply(s *Shard) {
	t := (*Ticket)(r)
	if t.Live() {
		t.State = codec.Queued // until its proposal's record, if it has one
	} else {
		s.retain(t.Queue, t, t.EndedAt)
	}
	s.add(t)
}

// savedMatch restores a formed match, with its tickets.
type savedMatch Match

func (r *savedMatch) code(c *coder.Coder, s *Shard) {
	m := (*Match)(r)
	if c.Reading() {
		m.State = codec.StateFormed
	}
	s.codeMatch(c, m, func(c *coder.Coder, t **Ticket) {
		if c.Reading() {
			*t = &Ticket{State: codec.Matched, Match: m}
		} else {
			s.archive.starts = append(s.archive.starts, len(c.Data)) // only the archive writes this record
		}
		s.codeSeated(c, *t, m.Queue, m.At)
	})
}

// codeSeated codes a ticket of a formed match.
func (s *Shard) codeSeated(c *coder.Coder, t *Ticket, q *Queue, formedAt int64) {
	s.codeTicket(c, t, q, formedAt)
	coder.Optional(c, &t.Ending, codeEnding)
}

func (r *savedMatch) fits(s *Shard) bool {
	return (*Match)(r).fitsAsNew(s, func(t *Ticket) bool { return t.fitsAsNew(s) })
}

func (r *savedMatch) apply(s *Shard) {
	m := (*Match)(r)
	for t := range m.Tickets() {
		s.add(t)
	}
	s.index.table.insert(s.index.matchCell(m))
	s.retain(m.Queue, m, m.At)
}
