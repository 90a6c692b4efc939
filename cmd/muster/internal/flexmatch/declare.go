package flexmatch

import (
	"math"
	"reflect"
	"slices"
)

// declare puts as much of a rule in the config as it can say, and reports whether that ensures the rule.
// A part that does not still spares the matcher candidates that the script would refuse.
func (p *plan) declare(r *rule) (suffices bool) {
	switch {
	case r.kind == latency:
		return p.declareLatency(r)
	case !r.relaxes(), p.readsReserved(r):
		return false
	}
	if s, ok := r.spread(); ok {
		return p.declareSpread(r, s)
	}
	switch {
	case r.reference.expression != nil:
		return false
	case r.kind == collection && r.operation != referenceCount:
		return p.declareCollection(r)
	case r.reference.isGiven():
		return p.declareCondition(r)
	default:
		return p.declareDifferent(r)
	}
}

// readsReserved reports whether a rule reads an attribute whose name, in a config's rules, means the player's
// own id, rating or tier. A script reads the attribute itself.
func (p *plan) readsReserved(r *rule) bool {
	return slices.ContainsFunc(r.measurements, func(e expression) bool {
		name := e.attribute.name
		return name == "id" || name == "tier" || name == "rating" && p.rating != name
	})
}

func (p *plan) allowsParties() bool {
	return slices.ContainsFunc(p.teams, func(t team) bool { return t.seats() > 1 })
}

// noteParties says that the config reads a party's players one by one, if that can refuse what the rule allows.
func (p *plan) noteParties(r *rule, read attribute) {
	if p.allowsParties() && read.kind != textType {
		p.notes.add(Stricter, "rule %s: each player of a party counts with their own %s, not the party's %s", r.name, read.name, r.aggregation)
	}
}

func (p *plan) declareLatency(r *rule) bool {
	p.latencyCurve = lower(p.latencyCurve, r.maxLatency.soFar(math.Max))
	if r.aggregation != "max" && !r.maxLatency.always(unlimited) {
		p.noteParties(r, attribute{name: "latency"})
	}
	// latency_ms is read at each ticket's own wait, which lies between those of the newest and the oldest.
	if !r.maxLatency.isFlat() && !p.byNewest() {
		p.notes.add(Stricter, "rule %s: maxLatency expands with each ticket's own wait, not with the oldest ticket's", r.name)
	}
	return r.most.always(unlimited) && (r.maxLatency.isFlat() || !p.byNewest() && r.maxLatency.neverFalls())
}

// scope returns the "within" of a declared rule on players, if there is one for the subject's teams.
func (p *plan) scope(r *rule, s subject) (within string, found bool) {
	all := len(s.teams) == len(p.teams)
	switch {
	case s.attribute.name == "":
		return "", false
	case s.kind == players && all:
		return "", true
	case s.kind == playersByTeam && all, s.kind == players && p.isRepeatedForEachTeam(r):
		return "team", true
	default:
		return "", false
	}
}

// isRepeatedForEachTeam reports whether the rule is about one team, and every other team has the same rule.
func (p *plan) isRepeatedForEachTeam(r *rule) bool {
	model, _ := r.forAnyTeam()
	var covered []int
	for _, s := range p.required {
		if s.rule == nil {
			continue
		}
		if other, teams := s.rule.forAnyTeam(); len(teams) == 1 && reflect.DeepEqual(other, model) {
			covered = union(covered, teams)
		}
	}
	return len(covered) == len(p.teams)
}

// forAnyTeam returns the rule without its name and the teams that it reads, and those teams.
func (r *rule) forAnyTeam() (general rule, teams []int) {
	general = *r
	general.name, general.description, general.measurements = "", "", slices.Clone(r.measurements)
	for i := range general.measurements {
		teams = union(teams, general.measurements[i].teams)
		general.measurements[i].teams = nil
	}
	if r.reference.expression != nil {
		reference := *r.reference.expression
		teams, reference.teams = union(teams, reference.teams), nil
		general.reference.expression = &reference
	}
	return general, teams
}

