package state

import (
	"cmp"

	"github.com/muster/muster/codec"
)

func (l *Leader) leave(q *queue, target codec.Target, actor string) (*codec.TicketState, *codec.Error) {
	if target.Ticket != "" && l.shard.ticket(target.Ticket) == nil {
		l.bar(q, target.Ticket, actor)
		l.leaves++
	}
	t, err := l.findTicket(target, actor)
	switch {
	case err != nil:
		return nil, err
	case t.state == codec.Matched:
		return nil, t.blame(codec.Errorf(codec.AlreadyMatched, "ticket %s is already in match %s", t.id(), t.match.id))
	case t.live():
		l.withdraw(t, codec.Left, codec.ReasonRequested, cmp.Or(actor, target.Player))
		l.leaves++
	}
	return l.ticketView(t, actor), nil
}

// bar remembers an unknown ticket id as left, so that a late join cannot start it. A player's
// bar holds that player, so that anyone else's join with the id is refused aloud, not swallowed.
func (l *Leader) bar(q *queue, id, actor string) {
	join, after := codec.Join{Ticket: id}, &aftermath{reason: codec.ReasonRequested, endedAt: l.now}
	if actor != "" {
		join.Players, after.holds = []codec.Player{{ID: actor}}, []hold{holdSuperseded}
	}
	l.commit(&barred{savedTicket{card: newCard(&l.packing, &join), queue: q, state: codec.Left, joinedAt: l.now, aftermath: after}})
}

// withdraw ends a live ticket. If it was proposed, the others of that match wait again,
// and the player who asked for it, if one did, counts as having declined.
func (l *Leader) withdraw(t *ticket, state codec.State, reason, askedBy string) {
	if t.state == codec.Queued {
		t.queue.duty.matcher.Leave(t.id())
		l.end(t, state, reason)
		return
	}
	why := dissolvedMatch{reason: codec.ReasonLeft}
	if askedBy != "" {
		why.declined = []string{askedBy}
	}
	l.dissolve(t.match, why, 0, only(t, fate{state, reason}))
}

// end ends a ticket that the matcher does not hold.
func (l *Leader) end(t *ticket, state codec.State, reason string) {
	l.commit(&ended{t, state, reason, l.now})
	l.notify(t)
}

// remove takes out or releases the players that the target names, and counts them.
func (l *Leader) remove(target codec.Target, actor string) (players int) {
	if target.Match == "" {
		t, err := l.findTicket(target, actor)
		if err != nil {
			return 0
		}
		if actor == "" {
			actor = target.Player
		}
		return l.removeTicket(t, actor)
	}
	m := l.shard.match(target.Match)
	switch {
	case m == nil:
	case actor != "":
		if t := m.ticketOf(actor); t != nil {
			players = l.removeTicket(t, actor)
		}
	case m.state == codec.StateProposed:
		l.dissolve(m, dissolvedMatch{reason: codec.ReasonRemoved}, 0, func(t *ticket) fate {
			players += t.size()
			return fate{codec.Left, codec.ReasonRemoved}
		})
	default:
		for t := range m.tickets() {
			players += l.removeTicket(t, "")
		}
	}
	return players
}

// removeTicket ends a live ticket whole. Of a matched one it releases the given player, or all.
func (l *Leader) removeTicket(t *ticket, player string) (players int) {
	if t.live() {
		l.withdraw(t, codec.Left, codec.ReasonRemoved, player)
		return t.size()
	}
	for p := t.members(); p.next(); {
		if t.state == codec.Matched && t.hold(p.index) == holdKept && (player == "" || player == p.id) {
			l.commit(&released{t, p.index})
			players++
		}
	}
	return players
}
