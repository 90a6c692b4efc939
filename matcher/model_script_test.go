package matcher_test

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher"
)

// whimsy refuses about one in five of the groups that it is asked about, by the sum of their ratings.
func whimsy(ratings float64) bool { return int(ratings)%5 != 0 }

// whimsicalScript answers by whimsy in the hooks that it names.
type whimsicalScript struct{ hooks matcher.Hooks }

func (s whimsicalScript) Defines() matcher.Hooks { return s.hooks }

// script returns the queue's hooks, if it has any.
func (m *model) script() matcher.Hooks {
	script, _ := m.rules.Script.(whimsicalScript)
	return script.hooks
}

// whimsicalWait is how long two tickets are kept apart.
const whimsicalWait = 3 * second

func (whimsicalScript) Compatible(a, b *matcher.Group) (time.Duration, error) {
	if whimsy(ratingsOf(a) + ratingsOf(b)) {
		return 0, nil
	}
	return whimsicalWait, nil
}

func (whimsicalScript) Allows(a, b *matcher.Group, _ matcher.Relation) (bool, error) {
	return whimsy(ratingsOf(a) + ratingsOf(b)), nil
}

// AllowsMatch weighs each team by the length of its name, so that it matters who plays where.
func (whimsicalScript) AllowsMatch(teams []matcher.Group) (bool, error) {
	total := 0.0
	for i := range teams {
		total += float64(1+len(teams[i].Name)) * ratingsOf(&teams[i])
	}
	return whimsy(total), nil
}

func (whimsicalScript) Score(*matcher.Group) (float64, error)          { panic("not defined") }
func (whimsicalScript) WinChance(_, _ *matcher.Group) (float64, error) { panic("not defined") }

func ratingsOf(g *matcher.Group) (total float64) {
	for i := 0; g != nil && i < len(g.Members); i++ {
		total += g.Members[i].Rating
	}
	return total
}

// scriptAllows follows [whimsicalScript]. In a fill it asks about what has changed, and about teams once they are full.
func (l *lineup) scriptAllows() bool {
	script := l.script()
	if l.rules.Script == nil {
		return true
	}
	ratings := func(seats ...seat) (total float64) {
		for _, s := range seats {
			for i := range s.people {
				total += s.people[i].Rating
			}
		}
		return total
	}
	if script.AllowsMatch {
		total := 0.0
		for _, s := range l.seats {
			total += float64(1+len(l.teams[s.team].Name)) * ratings(s)
		}
		return whimsy(total)
	}
	for i, a := range l.seats {
		refuses := func(b seat) bool {
			return (script.Allows && a.team == b.team || script.Compatible && l.wait() < whimsicalWait) && !whimsy(ratings(a, b))
		}
		if !a.inGame && slices.ContainsFunc(l.seats[:i], refuses) {
			return false
		}
	}
	if !script.Allows {
		return true
	}
	finished := slices.DeleteFunc(byTeam(l.seats), func(team []seat) bool { return l.game != nil && l.openSeats(team[0].team) > 0 })
	for i, a := range finished {
		refuses := func(b []seat) bool { return (gained(a) || gained(b)) && !whimsy(ratings(a...)+ratings(b...)) }
		if gained(a) && !whimsy(ratings(a...)) || slices.ContainsFunc(finished[:i], refuses) {
			return false
		}
	}
	return true
}
