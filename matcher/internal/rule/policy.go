package rule

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/traffic"
)

// Policy says how good a legal lineup is, and when it is good enough.
//
// A lineup has a cost, in rating points. Each player has an allowance: the cost that they
// should accept. It grows as they wait, and is larger for a ticket that is hard to place.
// A lineup falls due once its cost is within its players' mean allowance.
//
// With a target wait, allowances follow the traffic and are steered by the waits that result.
// Otherwise they follow the rating curve, and a lineup is overdue once it would be legal at half its wait.
type Policy struct {
	judge   *Judge
	traffic *traffic.Traffic
	Target  Target

	// spanPerDeviation is the range of a full match of evenly spaced ratings, over their deviation.
	spanPerDeviation        float64
	teamWeight, partyWeight float64
	// crowd is how many players in range the load factor asks for.
	crowd int
	// curveShare turns a rating gap into an allowance.
	curveShare, waitFactor, sparsityPower float64

	// The rest follows the traffic.
	scale, withinParties float64
	// scarcities follows the demands. usualNeeds holds what a full match of solo players needs of each.
	scarcities []float64
	usualNeeds []int
}

// The weights of a lineup's cost, beside the deviation of its ratings. They are ratios,
// so they suit any rating scale. On simulated traffic the cost is flat around them.
const (
	// teamGapWeight is how much deviation one point of team gap is worth.
	teamGapWeight = 0.8
	// lopsidedPenalty is each player's penalty for each squared step of party gap.
	lopsidedPenalty = 0.11
	// These scale the two in a queue that cares too little to limit that gap.
	uncaringOfTeams   = 0.56
	uncaringOfParties = 0.14
	// unitWait is the part of a ticket's wait at which the cost of a penalty is read off the curve.
	unitWait   = 0.3
	trueForm   = 1.0
	targetTeam = 0.8
)

// Under curves, a player should accept a match that would fit the rating curve at waitFactor times their wait,
// were it strictness times as wide.
const (
	waitFactor     = 3.0
	largeFactor    = 0.6
	teamStrictness = 0.88
	strictness     = 1.07
)

// SetRules starts the policy, or changes it. What has been learned of waits carries over.
func (p *Policy) SetRules(j *Judge, t *traffic.Traffic) {
	c, teams, seats := &j.Config, float64(len(j.Teams)), float64(j.Seats)
	p.judge, p.traffic = j, t
	p.spanPerDeviation = math.Sqrt(12 * max(1, seats-1) / (seats + 1))
	p.crowd = int(min(math.Ceil(c.LoadFactor*seats/teams), math.MaxInt32))

	// The gap between the extremes grows with the number of teams.
	share := 1 / math.Sqrt(max(1, teams-1))
	p.teamWeight, p.partyWeight = share*teamGapWeight, share*lopsidedPenalty
	switch {
	case len(j.Teams) == 1 || j.OneSplit() && c.TargetWait > 0:
		p.teamWeight = 0 // it follows from the ratings, which count already
	case c.TargetWait > 0:
		p.teamWeight = share * targetTeam
	case !c.TeamGap.Limits():
		p.teamWeight *= uncaringOfTeams
	}
	if !c.PartyGap.Limits() {
		p.partyWeight *= uncaringOfParties
	}
	p.curveShare, p.waitFactor = 1/(strictness*p.spanPerDeviation), max(waitFactor, largeFactor*math.Sqrt(seats))
	if len(j.Teams) == 2 {
		p.curveShare /= teamStrictness
	}
	p.sparsityPower = min(sparsityPower+powerPerDoubling*math.Log2(seats), 0.9)
	p.usualNeeds, p.scarcities = j.fullNeeds(), nil
	p.Target.setRules(j)
	p.scale = t.Ratings.Scale()
}

// OneSplit reports whether the match has one team, or one seat a team, so that there is nothing to balance.
func (l *Layout) OneSplit() bool { return len(l.Teams) == 1 || l.LargestTeam == 1 }

// Update follows the traffic, the players who wait, and what they supply towards each demand.
func (p *Policy) Update(now time.Duration, waiting int, supply []int) {
	p.priceDemands(supply)
	p.scale, p.withinParties = p.traffic.Ratings.Scale(), p.traffic.Ratings.WithinParties
	if p.Aims() {
		p.Target.update(p.traffic, now, waiting)
	}
}

// Aims reports whether the queue has a target wait.
func (p *Policy) Aims() bool { return p.Target.wait > 0 }

// Spread is the part of a lineup's cost that comes from its tickets' ratings, given their variance.
// Little is gained by closer tickets once the players within a party differ by more than they do.
func (p *Policy) Spread(variance float64) float64 {
	if p.withinParties == 0 {
		return math.Sqrt(variance)
	}
	return variance / (math.Sqrt(variance+p.withinParties) + trueForm*math.Sqrt(p.withinParties))
}

// TeamGapCost is the part that comes from a gap between the teams' ratings.
func (p *Policy) TeamGapCost(gap float64) float64 { return p.teamWeight * gap }

// PartyGapPenalty is each player's penalty for a gap between the teams' largest parties.
func (p *Policy) PartyGapPenalty(gap float64) float64 { return p.partyWeight * gap * gap }

