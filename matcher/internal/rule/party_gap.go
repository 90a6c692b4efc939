package rule

import (
	"fmt"
	"math"

	"github.com/muster/muster/matcher/internal/model"
)

// partyGap limits the difference between the sizes of the teams' largest parties.
type partyGap struct {
	base
	limit
	seats int
	// twoLargest holds the sizes of the two largest parties, while there are no teams yet.
	twoLargest running[[2]int]
}

// largestDemanded is the largest party that is a demand of its own. Larger ones count as that size.
const largestDemanded = 6

func addPartyGap(j *Judge) error {
	curve := j.Config.PartyGap
	if curve.Limits() && len(j.Teams) > 1 {
		j.add(&partyGap{limit: limit{curve: curve}, seats: j.Seats}, Traits{Obstacle: noFairTeams, Closeness: true, SparesSolos: true})
		for size := 2; size <= min(j.LargestTeam, largestDemanded); size++ {
			j.Demands = append(j.Demands, opposingParties(curve, size))
		}
	}
	return checkRising("party_gap", curve)
}

// opposingParties is a large party's demand for one of at least this size in every team.
func opposingParties(curve model.Curve, size int) Demand {
	return Demand{
		Code: model.NeedsTeams, Noun: fmt.Sprintf("party of %d or more", size), Plural: fmt.Sprintf("parties of %d or more", size),
		Supply: func(e *model.Entry) int { return min(e.Size()/size, 1) },
		Need: func(n Needs) int {
			if n.Forced || min(math.Ceil(float64(n.Ticket.Size())-curve.At(n.Wait)), largestDemanded) != float64(size) {
				return 0
			}
			return n.playing()
		},
	}
}

// Add compares each team's largest party with the largest that another team could still get.
func (r *partyGap) Add(l *model.Lineup) Verdict {
	r.begin(l)
	if l.AsOneTeam {
		before, after := r.twoLargest.step(l, false)
		size := l.Top().Entry.Size()
		*after = [2]int{max(before[0], size), max(before[1], min(before[0], size))}
		return Verdict{Wait: r.opens(l, &model.Spread{High: float64(max(0, after[0]-max(after[1], r.seats-l.Players)))})}
	}
	if l.InRoster || l.Top().Team == model.AnyTeam {
		return Verdict{}
	}
	largest, attainable := 0, math.MaxInt
	for i := range l.Sides {
		if side := &l.Sides[i]; side.Players > 0 {
			largest, attainable = max(largest, side.Largest), min(attainable, max(side.Largest, side.Free()))
		}
	}
	return Verdict{Wait: r.opens(l, &model.Spread{High: float64(max(0, largest-attainable))})}
}

func (r *partyGap) Check(l *model.Lineup) Verdict {
	largest := largestParties(l)
	return Verdict{Wait: r.opens(l, &largest)}
}

func largestParties(l *model.Lineup) model.Spread {
	return teamSpread(l, func(team int) float64 { return float64(l.Sides[team].Largest) })
}
