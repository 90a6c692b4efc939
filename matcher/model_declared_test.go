package matcher_test

import (
	"slices"

	"github.com/muster/muster/matcher"
)

func (l *lineup) sharesValues() bool {
	return !slices.ContainsFunc(l.rules.Shared, func(name string) bool { return len(l.common(l.seats, matcher.Rule{Same: name})) == 0 })
}

func (l *lineup) keepsDeclared() bool {
	for _, r := range l.rules.Declared {
		if (r.Until == 0 || l.wait() < r.Until) && !l.keepsRule(r) {
			return false
		}
	}
	return true
}

// groupsOf returns the groups to each of which a rule applies.
func groupsOf(seats []seat, r matcher.Rule) [][]seat {
	if r.WithinTeam {
		return byTeam(seats)
	}
	return [][]seat{seats}
}

func (l *lineup) keepsRule(r matcher.Rule) bool {
	if r.Gap != "" {
		return l.within(r.MaxGap.At(l.wait()), func(seats []seat) float64 { return attributeGap(seats, r) })
	}
	return !slices.ContainsFunc(groupsOf(l.seats, r), func(group []seat) bool {
		switch {
		case !gained(group):
			return false
		case r.Same != "":
			return len(l.common(group, r)) == 0
		case r.Different != "":
			return clashes(group, r)
		}
		return !l.keepsCount(group, r)
	})
}

// common returns, sorted, the values that all the players have. A running game's own bind the whole match.
func (l *lineup) common(group []seat, r matcher.Rule) []string {
	values := slices.Clone(group[0].people[0].Attributes[r.Same])
	keep := func(others []string) {
		values = slices.DeleteFunc(values, func(value string) bool { return !slices.Contains(others, value) })
	}
	for _, s := range group {
		for i := range s.people {
			keep(s.people[i].Attributes[r.Same])
		}
	}
	if l.game != nil && !r.WithinTeam && l.game.Attributes[r.Same] != nil {
		keep(l.game.Attributes[r.Same])
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// clashes reports whether a newcomer has a value that someone else has, from whom they must differ.
func clashes(group []seat, r matcher.Rule) bool {
	holders := map[string][]int{}
	for _, s := range group {
		for i := range s.people {
			for _, value := range s.people[i].Attributes[r.Different] {
				if !s.inGame && slices.ContainsFunc(holders[value], func(team int) bool { return !r.OfTeams || team != s.team }) {
					return true
				}
				holders[value] = append(holders[value], s.team)
			}
		}
	}
	return false
}

// attributeGap is the widest in any of the rule's groups.
func attributeGap(seats []seat, r matcher.Rule) (widest float64) {
	mean := func(seats []seat) (total float64) {
		for _, s := range seats {
			for i := range s.people {
				total += numberOf(s.people[i].Attributes[r.Gap])
			}
		}
		return total / float64(playersIn(seats))
	}
	if r.OfTeams {
		return widthOf(byTeam(seats), mean)
	}
	for _, group := range groupsOf(seats, r) {
		widest = max(widest, widthOf(group, func(s seat) float64 { return mean([]seat{s}) }))
	}
	return widest
}

// keepsCount lets a running game that is over the max take those who do not count, and one that is under the min those who do.
func (l *lineup) keepsCount(group []seat, r matcher.Rule) bool {
	count, newcomers, counting := 0, 0, 0
	for _, s := range group {
		meeting := s.meeting(r.Count)
		count += meeting
		if !s.inGame {
			newcomers, counting = newcomers+len(s.people), counting+meeting
		}
	}
	toCome := 0
	if l.unfinished && r.WithinTeam {
		toCome = l.openSeats(group[0].team)
	} else if l.unfinished {
		toCome = l.allOpenSeats()
	}
	return (r.Max == nil || count <= *r.Max || counting == 0) && (r.Min == nil || count+toCome >= *r.Min || l.game != nil && counting == newcomers)
}
