package matcher

import (
	"math"
	"slices"
)

// promoteElders keeps the promise that earlier goes first: a waiting ticket takes
// the seat of a later one that is alike, if it has that one's rating or lies
// strictly inside the match's range. It does so unless a limit or the script forbids it.
func (s *search) promoteElders() {
	s.holds, s.byWindows, s.ladder = false, false, s.best.ladder
	elders := s.passedOver()
	refused := elders[:0]
	for _, elder := range elders {
		ratings := s.ratingRange()
		if n := s.seatOwed(elder, ratings.low < elder.rating && elder.rating < ratings.high); n >= 0 && !s.substitute(n, elder) {
			refused = append(refused, elder)
		}
	}
	// The team gap may keep a ticket from the latest one's seat, but not from that of one with its own rating.
	for _, elder := range refused {
		if n := s.seatOwed(elder, false); n >= 0 && !s.swapEqual(n, elder) {
			s.substitute(n, elder)
		}
	}
}

// seatOwed returns the index in the best lineup of the latest ticket that is alike and came after an elder, or -1.
// It must have the elder's rating unless any will do.
func (s *search) seatOwed(elder *entry, anyRating bool) int {
	seated, latest := s.best.tickets, -1
	for i, e := range seated {
		if s.forced && e == s.anchor {
			continue // The match is forced for its sake.
		}
		if (anyRating || elder.rating == e.rating) && elder.before(e) && s.rules.alike(elder, e) && (latest < 0 || seated[latest].before(e)) {
			latest = i
		}
	}
	return latest
}

// swapEqual gives the nth ticket's seats and roles to one that is alike, if no rule can tell the two apart.
func (s *search) swapEqual(n int, e *entry) bool {
	b, out := &s.best, s.best.tickets[n]
	sameRating := func(p, q Player) bool { return p.Rating == q.Rating }
	if s.rules.hooks != (Hooks{}) || !slices.EqualFunc(e.ticket().Players, out.ticket().Players, sameRating) {
		return false
	}
	for _, team := range b.teams {
		if i := slices.Index(team.tickets, out); i >= 0 {
			team.tickets[i] = e
		}
	}
	b.tickets[n] = e
	return true
}

// substitute puts a ticket in place of the best lineup's nth, if the lineup stays legal.
func (s *search) substitute(n int, e *entry) bool {
	sp := &s.splitter
	s.trial = append(s.trial[:0], s.best.tickets...)
	s.trial[n], s.found = e, false
	// A short search can miss the split that the lineup already has. A flood has time for no other, unless that one fails.
	for _, sameTeams := range [...]bool{s.drafting, !s.drafting} {
		for i := 0; sameTeams && i < len(s.best.teams); i++ {
			for range s.best.teams[i].tickets {
				sp.pinned = append(sp.pinned, i)
			}
		}
		s.steps = 0
		s.arrange(s.trial)
		if sp.pinned = sp.pinned[:0]; s.found {
			return true
		}
	}
	s.found = true
	return false
}

func (s *search) ratingRange() (ratings spread) {
	for _, e := range s.best.tickets {
		ratings.add(e.rating)
	}
	return ratings
}

// passedOver lists, oldest first, tickets in the best lineup's range that came before one of its own that they resemble.
func (s *search) passedOver() []*entry {
	m, seated := s.queue, s.best.tickets
	s.passed = s.passed[:0]
	if m.twins.byLikeness == nil {
		rungs := s.addPassedOver(s.ladder, slices.MaxFunc(seated, byAge), math.MaxInt)
		m.notePassed(max(0, rungs-scanLimit-scanFactor*s.most))
	} else {
		s.addPassedTwins()
	}
	slices.SortFunc(s.passed, byAge)
	return s.passed
}

func (s *search) addPassedTwins() {
	s.seatedTwins = s.seatedTwins[:0]
	for _, e := range s.best.tickets {
		l := s.queue.twinsOf(e)
		if l.latestSeated == nil {
			s.seatedTwins, l.latestSeated = append(s.seatedTwins, l), e
		} else if l.latestSeated.before(e) {
			l.latestSeated = e
		}
	}
	// Among twins of one rating only the earliest can get seats, unless a script refuses them.
	perRating := len(s.best.tickets) + scanLimit*oneIf(s.narrows())
	for _, l := range s.seatedTwins {
		s.addPassedOver(&l.ladder, l.latestSeated, perRating)
		l.latestSeated = nil
	}
}

// addPassedOver takes from a ladder those who came before latest, at most so many of each rating. It returns the rungs that it passed.
func (s *search) addPassedOver(l *ladder, latest *entry, perRating int) (rungs int) {
	ratings, seated, taken := s.ratingRange(), s.best.tickets, 0
	for p := l.seek(ratings.low); l.holds(p) && l.at(p).rating <= ratings.high; rungs++ {
		r := l.at(p)
		earlier := r.entry.before(latest)
		if earlier && r.entry.overtakenAmong(seated) && !slices.ContainsFunc(seated, r.entry.avoidedBy) && (s.game == nil || s.suitsGame(r.entry)) {
			s.passed, taken = append(s.passed, r.entry), taken+1
		}
		if p = l.above(p); !l.holds(p) || l.at(p).rating > r.rating {
			taken = 0
		} else if !earlier || taken == perRating {
			p, taken = l.seekAbove(r.rating), 0
		}
	}
	return rungs
}

// overtakenAmong reports whether e is not among some tickets, but a later one that it resembles is.
func (e *entry) overtakenAmong(tickets []*entry) (overtaken bool) {
	for _, other := range tickets {
		if other == e {
			return false
		}
		overtaken = overtaken || e.resembles(other) && e.before(other)
	}
	return overtaken
}
