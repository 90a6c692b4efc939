package matcher

import (
	"cmp"
	"math"
	"slices"
)

const (
	// castSteps bounds the search for one team's roles. It covers every order of six players.
	castSteps = 2000
	// mostCasts bounds the ways to seat one team that are weighed against each other.
	mostCasts = 720
)

// casting is the scratch space for giving a split's players their roles.
type casting struct {
	// teams holds each team's part.
	teams []teamCasting
	// free, trial and the rest serve the team being cast.
	free  []int
	trial []uint8
	every bool
	steps int
}

type teamCasting struct {
	picks  []*pick
	wishes []*wish
	casts  []cast
	// roles holds the casts' roles, one after another.
	roles  []uint8
	chosen cast
}

// cast is one way to give a team's players their roles.
type cast struct {
	// at is where its roles start in teamCasting.roles.
	at             int
	misses, rating float64
}

func (t *teamCasting) rolesOf(c cast) []uint8 { return t.roles[c.at : c.at+len(t.wishes)] }

// judge keeps the present split if it is ready and the best so far.
// It does the cheap tests first, and asks the script last.
func (s *search) judge() {
	sp := &s.splitter
	m, r := sp.merit, rank{open: sp.open}
	var means, parties spread
	for i := range sp.sides {
		t := &sp.sides[i]
		r.lumpiness += t.free * t.free
		if t.players > 0 {
			means.add(t.mean())
			parties.add(float64(t.largest))
		}
	}
	if m.party = parties.width(); s.rules.ratedByMean {
		m.team = means.width()
	}
	s.steps += len(sp.sides)
	if !s.acceptable(&m, r) {
		return
	}
	s.castTeams(false)
	if s.settle(m, r) || !s.thorough || s.found || len(s.rules.roles) == 0 || s.rules.ratedByMean && !s.rules.hooks.Allows {
		return
	}
	// Other roles would give the teams other ratings. First choices yield to that only when the match is due.
	if m.within(&sp.bar.overdue) {
		if s.castTeams(true); s.fitCasts(sp.bar.overdue.team) {
			s.settle(m, r)
		}
	}
}

func (s *search) acceptable(m *merit, r rank) bool {
	return s.splitter.bar.clearedBy(m) && s.beats(r, m.cost())
}

// settle completes a split's merit from the chosen casts, and keeps it if it passes.
func (s *search) settle(m merit, r rank) bool {
	teams := s.casting.teams
	for i := range teams {
		m.misses += teams[i].chosen.misses / float64(s.most)
	}
	if !s.acceptable(&m, r) {
		return false
	}
	var ratings spread
	for i := range teams {
		if !s.rateCast(i, &teams[i].chosen) {
			return false
		}
		if s.splitter.sides[i].players > 0 {
			ratings.add(teams[i].chosen.rating)
		}
	}
	if m.team = ratings.width(); !s.acceptable(&m, r) || !s.scriptAllows() {
		return false
	}
	chance, ok := s.firstTeamsChance()
	if ok {
		s.keep(r, m.cost(), chance)
	}
	return ok
}

// startLineup replaces the best lineup with one that has no teams yet.
func (s *search) startLineup(r rank, cost float64) {
	b := &s.best
	b.tickets, b.roles, b.teams = b.tickets[:0], b.roles[:0], b.teams[:0]
	b.rank, b.cost, b.ladder, b.isWindow, s.found = r, cost, s.ladder, s.byWindows, true
}

func (b *lineup) setOdds(firstTeamsChance float64) {
	b.teams[0].winChance, b.teams[1].winChance = firstTeamsChance, 1-firstTeamsChance
}

func (s *search) keep(r rank, cost, chance float64) {
	b := &s.best
	s.startLineup(r, cost)
	for i := range s.casting.teams {
		t, tickets, roles := &s.casting.teams[i], len(b.tickets), len(b.roles)
		for _, p := range t.picks {
			b.tickets = append(b.tickets, p.entry)
		}
		b.roles = append(b.roles, t.rolesOf(t.chosen)...)
		b.teams = append(b.teams, teamResult{size: s.rules.Teams[i], tickets: b.tickets[tickets:], roles: b.roles[roles:], rating: t.chosen.rating})
	}
	if len(b.teams) == 2 {
		b.setOdds(chance)
	}
	s.splitter.improved = true
}

