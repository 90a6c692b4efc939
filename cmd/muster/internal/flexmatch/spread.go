package flexmatch

// spread is a limit on the highest minus the lowest of some numbers, which a rule implies.
type spread struct {
	subject
	limit schedule
	// aroundMean says that the rule bounds each number's distance from the mean, by half the limit.
	// Otherwise the spread is all that the rule says.
	aroundMean bool
}

// spread recognizes the many ways to write "these are close to each other".
func (r *rule) spread() (s spread, found bool) {
	limit := r.most
	if r.kind == comparison && r.operation == "=" {
		limit = flat(0)
	} else if r.kind != distance || !r.least.always(0) {
		return s, false
	}
	measured := subjectOf(r.measurements...)
	if !r.reference.isGiven() {
		return spread{measured, limit, false}, measured.kind != otherSubject
	}
	if r.reference.expression == nil {
		return s, false
	}
	reference := *r.reference.expression
	if between := subjectOf(r.measurements[0], reference); len(r.measurements) == 1 && len(between.teams) == 2 &&
		(between.kind == teamMeans || between.kind == teamSizes) {
		return spread{between, limit, false}, true // one team's against another's
	}

	list, function := reference.outermost("min", "max", "avg")
	if list.depth() != 1 {
		return s, false
	}
	over := list.subject()
	if measured.kind == playersByTeam { // a reference is held against every player
		measured.kind = players
	}
	if function == "avg" {
		if measured.kind == teamMeans && over.kind == players { // the mean of all players lies among the teams' means
			over.kind = teamMeans
		}
		return spread{over, limit.mapped(func(d float64) float64 { return 2 * d }), true}, measured.equal(over)
	}
	extreme, opposite := r.measurements[0].outermost("min", "max")
	isOppositeEnd := len(r.measurements) == 1 && opposite != "" && opposite != function && extreme.subject().equal(over)
	return spread{over, limit, false}, isOppositeEnd || measured.equal(over)
}

// holdsForParts reports whether a match that keeps the rule would keep it with any of its players taken out.
// A pair of parties that breaks such a rule can then be in no match.
func (set *ruleSet) holdsForParts(r *rule) bool {
	everyone := func(s subject) bool { return s.kind == players && len(s.teams) == len(set.teams) }
	if !r.relaxes() || len(r.measurements) != 1 {
		return false
	}
	if s, ok := r.spread(); ok {
		return everyone(s.subject) && !s.aroundMean && set.readsAllTeams(r)
	}
	if !everyone(r.measurements[0].subject()) || !set.readsAllTeams(r) {
		return false
	}
	onlyMost, onlyLeast := r.least.always(0), r.most.always(unlimited)
	switch reference := r.reference.expression; {
	case r.kind != collection:
		return reference == nil
	case r.operation == intersection:
		return onlyLeast
	case r.operation == contains:
		return onlyMost && reference == nil
	case reference == nil:
		return true
	default: // with fewer players, the values in common are more, and all values are fewer
		list, function := reference.outermost("set_intersection", "flatten")
		if function == "set_intersection" {
			return onlyLeast && everyone(list.subject())
		}
		return onlyMost && (everyone(list.subject()) || everyone(reference.subject()))
	}
}

// readsAllTeams reports whether each of the rule's expressions is over all teams, and so can be asked of any groups.
func (set *ruleSet) readsAllTeams(r *rule) bool {
	reference := r.reference.expression
	return len(r.measurements[0].teams) == len(set.teams) && (reference == nil || len(reference.teams) == len(set.teams))
}
