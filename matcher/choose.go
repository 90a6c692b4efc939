package matcher

import (
	"math"
	"slices"
	"time"
)

// chooser is the scratch space for choosing a lineup's tickets among the candidates.
type chooser struct {
	// bar is as low as that of any lineup of the candidates.
	bar bar
	// closest is the merit of the closest run of candidates, were any of them to fit together.
	closest merit
	// chosen holds indexes of candidates, and tallies[n] sums up the first n of them.
	chosen  []int
	tallies []tally
	// supply[i] counts the players of the candidates from i on.
	supply []int
	// foes lists, for each candidate, those it must not meet. blocked counts its chosen foes.
	foes    [][]int
	blocked []int
	// seating has one team with all the match's open seats.
	seating seating
	// parties counts the chosen by size, up to quota if there is one.
	parties, quota, unpacked []int
	// A round looks at the choices that pass over from fewestSkips to mostSkips candidates.
	fewestSkips, mostSkips int
	cutShort               bool
}

// skipRounds widens the choice step by step, so that the nearest candidates come
// first and yet one awkward ticket among them is soon left out.
var skipRounds = [...]int{0, 1, 2, math.MaxInt - 1}

// runLeeway allows for a lineup deviating less than the closest run, which may hold spare players.
const runLeeway = 0.9

// searchTeams finds the best lineup at the venue, under any rules.
func (s *search) searchTeams() {
	if s.hopeless(s.limits(s.wait).rating) {
		return
	}
	more := s.gather()
	p := &s.queue.pass
	if !more && len(s.candidates) <= smallPool && !s.forced && s.game == nil && p.underway && p.credit > 0 {
		s.searchSmallPool()
		return
	}
	if s.partial = true; s.drafting && s.suitsDraft() {
		s.searchFlood(more)
		return
	}
	s.chooseAmongCandidates()
	if !s.found && more && s.gatherScarce() {
		s.renewPatience()
		s.chooseAmongCandidates()
	}
}

func (s *search) searchSmallPool() {
	before := s.steps
	s.thorough = true
	s.chooseAmongCandidates()
	s.partial = s.partial || s.exhausted() || s.failures > 0
	if !s.exhausted() {
		// The steps that this took must not count against the other venues.
		s.renewPatience()
	}
	s.thorough = false
	s.queue.pass.credit -= max(0, s.steps-before-s.effort)
}

func (s *search) renewPatience() { s.patience = max(s.patience, s.steps+s.effort) }

func (s *search) chooseAmongCandidates() {
	c := &s.chooser
	if !s.promising() {
		return
	}
	s.prepareChoice()
	if s.least == s.most && s.missingRole() >= 0 {
		return
	}
	// Without solo players to fill the gaps, taking the nearest seldom adds up.
	mayPlan := !s.thorough && s.game == nil && s.least == s.most && s.queue.awkward > 0
	if !mayPlan || slices.ContainsFunc(s.candidates, func(c candidate) bool { return c.size == 1 }) || s.planQuota() {
		c.quota = c.quota[:0]
		s.chooseInRounds()
	}
	if !s.found && mayPlan && s.planQuota() {
		s.renewPatience()
		s.chooseInRounds()
	}
	c.quota = c.quota[:0]
}

// promising sets the chooser's bar and supply, and reports whether the candidates might clear it.
func (s *search) promising() bool {
	c := &s.chooser
	c.supply = zeroed(c.supply, len(s.candidates)+1)
	longest, lastChance := time.Duration(0), false
	for i := len(s.candidates) - 1; i >= 0; i-- {
		next := &s.candidates[i]
		c.supply[i] = c.supply[i+1] + next.size
		longest, lastChance = max(longest, next.wait), lastChance || next.lastChance
	}
	c.bar = s.barFor(s.wait, longest, lastChance)
	hope := c.closest
	hope.partyVariance = s.partyVariance
	hope.bulk = 1 - float64(len(s.rules.Teams))/float64(s.rules.seats)
	if hope.deviation *= runLeeway; len(s.candidates) <= smallPool {
		hope.deviation = 0
	}
	return c.supply[0] >= s.least && c.bar.clearedBy(&hope) && s.beats(rank{}, hope.cost())
}

// prepareChoice starts with nobody chosen.
func (s *search) prepareChoice() {
	c := &s.chooser
	c.chosen = c.chosen[:0]
	c.parties = zeroed(c.parties, s.rules.largestTeam+1)
	s.findFoes()
	s.forgetTeammates()
	if roles := len(s.rules.roles); roles > 0 {
		c.seating.roles, c.seating.free, c.seating.sitters = roles, zeroed(c.seating.free, roles), c.seating.sitters[:0]
		for slot, free := range s.blank().slots {
			c.seating.free[slot%roles] += free
		}
	}
}

func (s *search) findFoes() {
	c := &s.chooser
	c.blocked = zeroed(c.blocked, len(s.candidates))
	c.foes = c.foes[:0]
	if s.queue.awkward == 0 {
		return
	}
	for i := range s.candidates {
		for _, id := range s.candidates[i].entry.avoids() {
			s.steps++
			other := s.queue.ticketOf(id)
			if other == nil {
				continue
			}
			if j := s.indexOf(other); j >= 0 {
				if len(c.foes) == 0 {
					c.foes = zeroed(c.foes, len(s.candidates))
				}
				c.foes[i], c.foes[j] = append(c.foes[i], j), append(c.foes[j], i)
			}
		}
	}
}

