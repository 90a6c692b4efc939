package matcher

import (
	"math"
	"time"
)

// soon is the part of a ticket's wait alone within which a region must open to make a difference.
const soon = 0.25

// venue is the regions and attribute values in which a ticket is likely to find its match.
type venue struct {
	// lanes is the ticket's own, less the regions that open too late to help.
	lanes []membership
	// share is the part of all arrivals that can play there.
	share float64
	// choice is how many times its busiest value of each attribute the ticket's values add up to.
	choice float64
	// opens is the time until the ticket has a region at all.
	opens time.Duration
}

// chooseVenue takes in e's regions, best first, for as long as they open soon.
// alone gives e's wait in seconds if only a share of the arrivals could join it.
func (m *Matcher) chooseVenue(e *entry, now time.Duration, alone func(share float64) float64) (v venue, seconds float64) {
	lanes, shares := e.lanes(), &m.eta.mix.lanes
	attributes, i := 1.0, 0
	v.choice = 1
	for i < len(lanes) && lanes[i].lane.key.facet < len(m.rules.Shared) {
		sum, most := 0.0, 0.0
		for _, in := range firstFacet(lanes[i:]) {
			share := shares.Share(in.lane.key)
			sum, most, i = sum+share, max(most, share), i+1
		}
		attributes, v.choice = attributes*min(1, sum), v.choice*sum/most
	}
	if i == len(lanes) {
		v.lanes, v.share = lanes, attributes
		return v, alone(v.share)
	}
	v.opens, seconds = max(0, lanes[i].opens-e.wait(now)), math.Inf(1)
	for regions := 0.0; i < len(lanes) && regions < 1; i++ {
		opens := (lanes[i].opens - e.wait(now)).Seconds()
		if opens > soon*seconds {
			break
		}
		regions += shares.Share(lanes[i].lane.key)
		v.share = attributes * min(1, regions)
		seconds = min(seconds, max(opens, alone(v.share)))
	}
	v.lanes = lanes[:i]
	return v, seconds
}

// firstFacet returns the lanes that have the facet of the first.
func firstFacet(lanes []membership) []membership {
	n := 1
	for n < len(lanes) && lanes[n].lane.key.facet == lanes[0].lane.key.facet {
		n++
	}
	return lanes[:n]
}

// meets returns the time until e, whose venue this is, and another ticket have a lane in common in every facet, or never.
func (v *venue) meets(e, other *entry, now time.Duration) (delay time.Duration) {
	for lanes := v.lanes; len(lanes) > 0 && delay < never; {
		facet, soonest := firstFacet(lanes), never
		for _, ours := range facet {
			if theirs := other.party.in(ours.lane); theirs != nil {
				soonest = min(soonest, max(ours.opens-e.wait(now), theirs.opens-other.wait(now)))
			}
		}
		lanes, delay = lanes[len(facet):], max(delay, soonest)
	}
	return delay
}

// ladder returns the shortest that holds everyone whom the venue's ticket could meet.
func (v *venue) ladder(everyone *ladder) *ladder {
	shortest := everyone
	for lanes := v.lanes; len(lanes) > 0; {
		facet := firstFacet(lanes)
		if len(facet) == 1 && facet[0].lane.players < shortest.players {
			shortest = &facet[0].lane.ladder
		}
		lanes = lanes[len(facet):]
	}
	return shortest
}
