package matcher_test

import (
	"cmp"
	"slices"
	"testing"
)

// playEverything mixes all the operations.
func (w *world) playEverything(ticks int) {
	rarity := oneOfThese(w.random, 1, 2, 4, 10, 20)
	for range ticks {
		w.sometimes(rarity, slices.Repeat([]func(){w.join}, 8)...)
		w.meddle()
		if w.oneIn(10) {
			w.pausedTick()
		} else {
			w.tick()
		}
	}
}

func TestNoPromiseIsBrokenAtAnySize(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 36, func(t *testing.T, seed uint64) {
		t.Helper()
		newWorld(t, seed, slices.Concat(smallShapes, largeShapes), counts).playEverything(40)
	})
	wantPlenty(t, counts, full, short, forced, fill, expiry, refusal)
}

func TestNoPromiseIsBrokenInAFlood(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 4, func(t *testing.T, seed uint64) {
		t.Helper()
		w := newWorld(t, seed, [][]int{{3, 3}, {5}, {12}, {5, 5}, {6, 6}, {4, 4, 4}, {3, 3, 3, 3}}, counts)
		for range 2 {
			for range 600 {
				w.join()
			}
			w.tick()
		}
	})
	wantPlenty(t, counts, full)
}

// holdToBruteForce makes the world check that no outcome passes over a better one.
func (w *world) holdToBruteForce() {
	w.onExpiry = func(t *waiter) {
		if found := w.anyLineup(t); found != nil {
			w.fail("%s expired in spite of%v", t.ID, found)
		}
	}
	w.onMatch = func(l *lineup) {
		if l.game == nil {
			w.wantNoFill()
		}
		// Players give up their first roles for the team gap's sake to make a match at all, but not to make a fuller one.
		if l.allOpenSeats() > 0 && (w.rules.RoleWeights == nil || w.rules.TeamGap == nil) {
			w.wantNoFuller(l)
		}
	}
}

// anyLineup returns a match that a ticket could have at its deadline, or nil.
func (w *world) anyLineup(t *waiter) *lineup {
	found := lineup{model: &w.model}.find(t)
	if found == nil && w.rules.MinPlayers > 0 {
		return lineup{model: &w.model, forced: true}.find(t)
	}
	return found
}

// anyFill returns a fill of any game, which holds the ticket unless that is nil.
func (w *world) anyFill(t *waiter) *lineup {
	for _, g := range w.games {
		if found := (lineup{model: &w.model, game: g}).find(t); found != nil {
			return found
		}
	}
	return nil
}

func (w *world) wantNoFill() {
	if found := w.anyFill(nil); found != nil {
		w.fail("%s, offered at %v, could be filled:%v", found.game.ID, found.game.opened, found)
	}
}

// wantNoFuller wants a short lineup to be the fullest for one of its tickets, since it was formed in that one's turn.
func (w *world) wantNoFuller(l *lineup) {
	var fuller *lineup
	for _, s := range l.newcomers() {
		fuller = nil
		for other := range (lineup{model: &w.model, game: l.game, forced: l.forced}).lineups(s.waiter) {
			if other.isFullerThan(l) {
				fuller = other.clone()
				break
			}
		}
		if fuller == nil {
			return
		}
	}
	w.fail("formed (forced %v, fill %v)%v\nin spite of%v", l.forced, l.game != nil, l, fuller)
}

// holdsOverdue reports whether the rules may hold even a match that would be legal at half its wait.
func (w *world) holdsOverdue() bool { return w.rules.TargetWait > 0 || w.rules.LoadFactor > 0 }

// wantNothingOverdue wants no such match to be left, and no fill.
func (w *world) wantNothingOverdue() {
	w.wantNoFill()
	if w.holdsOverdue() {
		return
	}
	if found := (lineup{model: &w.model, halfWait: true}).find(nil); found != nil {
		w.fail("held too long:%v", found)
	}
}

// stir lets a few tickets and games come and go, and keeps the pool small.
func (w *world) stir(most int) {
	for len(w.waiting) < most && w.oneIn(2) {
		w.join()
	}
	w.sometimes(12, w.leave, w.setGame, w.closeGame, w.closeGame)
}

func TestSmallPoolsMatchWheneverBruteForceCan(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 300, func(t *testing.T, seed uint64) {
		t.Helper()
		w := newWorld(t, seed, smallShapes, counts)
		w.holdToBruteForce()
		for range 36 {
			w.stir(9)
			w.sometimes(40, w.setRules, w.pausedTick)
			w.tick()
			w.wantNothingOverdue()
		}
	})
	wantPlenty(t, counts, full, short, forced, fill, expiry)
}

func TestSoloQueuesOfAnySizeHoldNoWindowTooLong(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 20, func(t *testing.T, seed uint64) {
		t.Helper()
		w, size := newWorld(t, seed, largeShapes, counts), []int{2, 5, 10, 25}[seed%4]
		w.start(gapped(rising(0, float64(size), 10*second), size))
		w.parties, w.terms, w.step = false, false, tick
		for range 200 {
			for !w.oneIn(1+size/5) || w.oneIn(4) {
				w.join()
			}
			w.leave()
			w.tick()
			var line []seat
			for _, t := range w.line() {
				line = append(line, seat{waiter: t})
			}
			slices.SortStableFunc(line, func(a, b seat) int { return cmp.Compare(a.rating, b.rating) })
			for ; len(line) >= size; line = line[1:] {
				if window := (&lineup{model: &w.model, seats: line[:size], halfWait: true}); window.ratingsAreClose() {
					w.fail("held too long:%v", window)
				}
			}
		}
	})
	wantPlenty(t, counts, full)
}

// Fourteen tickets for two teams of five have about 126,000 splits, of which a tight team gap leaves few or none.
func TestFiveAgainstFiveFindsTheRareFairSplit(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 40, func(t *testing.T, seed uint64) {
		t.Helper()
		w, rules := newWorld(t, seed, [][]int{{5, 5}}, counts), open(5, 5)
		rules.TeamGap, rules.PartyGap = flat(0.3), flat(1)
		w.start(rules)
		w.parties, w.terms = true, false
		for len(w.waiting) < 8+int(seed%7) {
			w.join()
		}
		w.tick()
		w.wantNothingOverdue()
	})
	wantPlenty(t, counts, full)
}
