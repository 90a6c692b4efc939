package state

import (
	"slices"

	"github.com/muster/muster/codec"
)

// dropReservations works on a copy of a game, before it is committed.
func (g *game) dropReservations(drop func(reservation) bool) (dropped bool) {
	before := len(g.reserved)
	g.reserved = slices.DeleteFunc(slices.Clone(g.reserved), drop)
	return len(g.reserved) < before
}

// reserveSeats keeps a fill's seats from now. It does nothing for any other match.
func (l *Leader) reserveSeats(fill *match) {
	known := fill.queue.games[fill.game]
	if known == nil {
		return
	}
	g := *known
	g.dropReservations(func(r reservation) bool { return r.fill == fill.id })
	c := new(canvas)
	for i := range fill.teams {
		for s := fill.teams[i].seats(); s.next(); {
			if g.shows(s.id) {
				continue
			}
			p := c.seat(&s, l.now)
			g.reserved = append(g.reserved, reservation{
				fill: fill.id, team: i, since: l.now,
				player: codec.RosterPlayer{ID: p.ID, Rating: p.Rating, Tier: p.Tier, Role: p.Role, Ticket: p.Ticket},
				wishes: wishes{attributes: fill.attributes, avoid: s.ticket.wishes().avoid},
			})
		}
	}
	l.setGame(g)
}

func (g *game) shows(player string) bool {
	return slices.ContainsFunc(g.teams, func(team codec.RosterTeam) bool { return onTeam(team, player) })
}

// completeFill gives a fill that has just formed its game's connection, and starts its seats' time.
func (l *Leader) completeFill(fill *match) {
	next := fill.terms
	next.connection = valueOf(fill.queue.games[fill.game]).connection
	l.commit(&revised{fill, next})
	l.reserveSeats(fill)
}

// freeSeats opens the seats of a dissolved fill. The game is nil for any other match.
func (l *Leader) freeSeats(known *game, fill string) {
	if g := valueOf(known); g.dropReservations(func(r reservation) bool { return r.fill == fill }) {
		l.setGame(g)
	}
}

// dissolveProposedFills sends back the newcomers who are still in their ready check.
func (l *Leader) dissolveProposedFills(g *game) {
	for _, r := range g.reserved {
		if fill := g.queue.proposals[r.fill]; fill != nil {
			l.dissolve(fill, dissolvedMatch{reason: codec.ReasonGameClosed}, 0, func(*ticket) fate { return waitAgain })
		}
	}
}

// reservedUntil counts from the takeover at the earliest: no roster could arrive while there was no leader.
func (l *Leader) reservedUntil(g *game, r reservation) (until int64, timed bool) {
	return max(r.since, l.started) + g.reserveMS, g.queue.proposals[r.fill] == nil
}

// watchGame sets a timer for an open game's deadline or its first reservation's, unless an earlier one is set.
func (l *Leader) watchGame(g *game) {
	q, d, id, when := g.queue, g.queue.duty, g.id, g.deadline
	for _, r := range g.reserved {
		if until, timed := l.reservedUntil(g, r); timed {
			when = min(when, until)
		}
	}
	if set, watched := d.gameTimers[id]; watched && set <= when {
		return
	}
	d.gameTimers[id] = when
	l.at(when, func() {
		if set, watched := d.gameTimers[id]; !watched || set != when {
			return
		}
		delete(d.gameTimers, id)
		if g := q.games[id]; g != nil && g.open() {
			l.checkGame(g)
		}
	})
}

func (l *Leader) checkGame(known *game) {
	g := *known
	timedOut := func(r reservation) bool {
		until, timed := l.reservedUntil(known, r)
		return timed && until <= l.now
	}
	switch {
	case g.deadline <= l.now:
		l.closeGame(g, codec.GameExpired, codec.ReasonExpired)
	case g.dropReservations(timedOut):
		l.setGame(g)
		l.announceGame(&g, codec.ReasonSeatTimeout)
	default:
		l.watchGame(known)
	}
}