// missingRole returns a role that the candidates cannot fill, even with their parties broken up, or -1.
func (s *search) missingRole() int {
	seating := &s.chooser.seating
	if len(s.rules.roles) == 0 {
		return -1
	}
	for i := 0; i < len(s.candidates) && len(seating.sitters) < s.most; i++ {
		for _, w := range s.candidates[i].wishes {
			seating.add(w, 0, 1)
		}
	}
	role := slices.IndexFunc(seating.free, func(free int) bool { return free > 0 })
	seating.drop(len(seating.sitters))
	s.charge(seating)
	return role
}

func (s *search) charge(seating *seating) { s.steps, seating.steps = s.steps+seating.steps, 0 }

func (s *search) chooseInRounds() {
	c := &s.chooser
	c.fewestSkips = 0
	c.tallies = zeroed(c.tallies, min(len(s.candidates), s.most)+1)
	c.tallies[0] = s.blank().tally
	for _, c.mostSkips = range skipRounds {
		c.cutShort = false
		if s.choose(0, 0); !c.cutShort || s.exhausted() {
			return
		}
		c.fewestSkips = c.mostSkips + 1
	}
}

// choose extends the chosen tickets with candidates from next on.
func (s *search) choose(next, skips int) {
	c := &s.chooser
	t := &c.tallies[len(c.chosen)]
	taken := t.players - s.blank().tally.players
	for i := next; i < len(s.candidates) && taken < s.most; i++ {
		if s.steps++; taken+c.supply[i] < s.least || s.exhausted() {
			return
		}
		if taken+s.candidates[i].size <= s.most {
			with := &c.tallies[len(c.chosen)+1]
			*with = *t
			if with.add(&s.candidates[i]); s.hopeful(with, taken+c.supply[i]) && s.take(i) {
				s.choose(i+1, skips)
				s.untake(i)
				skips++
			}
		}
		if s.candidates[i].entry == s.anchor {
			return
		}
		if skips > c.mostSkips {
			c.cutShort = true
			return
		}
	}
	if taken >= s.least && skips >= c.fewestSkips {
		s.split(t)
	}
}

// hopeful reports whether tickets could be part of a ready lineup that beats
// the best so far, with at most this many waiting players in it.
func (s *search) hopeful(t *tally, players int) bool {
	players = min(players, s.most)
	m := s.meritOf(t, s.blank().tally.players+players)
	return s.chooser.bar.clearedBy(&m) && s.beats(rank{open: s.most - players}, m.cost())
}

// take chooses a candidate unless it plainly cannot be seated with those already chosen.
func (s *search) take(i int) bool {
	c, next := &s.chooser, &s.candidates[i]
	if c.blocked[i] > 0 || len(c.quota) > 0 && c.parties[next.size] == c.quota[next.size] {
		return false
	}
	c.parties[next.size]++
	ok := (next.size == 1 || s.thorough || len(c.quota) > 0 || s.packs()) && c.seating.addAll(next.wishes, 0, 1)
	if s.charge(&c.seating); !ok {
		c.parties[next.size]--
		return false
	}
	c.chosen = append(c.chosen, i)
	c.block(i, 1)
	return true
}

func (s *search) untake(i int) {
	c, last := &s.chooser, &s.candidates[i]
	c.block(i, -1)
	c.chosen = c.chosen[:len(c.chosen)-1]
	c.seating.drop(len(last.wishes))
	c.parties[last.size]--
}

func (c *chooser) block(i, by int) {
	if len(c.foes) > 0 {
		for _, foe := range c.foes[i] {
			c.blocked[foe] += by
		}
	}
}

// packs reports whether the chosen parties fit in the teams, largest first.
// That misses a few tight fits, which a quota or an exhaustive search finds.
func (s *search) packs() bool {
	c, sides := &s.chooser, s.blank().sides
	c.unpacked = append(c.unpacked[:0], c.parties...)
	for i := range sides {
		free := sides[i].free
		for size := free; size > 1; size-- {
			for ; size <= free && c.unpacked[size] > 0; free -= size {
				c.unpacked[size]--
			}
		}
	}
	s.steps += 1 + len(sides)/rungsPerStep
	return slices.Max(c.unpacked[2:]) == 0
}

// planQuota finds how many parties of each size would fill the teams exactly.
// Taking the nearest fails when, say, there are trios but no solo players to complete them.
func (s *search) planQuota() bool {
	c := &s.chooser
	c.quota, c.unpacked = zeroed(c.quota, len(c.parties)), zeroed(c.unpacked, len(c.parties))
	for i := range s.candidates[1:] {
		c.unpacked[s.candidates[i+1].size]++
	}
	steps := s.effort
	var fill func(free, largest int) bool
	fill = func(free, largest int) bool {
		for size := min(free, largest); size > 0 && steps > 0; size-- {
			if steps--; c.quota[size] < c.unpacked[size] {
				if c.quota[size]++; fill(free-size, size) {
					return true
				}
				c.quota[size]--
			}
		}
		return free == 0
	}
	anchor := s.anchor.size()
	for _, free := range s.rules.Teams {
		if anchor <= free {
			free, anchor = free-anchor, math.MaxInt
		}
		if !fill(free, free) {
			return false
		}
	}
	c.quota[s.anchor.size()]++
	return true
}

// arrange splits exactly these tickets into teams, and reports whether that gave a new best lineup.
func (s *search) arrange(tickets []*entry) bool {
	c, t := &s.chooser, s.blank().tally
	s.candidates, c.chosen = s.candidates[:0], c.chosen[:0]
	for i, e := range tickets {
		c.chosen = append(c.chosen, i)
		t.add(s.addCandidate(e))
	}
	s.steps += len(tickets)
	s.forgetTeammates()
	return s.split(&t)
}
