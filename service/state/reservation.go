package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

// dropReservations works on a copy of a game, before it is committed.
func dropReservations(g *store.Game, drop func(store.Reservation) bool) (dropped bool) {
	before := len(g.Reserved)
	g.Reserved = slices.DeleteFunc(slices.Clone(g.Reserved), drop)
	return len(g.Reserved) < before
}

// reserveSeats keeps a fill's seats from now. It does nothing for any other match.
func (l *Leader) reserveSeats(fill *store.Match) {
	known := fill.Queue.Games[fill.Game]
	if known == nil {
		return
	}
	g := *known
	dropReservations(&g, func(r store.Reservation) bool { return r.Fill == fill.ID })
	for i := range fill.Teams {
		var said codec.Join
		for _, s := range fill.Teams[i].Seats() {
			if s.Player == 0 {
				said = s.Ticket.Whole(nil)
			}
			if shows(&g, s.ID) {
				continue
			}
			member := memberOf(s.Ticket, &said, s.Player)
			member.Role, member.Attributes = s.Role, withoutNames(member.Attributes, g.Attributes)
			g.Reserved = append(g.Reserved, store.Reservation{
				Fill: fill.ID, Team: i, Player: member, Attributes: fill.Attributes, Avoid: said.Avoid, Since: l.now,
			})
		}
	}
	l.setGame(g)
}

// completeFill gives a fill that has just formed its game's connection, and starts its seats' time.
func (l *Leader) completeFill(fill *store.Match) {
	next := fill.Details
	next.Connection = valueOf(fill.Queue.Games[fill.Game]).Connection
	l.commit(&store.Revised{Match: fill, Details: next})
	l.reserveSeats(fill)
}

// freeSeats opens the seats of a dissolved fill. The game is nil for any other match.
func (l *Leader) freeSeats(known *store.Game, fill string) {
	g := valueOf(known)
	if dropReservations(&g, func(r store.Reservation) bool { return r.Fill == fill }) {
		l.setGame(g)
	}
}

// dissolveProposedFills sends back the newcomers who are still in their ready check.
func (l *Leader) dissolveProposedFills(g *store.Game) {
	for _, r := range g.Reserved {
		if fill := g.Queue.Proposals[r.Fill]; fill != nil {
			l.dissolve(fill, store.DissolvedMatch{Reason: codec.ReasonGameClosed}, 0, func(*store.Ticket) fate { return waitAgain })
		}
	}
}

// reservedUntil counts from the takeover at the earliest: no roster could arrive while there was no leader.
func (l *Leader) reservedUntil(g *store.Game, r store.Reservation) (until int64, timed bool) {
	return max(r.Since, l.started) + g.ReserveMS, g.Queue.Proposals[r.Fill] == nil
}

// watchGame sets a timer for an open game's deadline or its first reservation's, unless an earlier one is set.
func (l *Leader) watchGame(g *store.Game) {
	q, id, when := l.runtimes[g.Queue], g.ID, g.Deadline
	for _, r := range g.Reserved {
		if until, timed := l.reservedUntil(g, r); timed {
			when = min(when, until)
		}
	}
	if set, watched := q.gameTimers[id]; watched && set <= when {
		return
	}
	q.gameTimers[id] = when
	l.at(when, func() {
		if set, watched := q.gameTimers[id]; !watched || set != when {
			return
		}
		delete(q.gameTimers, id)
		if g := q.Games[id]; g != nil && g.Open() {
			l.checkGame(g)
		}
	})
}

func (l *Leader) checkGame(known *store.Game) {
	g := *known
	timedOut := func(r store.Reservation) bool {
		until, timed := l.reservedUntil(known, r)
		return timed && l.hasPassed(until)
	}
	switch {
	case l.hasPassed(g.Deadline):
		l.closeGame(g, codec.GameExpired, codec.ReasonExpired)
	case dropReservations(&g, timedOut):
		l.setGame(g)
		l.announceGame(&g, codec.ReasonSeatTimeout)
	default:
		l.watchGame(known)
	}
}
