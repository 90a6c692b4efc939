package store

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Joined starts a ticket.
type Joined Ticket

func (r *Joined) code(c *coder.Coder, s *Shard) {
	s.codeQueue(c, &r.Queue)
	s.codeTicket(c, (*Ticket)(r), r.Queue, 0)
}

// codeTicket codes what any record of a whole ticket holds. That takes fewer bytes if the ticket
// has only the usual queue, and joined near the given time.
func (s *Shard) codeTicket(c *coder.Coder, t *Ticket, usual *Queue, near int64) {
	if c.Reading() {
		t.setUp()
	}
	s.codePacked(c, &t.Join)
	coder.Number(c, &t.Order)
	coder.Offset(c, &t.JoinedAt, near)
	coder.Offset(c, &t.Since, t.JoinedAt)
	f := c.Fields()
	switch {
	case f.Flag(1, &t.Shared):
		s.codeQueue(c, &t.Queue)
		coder.List(c, &t.Places, func(c *coder.Coder, p *Place) { s.codeQueue(c, &p.Queue) })
	case c.Reading():
		t.Queue, t.Places = usual, append(t.Places, Place{Queue: usual})
	}
	if f.Has(2, len(t.WaitedOn) > 0) {
		codeWaitedOn(c, &t.WaitedOn)
	}
	f.Flag(3, &t.PickedID)
	f.End()
}

// usualCauses take one byte each. Any other is stored as text.
var usualCauses = []string{
	"next_tick", "players", "closer_match", "teams", "role", "region", "attribute", "tier", "rule", "requirement",
	"script", "load_factor", "ready_check", "in_match", "delayed", "paused", "failover",
}

func codeWaitedOn(c *coder.Coder, w *codec.WaitedOn) {
	coder.List(c, w, func(c *coder.Coder, spent *codec.Spent) {
		coder.Word(c, &spent.Code, usualCauses)
		coder.Number(c, &spent.MS)
	})
}

// fitsAsNew reports whether a ticket that has been read is sound, and not yet known.
func (t *Ticket) fitsAsNew(s *Shard) bool {
	for i, p := range t.Places {
		if t.placeIn(p.Queue) != i {
			return false
		}
	}
	for i, p := range t.Players {
		if t.IndexOf(p.ID) != i {
			return false
		}
	}
	_, err := t.decode(nil)
	holds := t.holdList()
	return err == nil && len(t.Places) > 0 && (holds == nil || len(holds) == len(t.Players)) && s.Ticket(t.ID) == nil
}

func (r *Joined) fits(s *Shard) bool {
	waits := func(p Player) bool { return s.LiveTicketOf(p.ID) != nil }
	return len(r.Players) > 0 && (*Ticket)(r).fitsAsNew(s) && !slices.ContainsFunc(r.Players, waits)
}

func (r *Joined) apply(s *Shard) {
	r.State = codec.Queued
	for _, p := range r.Places {
		p.Queue.Totals.Joined++
	}
	for i := range r.Players {
		s.supersede(r.Players[i].ID)
	}
	s.add((*Ticket)(r))
}

// Waited stores what a ticket's wait has been spent on so far.
type Waited struct {
	Ticket   *Ticket
	WaitedOn codec.WaitedOn
}

func (r *Waited) code(c *coder.Coder, s *Shard) {
	s.codeTicketID(c, &r.Ticket)
	codeWaitedOn(c, &r.WaitedOn)
	c.NoFields()
}

func (r *Waited) fits(*Shard) bool { return r.Ticket.Live() || r.Ticket.unseated() }

func (r *Waited) apply(s *Shard) {
	s.preserve(r.Ticket)
	r.Ticket.WaitedOn = r.WaitedOn
}

// storedStates gives each state a number, which saves a string for each ticket that is read.
var storedStates = []codec.State{codec.Queued, codec.Proposed, codec.Matched, codec.Left, codec.Expired}

// Ended makes a ticket left or expired.
type Ended struct {
	Ticket *Ticket
	State  codec.State
	Reason string
	At     int64
	// Ratings are the players' in the ticket's queue, for its event. It is nil if none has one.
	Ratings []*float64
}

func (r *Ended) code(c *coder.Coder, s *Shard) {
	s.codeTicketID(c, &r.Ticket)
	coder.Choice(c, &r.State, storedStates)
	coder.Text(c, &r.Reason)
	coder.Number(c, &r.At)
	f := c.Fields()
	if f.Has(1, r.Ratings != nil) {
		coder.List(c, &r.Ratings, func(c *coder.Coder, rating **float64) { coder.Optional(c, rating, coder.Float) })
	}
	f.End()
}

