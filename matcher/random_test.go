package matcher_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher"
)

// This file makes up a world's rules, tickets and games. Values are few, so that rules bind and tickets are often alike.

var (
	smallShapes = [][]int{{1, 1}, {2, 2}, {3, 3}, {4}, {1, 3}, {2, 2, 2}, {1, 1, 1}}
	largeShapes = [][]int{{5, 5}, {25}, {6, 6}, {4, 4, 4, 4, 4, 4}, {1, 4}, {20, 20}, {3, 3, 3, 7}, {1}}
	regionNames = []string{"eu", "us", "asia"}
	roleNames   = []string{"tank", "healer", "dps"}
	sideNames   = []string{"hunter", "prey"}
	medics      = matcher.Condition{Attribute: "class", In: []string{"medic"}}
)

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) someOf(names ...string) (some []string) {
	for _, i := range w.random.Perm(len(names))[:1+w.random.IntN(len(names))] {
		some = append(some, names[i])
	}
	return some
}

func (w *world) someTime() time.Duration { return time.Duration(1+w.random.IntN(5)) * second }

// sometimes does each thing with a chance of one in n.
func (w *world) sometimes(n int, things ...func()) {
	for _, do := range things {
		if w.oneIn(n) {
			do()
		}
	}
}

func (w *world) randomRules() matcher.Rules {
	r := gapped(rising(float64(w.random.IntN(20)), float64(20+w.random.IntN(100)), 8*second), oneOfThese(w.random, w.sizes...)...)
	r.MaxWait, r.Tick = time.Duration(4+w.random.IntN(8))*second, w.step
	w.sometimes(6,
		func() { r.TeamGap = rising(0, float64(w.random.IntN(12)), 6*second) },
		func() { r.TierGap = rising(1, 3, 8*second) },
		func() { r.PartyGap = rising(0, 2, 8*second) },
		func() { r.LatencyMS = rising(50, 100, 7*second) },
		func() { r.Shared = []string{"maps", "mode"}[:1+w.random.IntN(2)] },
		func() { r.WidenBy = matcher.Newest },
		func() { r.PartyRating = matcher.Max },
		func() { r.RatingFrom = "skill" },
		func() {
			r.Defaults = map[string][]string{"level": numbers(3), "rating": numbers(11), "tier": numbers(1), "mode": {"casual"}}
		},
		func() { r.TargetWait, r.RatingGap = 2*second, oneOfThese(w.random, nil, r.RatingGap) },
		func() {
			r.Script = whimsicalScript{oneOfThese(w.random, matcher.Hooks{Allows: true}, matcher.Hooks{AllowsMatch: true}, matcher.Hooks{Compatible: true})}
		},
	)
	if w.oneIn(16) {
		r.LoadFactor = 4
	}
	if w.oneIn(2) {
		r.OnTimeout, r.MinPlayers = matcher.Start, 1+w.random.IntN(r.Teams[0]+len(r.Teams)-1)
	}
	if size := r.Teams[0]; size > 1 && size == slices.Max(r.Teams) && w.oneIn(3) {
		r.Roles = slices.Repeat(roleNames, size)[:size]
		w.sometimes(3, func() { r.RoleWeights = map[string]float64{"tank": 3, "healer": 1, "dps": 2} })
	}
	if w.oneIn(2) {
		r.Teams, r.Shapes = nil, w.randomShapes(r.Teams)
		r.SizeGap = oneOfThese(w.random, nil, nil, matcher.Steps{{Limit: 1}}, matcher.Steps{{Wait: second, Limit: 1}, {Wait: 4 * second, Limit: math.Inf(1)}})
	}
	if slices.ContainsFunc(r.Layout(), func(s matcher.Shape) bool { return s.Roles != nil }) && w.oneIn(2) {
		r.AutofillAfter = w.someTime()
	}
	for range oneOfThese(w.random, 0, 0, 1, 1, 2, 3) {
		r.Declared = append(r.Declared, w.randomRule())
	}
	if r.Validate() != nil {
		return w.randomRules()
	}
	return r
}

