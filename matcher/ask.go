package matcher

// What a call to the script costs, in steps. One that fails may have run to its own limit.
const callSteps, failedCallSteps = 50, 1500

// asking is the scratch space for questions to the script.
type asking struct {
	groups [2]Group
	// teammates remembers the answer for each pair of candidates: the size of
	// the team that it was given for, negative for no, or 0 if not yet asked.
	teammates []int16
	tickets   []*entry
}

// answered charges for a call, and reports whether it said yes.
func (s *search) answered(yes bool, err error) bool {
	if s.steps += callSteps; err != nil {
		s.steps, s.failures = s.steps+failedCallSteps, s.failures+1
	}
	if !yes || err != nil {
		s.refusals++
	}
	return yes && err == nil
}

// narrows reports whether the script has a say in this lineup. It has none in a forced match.
func (s *search) narrows() bool { return s.rules.hooks.Allows && !s.forced }

func (s *search) forgetTeammates() {
	if s.narrows() {
		s.asking.teammates = zeroed(s.asking.teammates, len(s.candidates)*len(s.candidates))
	}
}

// mayJoin reports whether the nth pick may be in a team: with the earlier picks,
// or in place of the pick at index leaving. Only a deal asks the script; going
// through all splits, it is cheaper to ask about the few that turn out best.
func (s *search) mayJoin(n, team, leaving int) bool {
	if !s.narrows() {
		return true
	}
	sp := &s.splitter
	others := sp.picks
	if leaving < 0 {
		others = others[:n]
	}
	for i := range others {
		if i != leaving && others[i].team == team && !s.mayTeamUp(&others[i], &sp.picks[n], team, sp.dealing) {
			return false
		}
	}
	return true
}

func (s *search) mayTeamUp(a, b *pick, team int, ask bool) bool {
	size := int16(s.splitter.sides[team].size)
	known := &s.asking.teammates[min(a.index, b.index)*len(s.candidates)+max(a.index, b.index)]
	if ask && *known != size && *known != -size {
		*known = -size
		if s.answered(s.rules.Script.Allows(s.partyGroup(0, a, team), s.partyGroup(1, b, team), Teammates)) {
			*known = size
		}
	}
	return *known != -size
}

// scriptAllows puts every question about the present split and casts.
func (s *search) scriptAllows() bool {
	if !s.narrows() {
		return true
	}
	teams, sides := s.casting.teams, s.splitter.sides
	for i := range teams {
		if !s.allTeammates(i) || !s.mayStand(i, teams[i].chosen) {
			return false
		}
	}
	for i := range teams {
		for j := range i {
			if sides[i].free+sides[j].free > 0 || len(teams[i].picks)+len(teams[j].picks) == 0 {
				continue
			}
			if !s.answered(s.rules.Script.Allows(s.teamGroup(0, j, teams[j].chosen), s.teamGroup(1, i, teams[i].chosen), Opponents)) {
				return false
			}
		}
	}
	return true
}

func (s *search) allTeammates(team int) bool {
	picks := s.casting.teams[team].picks
	for i, p := range picks {
		for _, other := range picks[:i] {
			if !s.mayTeamUp(other, p, team, true) {
				return false
			}
		}
		if s.game == nil {
			continue
		}
		for members := range parties(s.game.Teams[team]) {
			seated := Group{
				Members: members, Capacity: s.rules.Teams[team], Rating: s.rules.membersRating(members),
				Attributes: s.game.Attributes, Wait: s.now - s.game.opened,
			}
			if !s.answered(s.rules.Script.Allows(&seated, s.partyGroup(1, p, team), Teammates)) {
				return false
			}
		}
	}
	return true
}

// mayStand asks about a team that this lineup makes full.
func (s *search) mayStand(team int, c cast) bool {
	if !s.narrows() || s.splitter.sides[team].free > 0 || len(s.casting.teams[team].picks) == 0 {
		return true
	}
	return s.answered(s.rules.Script.Allows(s.teamGroup(0, team, c), nil, AsTeam))
}

// partyGroup shows a ticket to the script, in the first or the second group.
func (s *search) partyGroup(which int, p *pick, team int) *Group {
	g := &s.asking.groups[which]
	*g = Group{
		Members: s.appendMembers(g.Members[:0], p.entry, nil), Capacity: s.rules.Teams[team],
		Rating: p.entry.rating, Attributes: p.entry.party.attributes, Wait: p.wait,
	}
	return g
}

// teamGroup shows a team to the script, with the attribute values that all its tickets have.
func (s *search) teamGroup(which, team int, c cast) *Group {
	g, t := &s.asking.groups[which], &s.casting.teams[team]
	*g = Group{Members: g.Members[:0], Capacity: s.rules.Teams[team], Rating: c.rating}
	var attributes map[string][]string
	if s.game != nil {
		g.Members, g.Wait, attributes = append(g.Members, s.game.Teams[team]...), s.now-s.game.opened, s.game.Attributes
	} else {
		attributes = t.picks[0].entry.party.attributes
	}
	tickets, roles := s.asking.tickets[:0], t.rolesOf(c)
	for _, p := range t.picks {
		g.Members, g.Wait = s.appendMembers(g.Members, p.entry, roles), max(g.Wait, p.wait)
		tickets, roles = append(tickets, p.entry), roles[len(p.wishes):]
	}
	if s.asking.tickets = tickets; len(attributes) > 0 {
		g.Attributes = make(map[string][]string, len(attributes))
		for name, values := range attributes {
			g.Attributes[name] = commonValues(name, values, tickets)
		}
	}
	return g
}

// appendMembers adds a ticket's players, in the roles given if there are any.
func (s *search) appendMembers(members []Member, e *entry, roles []uint8) []Member {
	for i, player := range e.ticket().Players {
		member := Member{Player: player, Ticket: e.id}
		if len(roles) > 0 {
			member.Role = s.rules.roles[roles[i]]
		}
		members = append(members, member)
	}
	return members
}
