package store

import (
	"slices"

	"github.com/muster/muster/codec"
)

// Ticket is one player or party, from its join until it is forgotten.
// What it points to of its own is replaced and never changed, so that a copy is a true picture.
type Ticket struct {
	Join
	// Queue is the one that the join was sent to.
	Queue *Queue
	// Places are the queues that it waits in, or last did. Shared is set if the join named several.
	Places []Place
	Shared bool
	// PickedID is set if a player with a token chose the ID.
	PickedID bool
	// Tag finds a live ticket quickly, through [Shard.Tagged].
	Tag   Tag
	epoch uint32

	State codec.State
	Match *Match
	// Order ranks it among those that joined at the same time.
	Order uint64
	// JoinedAt starts the wait. Since starts the time that max_wait limits, and lies ahead during a requeue's delay.
	JoinedAt, Since int64
	// WaitedOn covers the wait from JoinedAt to the last time that a leader stored it: all of it, once the ticket has ended.
	WaitedOn codec.WaitedOn
	// PromisedMS is the whole wait that the join's ETA gave. It is not stored, so only that join's leader knows it.
	PromisedMS int64
	// Ending is nil while the ticket is live, or matched with all its players held.
	*Ending

	// These are the room of Players and Places for most tickets, which so take one read from memory and not three.
	onePlayer [1]Player
	onePlace  [1]Place
}

// setUp starts an empty ticket.
func (t *Ticket) setUp() *Ticket {
	t.Players, t.Places = t.onePlayer[:0], t.onePlace[:0]
	return t
}

// Place is a ticket's place in one queue.
type Place struct {
	Queue *Queue
	// slot is a live ticket's index in Queue.Live.
	slot int
}

// Ending says how a ticket ended, and for whom it no longer counts.
type Ending struct {
	// Reason and EndedAt are those of a ticket that has left or expired.
	Reason  string
	EndedAt int64
	// holds has an entry for each player, or is nil while all are held.
	holds []Hold
}

// Hold says what a ticket still means for one of its players.
type Hold uint8

// These are stored.
const (
	HoldKept       Hold = iota
	HoldReleased        // by a remove
	HoldSuperseded      // by a newer ticket
)

// NewTicket returns a ticket for a [Joined] record, once it has been given Places. Its Tag holds only if no other ticket is added or forgotten first.
func (s *Shard) NewTicket(q *Queue, said *codec.Join, now int64) *Ticket {
	t := (&Ticket{Queue: q, Tag: s.index.tickets.next(), Order: s.NextOrder(), JoinedAt: now, Since: now}).setUp()
	s.pack(&t.Join, said)
	return t
}

// Live reports whether the ticket is queued or proposed.
func (t *Ticket) Live() bool { return t.State == codec.Queued || t.State == codec.Proposed }

// In reports whether the ticket has a place in a queue.
func (t *Ticket) In(q *Queue) bool { return t.placeIn(q) >= 0 }

func (t *Ticket) placeIn(q *Queue) int {
	return slices.IndexFunc(t.Places, func(p Place) bool { return p.Queue == q })
}

// Hold takes an index into Players.
func (t *Ticket) Hold(player int) Hold {
	if t.holdList() == nil {
		return HoldKept
	}
	return t.holds[player]
}

func (t *Ticket) holdList() []Hold {
	if t.Ending == nil {
		return nil
	}
	return t.holds
}

// HeldPlayers counts the players who have been neither released nor superseded.
func (t *Ticket) HeldPlayers() (held int) {
	for i := range t.Players {
		if t.Hold(i) == HoldKept {
			held++
		}
	}
	return held
}

// Superseded reports whether any of its players has a newer ticket.
func (t *Ticket) Superseded() bool { return slices.Contains(t.holdList(), HoldSuperseded) }

// unseated reports whether the ticket's match has just been dissolved.
func (t *Ticket) unseated() bool { return t.Match != nil && t.Match.State == codec.StateDissolved }

// add makes a new ticket known.
func (s *Shard) add(t *Ticket) {
	t.epoch, s.lastOrder = s.epoch, max(s.lastOrder, t.Order)
	s.index.add(t)
	s.tally(t, +1)
	if t.Live() {
		t.list()
	}
}

// move starts every change to a known ticket's state.
func (s *Shard) move(t *Ticket, state codec.State, m *Match, ending *Ending) {
	s.preserve(t)
	s.tally(t, -1)
	if t.unseated() && m != t.Match {
		s.unseated--
	}
	wasLive := t.Live()
	t.State, t.Match, t.Ending = state, m, ending
	s.tally(t, +1)
	switch {
	case wasLive && !t.Live():
		t.unlist()
	case !wasLive && t.Live():
		t.list()
	}
}

func (s *Shard) setHold(t *Ticket, player int, h Hold) {
	s.move(t, t.State, t.Match, t.endingWith(player, h))
}

// endingWith returns a copy of the ticket's ending in which a player has another hold.
func (t *Ticket) endingWith(player int, h Hold) *Ending {
	var ending Ending
	if t.Ending != nil {
		ending = *t.Ending
	}
	ending.holds = make([]Hold, len(t.Players))
	copy(ending.holds, t.holdList())
	ending.holds[player] = h
	return &ending
}

// tally adds the ticket to all that counts it or, with a sign of -1, takes it out.
func (s *Shard) tally(t *Ticket, sign int) {
	if t.State == codec.Matched {
		t.Match.addHeld(sign * t.HeldPlayers())
	}
	if !t.Live() {
		s.usage.Retained += sign
		return
	}
	s.usage.Live += sign
	s.usage.LiveBytes += sign * t.extraBytes()
	for _, p := range t.Places {
		g := &p.Queue.Gauges
		g.LivePlayers += sign * len(t.Players)
		if t.State == codec.Queued {
			g.Waiting += sign
		} else {
			g.Proposed += sign
		}
		if t.Notify {
			g.Notifying += sign
		}
		if t.Shared {
			g.Shared += sign
		}
	}
}

// list puts the ticket in its queues' Live lists.
func (t *Ticket) list() {
	for i := range t.Places {
		p := &t.Places[i]
		p.slot, p.Queue.Live = len(p.Queue.Live), append(p.Queue.Live, t)
	}
}

func (t *Ticket) unlist() {
	for _, p := range t.Places {
		p.unlist()
	}
}

// unlist gives the slot to the queue's last ticket.
func (p Place) unlist() {
	q, last := p.Queue, len(p.Queue.Live)-1
	moved := q.Live[last]
	moved.Places[moved.placeIn(q)].slot = p.slot
	q.Live[p.slot], q.Live[last] = moved, nil
	q.Live = q.Live[:last]
}
