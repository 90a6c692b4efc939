package matcher

import (
	"math"
	"slices"
)

const (
	// A walk along a ladder passes at most scanLimit tickets, and scanFactor more for each player wanted.
	scanLimit, scanFactor = 256, 8
	rungsPerStep          = 2
)

// reach says how far to walk each way from the centre: within a distance,
// until there are enough players and enough tickets.
type reach struct {
	distance         float64
	players, tickets int
	// whileEasy ends the walk at the first ticket that it takes and that is awkward.
	whileEasy bool
}

// walk sets s.near to the anchor and the admitted tickets around it, in rating
// order. It returns the anchor's index, and whether any ticket in reach was left out.
func (s *search) walk(l *ladder, r reach, f filter) (middle int, more bool) {
	var at position
	if s.anchor != nil {
		at = l.find(s.anchor)
		l.recent = at.block
	} else {
		at = l.seek(s.centre)
	}
	s.near = s.near[:0]
	more = s.walkSide(l, l.below(at), false, r, f)
	slices.Reverse(s.near)
	middle = len(s.near)
	if l.holds(at) && l.at(at).entry == s.anchor {
		s.near, at = append(s.near, l.at(at)), l.above(at)
	}
	return middle, s.walkSide(l, at, true, r, f) || more
}

func (s *search) walkSide(l *ladder, p position, up bool, r reach, f filter) (more bool) {
	if f == allSolos {
		r.players, r.tickets = max(r.players, r.tickets), 0
	}
	near, players, tickets, scanned := s.near, 0, 0, 0
	for ; l.holds(p); scanned++ {
		next := l.at(p)
		if math.Abs(next.rating-s.centre) > r.distance {
			break
		}
		if more = players >= r.players && tickets >= r.tickets || scanned > scanLimit+scanFactor*r.players; more {
			break
		}
		if f == allSolos {
			near, players = append(near, next), players+1
		} else if f == admitted && s.admits(next.entry) || f == promisingOnly && s.worthTrying(next.entry) {
			near, players, tickets = append(near, next), players+next.entry.size(), tickets+1
			if r.whileEasy && next.entry.awkward {
				break
			}
		}
		if up {
			p = l.above(p)
		} else {
			p = l.below(p)
		}
	}
	s.near, s.steps = near, s.steps+1+scanned/rungsPerStep
	return more
}

// admits reports whether a ticket could join the anchor, or the game, at this venue.
func (s *search) admits(e *entry) bool {
	switch {
	case !e.playsIn(s.venue, s.now):
		return false
	case s.game != nil:
		return s.suitsGame(e)
	}
	return !s.eldersOnly || byAge(e, s.anchor) < 0
}

// A filter says which tickets a walk takes.
type filter uint8

const (
	// allSolos takes every ticket without a look, when all are known to be solo players.
	allSolos filter = iota
	admitted
	promisingOnly
)

func (s *search) filter() filter {
	// A lone attribute's lane is the ladder, and is open to all who are in it.
	if laneWillDo := s.rules.facets == 1 && len(s.rules.Shared) == 1; len(s.venue) > 0 && !laneWillDo || s.eldersOnly || s.queue.awkward > 0 {
		return admitted
	}
	return allSolos
}

// gatherSolos collects the tickets that could share a window with the anchor,
// and reports whether all are solo players who avoid nobody.
func (s *search) gatherSolos() bool {
	if s.anchor.awkward {
		return false
	}
	var more bool
	s.windows.anchor, more = s.walk(s.ladder, reach{distance: math.Inf(1), players: s.most - 1, whileEasy: true}, s.filter())
	if s.queue.awkward > 0 && slices.ContainsFunc(s.near, func(r rung) bool { return r.entry.awkward }) {
		return false
	}
	if more && len(s.near) < s.most {
		s.giveUp()
	}
	return true
}

