package matcher_test

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
)

// The model is a naive account of a queue, written from the manual. It shares no code with the matcher but Curve.At.
//
//	model_test.go           who waits, and what the rules read of them
//	model_rules_test.go     what makes a lineup legal
//	model_declared_test.go  same, different, gap and count
//	model_roles_test.go     who may play what
//	model_script_test.go    a script, and what it allows
//	model_match_test.go     what a match must say of itself
//	model_search_test.go    every legal lineup, by brute force

const tolerance = 1e-6

type model struct {
	rules matcher.Rules
	// shapes holds the config's teams with their defaults filled in, and teams one of them for each team.
	shapes, teams []matcher.Shape
	now           time.Duration
	waiting       map[string]*waiter
	games         map[string]*runningGame
}

// waiter is a ticket that waits, or a party in a running game.
type waiter struct {
	matcher.Ticket
	// place has the head start in it. entered is when the matcher got the ticket.
	place   matcher.Place
	entered time.Duration
	// people are its players as the rules read them: with this queue's rating, and every attribute that applies.
	people []matcher.Player
	rating float64
}

type runningGame struct {
	matcher.Game
	opened time.Duration
	roster []seat
}

func (w *waiter) before(other *waiter) bool {
	return cmp.Or(cmp.Compare(w.place.Joined, other.place.Joined), cmp.Compare(w.place.Order, other.place.Order)) < 0
}

func (m *model) line() []*waiter {
	return slices.SortedFunc(maps.Values(m.waiting), func(a, b *waiter) int { return cmp.Compare(a.place.Order, b.place.Order) })
}

func (m *model) waitOf(w *waiter) time.Duration   { return max(0, m.now-w.place.Joined) }
func (m *model) deadline(w *waiter) time.Duration { return w.place.Since + m.rules.MaxWait }

func (m *model) useRules(rules matcher.Rules) {
	m.rules, m.shapes, m.teams = rules, slices.Clone(rules.Shapes), nil
	for _, size := range rules.Teams {
		m.shapes = append(m.shapes, matcher.Shape{Size: size})
	}
	for i := range m.shapes {
		shape := &m.shapes[i]
		shape.Count = max(1, shape.Count)
		if shape.Roles == nil {
			shape.Roles = rules.Roles
		}
		m.teams = append(m.teams, slices.Repeat([]matcher.Shape{*shape}, shape.Count)...)
	}
}

func (m *model) seats() (seats int) {
	for i := range m.teams {
		seats += m.teams[i].Size
	}
	return seats
}

// declared lists the declared rules, and those for which shared is short.
func (m *model) declared() []matcher.Rule {
	all := slices.Clone(m.rules.Declared)
	for _, name := range m.rules.Shared {
		all = append(all, matcher.Rule{Same: name})
	}
	return all
}

// read sets a ticket's people and rating, and reports whether they have all that the rules need.
func (m *model) read(w *waiter) bool {
	w.people = nil
	var ratings []float64
	for _, given := range w.Players {
		p := m.person(given, w.Attributes)
		lacks := func(r matcher.Rule) bool {
			return r.Count == nil && len(p.Attributes[cmp.Or(r.Same, r.Different, r.Gap)]) == 0
		}
		if p.NoRating || p.NoTier && m.rules.TierGap != nil || slices.ContainsFunc(m.declared(), lacks) {
			return false
		}
		w.people, ratings = append(w.people, p), append(ratings, p.Rating)
	}
	w.rating = sum(ratings) / float64(len(ratings))
	if m.rules.PartyRating == matcher.Max {
		w.rating = slices.Max(ratings)
	}
	return true
}

func (m *model) person(p matcher.Player, ticket map[string][]string) matcher.Player {
	all := map[string][]string{"id": {p.ID}}
	for _, attributes := range []map[string][]string{m.rules.Defaults, ticket, p.Attributes} {
		maps.Copy(all, attributes)
	}
	if !p.NoTier {
		all["tier"] = numbers(float64(p.Tier))
	}
	if from := m.rules.RatingFrom; all[from] != nil {
		all["rating"] = all[from]
	} else if from == "" && !p.NoRating {
		all["rating"] = numbers(p.Rating)
	}
	p.Attributes, p.NoRating, p.NoTier = all, all["rating"] == nil, all["tier"] == nil
	p.Rating, p.Tier = numberOf(all["rating"]), int(numberOf(all["tier"]))
	return p
}

func numbers(x float64) []string { return []string{attribute.Number(x)} }

func numberOf(values []string) (x float64) {
	if len(values) > 0 {
		x, _ = attribute.AsNumber(values[0])
	}
	return x
}

func meets(p *matcher.Player, c *matcher.Condition) bool {
	values := p.Attributes[c.Attribute]
	listedIn := func(list []string) bool {
		return slices.ContainsFunc(values, func(value string) bool { return slices.Contains(list, value) })
	}
	someNumber := func(passes func(float64) bool) bool {
		return slices.ContainsFunc(values, func(value string) bool {
			x, ok := attribute.AsNumber(value)
			return ok && passes(x)
		})
	}
	return (c.In == nil || listedIn(c.In)) && !listedIn(c.NotIn) &&
		(c.Min == nil || someNumber(func(x float64) bool { return x >= *c.Min })) &&
		(c.Max == nil || someNumber(func(x float64) bool { return x <= *c.Max }))
}

// meeting counts the players who meet a condition.
func (w *waiter) meeting(c *matcher.Condition) (players int) {
	for i := range w.people {
		if meets(&w.people[i], c) {
			players++
		}
	}
	return players
}

func (w *waiter) allMeet(c *matcher.Condition) bool { return w.meeting(c) == len(w.people) }

func (w *waiter) hasAnyOf(players []string) bool {
	return slices.ContainsFunc(w.Players, func(p matcher.Player) bool { return slices.Contains(players, p.ID) })
}

// admits reports whether a ticket could ever be seated, given the right company and all the time that it takes.
func (m *model) admits(w *waiter) bool {
	if !m.read(w) || w.hasAnyOf(w.Avoid) {
		return false
	}
	later := *m
	later.now += 24 * time.Hour
	for team := range m.teams {
		l := &lineup{model: &later, seats: []seat{{waiter: w, team: team}}, unfinished: true}
		if l.teamsHaveRoom() && l.teamsSuitPlayers() && l.hasRegion() && l.sharesValues() && l.keepsDeclared() && l.canFillRoles() {
			return true
		}
	}
	return false
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func width(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Max(values) - slices.Min(values)
}
