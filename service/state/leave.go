package state

import (
	"github.com/muster/muster/codec"
)

func (l *Leader) leave(q *queue, target codec.Target, actor string) (*codec.TicketState, *codec.Error) {
	if target.Ticket != "" && l.shard.ticket(target.Ticket) == nil {
		l.commit(&barred{target.Ticket, q, l.now})
		l.announceEnd(l.shard.ticket(target.Ticket))
	}
	t, err := l.findTicket(target, actor)
	switch {
	case err != nil:
		return nil, err
	case t.state == codec.Matched:
		return nil, t.blame(codec.Errorf(codec.AlreadyMatched, "ticket %s is already in match %s", t.id, t.match.id))
	case t.live():
		l.withdraw(t, codec.Left, codec.ReasonRequested)
	}
	return l.ticketView(t, actor), nil
}

// withdraw ends a live ticket. If it was proposed, the others of that match wait again.
func (l *Leader) withdraw(t *ticket, state codec.State, reason string) {
	if t.state == codec.Queued {
		t.queue.duty.matcher.Leave(t.id)
		l.end(t, state, reason)
		return
	}
	l.dissolve(t.match, dissolvedMatch{reason: codec.ReasonLeft}, 0, only(t, fate{state, reason}))
}

// end ends a ticket that the matcher does not hold.
func (l *Leader) end(t *ticket, state codec.State, reason string) {
	l.commit(&ended{t, state, reason, l.now})
	l.announceEnd(t)
}

func (l *Leader) announceEnd(t *ticket) {
	name := codec.TicketLeft
	if t.state == codec.Expired {
		name = codec.TicketExpired
	}
	l.out.Event(&codec.TicketEvent{Event: name, AtMS: l.now, Queue: t.queue.name, Ticket: t.id, Players: t.playerIDs(), Reason: t.reason})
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
			players += len(t.players)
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
		l.withdraw(t, codec.Left, codec.ReasonRemoved)
		return len(t.players)
	}
	for i := range t.players {
		if t.state == codec.Matched && t.hold(i) == holdKept && (player == "" || player == t.players[i].ID) {
			l.commit(&released{t, i})
			players++
		}
	}
	return players
}
