package state

import (
	"cmp"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

// fate is what becomes of a ticket.
type fate struct {
	state  codec.State
	reason string
}

var removed = fate{codec.Left, codec.ReasonRemoved}

func (l *Leader) leave(q *store.Queue, target codec.Target, actor string) (*codec.TicketState, *codec.Error) {
	// An unknown id is remembered as left, so that a late join cannot start it. A player's bar
	// holds that player, so that anyone else's join with the id is refused aloud, not swallowed.
	if target.Ticket != "" && l.store.Ticket(target.Ticket) == nil {
		l.commit(l.store.NewBarred(q, target.Ticket, actor, l.now))
		l.leaves++
	}
	t, err := l.findTicket(target, actor)
	switch {
	case err != nil:
		return nil, err
	case t.State == codec.Matched:
		return nil, blame(t, codec.Errorf(codec.AlreadyMatched, "ticket %s is already in match %s", t.ID, t.Match.ID))
	case t.Live():
		l.withdraw(t, fate{codec.Left, codec.ReasonRequested}, leftBy(cmp.Or(actor, target.Player)))
		l.leaves++
	}
	return l.ticketView(t, actor), nil
}

// leftBy is why a ready check ends if a ticket leaves it. The player who asked for that, if one did, has declined.
func leftBy(player string) store.DissolvedMatch {
	why := store.DissolvedMatch{Reason: codec.ReasonLeft}
	if player != "" {
		why.Declined = []string{player}
	}
	return why
}

// withdraw ends a live ticket. If it was proposed, its match is dissolved for the given cause, and the others wait again.
func (l *Leader) withdraw(t *store.Ticket, f fate, why store.DissolvedMatch) {
	if t.State == codec.Proposed {
		l.dissolve(t.Match, why, 0, only(t, f))
		return
	}
	waitedOn := l.waitedOn(t)
	for q := range l.queuesOf(t) {
		q.matcher.Leave(t.ID)
	}
	l.end(t, f, waitedOn)
}

// end ends a ticket that no matcher holds.
func (l *Leader) end(t *store.Ticket, f fate, waitedOn codec.WaitedOn) {
	ratings := l.ratings(l.firstQueue(t), t)
	if !slices.ContainsFunc(ratings, func(rating *float64) bool { return rating != nil }) {
		ratings = nil
	}
	l.dropCarried(t)
	l.saveWait(t, waitedOn)
	l.commit(&store.Ended{Ticket: t, State: f.state, Reason: f.reason, At: l.now, Ratings: ratings})
	l.notify(t)
}

// remove takes out or releases the players that the target names, and counts them.
func (l *Leader) remove(target codec.Target, actor string) (players int) {
	if target.Match == "" {
		t, err := l.findTicket(target, actor)
		if err != nil {
			return 0
		}
		return l.removeTicket(t, cmp.Or(actor, target.Player), actor)
	}
	m := l.store.Match(target.Match)
	switch {
	case m == nil:
	case actor != "":
		if t := m.TicketOf(actor); t != nil {
			players = l.removeTicket(t, actor, actor)
		}
	case m.State == codec.StateProposed:
		players = m.Size()
		l.dissolve(m, store.DissolvedMatch{Reason: codec.ReasonRemoved}, 0, func(*store.Ticket) fate { return removed })
	default:
		for t := range m.Tickets() {
			players += l.removeTicket(t, "", "")
		}
	}
	return players
}

// removeTicket ends a live ticket whole. Of a matched one it releases the given player, or all.
func (l *Leader) removeTicket(t *store.Ticket, player, actor string) (players int) {
	if t.Live() {
		why := store.DissolvedMatch{Reason: codec.ReasonRemoved}
		if actor != "" { // or a player could dodge a ready check without blame
			why = leftBy(actor)
		}
		l.withdraw(t, removed, why)
		return len(t.Players)
	}
	for i, p := range t.Players {
		if t.State == codec.Matched && t.Hold(i) == store.HoldKept && (player == "" || player == p.ID) {
			l.commit(&store.Released{Ticket: t, Player: i})
			players++
		}
	}
	return players
}
