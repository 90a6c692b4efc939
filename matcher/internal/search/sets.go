package search

import (
	"math"

	"github.com/muster/muster/matcher/internal/model"
)

// Where no rule tells teammates from opponents, the tree first chooses a set of tickets that would fill
// the match, as if for one large team, and only then splits it. Most sets cost too much whatever their
// split, so each is then left once and not once for every split: in 5v5 that takes a tenth of the steps.

// splitter is the scratch space for splitting a set into teams.
type splitter struct {
	// active is set while a set is being split. totals are those of the whole set, and sum adds up its players' ratings.
	active bool
	totals totals
	sum    float64
	// These take the place of the searcher's own meanwhile.
	order []*candidate
	plan  plan
	tree  tree
}

// splitSteps bounds the work on the splits of one set, unless the candidates are few.
const splitSteps = 400

// choosesSets reports whether the tree may choose sets first.
func (s *Searcher) choosesSets() bool {
	return s.Anchor != nil && !s.mayBeShort() && !s.anyNoFill && !s.judge.ByTeam && len(s.judge.Teams) > 1
}

// walkSets goes through the sets.
func (s *Searcher) walkSets() {
	s.unseatAll()
	s.plan = plan{append(s.plan.slots[:0], slot{team: model.AnyTeam, least: s.judge.Seats, most: s.judge.Seats}), s.judge.Seats}
	s.lineup.AsOneTeam, s.tree.options = true, s.tree.options[:0]
	if s.seat(&s.anchor, model.AnyTeam, s.horizon()) {
		s.openSlot(0, 0)
	}
	s.lineup.AsOneTeam = false
}

// split weighs the splits of the set that is seated, and then seats the set again.
func (s *Searcher) split() {
	l, sp := s.lineup, &s.splitter
	l.OldestToCome = model.Never
	if s.judge.Opening().In(l.Wait()) > s.horizon() || !s.promises(&s.totals[len(s.seated)], 0) {
		return
	}
	sp.order, sp.totals, sp.sum = append(sp.order[:0], s.seated[1:]...), s.totals[len(s.seated)], 0
	for _, c := range s.seated {
		sp.sum += c.entry.Sum()
	}
	oldest, supply, effort, patience := s.oldest, s.supply, s.Effort, s.Patience
	s.oldest, s.supply, s.Effort, s.Patience = l.Top().Joined, s.judge.Seats, l.Steps+splitSteps, math.MaxInt
	if !s.Small {
		s.Patience = s.Effort
	}
	s.swapWithSplitter()
	s.walkSplits()
	s.swapWithSplitter()
	s.oldest, s.supply, s.Effort, s.Patience = oldest, supply, effort, patience

	// These tickets passed before. They may not now that the horizon is nearer, but their branches will then end at once.
	s.unseatAll()
	s.seat(&s.anchor, model.AnyTeam, ever)
	for _, c := range sp.order {
		s.seat(c, model.AnyTeam, ever)
	}
}

// ever is a horizon within which anything but a refusal for good lies.
const ever = model.Never / 2

func (s *Searcher) swapWithSplitter() {
	sp := &s.splitter
	s.order, sp.order, s.plan, sp.plan, s.tree, sp.tree = sp.order, s.order, sp.plan, s.plan, sp.tree, s.tree
	sp.active, s.lineup.AsOneTeam = !sp.active, sp.active
}

func (s *Searcher) walkSplits() {
	const fewTickets = 10
	if len(s.order) >= fewTickets {
		s.buildPlans(s.horizon())
	}
	s.tree.mostSkips, s.tree.stopped = math.MaxInt, false
	for range s.eachPlan() {
		s.tree.options = s.tree.options[:0]
		s.openSlot(0, 0)
	}
}