// Cost is that of the finished lineup, given the variance of its tickets' ratings and what a penalty of 1 costs.
func (p *Policy) Cost(o *Opening, variance, unit float64) float64 {
	l := &p.judge.Lineup
	cost := p.Spread(variance) + unit*o.Penalty/float64(l.Players)
	if len(l.Sides) > 1 {
		parties := largestParties(l)
		cost += p.TeamGapCost(p.judge.TeamGap()) + unit*p.PartyGapPenalty(parties.Width())
	}
	return cost
}

// Unit is what a penalty of 1 costs in the lineups of a ticket: the allowance of a usual one of its rating and wait.
func (p *Policy) Unit(rating float64, wait time.Duration) float64 {
	if p.Aims() {
		wait = 0
	}
	return p.sparsity(rating) * p.usualAllowance(time.Duration(float64(wait)*unitWait))
}

// Allowance is the cost that each player of a ticket should accept after a wait.
func (p *Policy) Allowance(e *model.Entry, wait time.Duration) float64 {
	return float64(e.Price) * p.usualAllowance(wait)
}

// leastAllowance, as a part of the rating scale, lets penalties count among players of one rating.
const leastAllowance = 1e-9

func (p *Policy) usualAllowance(wait time.Duration) float64 {
	if p.Aims() {
		return p.scale * p.Target.allowance(wait)
	}
	gap := p.judge.Config.RatingGap.At(p.stretched(wait))
	if math.IsInf(gap, 1) {
		gap = p.scale
	}
	return gap*p.curveShare + leastAllowance*p.scale
}

func (p *Policy) stretched(wait time.Duration) time.Duration {
	return time.Duration(p.waitFactor * float64(min(wait, longestWait)))
}

// Growth is the most by which a ticket's allowance grows in a second, from a wait on for some time.
func (p *Policy) Growth(e *model.Entry, wait, within time.Duration) float64 {
	if p.Aims() {
		within = max(time.Millisecond, min(within, p.Target.wait+wait))
		return (p.Allowance(e, wait+within) - p.Allowance(e, wait)) / within.Seconds()
	}
	curve, steepest := p.judge.Config.RatingGap, 0.0
	for i := 1; i < len(curve); i++ {
		if from, to := curve[i-1], curve[i]; to.Wait > p.stretched(wait) && !math.IsInf(to.Limit, 1) {
			steepest = max(steepest, (to.Limit-from.Limit)/(to.Wait-from.Wait).Seconds())
		}
	}
	return float64(e.Price) * steepest * p.waitFactor * p.curveShare
}

// MostAllowance bounds every ticket's, however long it waits. Under a curve they stop growing where it ends.
func (p *Policy) MostAllowance() float64 {
	if p.Aims() || math.IsInf(p.judge.Config.RatingGap.At(longestWait), 1) {
		return math.Inf(1)
	}
	most := p.usualAllowance(longestWait)
	if p.traffic.Ratings.PartySize > 1 {
		most *= 1 + partyPremium*float64(p.judge.LargestTeam-1)
	}
	return most
}

// OverdueIn is the time until a lineup is held no longer, given the wait that its gaps ask for and the wait that it has.
func (p *Policy) OverdueIn(gapWait, wait time.Duration) time.Duration {
	if p.Aims() || gapWait > longestWait {
		return model.Never
	}
	return max(0, 2*gapWait-wait)
}

// HoldsShort reports whether a short match may be held. Under curves it is legal only because players
// are scarce, and waiting for more pays only where one newcomer can even out two teams.
func (p *Policy) HoldsShort() bool { return p.Aims() || len(p.judge.Teams) == 2 }

// HoldsUntil is the time from which a ticket takes any legal lineup.
func (p *Policy) HoldsUntil(e *model.Entry) time.Duration {
	deadline := e.Place.Since + p.judge.Config.MaxWait
	if p.Aims() && p.Target.blind {
		return min(deadline, e.Place.Joined+p.Target.wait)
	}
	return deadline
}

// Crowd is how many players in range the load factor asks a ticket to wait for, and until when.
func (p *Policy) Crowd(e *model.Entry, now time.Duration) (players int, until time.Duration) {
	until = e.Place.Since + p.judge.Config.MaxWait/2
	if p.crowd <= p.judge.Seats || now >= until {
		return 0, model.Never
	}
	return p.crowd, until
}

// Span is how wide a match a ticket can expect to be given after a wait.
func (p *Policy) Span(e *model.Entry, wait time.Duration) float64 {
	span := p.judge.Config.RatingGap.At(wait)
	if p.Aims() && e.Place.Joined+wait < p.HoldsUntil(e) {
		span = min(span, p.Allowance(e, wait)*p.spanPerDeviation)
	}
	return span
}

// SpreadSlope is how fast [Policy.Spread] grows with the variance, near a variance. unit stands in where that is 0.
func (p *Policy) SpreadSlope(variance, unit float64) float64 {
	const leastShare = 1e-3
	return 1 / (2 * max(math.Sqrt(variance+p.withinParties), leastShare*unit))
}
