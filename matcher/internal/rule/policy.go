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
	// Under curves, a usual allowance is the rating gap at waitFactor times the wait, times curveShare.
	curveShare float64
	// crowd is how many players in range the load factor asks for.
	crowd int

	// withinParties is the variance of ratings that parties bring, however close the tickets, and partyDeviation its root.
	scale, withinParties, partyDeviation float64
	sparsityPower                        float64
	// scarcities follows the demands. usualNeeds holds what a full match of solo players needs of each.
	scarcities []float64
	usualNeeds []int
}

// The weights of a lineup's cost, beside the deviation of its ratings. They are ratios,
// so they suit any rating scale. They are fitted to simulated traffic, on which a tenth more or less of one moves the figures no more than another seed does.
const (
	// teamGapWeight is how much deviation one point of team gap is worth.
	teamGapWeight = 0.897
	// Under curves it is worth less, since the rating curve does not allow for it.
	curveTeamGapWeight = 0.509
	// The gap between the extremes grows with the number of teams, so it is divided by this power of that.
	teamsPower = 0.41
	// lopsidedPenalty is each player's penalty for each squared step of party gap.
	lopsidedPenalty = 0.259
	// unlimitedLopsidedPenalty is that in a queue which cares too little to limit the gap.
	unlimitedLopsidedPenalty = 0.0154
)

// Under curves, these parts of a ticket's wait count.
const (
	// A player should accept a match that would fit the rating curve at waitFactor times their wait.
	waitFactor = 2.2
	// It must fit were it strictness times as wide, and wider by the share of one seat: a small match is soon bettered.
	strictness = 1.06
	// unitWait is the part at which the cost of a penalty is read off the curve.
	unitWait = 0.264
	// worthWait is the part that counts towards a ticket's worth.
	worthWait = 0.0816
)

// SetRules starts the policy, or changes it. What has been learned of waits carries over.
func (p *Policy) SetRules(j *Judge, t *traffic.Traffic) {
	c, teams, seats := &j.Config, float64(len(j.Teams)), float64(j.Seats)
	p.judge, p.traffic, p.scale = j, t, t.Ratings.Scale()
	p.Target.setRules(j, t)
	p.weighGaps()
	p.spanPerDeviation = math.Sqrt(12 * max(1, seats-1) / (seats + 1))
	p.curveShare = 1 / (strictness * (1 + 1/seats) * p.spanPerDeviation)
	p.crowd = int(min(math.Ceil(c.LoadFactor*seats/teams), math.MaxInt32))
	p.usualNeeds, p.scarcities = j.fullNeeds(), nil
}

func (p *Policy) weighGaps() {
	j := p.judge
	share := math.Pow(float64(max(1, len(j.Teams)-1)), -teamsPower)
	p.teamWeight, p.partyWeight = share*teamGapWeight, share*lopsidedPenalty
	switch {
	case j.OneSplit():
		p.teamWeight = 0 // it follows from the ratings, which count already
	case !p.Aims():
		p.teamWeight = share * curveTeamGapWeight
	}
	if !j.Config.PartyGap.Limits() {
		p.partyWeight = share * unlimitedLopsidedPenalty
	}
}

// Update follows the traffic, the players who wait, and what they supply towards each demand.
func (p *Policy) Update(now time.Duration, waiting int, supply []int) {
	p.priceDemands(supply)
	p.scale, p.withinParties = p.traffic.Ratings.Scale(), p.traffic.Ratings.WithinParties
	p.partyDeviation, p.sparsityPower = math.Sqrt(p.withinParties), p.powerOfSparsity()
	if p.Aims() {
		p.Target.update(now, waiting)
	}
}

// Aims reports whether the queue has a target wait.
func (p *Policy) Aims() bool { return p.Target.wait > 0 }

// Spread is the part of a lineup's cost that comes from its tickets' ratings, given their variance.
// Little is gained by closer tickets once the players within a party differ by more than they do.
func (p *Policy) Spread(variance float64) float64 {
	return math.Sqrt(variance+p.withinParties) - p.partyDeviation
}

// SpreadSlope is how fast [Policy.Spread] grows with the variance, near a variance. unit stands in where that is 0.
func (p *Policy) SpreadSlope(variance, unit float64) float64 {
	const leastShare = 1e-3
	return 1 / (2 * max(math.Sqrt(variance+p.withinParties), leastShare*unit))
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
		return p.sparsity(rating) * p.usualAllowance(0)
	}
	return p.usualAllowance(time.Duration(float64(wait) * unitWait))
}

// Allowance is the cost that each player of a ticket should accept after a wait.
func (p *Policy) Allowance(e *model.Entry, wait time.Duration) float64 {
	return float64(e.Price) * p.usualAllowance(wait)
}

// Worth is how much it counts to seat each player of a ticket. Under curves, allowances grow so fast
// that the oldest tickets would always be chosen over the nearest, so only a part of the wait counts.
func (p *Policy) Worth(e *model.Entry, wait time.Duration) float64 {
	if p.Aims() {
		return p.Allowance(e, wait)
	}
	return p.Allowance(e, time.Duration(float64(wait)*worthWait))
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
	return time.Duration(waitFactor * float64(min(wait, longestWait)))
}

// Growth is the most by which a ticket's allowance grows in a second, from a wait on.
func (p *Policy) Growth(e *model.Entry, wait time.Duration) float64 {
	if p.Aims() {
		return p.Allowance(e, 0) * p.Target.growth()
	}
	curve, steepest := p.judge.Config.RatingGap, 0.0
	for i := 1; i < len(curve); i++ {
		if from, to := curve[i-1], curve[i]; to.Wait > p.stretched(wait) && !math.IsInf(to.Limit, 1) {
			steepest = max(steepest, (to.Limit-from.Limit)/(to.Wait-from.Wait).Seconds())
		}
	}
	return float64(e.Price) * steepest * waitFactor * p.curveShare
}

// MostAllowance bounds that of a ticket of some price, however long it waits. Under a curve it stops growing where that ends.
func (p *Policy) MostAllowance(price float32) float64 {
	if p.Aims() || math.IsInf(p.judge.Config.RatingGap.At(longestWait), 1) {
		return math.Inf(1)
	}
	return float64(price) * p.usualAllowance(longestWait)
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

// YieldsFor is the time for which a ticket still leaves the first choice to a larger queue.
func (p *Policy) YieldsFor(e *model.Entry, now time.Duration) time.Duration {
	const mostOfMaxWait = 3
	if !e.Elsewhere {
		return 0
	}
	return max(0, e.Place.Since+min(e.Yield, p.judge.Config.MaxWait/mostOfMaxWait)-now)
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
