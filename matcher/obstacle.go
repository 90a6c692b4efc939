package matcher

import (
	"fmt"
	"time"
)

// Obstacle is why a ticket is not matched yet.
type Obstacle struct {
	// Code is one of the constants below, and does not change between releases.
	Code string
	// Message says the same to a player, such as "7 of 10 players in range".
	Message string
	// Name is the rule, role, team or attribute in question, if there is one.
	Name string
}

// The codes of an [Obstacle].
const (
	// NeedsPlayers means too few players within the rating gap.
	NeedsPlayers = "players"
	// NeedsAttribute means too few of them have a value in common for a shared attribute.
	NeedsAttribute = "attribute"
	// NeedsRegion means too few of them have a region in common.
	NeedsRegion = "region"
	// NeedsTier means too few of them are within the tier gap.
	NeedsTier = "tier"
	// NeedsRole means that they cannot fill some role.
	NeedsRole = "role"
	// NeedsCrowd means that the load factor asks for more players.
	NeedsCrowd = "load_factor"
	// NeedsTeams means that they make no teams within the limits on balance, parties and avoided players.
	NeedsTeams = "teams"
	// NeedsScript means that the script refuses the teams that they make.
	NeedsScript = "script"
	// NeedsCloserMatch means that a legal match is held in the hope of a closer one.
	NeedsCloserMatch = "closer_match"
	// NeedsRule means that a declared rule, or a team's requirement, rules out their matches.
	NeedsRule = "rule"
	// NeedsRequirement means that a ticket's own terms do.
	NeedsRequirement = "requirement"
	// NeedsTick means that a match is ready for the next tick.
	NeedsTick = "next_tick"
)

// WaitingOn says why a waiting ticket is not matched yet. It runs a short search, and forms no match.
func (m *Matcher) WaitingOn(ticket string, now time.Duration) (Obstacle, bool) {
	e := m.waiting(ticket)
	if e == nil {
		return Obstacle{}, false
	}
	s := m.around(e, now, leastEffort)
	if o, short := s.shortage(); short {
		return o, true
	}
	if s = m.around(e, now, leastEffort); s.findMatch() {
		return Obstacle{Code: NeedsTick, Message: "a match is ready"}, true
	}
	s = m.around(e, now, leastEffort)
	switch s.holds = false; {
	case s.findMatch():
		return Obstacle{Code: NeedsCloserMatch, Message: "holding briefly for a closer match"}, true
	case s.refusals > 0:
		return Obstacle{Code: NeedsScript, Message: "the queue's own rules allow no match yet"}, true
	}
	return Obstacle{Code: NeedsTeams, Message: "the players in range make no fair teams yet"}, true
}

// shortage reports the kind of player that is lacking, if any is.
func (s *search) shortage() (o Obstacle, short bool) {
	s.ladder = &s.queue.everyone
	if players := s.countInRange(s.most); players < s.most {
		return Obstacle{Code: NeedsPlayers, Message: fmt.Sprintf("%d of %d players in range", players, s.most)}, true
	}
	// The venue that gets furthest speaks for all.
	o, furthest := s.facetShortage(), 0
	s.eachVenue(s.anchor.lanes(), s.wait, s.most, func() {
		if here, stage := s.venueShortage(); stage > furthest {
			o, furthest = here, stage
		}
	})
	return o, o.Code != ""
}

// facetShortage blames the facet whose best lane has the fewest players in range.
func (s *search) facetShortage() Obstacle {
	scarcest, fewest := 0, s.most+1
	for facet := range s.rules.facets {
		players := 0
		for _, in := range s.anchor.lanes() {
			if in.lane.key.facet == facet && in.opens <= s.wait && players < s.most {
				s.ladder, s.venue = &in.lane.ladder, append(s.venue, in.lane)
				players, s.venue = max(players, s.countInRange(s.most)), s.venue[:0]
			}
		}
		if players < fewest {
			scarcest, fewest = facet, players
		}
	}
	s.steps = 0
	if scarcest < len(s.rules.Shared) {
		return Obstacle{Code: NeedsAttribute, Message: fmt.Sprintf("too few players in range have %s in common", s.rules.Shared[scarcest])}
	}
	return Obstacle{Code: NeedsRegion, Message: "no common region yet"}
}

// venueShortage returns what the venue lacks, if anything, and how many checks it passed.
func (s *search) venueShortage() (o Obstacle, stage int) {
	if s.countInRange(s.most) < s.most {
		return o, stage
	}
	if s.gather() {
		s.gatherScarce()
	}
	s.promising()
	if stage++; s.chooser.supply[0] < s.most && len(s.rules.TierGap) > 0 {
		return Obstacle{Code: NeedsTier, Message: fmt.Sprintf("%d of %d players in range are of a close enough tier", s.chooser.supply[0], s.most)}, stage
	}
	s.prepareChoice()
	if stage++; s.missingRole() >= 0 {
		return s.roleShortage(), stage
	}
	if stage++; s.crowdShortfall() > 0 {
		return Obstacle{Code: NeedsCrowd, Message: fmt.Sprintf("gathering %d players in range to choose from", s.rules.crowd)}, stage
	}
	return o, stage + 1
}

// roleShortage names the role that the fewest candidates take, for its seats.
func (s *search) roleShortage() Obstacle {
	r := s.rules
	takers := make([]int, len(r.roles))
	for role := range takers {
		for i := range s.candidates {
			takers[role] += takersAmong(s.candidates[i].wishes, role)
		}
	}
	role := s.missingRole()
	for other := range takers {
		if takers[other]*r.roleSeats[role] < takers[role]*r.roleSeats[other] && takers[other] < r.roleSeats[other]*len(r.Teams) {
			role = other
		}
	}
	if takers[role] == 0 {
		return Obstacle{Code: NeedsRole, Message: fmt.Sprintf("no %s in range", r.roles[role])}
	}
	return Obstacle{Code: NeedsRole, Message: fmt.Sprintf("too few %s players in range", r.roles[role])}
}
