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
	// waits[i] adds up the waits of those tickets.
	waits []float64
	// deviations holds the deviation of the window that starts at each index, or +Inf once it is ruled out.
	deviations []float64
	tickets    []*entry
}

type sums struct{ offsets, squares float64 }

// searchWindows finds the ready window around the anchor that deviates least.
func (s *search) searchWindows() {
	w := &s.windows
	if len(s.near) < s.most {
		return
	}
	narrowest := s.measureWindows()
	s.retry = min(s.retry, s.anchor.place.Joined+s.rules.RatingGap.reaches(narrowest-s.slack(narrowest)))
	if s.retry > s.now {
		return
	}
	// A window that fits the rating gap at no wait is ready whoever is in it, as most are in a busy queue.
	if best := w.best(); s.rules.oneSplit && s.span(best) <= s.rules.RatingGap.At(0) {
		s.keepWindow(best)
		return
	}
	s.ruleOutUnready()
	for best := w.best(); !math.IsInf(w.deviations[best], 1) && s.beats(rank{}, w.deviations[best]); best = w.best() {
		if s.arrange(s.earliest(best)) {
			return
		}
		w.deviations[best] = math.Inf(1)
	}
}

func (w *windows) best() (start int) {
	for i, d := range w.deviations {
		if d < w.deviations[start] {
			start = i
		}
	}
	return start
}

// span is the rating gap of the window at an index.
func (s *search) span(start int) float64 { return s.near[start+s.most-1].rating - s.near[start].rating }

// measureWindows sets the deviations, and returns the narrowest span.
func (s *search) measureWindows() (narrowest float64) {
	w, size := &s.windows, s.most
	w.sums = zeroed(w.sums, len(s.near))
	for _, step := range [...]int{-1, 1} {
		var total sums
		for i := w.anchor + step; i >= 0 && i < len(s.near); i += step {
			offset := s.near[i].rating - s.centre
			total = sums{total.offsets + offset, total.squares + offset*offset}
			w.sums[i] = total
		}
	}
	w.deviations, narrowest = w.deviations[:0], math.Inf(1)
	for i := range len(s.near) - size + 1 {
		low, high := w.sums[i], w.sums[i+size-1]
		w.deviations = append(w.deviations, deviation(low.offsets+high.offsets, low.squares+high.squares, size, size))
		narrowest = lesser(narrowest, s.span(i))
	}
	return narrowest
}

func (s *search) ruleOutUnready() {
	w, size := &s.windows, s.most
	bar := s.barFor(s.wait, 0, s.sumWaits())
	holds := !math.IsInf(bar.ripe, 1)
	for i := range w.deviations {
		m := merit{gaps: gaps{rating: s.span(i)}, deviation: w.deviations[i]}
		if holds && m.rating > bar.overdue.rating {
			bar.ripe = s.ripeCost(time.Duration((w.waits[i] + w.waits[i+size-1] + float64(s.wait)) / float64(size)))
		}
		if !bar.clearedBy(&m) {
			w.deviations[i] = math.Inf(1)
		}
	}
	s.steps += len(s.near)
}

// sumWaits fills in the waits, and reports whether any of the tickets is about to expire.
func (s *search) sumWaits() (lastChance bool) {
	w := &s.windows
	w.waits = zeroed(w.waits, len(s.near))
	since := s.anchor.place.Since
	for _, step := range [...]int{-1, 1} {
		for i := w.anchor + step; i >= 0 && i < len(s.near); i += step {
			e := s.near[i].entry
			w.waits[i], since = w.waits[i-step]+float64(e.wait(s.now)), min(since, e.place.Since)
		}
	}
	return since+s.rules.MaxWait <= s.now
}

// keepWindow seats a ready window in order of rating, if it is the best so far.
func (s *search) keepWindow(start int) {
	m := merit{deviation: s.windows.deviations[start], partyVariance: s.partyVariance, weights: s.rules.weights}
	if len(s.rules.Teams) > 1 {
		m.team = s.span(start)
	}
	cost, b := m.cost(), &s.best
	if s.steps += len(s.near); !s.beats(rank{}, cost) {
		return
	}
	s.startLineup(rank{}, cost)
	b.tickets = append(b.tickets, s.earliest(start)...)
	for i, size := range s.rules.Teams {
		sum := 0.0
		for _, r := range s.near[start+i:][:size] {
			sum += r.rating
		}
		b.teams = append(b.teams, teamResult{size: size, tickets: b.tickets[i:][:size], rating: sum / float64(size)})
	}
	if len(b.teams) == 2 {
		b.setOdds(eloChance(b.teams[0].rating, b.teams[1].rating))
	}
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
			if !r.entry.awkward && (r.entry == s.anchor || s.admits(r.entry)) {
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
