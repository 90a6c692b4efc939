package matcher

import (
	"cmp"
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
