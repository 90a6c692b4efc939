package matcher

import (
	"math"
	"time"
)

const (
	// A survey passes at most surveyLimit tickets each way, and surveyFactor more for each seat.
	surveyLimit, surveyFactor = 16, 4
	// withinReach is the part of the rating gap within which two tickets tend to share a match.
	withinReach = 0.4
)

// survey is who waits near a ticket. Its slices are reused by the next.
type survey struct {
	venue venue
	// missing is how many players the ticket needs beside its own.
	missing      int
	below, above flank
	// counterpart is the smallest party that the party gap lets the ticket oppose.
	counterpart int

	// The rest counts the tickets within reach, of which the flanks may hold only some.
	players, counterparts int
	demand                []roleDemand
}

// flank holds the ticket itself, then the players on one side of it, nearest first.
type flank []nearby

// nearby is a player in a flank. Its times cover that player and all nearer ones.
type nearby struct {
	distance       float64
	oldest, newest time.Duration
	deadline       time.Duration
	// meets is as in [venue.meets].
	meets time.Duration
}

// surveyAround looks at who waits near e, and could meet it at the survey's venue within horizon.
func (m *Matcher) surveyAround(e *entry, horizon, now time.Duration) {
	s, r := &m.eta.survey, m.rules
	s.demand, s.players, s.counterparts, s.counterpart = zeroed(s.demand, len(r.roles)), 0, 0, 0
	if len(r.Teams) > 1 {
		s.counterpart = int(max(0, math.Ceil(float64(e.size())-r.PartyGap.At(e.wait(now)))))
	}
	// Scarce roles and parties may stand behind a crowd of others.
	thorough := len(r.roles) > 0 || s.counterpart > 1
	l := s.venue.ladder(&m.everyone)
	walk := func(f flank, at position, next func(*ladder, position) position) flank {
		f = append(f[:0], nearby{oldest: e.wait(now), newest: e.wait(now), deadline: m.deadline(e)})
		for left := surveyLimit + surveyFactor*r.seats; left > 0 && l.holds(at) && (thorough || len(f) <= s.missing); left-- {
			other := l.at(at).entry
			if meets := s.venue.meets(e, other, now); other != e && meets <= horizon {
				f = m.addNeighbour(f, e, other, meets, now)
			}
			at = next(l, at)
		}
		return f
	}
	at := l.seek(e.rating)
	s.below, s.above = walk(s.below, l.below(at), (*ladder).below), walk(s.above, at, (*ladder).above)
}

func (m *Matcher) addNeighbour(f flank, e, other *entry, meets, now time.Duration) flank {
	s, r := &m.eta.survey, m.rules
	distance, wait, size := math.Abs(other.rating-e.rating), other.wait(now), other.size()
	if distance <= withinReach*r.RatingGap.At(max(wait, f[0].oldest)) {
		s.players += size
		if size >= s.counterpart {
			s.counterparts++
		}
		if len(s.demand) > 0 {
			addDemand(s.demand, other.party.wishes, wait)
		}
	}
	// Duos are common enough to oppose. A much larger party waits for its like, not for e.
	if larger := size - max(2, e.size()); larger > 0 && float64(larger) > r.PartyGap.At(wait) {
		return f
	}
	last := &f[len(f)-1]
	next := nearby{distance, max(last.oldest, wait), min(last.newest, wait), min(last.deadline, m.deadline(other)), max(last.meets, meets)}
	for range min(size, s.missing+1-len(f)) {
		f = append(f, next)
	}
	return f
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
// ticket: when the rules admit one, and when it may be held no longer.
func (s *survey) ripens(gap Curve, tick time.Duration) (legal, unheld time.Duration) {
	legal, unheld = never, never
	for below := max(0, s.missing-len(s.above)+1); below < len(s.below); below++ {
		low, high := s.below[below], s.above[s.missing-below]
		opens := gap.reaches(low.distance + high.distance)
		if opens == never {
			continue
		}
		oldest, meets := max(low.oldest, high.oldest), max(low.meets, high.meets)
		// If these players have had their chance, some other rule keeps them apart.
		if passedOver := min(oldest-2*opens, low.newest, high.newest) > 2*tick; !passedOver || meets > 0 {
			legal, unheld = min(legal, max(meets, opens-oldest)), min(unheld, max(meets, 2*opens-oldest))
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
