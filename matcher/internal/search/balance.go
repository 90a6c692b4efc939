package search

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// balancer is the scratch space for evening out a lineup's teams.
type balancer struct {
	tickets []movable
	// sides holds each team's players and the sum of their ratings.
	sides  []model.Side
	others []otherTeam
}

// otherTeam is how far a team's mean lies below that of the one in hand, and how much of that an exchanged rating point closes.
type otherTeam struct{ gap, leverage float64 }

// movable is a seated candidate that may change teams.
type movable struct {
	*candidate
	team int
	sum  float64
	// Only tickets that hold the same roles change places, so that nobody loses theirs.
	roles uint64
}

// floodGap is the team gap, as a part of a lineup's deviation, that will do in a flood.
const floodGap = 0.05

// balance exchanges tickets of one size between teams, for as long as that brings the strongest
// or the weakest team closer to another. It reports whether it has left a changed lineup seated.
func (s *Searcher) balance(within time.Duration) bool {
	if s.judge.OneSplit() {
		return false
	}
	b := &s.balancer
	b.read(s.lineup, s.seated, s.judge.HasRoles())
	changed, evenEnough := false, 0.0
	if t := &s.totals[len(s.totals)-1]; s.Hasty {
		evenEnough = floodGap * math.Sqrt(t.variance(t.players))
	}
	for range b.tickets {
		weakest, strongest := b.extremes()
		if b.sides[strongest].Mean()-b.sides[weakest].Mean() <= evenEnough {
			break
		}
		lowered, raised := s.exchangeFrom(strongest, within), s.exchangeFrom(weakest, within)
		changed = changed || lowered || raised
		if !lowered && !raised || s.outOfPatience() {
			break
		}
	}
	return changed && s.reseat(within, func(int) bool { return true })
}

func (b *balancer) read(l *model.Lineup, seated []*candidate, hasRoles bool) {
	b.tickets, b.sides = b.tickets[:0], append(b.sides[:0], l.Sides...)
	for i, c := range seated {
		p := &l.Picks[l.Roster+i]
		m := movable{candidate: c, team: p.Team, sum: c.entry.Sum()}
		for k := 0; hasRoles && k < c.size; k++ {
			m.roles += 1 << (l.Roles[p.First+k] % model.MaxRoles)
		}
		b.tickets = append(b.tickets, m)
	}
}

func (b *balancer) extremes() (weakest, strongest int) {
	weakest, strongest = b.tickets[0].team, b.tickets[0].team
	for team := range b.sides {
		switch side := &b.sides[team]; {
		case side.Players == 0:
		case side.Mean() < b.sides[weakest].Mean():
			weakest = team
		case side.Mean() > b.sides[strongest].Mean():
			strongest = team
		}
	}
	return weakest, strongest
}

// exchangeFrom makes the legal exchange with a team's ticket that evens the teams most, if any does.
// The best exchange is usually legal, so the others are put to the judge only if it is not.
func (s *Searcher) exchangeFrom(team int, within time.Duration) bool {
	legal := func(x, y *movable) bool { return s.mayExchange(x, y, within) }
	x, y := s.bestExchange(team, func(_, _ *movable) bool { return true })
	if x != nil && (s.judge.ByTeam || s.pool.NotPlain > 0 || s.Game != nil) && !legal(x, y) {
		x, y = s.bestExchange(team, legal)
	}
	if x != nil {
		s.balancer.exchange(x, y)
	}
	return x != nil
}

func (s *Searcher) bestExchange(team int, allowed func(x, y *movable) bool) (out, in *movable) {
	// Gains smaller than this part of the ratings are rounding errors.
	const noise = 1e-12
	b := &s.balancer
	b.others = b.others[:0]
	ours := &b.sides[team]
	for i := range b.sides {
		theirs := &b.sides[i]
		b.others = append(b.others, otherTeam{gap: ours.Mean() - theirs.Mean(), leverage: 1/float64(ours.Players) + 1/float64(theirs.Players)})
	}
	most := noise * math.Abs(ours.Mean())
	for i := range b.tickets {
		x := &b.tickets[i]
		if x.team != team {
			continue
		}
		s.lineup.Steps += len(b.tickets) / (2 * itemsPerStep)
		for k := range b.tickets {
			y := &b.tickets[k]
			if y.team == team || y.size != x.size || y.seats != x.seats || y.roles != x.roles {
				continue
			}
			gap, shift := b.others[y.team].gap, (x.sum-y.sum)*b.others[y.team].leverage
			if gain := math.Abs(gap) - math.Abs(gap-shift); gain > most && allowed(x, y) {
				out, in, most = x, y, gain
			}
		}
	}
	return out, in
}

func (b *balancer) exchange(x, y *movable) {
	b.sides[x.team].Sum += y.sum - x.sum
	b.sides[y.team].Sum += x.sum - y.sum
	x.team, y.team = y.team, x.team
}

// mayExchange seats just the two teams as they would be.
func (s *Searcher) mayExchange(x, y *movable, within time.Duration) bool {
	if s.outOfPatience() {
		return false
	}
	x.team, y.team = y.team, x.team
	legal := s.reseat(within, func(team int) bool { return team == x.team || team == y.team })
	x.team, y.team = y.team, x.team
	return legal
}

// reseat seats the balancer's tickets of some teams.
func (s *Searcher) reseat(within time.Duration, wanted func(team int) bool) bool {
	s.unseatAll()
	for i := range s.balancer.tickets {
		if m := &s.balancer.tickets[i]; wanted(m.team) && !s.seat(m.candidate, m.team, within) {
			return false
		}
	}
	return true
}
