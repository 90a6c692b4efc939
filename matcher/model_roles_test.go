package matcher_test

import "slices"

func (l *lineup) mayPlay(s seat, player int, role string) bool {
	asked, after := s.people[player].Roles, l.rules.AutofillAfter
	return asked == nil || slices.Contains(asked, role) || after > 0 && l.waitOf(s.waiter) >= after
}

// seatsLeft counts a team's seats of a role, less those that are taken.
func (l *lineup) seatsLeft(team int, role string) (left int) {
	count := func(roles []string, sign int) {
		for _, name := range roles {
			if name == role {
				left += sign
			}
		}
	}
	count(l.teams[team].Roles, 1)
	for _, s := range l.seats {
		if s.team == team {
			count(s.roles, -1)
		}
	}
	return left
}

func (l *lineup) rolesFit() bool {
	for _, s := range l.newcomers() {
		for i, role := range s.roles {
			hasRoles := l.teams[s.team].Roles != nil
			if !hasRoles && role != "" || hasRoles && (!l.mayPlay(s, i, role) || l.seatsLeft(s.team, role) < 0) {
				return false
			}
		}
	}
	return true
}

// eachSeating tries every way to give the newcomers roles, for as long as visit returns true.
func (l *lineup) eachSeating(visit func() bool) bool {
	var give func(n int) bool
	give = func(n int) bool {
		if n == len(l.seats) {
			return visit()
		}
		s := &l.seats[n]
		roles, player := l.teams[s.team].Roles, len(s.roles)
		if roles == nil || player == len(s.people) {
			return give(n + 1)
		}
		for i, role := range roles {
			if slices.Contains(roles[:i], role) || l.seatsLeft(s.team, role) <= 0 || !l.mayPlay(*s, player, role) {
				continue
			}
			s.roles = append(s.roles, role)
			more := give(n)
			s.roles = s.roles[:player]
			if !more {
				return false
			}
		}
		return true
	}
	return give(len(l.roster()))
}

// canFillRoles reports whether newcomers who have no roles yet could all get one.
func (l *lineup) canFillRoles() bool {
	unknown := func(role string) bool { return !slices.Contains(l.roleNames(), role) }
	for _, s := range l.newcomers() {
		for i := range s.people {
			if l.roleNames() != nil && slices.ContainsFunc(s.people[i].Roles, unknown) {
				return false
			}
		}
	}
	return !l.eachSeating(func() bool { return false })
}

func (m *model) roleNames() (names []string) {
	for i := range m.shapes {
		names = append(names, m.shapes[i].Roles...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
