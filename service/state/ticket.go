package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// ticket is one player or party, from its join until it is forgotten.
// Nothing that it points to of its own ever changes, so that a copy is a true picture.
type ticket struct {
	card
	queue *queue
	state codec.State
	match *match
	slot  int32 // in queue.live
	epoch uint32
	// handle is also the ticket's tag in the matcher.
	handle handle

	place uint64
	// joinedAt starts the wait. since starts the time that max_wait limits, and lies ahead during a requeue's delay.
	joinedAt, since int64
	// promisedMS is the whole wait that the join's ETA gave. Only that join's leader knows it.
	promisedMS int64
	// aftermath is nil while the ticket is live, or matched with all its players held.
	*aftermath
}

// aftermath is what few tickets have.
type aftermath struct {
	// reason and endedAt are those of a ticket that has left or expired.
	reason  string
	endedAt int64
	// holds has an entry for each player, or is nil while all are held.
	holds []hold
}

// hold says what a ticket still means for one of its players.
type hold uint8

const (
	holdKept       hold = iota
	holdReleased        // by a remove
	holdSuperseded      // by a newer ticket
)

func (t *ticket) live() bool { return t.state == codec.Queued || t.state == codec.Proposed }

func (t *ticket) hold(player int) hold {
	if t.aftermath == nil || t.holds == nil {
		return holdKept
	}
	return t.holds[player]
}

func (t *ticket) heldPlayers() (held int) {
	for i := range t.size() {
		if t.hold(i) == holdKept {
			held++
		}
	}
	return held
}

func (t *ticket) superseded() bool {
	return t.aftermath != nil && slices.Contains(t.holds, holdSuperseded)
}

// tally adds the ticket to the gauge of its state or, with a sign of -1, takes it out.
func (s *Shard) tally(t *ticket, sign int) {
	switch t.state {
	case codec.Queued:
		t.queue.gauges.waiting += sign
	case codec.Proposed:
		t.queue.gauges.proposed += sign
	case codec.Matched:
		t.match.addHeld(sign * t.heldPlayers())
		fallthrough
	default:
		s.retained += sign
	}
}

// enlist adds the ticket to all that counts live ones or, with a sign of -1, takes it out.
func (s *Shard) enlist(t *ticket, sign int) {
	q := t.queue
	s.live += sign
	s.liveBulk += sign * t.bulk()
	q.gauges.livePlayers += sign * t.size()
	if t.notifies() {
		q.gauges.notifying += sign
	}
	if sign > 0 {
		t.slot = int32(len(q.live))
		q.live = append(q.live, t)
		return
	}
	last := len(q.live) - 1
	q.live[last].slot = t.slot
	q.live[t.slot], q.live[last] = q.live[last], nil
	q.live = q.live[:last]
}

// add makes a new ticket known, and counts it.
func (s *Shard) add(t *ticket) {
	s.index(t)
	if s.tally(t, +1); t.live() {
		s.enlist(t, +1)
	}
}

// move starts every change to a known ticket.
func (s *Shard) move(t *ticket, state codec.State, m *match, after *aftermath) {
	s.preserve(t)
	s.tally(t, -1)
	wasLive := t.live()
	t.state, t.match, t.aftermath = state, m, after
	switch s.tally(t, +1); {
	case t.live() == wasLive:
	case wasLive:
		s.enlist(t, -1)
	default:
		s.enlist(t, +1)
	}
}

func (s *Shard) setHold(t *ticket, player int, h hold) {
	after, holds := valueOf(t.aftermath), make([]hold, t.size())
	copy(holds, after.holds)
	holds[player], after.holds = h, holds
	s.move(t, t.state, t.match, &after)
}

// joined starts a ticket.
type joined ticket

func (*joined) kind() kind { return kindJoined }

func (r *joined) code(c *coder.Coder, s *Shard) {
	s.codeQueue(c, &r.queue)
	(*ticket)(r).codeJoin(c, 0)
}

// codeJoin takes fewer bytes if it is given a time near the ticket's.
func (t *ticket) codeJoin(c *coder.Coder, near int64) {
	coder.Text(c, &t.card)
	coder.Number(c, &t.place)
	coder.Offset(c, &t.joinedAt, near)
	coder.Offset(c, &t.since, t.joinedAt)
}

func codeAftermath(c *coder.Coder, a *aftermath) {
	coder.Text(c, &a.reason)
	coder.Number(c, &a.endedAt)
	coder.List(c, &a.holds, coder.Number[hold])
}

// storedStates gives each state a number, which saves a string for each ticket that is read.
var storedStates = []codec.State{codec.Queued, codec.Proposed, codec.Matched, codec.Left, codec.Expired}

func codeState(c *coder.Coder, state *codec.State) { coder.Choice(c, state, storedStates) }

func (r *joined) apply(s *Shard) {
	t := (*ticket)(r)
	t.state = codec.Queued
	t.queue.totals.joined++
	for p := t.members(); p.next(); {
		if older := s.latestOf(p.id); older != nil {
			s.directory.table.remove(s.directory.cell(playerIDs, p.id, older))
			s.setHold(older, older.indexOf(p.id), holdSuperseded)
		}
	}
	s.add(t)
}

// ended makes a ticket left or expired.
type ended struct {
	ticket *ticket
	state  codec.State
	reason string
	at     int64
}

func (*ended) kind() kind { return kindEnded }

func (r *ended) code(c *coder.Coder, s *Shard) {
	s.codeTicket(c, &r.ticket)
	codeState(c, &r.state)
	coder.Text(c, &r.reason)
	coder.Number(c, &r.at)
}

func (r *ended) apply(s *Shard) {
	t := r.ticket
	switch {
	case !t.live(): // dropped from a formed match, so already counted as matched
	case r.state == codec.Left:
		t.queue.totals.left++
	default:
		t.queue.totals.expired++
	}
	s.move(t, r.state, nil, &aftermath{r.reason, r.at, valueOf(t.aftermath).holds})
	t.card = t.stripped()
	s.retain(t.queue, t, r.at)
}

func (r *ended) event(*canvas) codec.Event { return r.ticket.endEvent() }

// barred makes known, as left, a ticket that never joined.
type barred struct{ savedTicket }

func (*barred) kind() kind { return kindBarred }

func (r *barred) event(*canvas) codec.Event { return (*ticket)(&r.savedTicket).endEvent() }

// returned puts a dissolved match's ticket back in its old place.
type returned struct {
	ticket *ticket
	since  int64
}

func (*returned) kind() kind { return kindReturned }

func (r *returned) code(c *coder.Coder, s *Shard) {
	s.codeTicket(c, &r.ticket)
	coder.Number(c, &r.since)
}

func (r *returned) apply(s *Shard) {
	t := r.ticket
	if t.state == codec.Matched {
		t.queue.totals.requeued++
	}
	s.move(t, codec.Queued, nil, nil)
	t.since, t.promisedMS = r.since, 0
}

// released lets a matched player queue again.
type released struct {
	ticket *ticket
	player int
}

func (*released) kind() kind { return kindReleased }

func (r *released) code(c *coder.Coder, s *Shard) {
	s.codeTicket(c, &r.ticket)
	coder.Number(c, &r.player)
}

func (r *released) apply(s *Shard) { s.setHold(r.ticket, r.player, holdReleased) }
