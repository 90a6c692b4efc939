package matcher

import (
	"math"
	"time"
)

// Bounds on one search. A step takes some tens of nanoseconds.
const (
	// smallPool is the most tickets in range for which a search is exhaustive.
	smallPool = 14
	// exhaustiveSteps stops an exhaustive search that a script has made too dear. It is
	// also the most credit that a queue saves up for such searches, at tickBudget a tick.
	exhaustiveSteps = 2_000_000
	// A split ends at its second failed call to the script, and a search at mostFailures.
	splitFailures, mostFailures = 2, 64
	// A tick's turns share tickEffort for improving on the first match that each finds.
	tickEffort, leastEffort, mostEffort = 400_000, 400, 6000
	// A search that finds nothing may go on for this many times its effort.
	patienceFactor = 4
	// stepsPerSeat is added to both, since larger matches take longer to put together.
	stepsPerSeat = 40
	// A ticket that finds no match looks again when its wait has grown by one part in napShare.
	napShare = 24
)

// search looks for the best lineup around one ticket, or for one running game:
// it gathers candidates, chooses among them, splits the chosen into teams and
// gives them roles. Its slices are reused from one search to the next.
type search struct {
	queue *Matcher
	task

	venue  []*lane
	ladder *ladder
	near   []rung
	lanes  []membership
	// passed holds the tickets that the best lineup passes over, and trial that lineup with one of them.
	passed, trial []*entry
	seatedTwins   []*twinLadder

	windows    windows
	candidates []candidate
	chooser    chooser
	splitter   splitter
	casting    casting
	asking     asking
	drafter    drafter
	best       lineup
}

// task is the part of a search that starts afresh each time.
type task struct {
	rules *ruleset
	now   time.Duration
	// Either anchor is the ticket that the lineup must hold, or game is the game to fill.
	anchor *entry
	game   *game
	centre float64
	// partyVariance is the queue's usual one.
	partyVariance float64
	// wait is the longest at which the curves may be read.
	wait time.Duration
	// The lineup seats from least to most waiting players.
	least, most int
	forced      bool
	holds       bool
	// drafting is set for a turn in a flood, if the rules allow drafts.
	drafting bool
	// draftRefused says that a draft made teams, and they were not kept.
	draftRefused bool
	// eldersOnly leaves out the tickets that came after the anchor.
	eldersOnly bool
	// nap is how long the anchor will sleep if this search fails.
	nap time.Duration

	steps, effort, patience int
	// byWindows is set while the venue is searched by rating alone.
	byWindows bool
	// thorough is set while the candidates are a small pool.
	thorough bool
	// partial says that some legal lineup may have been overlooked.
	partial bool
	found   bool
	// retry is when the anchor should look again.
	retry time.Duration
	// refusals counts the times that the script said no or failed, and failures the latter.
	refusals, failures int
}

// lineup is a match that has not been formed yet.
type lineup struct {
	// tickets and roles hold those of all the teams.
	tickets []*entry
	roles   []uint8
	teams   []teamResult
	rank    rank
	cost    float64
	// ladder is where the tickets were found.
	ladder *ladder
	// isWindow lineups pass over nobody.
	isWindow bool
}

type teamResult struct {
	size    int
	tickets []*entry
	// roles follows the tickets' players.
	roles             []uint8
	earliest          *entry
	rating, winChance float64
}

// rank orders lineups that leave seats open, before cost does: fewer open seats, then more evenly spread.
type rank struct{ open, lumpiness int }

// candidate is a ticket as one search sees it.
type candidate struct {
	entry *entry
	size  int
	// offset is the ticket's rating less the search's centre; sum adds up its players' ratings.
	offset, sum       float64
	lowTier, highTier float64
	wait              time.Duration
	lastChance        bool
	wishes            []*wish
}

func (s *search) addCandidate(e *entry) *candidate {
	s.candidates = append(s.candidates, candidate{})
	c := &s.candidates[len(s.candidates)-1]
	s.describe(e, c)
	return c
}