func (r *Ended) fits(*Shard) bool {
	return (r.Ticket.State == codec.Queued || r.Ticket.unseated()) && (r.State == codec.Left || r.State == codec.Expired)
}

func (r *Ended) apply(s *Shard) {
	t := r.Ticket
	for _, p := range t.Places {
		switch {
		case !t.Live(): // dropped from a formed match, so already counted as matched
		case r.State == codec.Left:
			p.Queue.Totals.Left++
		default:
			p.Queue.Totals.Expired++
		}
	}
	s.move(t, r.State, nil, &Ending{r.Reason, r.At, t.holdList()})
	s.strip(&t.Join)
	s.retain(t.Queue, t, r.At)
}

// Withdrawn takes a live ticket out of one of its several queues, where it counts as expired.
type Withdrawn struct {
	Ticket *Ticket
	Queue  *Queue
}

func (r *Withdrawn) code(c *coder.Coder, s *Shard) {
	s.codeTicketID(c, &r.Ticket)
	s.codeQueue(c, &r.Queue)
	c.NoFields()
}

func (r *Withdrawn) fits(*Shard) bool {
	t := r.Ticket
	return t.Live() && t.In(r.Queue) && len(t.Places) > 1 && (t.Match == nil || t.Match.Queue != r.Queue)
}

func (r *Withdrawn) apply(s *Shard) {
	t, i := r.Ticket, r.Ticket.placeIn(r.Queue)
	s.preserve(t)
	s.tally(t, -1)
	t.Places[i].unlist()
	t.Places = slices.Concat(t.Places[:i], t.Places[i+1:])
	s.tally(t, +1)
	r.Queue.Totals.Expired++
}

// Barred makes known, as left, a ticket that never joined.
type Barred struct{ Ticket *Ticket }

// NewBarred bars a ticket id. The player, if one is given, is on the ticket but keeps their own.
func (s *Shard) NewBarred(q *Queue, id, player string, now int64) *Barred {
	said, ending := codec.Join{Ticket: id}, &Ending{Reason: codec.ReasonRequested, EndedAt: now}
	if player != "" {
		said.Players, ending.holds = []codec.Player{{ID: player}}, []Hold{HoldSuperseded}
	}
	t := &Ticket{Queue: q, Places: []Place{{Queue: q}}, State: codec.Left, JoinedAt: now, Ending: ending}
	s.pack(&t.Join, &said)
	return &Barred{t}
}

func (r *Barred) code(c *coder.Coder, s *Shard) {
	(*savedTicket)(coder.Target(c, &r.Ticket)).code(c, s)
}

func (r *Barred) fits(s *Shard) bool { return !r.Ticket.Live() && (*savedTicket)(r.Ticket).fits(s) }

func (r *Barred) apply(s *Shard) { (*savedTicket)(r.Ticket).apply(s) }

// Returned puts a dissolved match's ticket back in its old places.
type Returned struct {
	Ticket *Ticket
	Since  int64
}

func (r *Returned) code(c *coder.Coder, s *Shard) {
	s.codeTicketID(c, &r.Ticket)
	coder.Number(c, &r.Since)
	c.NoFields()
}

func (r *Returned) fits(*Shard) bool { return r.Ticket.unseated() && !r.Ticket.Superseded() }

func (r *Returned) apply(s *Shard) {
	t := r.Ticket
	if t.State == codec.Matched {
		for _, p := range t.Places {
			p.Queue.Totals.Requeued++
		}
	}
	s.move(t, codec.Queued, nil, nil)
	t.Since, t.PromisedMS = r.Since, 0
}

// Released lets a matched player queue again.
type Released struct {
	Ticket *Ticket
	// Player is an index into the ticket's Players.
	Player int
}

func (r *Released) code(c *coder.Coder, s *Shard) {
	s.codeTicketID(c, &r.Ticket)
	coder.Number(c, &r.Player)
	c.NoFields()
}

func (r *Released) fits(*Shard) bool {
	t := r.Ticket
	return t.State == codec.Matched && r.Player >= 0 && r.Player < len(t.Players) && t.Hold(r.Player) == HoldKept
}

func (r *Released) apply(s *Shard) { s.setHold(r.Ticket, r.Player, HoldReleased) }