// castTeams chooses for each team the roles that its players like best. With every, it lists the other casts too.
func (s *search) castTeams(every bool) {
	sp, c := &s.splitter, &s.casting
	c.teams = slices.Grow(c.teams[:0], len(sp.sides))[:len(sp.sides)]
	for i := range c.teams {
		t := &c.teams[i]
		t.picks, t.wishes, t.casts, t.roles, t.chosen = t.picks[:0], t.wishes[:0], t.casts[:0], t.roles[:0], cast{}
	}
	for i := range sp.picks {
		p := &sp.picks[i]
		t := &c.teams[p.team]
		t.picks = append(t.picks, p)
		for k := range p.wishes {
			// The seating's own roles are a first cast to improve on.
			w, role := p.wishes[k], uint8(sp.seating.sitters[p.sitter+k].slot-p.team*sp.seating.roles)
			t.wishes, t.roles = append(t.wishes, w), append(t.roles, role)
			t.chosen.misses += w.miss(slices.Index(w.roles, role))
		}
	}
	s.steps += len(sp.picks)
	for i := range c.teams {
		if t, roles := &c.teams[i], sp.seating.roles; every || t.chosen.misses > 0 {
			c.free = append(c.free[:0], s.blank().slots[i*roles:(i+1)*roles]...)
			c.trial, c.every, c.steps = c.trial[:0], every, 0
			c.try(t, 0)
			s.steps += c.steps
		}
	}
}

// try gives the next player of a team each of their roles in turn.
func (c *casting) try(t *teamCasting, misses float64) {
	if c.steps++; c.steps > castSteps || len(t.casts) == mostCasts || !c.every && misses >= t.chosen.misses {
		return
	}
	n := len(c.trial)
	if n == len(t.wishes) {
		t.chosen = cast{at: len(t.roles), misses: misses}
		t.casts, t.roles = append(t.casts, t.chosen), append(t.roles, c.trial...)
		return
	}
	for rank, role := range t.wishes[n].roles {
		if c.free[role] > 0 {
			c.free[role]--
			c.trial = append(c.trial[:n], role)
			c.try(t, misses+t.wishes[n].miss(rank))
			c.free[role]++
		}
	}
	c.trial = c.trial[:n]
}

// fitCasts chooses a cast for each team so that their ratings lie within a gap, with the fewest misses.
func (s *search) fitCasts(gap float64) bool {
	teams := s.casting.teams
	for i := range teams {
		t, kept := &teams[i], 0
		for _, c := range t.casts {
			if s.rateCast(i, &c) && s.mayStand(i, c) {
				t.casts[kept], kept = c, kept+1
			}
		}
		t.casts = t.casts[:kept]
		slices.SortStableFunc(t.casts, func(a, b cast) int { return cmp.Compare(a.misses, b.misses) })
	}
	// chooseFrom picks casts rated from low up, and adds up their misses.
	chooseFrom := func(low float64) (misses float64) {
		for i := range teams {
			s.steps += 1 + len(teams[i].casts)/castsPerStep
			at := slices.IndexFunc(teams[i].casts, func(c cast) bool { return c.rating >= low && c.rating-low <= gap })
			if at < 0 {
				return math.Inf(1)
			}
			teams[i].chosen = teams[i].casts[at]
			misses += teams[i].chosen.misses
		}
		return misses
	}
	bestLow, fewest := 0.0, math.Inf(1)
	for i := range teams {
		for _, c := range teams[i].casts {
			if misses := chooseFrom(c.rating); misses < fewest {
				bestLow, fewest = c.rating, misses
			}
		}
	}
	return !math.IsInf(chooseFrom(bestLow), 1)
}

const castsPerStep = 32

// spread is the range of some numbers.
type spread struct {
	low, high float64
	any       bool
}

func (s *spread) add(x float64) {
	if !s.any {
		*s = spread{x, x, true}
	}
	s.low, s.high = lesser(s.low, x), greater(s.high, x)
}

func (s *spread) width() float64 { return s.high - s.low }
