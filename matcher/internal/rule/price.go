package rule

import (
	"math"

	"github.com/muster/muster/matcher/internal/model"
)

// This file says how hard a ticket is to place. Its allowance is that many times the usual one.

const (
	// partyPremium is what each further player of a party adds. Parties are the hardest
	// to fit, and the solo players whom they leave behind the easiest.
	partyPremium = 0.345
	// scarcityDiscount is the most that is taken off for a player of whom a match needs more than there are.
	// Without it the first matches use up those who could play support, where others would have done.
	scarcityDiscount = 0.327
	// elsewhereDiscount is taken off for a ticket that has other queues to hope for.
	elsewhereDiscount = 0.166
	// With a target wait, a price follows a power of its rating's sparsity. At 1 every rating would wait equally long.
	// The power is pairPower in a match of two, and powerPerDoubling more for each doubling of the seats.
	pairPower        = 0.68
	powerPerDoubling = 0.06
	mostPower        = 0.9
	// Sparsity is judged over this part of the ratings that a match's share of the traffic would span.
	sparsityReach = 0.208
	// Curves widen for a rare rating anyway, so under them the power is small, and the part is fixed. The power
	// grows with the size of parties: what lies within them makes the cost rise faster with a match's width.
	curvePower = 0.178
	partyPower = 0.16
	curveReach = 0.084
)

// Price returns a ticket's present price.
func (p *Policy) Price(e *model.Entry) float32 {
	price := p.kindPrice(e) * p.sparsity(e.Rating)
	if p.Aims() {
		price *= math.Exp(*p.Target.band(e.Rating))
	}
	return float32(price)
}

// FloodPrice will do for a ticket that joins in a flood. Under curves it leaves out
// the rating, which makes no difference there and would cost a fifth of a duel's time.
func (p *Policy) FloodPrice(e *model.Entry) float32 {
	if p.Aims() {
		return p.Price(e)
	}
	return float32(p.kindPrice(e))
}

// kindPrice is the part of a price that does not depend on the rating.
func (p *Policy) kindPrice(e *model.Entry) float64 {
	price := 1 - scarcityDiscount*p.scarcity(e)
	if usual := p.traffic.Ratings.PartySize; usual > 1 {
		price *= (1 + partyPremium*float64(e.Size()-1)) / (1 + partyPremium*(usual-1))
	}
	if e.Elsewhere {
		price *= 1 - elsewhereDiscount
	}
	return price
}

func (p *Policy) powerOfSparsity() float64 {
	if p.Aims() {
		return min(pairPower+powerPerDoubling*math.Log2(float64(p.judge.Seats)/2), mostPower)
	}
	return min(curvePower+partyPower*max(0, p.traffic.Ratings.PartySize-1), mostPower)
}

// sparsity is above 1 at a rating where fewer players come than usual.
func (p *Policy) sparsity(rating float64) float64 {
	const fewRatings, narrowest, widest, densest, sparsest = 16, 0.02, 0.5, 0.1, 100
	known, reach := len(p.traffic.Ratings.Sorted()), curveReach
	if known < fewRatings {
		return 1
	}
	if p.Aims() {
		reach = min(max(p.Target.share*sparsityReach, narrowest), widest)
	}
	nearest := max(fewRatings/4, int(reach*float64(known)))
	evenRadius := p.scale / 2 * float64(nearest) / float64(known)
	return math.Pow(min(max(p.traffic.Ratings.Radius(rating, nearest)/evenRadius, densest), sparsest), p.sparsityPower)
}

// priceDemands notes how scarce each demand is, from 0 to 1, given what the waiting tickets supply.
func (p *Policy) priceDemands(supply []int) {
	p.scarcities = model.Zeroed(p.scarcities, len(supply))
	most := 0.0
	for i, need := range p.usualNeeds {
		if need > 0 {
			p.scarcities[i] = float64(supply[i]) / float64(need)
			most = max(most, p.scarcities[i])
		}
	}
	for i, need := range p.usualNeeds {
		if need > 0 && most > 0 {
			p.scarcities[i] = 1 - p.scarcities[i]/most
		}
	}
}

// scarcity is that of the scarcest demand that a ticket supplies, for the part of its players who do.
func (p *Policy) scarcity(e *model.Entry) (most float64) {
	for i := 0; e.Party != nil && i < len(p.scarcities); i++ {
		most = max(most, p.scarcities[i]*float64(min(e.Party.Supply[i], e.Players))/float64(e.Players))
	}
	return most
}
