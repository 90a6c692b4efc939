package matcher

import (
	"math"
	"time"
)

// windows is the scratch space for matching solo players by rating alone.
// Their best match is a window: a run of neighbours on the ladder.
type windows struct {
	// anchor is the anchor's index in search.near.
	anchor int
	// sums[i] covers the tickets from near[i] up to the anchor. Summing outwards keeps
	// a distant rating from swamping the digits of the near ones.
	sums []sums
	// deviations holds, for the window that starts at each index, its deviation if it is ready.
	deviations []float64
	tickets    []*entry
}

type sums struct{ offsets, squares, waits float64 }

// searchWindows finds the ready window around the anchor that deviates least.
func (s *search) searchWindows() {
	w, size := &s.windows, s.most
	count := len(s.near) - size + 1
	narrowest := math.Inf(1)
	for i := range count {
		narrowest = lesser(narrowest, s.near[i+size-1].rating-s.near[i].rating)
	}
	if count < 1 {
		return
	}
	s.retry = min(s.retry, s.anchor.place.Joined+s.rules.RatingGap.reaches(narrowest-s.slack(narrowest)))
	if s.retry > s.now {
		return
	}
	s.rateWindows(count)
	for {
		best := 0
		for i, d := range w.deviations {
			if d < w.deviations[best] {
				best = i
			}
		}
		if math.IsInf(w.deviations[best], 1) || !s.beats(rank{}, w.deviations[best]) {
			return
		}
		if s.arrange(s.earliest(best)) {
			return
		}
		w.deviations[best] = math.Inf(1)
	}
}

func (s *search) rateWindows(count int) {
	w, size := &s.windows, s.most
	bar := s.barFor(s.wait, 0, s.sumOutwards())
	holds := !math.IsInf(bar.ripe, 1)
	w.deviations = w.deviations[:0]
	for i := range count {
		low, high := w.sums[i], w.sums[i+size-1]
		m := merit{
			gaps:      gaps{rating: s.near[i+size-1].rating - s.near[i].rating},
			deviation: deviation(low.offsets+high.offsets, low.squares+high.squares, size, size),
		}
		if holds && m.rating > bar.overdue.rating {
			bar.ripe = s.ripeCost(time.Duration((low.waits + high.waits + float64(s.wait)) / float64(size)))
		}
		if !bar.clearedBy(&m) {
			m.deviation = math.Inf(1)
		}
		w.deviations = append(w.deviations, m.deviation)
	}
	s.steps += len(s.near)
}

// sumOutwards fills in the sums, and reports whether any of the tickets is about to expire.
func (s *search) sumOutwards() (lastChance bool) {
	w := &s.windows
	w.sums = zeroed(w.sums, len(s.near))
	since := s.anchor.place.Since
	for _, step := range [...]int{-1, 1} {
		var total sums
		for i := w.anchor + step; i >= 0 && i < len(s.near); i += step {
			e, offset := s.near[i].entry, s.near[i].rating-s.centre
			total = sums{total.offsets + offset, total.squares + offset*offset, total.waits + float64(e.wait(s.now))}
			w.sums[i], since = total, min(since, e.place.Since)
		}
	}
	return since+s.rules.MaxWait <= s.now
}

// earliest returns the tickets of the window at an index. It may start among equal ratings,
// of which it holds the latest: it gets the earliest instead.
func (s *search) earliest(start int) []*entry {
	window := s.near[start : start+s.most]
	tickets, low := s.windows.tickets[:0], window[0].rating
	if start == 0 || s.near[start-1].rating == low {
		for r := range s.ladder.up(s.ladder.seek(low)) {
			if s.steps++; len(tickets) == len(window) || window[len(tickets)].rating > low {
				break
			}
			if r.entry.easy() && (r.entry == s.anchor || s.admits(r.entry)) {
				tickets = append(tickets, r.entry)
			}
		}
	}
	for _, r := range window[len(tickets):] {
		tickets = append(tickets, r.entry)
	}
	s.windows.tickets = tickets
	return tickets
}
