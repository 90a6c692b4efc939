package matcher_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

// tickInSlices lets anything happen between a tick's slices, and time pass.
func (w *world) tickInSlices() {
	w.now += w.step
	w.times = []time.Duration{w.now}
	start, waited := w.now, w.line()
	w.queue.StartTick(w.now)
	for w.queue.Ticking() {
		w.apply(w.queue.Continue())
		if !w.queue.Ticking() {
			w.checkDeadlines(waited, start)
			return
		}
		w.counts["interruption"]++
		if w.oneIn(4) {
			w.now += tick
			w.times = append(w.times, w.now)
			w.queue.StartTick(w.now)
		}
		// These two end the tick, and the next must make up for it.
		w.sometimes(30, w.pausedTick)
		w.meddle()
		w.sometimes(2, w.join, w.join, w.leave)
	}
}

func TestAnyCallMayComeBetweenSlices(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 24, func(t *testing.T, seed uint64) {
		t.Helper()
		w := newWorld(t, seed, slices.Concat(smallShapes, largeShapes), counts)
		w.step = 2 * second
		if seed%2 == 0 {
			w.rules.OnTimeout, w.rules.MinPlayers = matcher.Start, min(2, w.seats())
			w.start(w.rules)
		}
		for _, joins := range []int{60, 60, 0, 0, 10, 0, 0} {
			for range joins {
				w.join()
			}
			w.setGame()
			w.tickInSlices()
		}
		w.tick()
	})
	wantPlenty(t, counts, "interruption", full, short, forced, fill, expiry)
}

func TestTheSameInputGivesTheSameMatchesInSlicesOrNot(t *testing.T) {
	counts := map[string]int{}
	play := func(t *testing.T, seed uint64, inSlices bool) (matches, expired []string) {
		t.Helper()
		w := newWorld(t, seed, largeShapes, counts)
		note := func(out matcher.Outcome) {
			for _, match := range out.Matches {
				matches = append(matches, fmt.Sprint(w.now, match))
			}
			expired = append(expired, out.Expired...)
			w.apply(out)
		}
		for range 4 {
			for range 50 {
				w.join()
			}
			w.meddle()
			w.now += 2 * second
			w.times = []time.Duration{w.now}
			if !inSlices {
				note(w.queue.Tick(w.now))
				continue
			}
			w.queue.StartTick(w.now)
			for note(w.queue.Continue()); w.queue.Ticking(); counts["interruption"]++ {
				note(w.queue.Continue())
			}
		}
		return matches, expired
	}
	eachSeed(t, 4, func(t *testing.T, seed uint64) {
		t.Helper()
		matches, expired := play(t, seed, false)
		slicedMatches, slicedExpired := play(t, seed, true)
		if !slices.Equal(matches, slicedMatches) || !slices.Equal(expired, slicedExpired) {
			t.Error("the two runs differ")
		}
	})
	wantPlenty(t, counts, "interruption", full)
}