func (w *world) randomShapes(sizes []int) (shapes []matcher.Shape) {
	for i, size := range sizes {
		if i > 0 && size == sizes[i-1] && !w.oneIn(4) {
			shapes[len(shapes)-1].Count++
		} else {
			shapes = append(shapes, matcher.Shape{Size: size, Count: 1})
		}
	}
	for i := range shapes {
		s := &shapes[i]
		if w.oneIn(2) {
			s.MinSize = matcher.Steps{{Wait: w.someTime() - second, Limit: float64(s.Size - 1)}, {Wait: 5 * second, Limit: float64(w.random.IntN(s.Size))}}[:1+w.random.IntN(2)]
		}
		if s.Count > 1 && w.oneIn(3) {
			s.MinCount = matcher.Steps{{Wait: w.someTime(), Limit: float64(1 + w.random.IntN(s.Count-1))}}
		}
		w.sometimes(4,
			func() { s.Name = sideNames[i%2] },
			func() { s.Require = []matcher.Condition{{Attribute: "side", In: []string{sideNames[i%2]}}} },
			func() { s.Roles = slices.Repeat(roleNames, s.Size+i)[i : i+s.Size] },
		)
	}
	return shapes
}

func (w *world) randomRule() matcher.Rule {
	r := oneOfThese(w.random,
		matcher.Rule{Same: "maps"}, matcher.Rule{Same: "faction"}, matcher.Rule{Different: "hero"}, matcher.Rule{Different: "faction", OfTeams: true},
		matcher.Rule{Gap: "level", MaxGap: rising(1, 4, 6*second)}, matcher.Rule{Gap: "level", MaxGap: flat(1), OfTeams: true},
		matcher.Rule{Count: &medics, Min: new(1)}, matcher.Rule{Count: &medics, Min: new(w.random.IntN(3)), Max: new(1 + w.random.IntN(2))},
	)
	r.WithinTeam = !r.OfTeams && w.oneIn(2)
	if w.oneIn(3) {
		r.Until = w.someTime()
	}
	return r
}

// attributesRead names those that the rules read, or a ticket's terms may.
func (w *world) attributesRead() (names []string) {
	for _, r := range w.declared() {
		names = append(names, cmp.Or(r.Same, r.Different, r.Gap, medics.Attribute))
	}
	if slices.ContainsFunc(w.shapes, func(s matcher.Shape) bool { return s.Require != nil }) {
		names = append(names, "side")
	}
	if w.rules.RatingFrom != "" {
		names = append(names, w.rules.RatingFrom)
	}
	if w.terms {
		names = append(names, "level", "faction")
	}
	return names
}

func (w *world) randomRating() float64 { return float64(w.random.IntN(60)) - 20 }

func (w *world) randomValues(name string) []string {
	switch name {
	case "maps":
		return w.someOf("dunes", "metro", "harbor")
	case "mode":
		return w.someOf("ranked", "casual")
	case "faction":
		return oneOfThese(w.random, []string{"red"}, []string{"red"}, []string{"blue"}, []string{"blue"}, numbers(7), []string{"red", "blue"})
	case "hero":
		return []string{fmt.Sprint(w.random.IntN(2 * w.seats()))}
	case "side":
		return w.someOf(sideNames...)
	case "class":
		return oneOfThese(w.random, []string{"medic"}, []string{"scout"}, []string{"scout", "medic"}, []string{"heavy"})
	case "level":
		return numbers(float64(w.random.IntN(6)))
	}
	return numbers(w.randomRating())
}

// randomAttributes gives each of the attributes that are read, but for a chance of one in omitted.
func (w *world) randomAttributes(omitted int) (attributes map[string][]string) {
	for _, name := range w.attributesRead() {
		if w.oneIn(omitted) {
			continue
		}
		if attributes == nil {
			attributes = map[string][]string{}
		}
		attributes[name] = w.randomValues(name)
	}
	return attributes
}

func (w *world) randomPlayer(id string) matcher.Player {
	p := matcher.Player{ID: id, Rating: w.randomRating(), Attributes: w.randomAttributes(2)}
	if w.rules.TierGap != nil || w.oneIn(8) {
		p.Tier = w.random.IntN(4)
	}
	if names := w.roleNames(); names != nil && !w.oneIn(5) {
		p.Roles = w.someOf(names...)
	}
	if w.rules.LatencyMS != nil || w.oneIn(16) {
		p.LatencyMS = map[string]float64{}
		for _, region := range regionNames {
			p.LatencyMS[region] = float64(30 + 20*w.random.IntN(5))
		}
	}
	return p
}

