package matcher

import (
	"cmp"
	"math"
	"slices"
)

// form turns the search's best lineup into a match, and takes its tickets out of the queue.
func (m *Matcher) form(s *search) {
	p, b := &m.pass, &s.best
	if b.isWindow { // its search read only the ladder
		p.fetch(b.tickets)
	} else {
		s.promoteElders()
	}
	if s.game == nil {
		b.orderTeams()
	}
	first := len(p.teams)
	p.teams = append(p.teams, make([]Team, len(b.teams))...)
	match := Match{Teams: slices.Clip(p.teams[first:]), Attributes: s.sharedValues(), Forced: s.forced}
	for i := range b.teams {
		place, team := i, &b.teams[i]
		if s.game == nil {
			place = m.rules.teamsBySize[i]
		}
		match.Teams[place] = Team{Rating: team.rating, WinChance: team.winChance, Seats: m.seatsOf(team)}
	}
	if s.game != nil {
		match.Game, match.Region = s.game.ID, s.game.Region
	} else if len(m.rules.LatencyMS) > 0 {
		match.Region = s.bestRegion(b.tickets)
	}
	p.outcome.Matches = append(p.outcome.Matches, match)
	m.takeOut(b.tickets...)
	m.spares.keep(b.tickets)
	for _, e := range b.tickets {
		if e.claimed {
			p.seated = append(p.seated, e)
		}
	}
	m.etaMatched(b.tickets, p.now)
}

// orderTeams sorts the teams by size, and those of one size by their earliest tickets.
func (b *lineup) orderTeams() {
	if len(b.teams) == 1 {
		return
	}
	for i := range b.teams {
		if t := &b.teams[i]; len(t.tickets) > 0 {
			t.earliest = slices.MinFunc(t.tickets, byAge)
		}
	}
	slices.SortStableFunc(b.teams, func(x, y teamResult) int {
		if x.size != y.size || x.earliest == nil || y.earliest == nil {
			return cmp.Or(x.size-y.size, len(y.tickets)-len(x.tickets))
		}
		return byAge(x.earliest, y.earliest)
	})
}

func (m *Matcher) seatsOf(team *teamResult) []Seat {
	seats, first := m.pass.seats, len(m.pass.seats)
	for _, e := range team.tickets {
		for i := range e.size() {
			seats = append(seats, Seat{Ticket: e.id, Player: i, Tag: e.tag})
		}
	}
	for i, role := range team.roles {
		seats[first+i].Role = m.rules.roles[role]
	}
	m.pass.seats = seats
	return slices.Clip(seats[first:])
}

func (s *search) sharedValues() map[string][]string {
	if len(s.rules.Shared) == 0 {
		return nil
	}
	offered := s.best.tickets[0].party.attributes
	if s.game != nil {
		offered = s.game.Attributes
	}
	common := make(map[string][]string, len(s.rules.Shared))
	for _, name := range s.rules.Shared {
		common[name] = commonValues(name, offered[name], s.best.tickets)
	}
	return common
}

// promoteElders keeps the promise that earlier goes first: a waiting ticket takes
// the seat of a later one that is alike, if it has that one's rating or lies
// strictly inside the match's range. It does so unless a limit or the script forbids it.
func (s *search) promoteElders() {
	s.holds, s.byWindows, s.ladder = false, false, s.best.ladder
	for _, elder := range s.passedOver() {
		seated, ratings, later := s.best.tickets, s.ratingRange(), -1
		for i, e := range seated {
			if s.forced && e == s.anchor {
				continue // The match is forced for its sake.
			}
			inside := elder.rating == e.rating || ratings.low < elder.rating && elder.rating < ratings.high
			if inside && byAge(elder, e) < 0 && s.rules.alike(elder, e) && (later < 0 || byAge(e, seated[later]) > 0) {
				later = i
			}
		}
		if later >= 0 {
			s.substitute(later, elder)
		}
	}
}

// substitute puts a ticket in place of the best lineup's nth, if the lineup stays legal.
func (s *search) substitute(n int, e *entry) {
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
			return
		}
	}
	s.found = true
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
