package rule

import (
	"math"

	"github.com/muster/muster/matcher/internal/model"
)

// This file says how hard a ticket is to place. Its allowance is that many times the usual one.

const (
	// partyPremium is what each further player of a party adds. Parties are the hardest
	// to fit, and the solo players whom they leave behind the easiest.
	partyPremium = 0.3
	// At a sparsityPower of 1 every rating would wait equally long. A little less makes closer matches in all.
	sparsityPower     = 0.5
	powerPerDoubling  = 0.1
	shareFactor       = 0.2
	narrowest         = 0.02
	elsewhereDiscount = 1.0
	// scarcityDiscount is the most that is taken off for a player of whom a match needs more than there are.
	// Without it the first matches use up those who could play support, where others would have done.
	scarcityDiscount = 0.5
)

// Price returns a ticket's present price.
func (p *Policy) Price(e *model.Entry) float32 {
	price := p.sparsity(e.Rating)
	if usual := p.traffic.Ratings.PartySize; usual > 1 {
		price *= (1 + partyPremium*float64(e.Size()-1)) / (1 + partyPremium*(usual-1))
	}
	price *= 1 - scarcityDiscount*p.scarcity(e)
	if e.Elsewhere && p.Aims() {
		price *= elsewhereDiscount
	}
	return float32(price)
}

// sparsity is above 1 at a rating where fewer players come than usual.
func (p *Policy) sparsity(rating float64) float64 {
	const fewRatings, widest, densest, sparsest = 16, 0.5, 0.1, 100
	known := len(p.traffic.Ratings.Sorted())
	if known < fewRatings || !p.Aims() {
		return 1
	}
	nearest := max(fewRatings/4, int(min(max(p.Target.share*shareFactor, narrowest), widest)*float64(known)))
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
