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
	rivals []rival
}

// rival is a ticket of another team than the one in hand.
type rival struct {
	movable
	index int
	// gap is how far its team's mean lies below ours, and leverage how much of that an exchanged rating point closes.
	gap, leverage float64
}

// movable is a seated candidate that may change teams.
type movable struct {
	*candidate
	team  int
	sum   float64
	shape shape
}

// shape is what two tickets must have in common to change places. With the same roles, nobody loses theirs.
type shape struct {
	size, seats int32
	roles       uint64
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
		m := movable{candidate: c, team: p.Team, sum: c.entry.Sum(), shape: shape{size: int32(c.size), seats: int32(c.seats)}}
		for k := 0; hasRoles && k < c.size; k++ {
			m.shape.roles += 1 << (l.Roles[p.First+k] % model.MaxRoles)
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
	b.listRivals(team)
	most := noise * math.Abs(b.sides[team].Mean())
	for i := range b.tickets {
		x := &b.tickets[i]
		if x.team != team {
			continue
		}
		s.lineup.Steps += len(b.tickets) / (2 * itemsPerStep)
		for k := range b.rivals {
			y := &b.rivals[k]
			gain := math.Abs(y.gap) - math.Abs(y.gap-(x.sum-y.sum)*y.leverage)
			if gain > most && y.shape == x.shape && allowed(x, &b.tickets[y.index]) {
				out, in, most = x, &b.tickets[y.index], gain
			}
		}
	}
	return out, in
}

func (b *balancer) listRivals(team int) {
	b.rivals = b.rivals[:0]
	ours := &b.sides[team]
	for i, m := range b.tickets {
		if theirs := &b.sides[m.team]; m.team != team {
			b.rivals = append(b.rivals, rival{m, i, ours.Mean() - theirs.Mean(), 1/float64(ours.Players) + 1/float64(theirs.Players)})
		}
	}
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