// recentPlayer names a player who may well be waiting.
func (w *world) recentPlayer() string { return fmt.Sprint("t", int(w.issued)-w.random.IntN(8)) }

func (w *world) randomTerms() (terms []matcher.Requirement) {
	for w.terms && w.oneIn(3) {
		term := matcher.Requirement{Of: oneOfThese(w.random, matcher.OfEveryone, matcher.OfTeammates, matcher.OfOpponents)}
		term.Condition = oneOfThese(w.random,
			matcher.Condition{Attribute: "id", NotIn: []string{w.recentPlayer(), w.recentPlayer()}},
			matcher.Condition{Attribute: "rating", Min: new(-10.0), Max: new(30.0)},
			matcher.Condition{Attribute: "level", Max: new(3.0)},
			matcher.Condition{Attribute: "faction", In: []string{"red", numbers(7)[0]}},
			matcher.Condition{Attribute: "faction", NotIn: []string{"red"}},
		)
		if w.oneIn(2) {
			term.Until = w.someTime()
		}
		terms = append(terms, term)
	}
	return terms
}

func (w *world) randomTicket() matcher.Ticket {
	w.issued++
	omitted := 40
	if w.rules.Defaults != nil {
		omitted = 4
	}
	t := matcher.Ticket{ID: fmt.Sprint("t", w.issued), Attributes: w.randomAttributes(omitted), Require: w.randomTerms()}
	t.Players = []matcher.Player{w.randomPlayer(t.ID)}
	for w.parties && w.oneIn(3) && len(t.Players) < 5 {
		t.Players = append(t.Players, w.randomPlayer(fmt.Sprint(t.ID, "+", len(t.Players))))
	}
	w.sometimes(omitted, func() { t.Players[0].NoRating = true }, func() { t.Players[0].NoTier = true })
	if w.terms {
		w.sometimes(8, func() { t.Avoid = []string{w.recentPlayer()} }, func() { t.NoFill = true }, func() { t.HeadStart = w.someTime() })
	}
	return t
}

// randomGame returns a game in which some teams are short and some over-full, and which need not keep the rules.
func (w *world) randomGame() *runningGame {
	const almostNever = 1 << 30
	g := &runningGame{opened: w.now}
	g.ID, g.Region, g.Avoid = fmt.Sprint("g", w.random.IntN(3)), oneOfThese(w.random, regionNames...), []string{w.recentPlayer()}
	g.Teams = make([][]matcher.Member, len(w.teams))
	if w.rules.Shared != nil {
		g.Attributes = map[string][]string{"maps": w.randomValues("maps"), "mode": w.randomValues("mode")}
	}
	for team, shape := range w.teams {
		for left := shape.Size + 1 - w.random.IntN(5); left > 0; {
			party := &waiter{place: matcher.Place{Joined: w.now - w.someTime()}}
			party.ID, party.Attributes, party.Require = fmt.Sprint(g.ID, "-", len(g.roster)), g.Attributes, w.randomTerms()
			party.NoFill = w.terms && w.oneIn(12)
			s := seat{waiter: party, team: team, inGame: true}
			for ; left > 0 && (party.Players == nil || w.oneIn(3)); left-- {
				p, role := w.randomPlayer(fmt.Sprint(party.ID, "+", left)), ""
				p.Attributes = w.randomAttributes(almostNever)
				for name := range g.Attributes {
					delete(p.Attributes, name)
				}
				if len(g.roster)+len(party.Players) == 0 {
					p.ID = w.recentPlayer()
				}
				if shape.Roles != nil {
					role = oneOfThese(w.random, shape.Roles...)
				}
				party.Players, s.roles = append(party.Players, p), append(s.roles, role)
				g.Teams[team] = append(g.Teams[team], matcher.Member{
					Player: p, Role: role, Ticket: party.ID, Wait: w.waitOf(party), Require: party.Require, NoFill: party.NoFill,
				})
			}
			w.read(party)
			g.roster = append(g.roster, s)
		}
	}
	return g
}