func (p *plan) declareSpread(r *rule, s spread) bool {
	if s.kind == teamSizes {
		return p.declareSizeGap(s)
	}
	gap, isRating := declaredRule{Gap: s.attribute.name, Max: curve(s.limit)}, s.attribute.name == p.rating
	within, inScope := p.scope(r, s.subject)
	switch {
	case s.kind == teamMeans && len(s.teams) < len(p.teams), s.kind != teamMeans && !inScope:
		return false
	case s.kind == teamMeans && len(p.teams) == 1:
		return true
	case s.kind == teamMeans && isRating:
		p.teamGap = lower(p.teamGap, s.limit)
	case s.kind == teamMeans:
		gap.Of = "teams"
		p.addDeclared(r, gap)
	case r.kind == comparison:
		p.addDeclared(r, declaredRule{Same: s.attribute.name, Within: within})
		p.noteParties(r, s.attribute)
		return true
	case isRating && within == "":
		p.ratingGap = lower(p.ratingGap, s.limit)
	default:
		gap.Within = within
		p.addDeclared(r, gap)
	}
	if r.aggregation != "avg" && p.allowsParties() {
		p.notes.add(Stricter, "rule %s: parties' mean %s must be as close as their %s", r.name, s.attribute.name, r.aggregation)
		return false
	}
	return !s.aroundMean || p.meanIsMidway(s.subject)
}

// meanIsMidway reports whether the subject is always two numbers of equal weight.
func (p *plan) meanIsMidway(s subject) bool {
	if s.kind != teamMeans {
		return p.seatsOf(s.teams) <= 2
	}
	a, b := p.teams[0], p.teams[len(p.teams)-1]
	return len(p.teams) == 2 && a.seats() == b.seats() && (p.sizeGap.always(0) || a.isAlwaysFull() && b.isAlwaysFull())
}

// declareSizeGap needs a rule about just the teams that size_gap would hold.
func (p *plan) declareSizeGap(s spread) bool {
	if !slices.Equal(s.teams, p.teamsLike(p.teams[s.teams[0]])) {
		return false
	}
	for i, t := range p.teams {
		if p.canDifferFromItsLike(t) && !slices.Contains(s.teams, i) {
			return false
		}
	}
	p.sizeGap = lower(p.sizeGap, s.limit.mapped(math.Floor))
	return !s.aroundMean || s.limit.always(0)
}

// declareDifferent takes a comparison among the measurements themselves.
func (p *plan) declareDifferent(r *rule) bool {
	s := subjectOf(r.measurements...)
	within, ok := p.scope(r, s)
	if !ok || r.operation != "!=" {
		return false
	}
	p.addDeclared(r, declaredRule{Different: s.attribute.name, Within: within})
	p.noteParties(r, s.attribute)
	return true
}

// declareCondition takes a rule that holds each player against a constant.
func (p *plan) declareCondition(r *rule) bool {
	s, constants := subjectOf(r.measurements...), r.reference.constants()
	// The lowest is above a bound just when all are.
	if list, function := r.measurements[0].outermost("min", "max"); len(r.measurements) == 1 && r.kind == comparison &&
		(function == "min" && r.operation[0] == '>' || function == "max" && r.operation[0] == '<') {
		s = list.subject()
	}
	isOfPlayers := s.kind == players || s.kind == playersByTeam && (r.kind != collection || s.attribute.kind == listType)
	c, ok := r.condition(s.attribute, constants)
	if !isOfPlayers || s.attribute.name == "" || !ok {
		return false
	}
	p.conditions = append(slices.Clip(p.conditions), teamCondition{s.teams, c})
	p.noteParties(r, s.attribute)
	if !p.allowsParties() {
		return true
	}
	// What holds for each player can fail for the party: a mean may be the forbidden number, an intersection empty.
	meanMayFail := r.operation == "!=" && s.attribute.kind == numberType && r.aggregation == "avg"
	intersectionMayFail := c.In != nil && r.aggregation == "intersection" && len(constants) > 1
	return !meanMayFail && !intersectionMayFail
}

