package search

import (
	"math"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

const (
	// resumeSteps is how long a search goes on at a time.
	resumeSteps = 20_000
	// mostCandidates bounds what a search that goes on will gather.
	mostCandidates = 8192
	// stepsPerCandidate lets the greedy builder ask the script about each candidate a few times.
	stepsPerCandidate = 64
	// mostBuildSteps bounds that, since a build cannot stop for other queues.
	mostBuildSteps = 3 * resumeSteps
)

// progress is where an unfinished search has got to. It goes on in two ways. It builds greedily
// from ever more candidates, which finds a rare ticket far behind a crowd. And it goes on through
// the tree of a fixed list of candidates, which finds a rare combination of those at hand.
// Tickets that join meanwhile are left out, as each of them runs a search of its own.
type progress struct {
	// breadth is that of the next greedy build, and treeBreadth that at which tickets was gathered.
	breadth, treeBreadth int
	// tickets holds the tree's candidates in their order. more says that others were in range.
	tickets []*model.Entry
	more    bool
	// The tree goes on with the anchor in its nth team, at the end of path.
	nth  int
	path []branch
}

// Resume goes on with the search of an anchor for which [Searcher.Find] was Unfinished.
func (s *Searcher) Resume(r Request) Result {
	p := s.unfinished[r.Anchor]
	if p == nil {
		p = &progress{breadth: widest, treeBreadth: 1}
		s.unfinished[r.Anchor] = p
	}
	s.begin(r)
	s.windows.used = false
	before := *p
	if p.tickets == nil || p.more {
		s.buildWider(p)
	}
	s.Unfinished = !s.Found && s.resumeTree(p)
	s.preferFuller()
	switch {
	case s.judge.Meter.Interrupted:
		*p = before
	case !s.Unfinished:
		delete(s.unfinished, r.Anchor)
	}
	return s.end()
}

// Forget drops the unfinished search of a ticket that no longer waits.
func (s *Searcher) Forget(e *model.Entry) {
	if len(s.unfinished) > 0 {
		delete(s.unfinished, e)
	}
}

// buildWider gathers twice as many candidates as the last time, and starts over once it has had them all.
func (s *Searcher) buildWider(p *progress) {
	s.Breadth = 2 * p.breadth
	s.Patience = min(s.Breadth*stepsPerCandidate*(2*SmallPool+3*s.judge.Seats), mostBuildSteps)
	s.gatherAndBuild()
	if s.built && s.judge.HasScript() {
		s.buildWithoutEach()
	}
	p.breadth = s.Breadth
	if !s.more || s.Breadth*(2*SmallPool+3*s.judge.Seats) > mostCandidates {
		p.breadth = widest
	}
}

// buildWithoutEach leaves out each of the likeliest candidates in turn. If the script refuses
// every match that holds one of them, the tree would go through all of those first.
func (s *Searcher) buildWithoutEach() {
	for _, c := range s.order[:min(len(s.order), s.judge.Seats, largeLineup)] {
		if s.LegalIn == 0 || s.outOfPatience() {
			return
		}
		c.refusedUntil = math.MaxInt
		s.buildPlans(0)
		c.refusedUntil = 0
	}
}

// resumeTree reports whether there is more to go through.
func (s *Searcher) resumeTree(p *progress) bool {
	if p.tickets == nil {
		s.listTickets(p)
	}
	s.recall(p.tickets)
	s.Small = !p.more && len(s.candidates) < SmallPool
	finished := s.findShortage()
	if !finished {
		s.Patience = s.lineup.Steps + resumeSteps
		s.boundAllowances()
		s.tree.resumeAt = append(s.tree.resumeAt[:0], p.path...)
		p.nth, finished = s.lastRound(p.nth)
		p.path = slices.Clone(s.tree.stoppedAt)
	}
	if finished {
		p.tickets, p.treeBreadth = nil, 2*p.treeBreadth
	}
	return !s.Found && (!finished || p.more && p.treeBreadth*(2*SmallPool+3*s.judge.Seats) <= mostCandidates)
}

func (s *Searcher) listTickets(p *progress) {
	s.Breadth = p.treeBreadth
	s.gather()
	s.rankCandidates()
	p.tickets, p.more, p.nth, p.path = make([]*model.Entry, len(s.order)), s.more, 0, nil
	for i, c := range s.order {
		p.tickets[i] = c.entry
	}
}

// recall makes candidates of a list of tickets. One that has gone keeps its rank, but never opens.
func (s *Searcher) recall(tickets []*model.Entry) {
	s.startGathering()
	s.oldest, s.recalled = model.Never, true
	for _, e := range tickets {
		if e.Gone {
			s.addCandidate(e, model.Never)
		} else {
			s.addCandidate(e, 0)
			s.oldest = min(s.oldest, e.Place.Joined)
		}
	}
	s.measureReach()
	s.countSupply()
	s.order = s.order[:0]
	for i := range s.candidates {
		s.order = append(s.order, &s.candidates[i])
	}
	s.numberCandidates()
	s.lineup.Steps += len(tickets)
}
