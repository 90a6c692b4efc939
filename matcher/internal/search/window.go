package search

import (
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/pool"
)

// windows is the scratch space for matching solo players by rating alone.
// Their best lineup is a window: a run of neighbours in order of rating.
// Trying only those makes rooms of 25 eight times as quick as a search for teams.
type windows struct {
	// allowed says that the rules let a search do this, and used that the last one did.
	allowed, used bool
	// near holds the anchor and as many neighbours each way as could share a window with it.
	near   []pool.Item
	anchor int
	// sums[i] covers the tickets from near[i] up to the anchor, but not the anchor. Summing outwards
	// keeps a distant rating from swamping the digits of the near ones.
	sums []windowSums
	// weighed says that the sums have the allowances, which a busy queue seldom needs.
	weighed bool
}

type windowSums struct {
	offsets, squares, allowance, growth float64
	// oldest is the index of the oldest of them, or the anchor's.
	oldest int
}

// UsesWindows reports whether a ticket's best lineup can change just because a neighbour has gone.
func (s *Searcher) UsesWindows() bool { return s.windows.allowed }

// searchWindows finds the best window around the anchor. It reports false if a window may not be the best lineup.
func (s *Searcher) searchWindows() bool {
	w := &s.windows
	w.used = w.allowed && s.Anchor != nil && !s.Forced && s.gatherSolos()
	if !w.used {
		return false
	}
	s.Exact = s.pool.NotPlain == 0 && !s.policy.Aims() && s.crowdIn == 0
	s.lineup.Steps += 2 + len(w.near)/2
	if len(w.near) < s.judge.Seats {
		return true
	}
	s.sumWindows()
	if start := s.bestWindow(); start >= 0 {
		s.proposeWindow(start)
	}
	if !s.Found && s.needsEveryLineup() {
		w.used, s.Exact = false, false
	}
	return w.used
}

// needsEveryLineup reports whether the anchor should also try to pass over neighbours, for a ticket whose long wait
// widens the gap. That one has a closer match without the anchor, so this matters only at a deadline, or to tell what is legal.
func (s *Searcher) needsEveryLineup() bool {
	return s.pool.Len() <= SmallPool && (s.NoHold || s.Now >= s.Anchor.Place.Since+s.judge.Config.MaxWait)
}

// gatherSolos reports whether the anchor and its neighbours are all plain solo players.
func (s *Searcher) gatherSolos() bool {
	w, x, others := &s.windows, &s.pool.All, s.judge.Seats-1
	own := x.Find(s.Anchor)
	first, below := x.Back(own, others)
	near := append(x.AppendFrom(w.near[:0], first, below), pool.ItemOf(s.Anchor))
	near = x.AppendFrom(near, x.Past(own, s.Anchor), others)
	w.near, w.anchor = near, below
	return s.Anchor.Plain() && (s.pool.NotPlain == 0 || !slices.ContainsFunc(near, func(item pool.Item) bool { return !item.Entry.Plain() }))
}

func (s *Searcher) sumWindows() {
	w := &s.windows
	w.sums, w.weighed = slices.Grow(w.sums[:0], len(w.near))[:len(w.near)], false
	w.sums[w.anchor] = windowSums{oldest: w.anchor}
	for _, step := range [...]int{-1, 1} {
		offsets, squares, oldest := 0.0, 0.0, w.anchor
		for i := w.anchor + step; i >= 0 && i < len(w.near); i += step {
			offset := w.near[i].Rating - s.centre
			offsets, squares, oldest = offsets+offset, squares+offset*offset, w.older(oldest, i)
			w.sums[i].offsets, w.sums[i].squares, w.sums[i].oldest = offsets, squares, oldest
		}
	}
}

// older returns the index of the older of two tickets. Those who joined with the anchor have had their turns beside it.
func (w *windows) older(a, b int) int {
	x, y := &w.near[a], &w.near[b]
	if y.Joined < x.Joined || y.Joined == x.Joined && y.Joined < w.near[w.anchor].Joined && y.Entry.Before(x.Entry) {
		return b
	}
	return a
}

func (s *Searcher) weighWindows() {
	w := &s.windows
	w.weighed = true
	s.anchor.allowance, s.anchor.growth = s.allowanceOf(s.Anchor)
	for _, step := range [...]int{-1, 1} {
		for i := w.anchor + step; i >= 0 && i < len(w.near); i += step {
			allowance, growth := s.allowanceOf(w.near[i].Entry)
			w.sums[i].allowance, w.sums[i].growth = w.sums[i-step].allowance+allowance, w.sums[i-step].growth+growth
		}
	}
	s.lineup.Steps += len(w.near) / 2
}