// condition returns what a rule with constants for its reference asks of one player.
func (r *rule) condition(read attribute, constants []value) (c condition, found bool) {
	c.Attribute = read.name
	if !r.least.isFlat() || !r.most.isFlat() || len(constants) == 0 {
		return c, false
	}
	least, most, first := r.least[0].value, r.most[0].value, constants[0]
	switch {
	case r.operation == "!=", r.kind == collection && least == 0 && most == 0:
		c.NotIn = constants
	case r.kind == collection && least == 1 && most >= float64(len(constants)), r.operation == "=" && len(constants) == 1:
		c.In = constants
	case r.kind == collection, len(constants) > 1, !first.isNumber:
		return c, false
	case r.kind == distance:
		c.Min, c.Max = &value{number: first.number - most, isNumber: true}, &value{number: first.number + most, isNumber: true}
		return c, least == 0 && most != unlimited
	case r.operation[0] == '>':
		c.Min = &first
	default:
		c.Max = &first
	}
	if r.operation == ">" || r.operation == "<" {
		c.NotIn = constants
	}
	return c, true
}

func (p *plan) declareCollection(r *rule) bool {
	s := subjectOf(r.measurements...)
	within, ok := p.scope(r, s)
	if !ok && s.kind == players && s.attribute.name != "" && r.operation == contains {
		wholeMatch := *r // needs at least what some of its teams do
		wholeMatch.most = flat(unlimited)
		p.declareCount(&wholeMatch, s.attribute, "")
	}
	if !ok || s.kind == playersByTeam && s.attribute.kind != listType { // each team's values are then one collection
		return false
	}
	// A declared rule passes over an empty team.
	mayBeEmpty := within == "team" && slices.ContainsFunc(p.teams, func(t team) bool { return t.minPlayers.lowest() == 0 })
	if r.operation == intersection {
		return p.declareSame(r, s.attribute, within) && !mayBeEmpty
	}
	return p.declareCount(r, s.attribute, within) && (!mayBeEmpty || r.least.always(0))
}

func (p *plan) declareSame(r *rule, read attribute, within string) bool {
	if r.least[0].value <= 0 {
		return false
	}
	same := declaredRule{Same: read.name, Within: within}
	if lapse := slices.IndexFunc(r.least, func(s step) bool { return s.value <= 0 }); lapse >= 0 {
		same.Until = duration(r.least[lapse].wait)
	}
	p.addDeclared(r, same)
	if r.aggregation == "union" {
		p.noteParties(r, read)
	}
	return r.least.highest() <= 1 && r.most.always(unlimited)
}

// declareCount gives each stage of the rule's expansions a rule that lapses with it.
func (p *plan) declareCount(r *rule, read attribute, within string) bool {
	constants := r.reference.constants()
	if len(constants) != 1 {
		return false
	}
	stages := waits(r.least, r.most)
	for i, wait := range stages {
		count := declaredRule{Count: &condition{Attribute: read.name, In: constants}, Within: within, Min: int(math.Ceil(r.least.at(wait)))}
		if most := r.most.at(wait); most != unlimited {
			count.Max = curve(flat(math.Floor(most)))
		}
		if i+1 < len(stages) {
			count.Until = duration(stages[i+1])
		}
		if count.Min > 0 || count.Max != nil {
			p.addDeclared(r, count)
		}
	}
	if read.kind != listType || !p.allowsParties() {
		return true
	}
	// A union counts more of a party than its players' own lists do, and an intersection fewer.
	hasLeast, hasMost := !r.least.always(0), r.most.lowest() < float64(p.seatsOf(p.allTeams()))
	if r.aggregation == "union" && hasLeast || r.aggregation == "intersection" && hasMost {
		p.noteParties(r, read)
	}
	return r.aggregation == "union" && (!hasMost || r.most.always(0)) || r.aggregation == "intersection" && !hasLeast
}
