package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// rankCandidates orders the candidates by what each would add to a lineup's cost, less its worth.
// Those who can meet the anchor only later come last, soonest first.
func (s *Searcher) rankCandidates() {
	mean, variance := s.closestRun()
	slope := s.policy.SpreadSlope(variance, s.unit)
	s.order = s.order[:0]
	for i := range s.candidates {
		c := &s.candidates[i]
		c.key = slope*(c.offset-mean)*(c.offset-mean) - c.worth
		s.order = append(s.order, c)
	}
	slices.SortFunc(s.order, func(a, b *candidate) int {
		switch {
		case a.opensIn != b.opensIn:
			return cmp.Compare(a.opensIn, b.opensIn)
		case a.key < b.key:
			return -1
		case a.key > b.key:
			return 1
		}
		return model.ByAge(a.entry, b.entry)
	})
	s.numberCandidates()
	s.lineup.Steps += len(s.order)
}

func (s *Searcher) numberCandidates() {
	for i, c := range s.order {
		c.rank = i
	}
}

// closestRun looks at each run of neighbouring candidates that reaches the anchor and would
// fill a match with it. It returns the mean and the variance of the one that varies least.
func (s *Searcher) closestRun() (mean, variance float64) {
	var run totals
	if s.Anchor != nil {
		run.add(&s.anchor)
	}
	all, wanted := s.candidates, s.judge.Seats-s.lineup.Filled
	end := 0
	variance = math.Inf(1)
	for first := 0; first <= len(all) && (first == 0 || all[first-1].offset < 0); first++ {
		for ; end < len(all) && (end < first || run.players < wanted || all[end].offset < 0); end++ {
			run.add(&all[end])
		}
		if run.players < wanted && first > 0 || run.players == 0 {
			break
		}
		if v := run.variance(run.players); v < variance {
			mean, variance = run.sum/float64(run.players), v
		}
		if first < len(all) {
			run.remove(&all[first])
		}
	}
	if s.Anchor == nil || s.Forced {
		mean = 0
	}
	return mean, variance
}

// largestFirst moves the larger parties to the front of those who would fill a match. That packs teams tighter.
func (s *Searcher) largestFirst() {
	n, seats := 0, 0
	for ; n < len(s.order) && seats < s.judge.Seats+s.judge.Seats/4 && s.order[n].opensIn == 0; n++ {
		seats += s.order[n].seats
	}
	slices.SortStableFunc(s.order[:n], func(a, b *candidate) int { return b.seats - a.seats })
	s.lineup.Steps += n
}

// restoreOrder undoes largestFirst.
func (s *Searcher) restoreOrder() {
	for i := range s.candidates {
		s.order[s.candidates[i].rank] = &s.candidates[i]
	}
}