// describe fills in a zero candidate.
func (s *search) describe(e *entry, c *candidate) {
	c.entry, c.size, c.offset, c.sum = e, 1, e.rating-s.centre, e.rating
	c.wait, c.lastChance = e.wait(s.now), s.queue.deadline(e) <= s.now
	if p := e.party; p != nil {
		c.size, c.sum, c.lowTier, c.highTier, c.wishes = len(p.players), p.sum, p.lowTier, p.highTier, p.wishes
	}
}

func shareOfEffort(turns int) int { return min(max(tickEffort/turns, leastEffort), mostEffort) }

// start readies the matcher's one search for a new task.
func (m *Matcher) start(now time.Duration, effort int) *search {
	s, r := &m.search, m.rules
	extra := stepsPerSeat * r.seats
	s.queue = m
	s.task = task{rules: r, now: now, least: r.seats, most: r.seats, effort: effort + extra, patience: patienceFactor * (effort + extra), retry: never}
	s.partyVariance = m.usual.partyVariance()
	return s
}

// around starts a search for a match that holds e.
func (m *Matcher) around(e *entry, now time.Duration, effort int) *search {
	s := m.start(now, effort)
	s.anchor, s.centre, s.wait, s.holds = e, e.rating, e.wait(now), true
	return s
}

func (s *search) exhausted() bool {
	switch {
	case s.found:
		return s.steps > s.effort
	case s.failures >= mostFailures:
		return true
	case s.thorough:
		return s.steps > exhaustiveSteps
	}
	return s.steps > s.patience
}

// beats reports whether a lineup is better than the best so far.
func (s *search) beats(r rank, cost float64) bool {
	switch best := s.best.rank; {
	case !s.found:
		return true
	case r.open != best.open:
		return r.open < best.open
	case r.lumpiness != best.lumpiness:
		return r.lumpiness < best.lumpiness
	}
	return cost < s.best.cost
}

// findMatch looks for the anchor's best match that is ready now.
func (s *search) findMatch() bool {
	s.searchVenues()
	if !s.found && s.rules.WidenBy == Newest && !s.forced {
		// Later tickets narrow the limits, and may have crowded out a match with earlier ones.
		s.eldersOnly = true
		s.searchVenues()
	}
	return s.found
}

func (s *search) searchVenues() {
	s.eachVenue(s.anchor.lanes(), s.wait, s.least, s.searchVenue)
	if s.exhausted() {
		s.giveUp()
	}
}

func (s *search) searchVenue() {
	switch {
	case s.crowdShortfall() > 0:
		s.giveUp()
		s.retry = min(s.retry, s.anchor.place.Since+s.rules.MaxWait/2)
	case s.rules.byRatingAlone && !s.forced && s.gatherSolos():
		s.byWindows, s.partial = true, true
		s.searchWindows()
	default:
		s.byWindows, s.nap = false, s.wait/napShare
		s.retry = min(s.retry, s.now+s.nap)
		s.searchTeams()
	}
}

// giveUp notes that the search has left something untried.
func (s *search) giveUp() {
	s.partial, s.retry = true, min(s.retry, s.now+s.wait/napShare)
}

// crowdShortfall counts the players in range that the load factor still asks for.
func (s *search) crowdShortfall() int {
	r := s.rules
	if r.crowd <= r.seats || s.forced || s.now-s.anchor.place.Since >= r.MaxWait/2 {
		return 0
	}
	if s.ladder.players < r.crowd {
		return r.crowd - s.ladder.players
	}
	return r.crowd - s.countInRange(r.crowd)
}

// countInRange counts the venue's players within the anchor's rating gap, up to enough.
func (s *search) countInRange(enough int) (players int) {
	limit, scanned := s.limits(s.wait).rating, 0
	for r := range s.ladder.outward(s.ladder.find(s.anchor), s.centre) {
		if scanned++; players >= enough || math.Abs(r.rating-s.centre) > limit || scanned > scanLimit+scanFactor*enough {
			break
		}
		if r.entry.playsIn(s.venue, s.now) {
			players += r.entry.size()
		}
	}
	s.steps += scanned / rungsPerStep
	return min(players, enough)
}
