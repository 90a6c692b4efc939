package rule

import (
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// different is the rule that no two players, or no two teams, have a value in common.
// A ticket's fact lists the codes of its players' values, and is 1 if two of them share one.
type different struct {
	declaration
	// common is scratch space.
	common []float64
}

func addDifferent(j *Judge, d declaration) {
	j.add(&different{declaration: d}, d.traits("different "+d.Different))
}

func (r *different) Admit(e *model.Entry) error {
	fact := r.fact(e)
	for i := range e.Size() {
		values, err := r.valuesOf(e, i, r.Different)
		if err != nil {
			fact.Numbers = nil
			return err
		}
		fact.Numbers = append(fact.Numbers, codesOf(values)...)
	}
	listed := len(fact.Numbers)
	slices.Sort(fact.Numbers)
	fact.Numbers = slices.Compact(fact.Numbers)
	if len(fact.Numbers) < listed && !r.OfTeams {
		fact.SetNumber(1)
	}
	return nil
}

func (r *different) Add(l *model.Lineup) Verdict {
	top := l.Top()
	own := r.fact(top.Entry)
	if own.Number() == 1 {
		return r.broken()
	}
	if r.waitsForTeam(l) {
		return Verdict{}
	}
	earlier := l.Picks[:len(l.Picks)-1]
	l.Steps += len(earlier) * (1 + len(own.Numbers)/4) / 4
	for i := range earlier {
		if other := &earlier[i]; r.compares(top.Team, other.Team) {
			r.common = appendCommon(r.common[:0], own.Numbers, r.fact(other.Entry).Numbers)
			if len(r.common) > 0 {
				return r.broken()
			}
		}
	}
	return Verdict{}
}

// compares reports whether the rule applies between the players of two teams, which may be the same.
func (r *different) compares(team, other int) bool {
	switch {
	case r.WithinTeam:
		return covers(model.OfTeammates, team, other)
	case r.OfTeams:
		return covers(model.OfOpponents, team, other)
	}
	return true
}
