package matcher

import (
	"math"
	"time"
)

// roleDemand is who, within reach of a ticket, accepts one role.
type roleDemand struct {
	willing int
	// claims counts each of them as a part, since they may take any of their roles.
	claims float64
	oldest time.Duration
}

func addDemand(demand []roleDemand, wishes []*wish, wait time.Duration) {
	for _, w := range wishes {
		for _, role := range w.roles {
			d := &demand[role]
			d.willing, d.claims, d.oldest = d.willing+1, d.claims+1/float64(len(w.roles)), max(d.oldest, wait)
		}
	}
}

// scarcestRole finds the role whose seats in e's match will take longest to fill. It
// returns how many players it lacks, and the part of all arrivals who accept it.
func (m *Matcher) scarcestRole(e *entry, demand []roleDemand) (lacking int, share float64) {
	longest := 0.0
	for role, d := range demand {
		short := m.rules.roleSeats[role]*len(m.rules.Teams) - d.willing - takersAmong(e.party.wishes, role)
		if short <= 0 {
			continue
		}
		if part := m.eta.mix.roles.Share(role); medianArrivals(short)/part > longest {
			longest, lacking, share = medianArrivals(short)/part, short, part
		}
	}
	return lacking, share
}

// rivalry looks at the least wanted role of each of e's players, and reports the worst: the
// claims on each seat and, if those fill a match, how long the oldest rival has waited.
func (m *Matcher) rivalry(e *entry, demand []roleDemand) (claims float64, backlog time.Duration) {
	for _, w := range e.party.wishes {
		fewest, shortest := math.Inf(1), never
		for _, role := range w.roles {
			d := demand[role]
			perSeat := d.claims / float64(m.rules.roleSeats[role]*len(m.rules.Teams))
			if perSeat < 1 {
				d.oldest = 0
			}
			fewest, shortest = min(fewest, perSeat), min(shortest, d.oldest)
		}
		claims, backlog = max(claims, fewest), max(backlog, shortest)
	}
	return claims, backlog
}
