package matcher

import (
	"math"
	"time"
)

// survey is who waits near a ticket. Its slices are reused by the next.
type survey struct {
	// missing is how many players the ticket needs beside its own.
	missing      int
	below, above flank
}

// flank holds the ticket itself, then the players on one side of it, nearest first.
type flank []nearby

// nearby is a player in a flank. Its times cover that player and all nearer ones.
type nearby struct {
	distance       float64
	oldest, newest time.Duration
	deadline       time.Duration
}

func (m *Matcher) surveyAround(e *entry, now time.Duration) *survey {
	s, at := &m.eta.survey, m.everyone.seek(e.rating)
	s.missing = max(0, m.rules.seats-e.size())
	s.below = m.surveyFlank(s.below, m.everyone.below(at), (*ladder).below, e, now)
	s.above = m.surveyFlank(s.above, at, (*ladder).above, e, now)
	return s
}

func (m *Matcher) surveyFlank(s flank, at position, next func(*ladder, position) position, e *entry, now time.Duration) flank {
	last := nearby{oldest: e.wait(now), newest: e.wait(now), deadline: m.deadline(e)}
	s = append(s[:0], last)
	for l, full := &m.everyone, m.eta.survey.missing+1; l.holds(at) && len(s) < full; at = next(l, at) {
		r := l.at(at)
		if r.entry == e {
			continue
		}
		wait := r.entry.wait(now)
		last = nearby{math.Abs(r.rating - e.rating), max(last.oldest, wait), min(last.newest, wait), min(last.deadline, m.deadline(r.entry))}
		for range min(full-len(s), r.entry.size()) {
			s = append(s, last)
		}
	}
	return s
}

// within counts the other players up to a distance, which is also the index of the farthest.
func (s flank) within(distance float64) int {
	n := 0
	for n+1 < len(s) && s[n+1].distance <= distance {
		n++
	}
	return n
}

// fullest counts the other players in the fullest range of a width that holds the ticket.
func (s *survey) fullest(width float64) (players int) {
	above := s.above.within(width)
	for below := range s.below.within(width) + 1 {
		for s.below[below].distance+s.above[above].distance > width {
			above--
		}
		players = max(players, below+above)
	}
	return players
}

// ripens returns how long until those who wait now could make a match with the
// ticket: when the rating gap admits one, and when it may be held no longer.
func (s *survey) ripens(gap Curve, tick time.Duration) (legal, unheld time.Duration) {
	legal, unheld = never, never
	for below := max(0, s.missing-len(s.above)+1); below < len(s.below); below++ {
		low, high := s.below[below], s.above[s.missing-below]
		opens := gap.reaches(low.distance + high.distance)
		if opens == never {
			continue
		}
		oldest := max(low.oldest, high.oldest)
		// If these players have had their chance, some other rule keeps them apart.
		if passedOver := min(oldest-2*opens, low.newest, high.newest) > 2*tick; !passedOver {
			legal, unheld = min(legal, max(0, opens-oldest)), min(unheld, max(0, 2*opens-oldest))
		}
	}
	return legal, unheld
}

// forcedAt returns when a neighbour's deadline will take the ticket into a forced match, or never.
func (s *survey) forcedAt(r *ruleset) time.Duration {
	below, above := len(s.below)-1, len(s.above)-1
	// With enough players for a whole match, the forced one may leave the ticket out.
	if others := below + above; r.OnTimeout != Start || others > s.missing || r.seats-s.missing+others < r.MinPlayers {
		return never
	}
	return min(s.below[below].deadline, s.above[above].deadline)
}
