package search

import (
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/pool"
	"github.com/muster/muster/matcher/internal/rule"
)

const (
	// SmallPool is the most candidates for which a search is worth finishing at almost any cost.
	SmallPool = 14
	// stepsPerSeat is added to a search's patience, since larger matches take longer to put together.
	stepsPerSeat = 160
	// stepsPerPair is added too in the turn of a ticket with terms, since those are tested pair by pair.
	stepsPerPair = 4
	// widest is the breadth up to which a search gathers again when it can build no lineup.
	widest = 4
	// largeLineup is the most tickets in a lineup that the tree has any hope of improving.
	largeLineup = 16
)

// Searcher runs one search at a time. Its slices are reused from each to the next.
type Searcher struct {
	judge  *rule.Judge
	policy *rule.Policy
	pool   *pool.Pool
	// lineup is the judge's. seated holds its candidates, and totals their sums after each.
	lineup *model.Lineup
	seated []*candidate
	totals []totals

	task
	gathering
	sizes    rule.Sizes
	plan     plan
	best     proposal
	nearMiss proposal
	trial    proposal

	windows  windows
	tree     tree
	splitter splitter
	earlier  earlier
	balancer balancer
	// places and playing are scratch space for drawing sides.
	places, playing []int
	// attempts numbers the greedy builder's tries.
	attempts int
	// unfinished holds the searches that ran out of steps.
	unfinished map[*model.Entry]*progress
}

// Request says what to look for.
type Request struct {
	Now time.Duration
	// Either Anchor is the ticket that the lineup must hold, or Game is the game to fill.
	Anchor *model.Entry
	Game   *model.RunningGame
	Forced bool
	// NoHold takes any legal lineup, however far from good enough.
	NoHold bool
	// Within is how far ahead to look for lineups that are not due yet.
	Within time.Duration
	// Shorter also builds lineups whose teams are too short until later within that time.
	Shorter bool
	// The search stops after Effort steps if it has a lineup that is due, and after Patience if it has none.
	Effort, Patience int
	// Hasty tries the quickest way first.
	Hasty bool
	// Breadth, if it is set, gathers that many times as many candidates as usual.
	Breadth int
}

// Result is what a search found.
type Result struct {
	// Found says that a lineup is due now. [Searcher.Confirm] completes it.
	Found bool
	// LegalIn and DueIn are the least among the lineups that it built, or [model.Never].
	LegalIn, DueIn time.Duration
	// Exact says that no other lineup can fall due unless a neighbour comes or goes.
	Exact bool
	// Unfinished says that [Searcher.Resume] might still find one, and Small that it has few candidates to go through.
	Unfinished, Small bool
	// Short says that too few of some kind of player are in range.
	Short bool
	Steps int
}

// task is the part of a search that starts afresh each time.
type task struct {
	Request
	Result
	// Ratings are measured from centre, to keep their digits. unit is what a penalty of 1 costs.
	centre, unit float64
	holds        bool
	// heldByYielding says that a lineup would be due, but its tickets leave the first choice to other queues.
	heldByYielding bool
	// mostPrice is the highest among the tickets that have been weighed.
	mostPrice float32
	// crowdIn is the time for which the load factor still holds every lineup, and crowd what it asks for.
	crowdIn time.Duration
	crowd   int
	// built says that the greedy builder has finished a lineup, legal or not.
	built bool
	// unprobed says that the judge does not see the candidates before they are seated.
	unprobed bool
}

// New returns a searcher of a pool.
func New(judge *rule.Judge, policy *rule.Policy, p *pool.Pool) *Searcher {
	s := &Searcher{judge: judge, policy: policy, pool: p, lineup: &judge.Lineup, unfinished: map[*model.Entry]*progress{}}
	// With a target wait the gap between teams is worth waiting for, and a window does not see it.
	s.windows.allowed = judge.SparesSolos && (judge.OneSplit() || !policy.Aims())
	return s
}

// Find runs a search.
func (s *Searcher) Find(r Request) Result {
	s.begin(r)
	if !s.searchWindows() && !s.searchHastily() {
		s.searchTeams()
	}
	return s.end()
}

func (s *Searcher) begin(r Request) {
	s.task = task{Request: r, Result: Result{LegalIn: model.Never, DueIn: model.Never}}
	s.Patience, s.Breadth, s.lineup.Steps = r.Patience+stepsPerSeat*s.judge.Seats, max(1, r.Breadth), 0
	s.nearMiss.picks = s.nearMiss.picks[:0]
	if r.Game != nil {
		s.judge.StartFill(r.Now, r.Game)
		s.centre = s.gameRating()
		return
	}
	s.judge.Start(r.Now, r.Forced)
	s.centre = r.Anchor.Rating
	if r.Effort > 0 && r.Anchor.HasTerms {
		s.Patience += stepsPerPair * s.judge.Seats * s.judge.Seats
	}
	s.holds = !r.Forced && !r.NoHold && r.Now < s.policy.HoldsUntil(r.Anchor)
	if s.holds {
		s.awaitCrowd()
	}
}

func (s *Searcher) end() Result {
	s.Steps = s.lineup.Steps
	return s.Result
}

// gameRating is the mean of the game's parties, counted once for each player. An empty game looks in the middle of the queue.
func (s *Searcher) gameRating() float64 {
	l, sum := s.lineup, 0.0
	if l.Players == 0 {
		return s.pool.All.Middle()
	}
	for i := range l.Picks {
		sum += l.Picks[i].Entry.Rating * float64(l.Picks[i].Entry.Size())
	}
	return sum / float64(l.Players)
}

