package search

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

const (
	// mostRestarts is how often a team that cannot be filled is begun again.
	mostRestarts = 6
	// mostWeighed is how many candidates that bring a penalty are weighed for one seat.
	mostWeighed = 10
)

// build proposes a lineup for each plan, by filling one team after another with the likeliest candidates.
// It asks first for lineups that are legal as they grow, then for a tighter packing, and last for any that could become legal.
func (s *Searcher) build() {
	s.buildPlans(0)
	if s.pool.NotPlain > 0 && (!s.built || s.Found && s.best.rank.seats < min(s.judge.Seats, s.supply)) {
		s.largestFirst()
		s.buildPlans(0)
		s.restoreOrder()
	}
	if s.LegalIn == model.Never && s.Within > 0 {
		s.buildPlans(s.Within)
	}
}

func (s *Searcher) buildPlans(within time.Duration) {
	for range s.eachPlan() {
		if s.outOfPatience() {
			return
		}
		if within == 0 { // an older ticket that is never picked would lead the rest astray
			s.lineup.OldestToCome = model.Never
		}
		if s.fillTeams(within) {
			s.built = true
			s.consider(s.timeLeft())
			if s.balance(within) {
				s.consider(s.timeLeft())
			}
		}
	}
}

// fillWithOne tries the likeliest candidates alone. The tree comes to the smallest fills last, and may run out of steps first.
func (s *Searcher) fillWithOne() {
	s.unseatAll()
	for _, c := range s.order[:min(len(s.order), SmallPool)] {
		for team := range s.lineup.Sides {
			if c.size <= s.lineup.Sides[team].Free() && s.seat(c, team, s.horizon()) {
				s.consider(s.horizon())
				s.unseat()
			}
		}
	}
}

// timeLeft is how far ahead it is worth knowing that a finished lineup will be legal.
func (s *Searcher) timeLeft() time.Duration {
	if s.Found || s.Anchor == nil || s.Forced {
		return s.horizon()
	}
	return max(0, s.Anchor.Place.Since+s.judge.Config.MaxWait-s.Now)
}

// fillTeams reports whether it has given every team of the plan its players.
func (s *Searcher) fillTeams(within time.Duration) bool {
	slots := s.plan.slots
	// A ticket that has led a team into a dead end stays out of this lineup.
	lastAttempt := s.attempts + len(slots)*(1+mostRestarts)
	defer func() { s.attempts = lastAttempt }()
	for i := range slots {
		sl := &slots[i]
		if sl.twin && s.lineup.Sides[slots[i-1].team].Players == 0 && sl.optional {
			continue
		}
		if !s.fillTeam(sl, within, lastAttempt) && !sl.optional {
			return false
		}
	}
	return true
}

// fillTeam gives a team at least its fewest players, or leaves it as it was.
func (s *Searcher) fillTeam(sl *slot, within time.Duration, lastAttempt int) bool {
	side, before := &s.lineup.Sides[sl.team], len(s.seated)
	for range 1 + mostRestarts {
		s.attempts++
		for side.Filled < sl.most && s.seatBest(sl, within) { //nolint:revive // the condition does the work
		}
		if side.Filled >= sl.least {
			return true
		}
		if len(s.seated) == before {
			return false
		}
		s.seated[before].refusedUntil = lastAttempt
		for len(s.seated) > before {
			s.unseat()
		}
	}
	return false
}

// seatBest seats the candidate whose key and penalty add up to the least, and reports whether there was one.
func (s *Searcher) seatBest(sl *slot, within time.Duration) bool {
	side := &s.lineup.Sides[sl.team]
	room := sl.most - side.Filled
	if side.Filled >= sl.least {
		room = min(room, s.unseated-sl.expected)
	}
	var best *candidate
	least, weighed, penalty := math.Inf(1), 0, s.judge.Opening().Penalty
	imbalance := s.imbalance(sl)
	s.lineup.Steps += len(s.order) / (4 * itemsPerStep)
	for _, c := range s.order {
		if c.seated || c.size > room || c.refusedUntil >= s.attempts {
			continue
		}
		if c.opensIn > within || weighed == mostWeighed || s.outOfPatience() {
			break
		}
		value := c.key + s.lopsidedness(sl, c)
		if value >= least || !s.sums.hasFrom(sl.least-side.Filled-c.seats, sl.most-side.Filled-c.size) {
			continue
		}
		if best != nil && value+s.unit*s.judge.LikelyPenalty(c.entry, sl.team)/float64(c.size) >= least {
			weighed++
			continue
		}
		if !s.seat(c, sl.team, within) {
			c.refusedUntil = s.attempts
			continue
		}
		value += s.unit * (s.judge.Opening().Penalty - penalty) / float64(c.size)
		if c.size > 1 {
			value += (s.imbalance(sl) - imbalance) / float64(c.size)
		}
		if value <= c.key {
			return true
		}
		s.unseat()
		weighed++
		if value < least {
			best, least = c, value
		}
	}
	return best != nil && s.seat(best, sl.team, within)
}

// imbalance is the cost, for all the players, of how far a team leans from the first team, or the first from the centre.
func (s *Searcher) imbalance(sl *slot) float64 {
	lean := s.judge.Lean(sl.team, s.centre)
	if first := &s.plan.slots[0]; sl != first {
		lean -= s.judge.Lean(first.team, s.centre)
	}
	return s.policy.TeamGapCost(math.Abs(lean)) * float64(s.plan.seats)
}

// lopsidedness is the cost, for each of its players, of a candidate who would make its team's largest party unlike the first team's.
func (s *Searcher) lopsidedness(sl *slot, c *candidate) float64 {
	first, own := s.lineup.Sides[s.plan.slots[0].team].Largest, s.lineup.Sides[sl.team].Largest
	if len(s.plan.slots) != 2 || sl == &s.plan.slots[0] || c.size == first || own > 0 && c.size <= max(own, first) {
		return 0
	}
	return s.unit * s.policy.PartyGapPenalty(float64(c.size-first)) * float64(s.plan.seats) / float64(c.size)
}