// bestWindow returns where the best window that is due starts, or -1. Under curves the oldest ticket
// chooses first, and takes the window that varies least. Under a target wait the windows compete.
func (s *Searcher) bestWindow() (best int) {
	w, size := &s.windows, s.judge.Seats
	n, aims := float64(size), s.policy.Aims()
	best, bestOldest, bestScore := -1, w.anchor, math.Inf(1)
	for start := range len(w.near) - size + 1 {
		low, high := &w.sums[start], &w.sums[start+size-1]
		offsets, oldest := low.offsets+high.offsets, w.older(low.oldest, high.oldest)
		score := max(0, low.squares+high.squares-offsets*offsets/n) / n
		isOlder := !aims && w.older(bestOldest, oldest) != bestOldest
		if !aims && !isOlder && (oldest != bestOldest || score >= bestScore) {
			continue
		}
		dueIn, ratio := s.windowDueIn(start, s.Now-w.near[oldest].Joined, score)
		if aims {
			score = ratio
		}
		if dueIn == 0 && (isOlder || score < bestScore) {
			best, bestOldest, bestScore = start, oldest, score
		}
	}
	return best
}

// windowDueIn returns the time until a window is due, and its cost over its allowance if that was needed.
func (s *Searcher) windowDueIn(start int, wait time.Duration, variance float64) (dueIn time.Duration, ratio float64) {
	w, last := &s.windows, start+s.judge.Seats-1
	gapWait := s.judge.RatingsOpen(w.near[start].Rating, w.near[last].Rating)
	if gapWait == model.Never {
		return model.Never, 0
	}
	legalIn, overdueIn := max(0, gapWait-wait), s.policy.OverdueIn(gapWait, wait)
	dueIn = max(legalIn, s.crowdIn)
	if overdueIn > 0 && (legalIn == 0 || !s.Hasty) { // in a flood it is soon enough to weigh a window once it is legal
		if !w.weighed {
			s.weighWindows()
		}
		n, cost := float64(s.judge.Seats), s.policy.Spread(variance)
		allowance := (w.sums[start].allowance + w.sums[last].allowance + s.anchor.allowance) / n
		growth := (w.sums[start].growth + w.sums[last].growth + s.anchor.growth) / n
		dueIn, ratio = s.dueIn(legalIn, overdueIn, cost, allowance, growth), cost/allowance
	}
	dueIn = s.afterYielding(dueIn, s.judge.Seats, func(i int) *model.Entry { return w.near[start+i].Entry })
	s.LegalIn, s.DueIn = min(s.LegalIn, legalIn), min(s.DueIn, dueIn)
	return dueIn, ratio
}

// proposeWindow makes the best lineup of a window.
func (s *Searcher) proposeWindow(start int) {
	b := &s.best
	b.picks, b.roles, b.overdue = b.picks[:0], b.roles[:0], false
	s.takeEarliest(start)
	s.Found = true
	if s.judge.OneSplit() {
		for i := 1; len(s.judge.Teams) > 1 && i < len(b.picks); i++ {
			b.picks[i].team = i
		}
		return
	}
	// What is left is to split these tickets into teams. The first stands in for the anchor, which may have lost its seat.
	tickets := s.earlier.tickets[:0]
	for _, p := range b.picks {
		tickets = append(tickets, p.entry)
	}
	s.earlier.tickets, s.Anchor, s.holds, s.Found = tickets, tickets[0], false, false
	s.recall(tickets[1:])
	s.build()
	if len(tickets) <= largeLineup {
		s.searchTree()
	}
}

// takeEarliest puts a window's tickets in the best lineup. The window may start among equal ratings,
// of which it holds the latest: it gets the earliest instead, unless that one yields to another queue.
func (s *Searcher) takeEarliest(start int) {
	w, b := &s.windows, &s.best
	window := w.near[start : start+s.judge.Seats]
	if low := window[0].Rating; start == 0 || w.near[start-1].Rating == low {
		for item := range s.pool.All.From(s.pool.All.Seek(low)) {
			if len(b.picks) == len(window) || window[len(b.picks)].Rating > low || len(b.picks) == 0 && s.yields(item.Entry) {
				break
			}
			if s.pool.NotPlain == 0 || item.Entry.Plain() {
				b.picks = append(b.picks, pick{entry: item.Entry})
			}
		}
	}
	for _, item := range window[len(b.picks):] {
		b.picks = append(b.picks, pick{entry: item.Entry})
	}
}