// searchHastily is for a flood, in which there is no effort to spare and nearly any neighbour will do. It builds
// one lineup from candidates that the judge has not seen, which takes a third off a match in 5v5. It reports whether that is legal.
func (s *Searcher) searchHastily() bool {
	if !s.Hasty || s.Anchor == nil || s.Forced {
		return false
	}
	s.unprobed = true
	s.gather()
	if !s.mayBeShort() && !s.findShortage() {
		s.rankCandidates()
		// A script would be asked about every candidate that is weighed. It is asked about the chosen ones instead.
		s.judge.Meter.Muted = true
		s.buildPlans(0)
		s.judge.Meter.Muted = false
	}
	if s.judge.HasScript() && (!s.Found || !s.passes(&s.best)) {
		s.Found, s.LegalIn, s.DueIn = false, model.Never, model.Never
	}
	s.unprobed, s.built = false, false
	return s.LegalIn == 0
}

// searchTeams finds the best lineup under any rules.
func (s *Searcher) searchTeams() {
	for s.gatherAndBuild(); s.mayWiden() && s.Breadth < widest && !s.exhausted(); s.gatherAndBuild() {
		s.Breadth *= 2
	}
	s.Small = !s.more && len(s.candidates) < SmallPool
	s.Unfinished = s.more && !s.hopeless && s.LegalIn == model.Never && s.tooCostly == 0
	if s.Short {
		return
	}
	finished := s.worthTree() && s.searchTree()
	if s.Game != nil && !s.Found && !finished {
		s.fillWithOne()
	}
	s.Unfinished = s.Unfinished || !finished && (s.Small || s.LegalIn == model.Never)
	s.preferFuller()
	s.Unfinished = s.Unfinished && !s.Found && s.crowdIn == 0
}

func (s *Searcher) gatherAndBuild() {
	s.gather()
	if s.Shorter {
		s.judge.SizesAt(s.longestWait()+s.Within, &s.sizes)
	}
	s.Short = s.findShortage()
	if !s.Short {
		s.rankCandidates()
		s.build()
	}
}

// worthTree reports whether the tree has a chance. In a flood it is kept for rules that the greedy builder often misses.
func (s *Searcher) worthTree() bool {
	return s.Small || s.usualTickets() <= largeLineup && (!s.Hasty || s.judge.ByTeam || s.judge.HasScript())
}

// usualTickets is about how many tickets make a match of these candidates.
func (s *Searcher) usualTickets() int {
	return min(s.judge.Seats, s.supply) * (len(s.candidates) + 1) / s.supply
}

// mayWiden reports whether candidates from further away could help.
func (s *Searcher) mayWiden() bool { return s.more && !s.built && !s.hopeless }

// preferFuller lets a fuller lineup that is held take the place of a short one that is due.
// Among few candidates it also goes on looking for a fuller one after the usual effort.
func (s *Searcher) preferFuller() {
	const smallPoolFactor = 10
	if !s.Found || s.best.rank.seats >= min(s.judge.Seats, s.supply) {
		return
	}
	if s.Small && s.exhausted() {
		s.Effort *= smallPoolFactor
	} else if !s.holds {
		return
	}
	s.holds, s.Effort, s.Patience = false, s.lineup.Steps+s.Effort, s.lineup.Steps+s.Patience
	s.build()
	s.searchTree()
}

// exhausted reports whether the search has run out of steps, or its script out of time.
func (s *Searcher) exhausted() bool {
	// A lineup that will be due later will do to stop at, unless the search is to be finished.
	// Bettering one is not worth many calls of a slow script, so its real work counts here.
	if s.Found || s.DueIn < model.Never && !s.Small {
		return s.lineup.Steps+s.judge.Meter.Spent > s.Effort || s.judge.Meter.Interrupted
	}
	return s.outOfPatience()
}

func (s *Searcher) outOfPatience() bool {
	return s.lineup.Steps > s.Patience || s.judge.Meter.Interrupted
}

// horizon is the time within which a lineup must fall due to be of interest.
func (s *Searcher) horizon() time.Duration {
	if s.Found {
		return 0
	}
	return min(s.Within, s.DueIn)
}

// awaitCrowd holds every lineup while the load factor asks for more players in range.
func (s *Searcher) awaitCrowd() {
	wanted, until := s.policy.Crowd(s.Anchor, s.Now)
	if wanted == 0 {
		return
	}
	players := 0
	s.sources, _ = s.pool.Partitions(s.Anchor, s.sources[:0])
	for _, x := range s.sources {
		if x.Players >= wanted {
			players = max(players, s.countInRange(x, wanted))
		}
	}
	if players < wanted {
		s.crowd, s.crowdIn = wanted, until-s.Now
	}
}

// countInRange counts an index's players within the anchor's rating gap, up to enough.
func (s *Searcher) countInRange(x *pool.Index, enough int) (players int) {
	reach := s.judge.Reach(s.Anchor.Wait(s.Now), s.centre)
	for item := range x.From(x.Seek(s.centre - reach)) {
		if players >= enough || item.Rating > s.centre+reach {
			break
		}
		players += item.Entry.Size()
	}
	s.lineup.Steps += players / itemsPerStep
	return min(players, enough)
}