// worthTrying is admits, less the tickets that a glance rules out.
func (s *search) worthTrying(e *entry) bool {
	if s.anchor == nil {
		return s.admits(e)
	}
	// An earlier ticket whose exhaustive search has just failed is in no match that is ready.
	if p := &s.queue.pass; s.holds && p.underway && e.turn == p.number && e.party != nil && e.party.spent && byAge(e, s.anchor) < 0 {
		return false
	}
	if len(s.rules.TierGap) > 0 {
		a, b := s.anchor.party, e.party
		if greater(a.highTier-b.lowTier, b.highTier-a.lowTier) > s.chooser.bar.legal.tier {
			return false
		}
	}
	return s.admits(e)
}

// gather makes candidates of the tickets in range: the anchor first, then the
// others by distance from the closest run of tickets that could fill a match.
// It reports whether any were left out.
func (s *search) gather() (more bool) {
	c := &s.chooser
	c.bar.legal = s.limits(s.wait)
	// Half as many again as the seats, each way, leaves a choice of roles and party sizes.
	middle, more := s.walk(s.ladder, reach{distance: c.bar.legal.rating, players: s.most + s.most/2, tickets: smallPool - 1}, promisingOnly)
	s.candidates = s.candidates[:0]
	heart := s.centre
	c.closest = merit{}
	if s.anchor != nil {
		s.addCandidate(s.anchor)
		if !s.forced {
			heart, c.closest = s.closestRun(middle)
		}
	}
	high, _ := slices.BinarySearchFunc(s.near, heart, func(r rung, rating float64) int {
		if r.rating < rating {
			return -1
		}
		return 1
	})
	for low := high - 1; low >= 0 || high < len(s.near); {
		var next *entry
		if high == len(s.near) || low >= 0 && heart-s.near[low].rating < s.near[high].rating-heart {
			next, low = s.near[low].entry, low-1
		} else {
			next, high = s.near[high].entry, high+1
		}
		if next != s.anchor {
			s.addCandidate(next)
		}
	}
	s.steps += len(s.candidates)
	return more
}

// closestRun looks at the runs of s.near that hold the anchor and enough players.
// It returns the mean of the one that deviates least, and the best merit that any has.
func (s *search) closestRun(anchor int) (mean float64, best merit) {
	mean, best.rating, best.deviation = s.centre, math.Inf(1), math.Inf(1)
	var sum, squares float64
	players, end := 0, 0
	count := func(r rung, sign int) {
		n, offset := sign*r.entry.size(), r.rating-s.centre
		players, sum, squares = players+n, sum+float64(n)*offset, squares+float64(n)*offset*offset
	}
	for _, first := range s.near[:anchor+1] {
		for ; end < len(s.near) && (end <= anchor || players < s.most); end++ {
			count(s.near[end], 1)
		}
		if players < s.most {
			break
		}
		best.rating = min(best.rating, s.near[end-1].rating-first.rating)
		if d := deviation(sum, squares, players, players); d < best.deviation {
			mean, best.deviation = s.centre+sum/float64(players), d
		}
		count(first, -1)
	}
	return mean, best
}

// gatherScarce adds the nearest tickets of each role and party size, and reports whether any was new.
func (s *search) gatherScarce() bool {
	had := len(s.candidates)
	take := func(shelf *ladder, players int) {
		if shelf.players == 0 {
			return
		}
		s.walk(shelf, reach{distance: s.chooser.bar.legal.rating, players: players}, promisingOnly)
		for _, r := range s.near {
			if s.indexOf(r.entry) < 0 {
				s.addCandidate(r.entry)
			}
		}
	}
	for role := range s.rules.roles {
		take(s.shelf(role), s.rules.roleSeats[role]*len(s.rules.Teams))
	}
	for size := range s.queue.shelves.bySize {
		take(&s.queue.shelves.bySize[size], s.most)
	}
	return len(s.candidates) > had
}

func (s *search) indexOf(e *entry) int {
	for i := range s.candidates {
		if s.candidates[i].entry == e {
			return i
		}
	}
	return -1
}
