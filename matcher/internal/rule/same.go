package rule

import (
	"fmt"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// same is the rule that players have a value in common. A ticket's fact lists those that its own players have, and their codes.
type same struct {
	declaration
	// ofGame says that a running game must name its values.
	ofGame bool
	common running[commonValues]
}

// commonValues are the codes of those of the tickets so far. Until one of them has given any, all values are possible.
type commonValues struct {
	codes []float64
	given bool
}

func addShared(j *Judge) error {
	names := j.Config.Shared
	for i, name := range names {
		switch {
		case name == "":
			return model.Errorf("shared", "an attribute needs a name")
		case slices.Contains(names[:i], name):
			return model.Errorf("shared", "names an attribute twice")
		}
		if err := addSame(j, j.declare(Declared{Same: name}, "shared"), model.NeedsAttribute); err != nil {
			return err
		}
	}
	return nil
}

func addSame(j *Judge, d declaration, code string) error {
	if d.Same == "id" && d.Until == 0 && d.comparesPlayers(j) {
		return model.Errorf(d.key, "can never be met: no two players have the same id")
	}
	r, traits := &same{declaration: d, ofGame: code == model.NeedsAttribute}, d.traits("same "+d.Same)
	if r.ofGame {
		traits.Obstacle = model.Obstacle{Code: code, Name: d.Same, Message: fmt.Sprintf("too few players in range have %s in common", d.Same)}
	}
	if !d.WithinTeam && d.Until == 0 {
		traits.Keys = func(e *model.Entry) []string { return r.fact(e).Values }
	}
	j.add(r, traits)
	return nil
}

func (r *same) Admit(e *model.Entry) error {
	var common []string
	for i := range e.Size() {
		values, err := r.valuesOf(e, i, r.Same)
		if err != nil {
			return err
		}
		if i == 0 {
			common = slices.Compact(slices.Sorted(slices.Values(values)))
		} else {
			common = appendCommon(common[:0], common, model.SortedSet(values))
		}
	}
	fact := r.fact(e)
	fact.Values, fact.Numbers = common, codesOf(common)
	if len(common) == 1 {
		fact.Group = common[0]
	}
	return nil
}

func (r *same) checkGame(g *model.Game) error {
	has := func(attributes map[string][]string) bool { return len(attributes[r.Same]) > 0 }
	if !r.ofGame || has(g.Attributes) || has(r.attributes.Defaults) {
		return nil
	}
	if members := slices.Concat(g.Teams...); len(members) == 0 || slices.ContainsFunc(members, func(m model.Member) bool { return !has(m.Attributes) }) {
		return model.Errorf("attributes."+r.Same, "this queue needs at least one value")
	}
	return nil
}

func (r *same) Add(l *model.Lineup) Verdict {
	if r.waitsForTeam(l) {
		return Verdict{}
	}
	before, after := r.common.step(l, r.WithinTeam)
	so, own := *before, r.fact(l.Top().Entry).Numbers
	if l.Game != nil && !so.given && !r.WithinTeam {
		so.codes = codesOf(l.Game.Attributes[r.Same])
		so.given = len(so.codes) > 0
	}
	switch {
	case own == nil:
		after.codes, after.given = append(after.codes[:0], so.codes...), so.given
	case so.given:
		after.codes, after.given = appendCommon(after.codes[:0], so.codes, own), true
	default:
		after.codes, after.given = append(after.codes[:0], own...), true
	}
	l.Steps += (len(so.codes) + len(own)) / 8
	if after.given && len(after.codes) == 0 {
		return r.broken()
	}
	return Verdict{}
}

func (r *same) describe(l *model.Lineup, match *model.Match) {
	if !r.WithinTeam {
		r.list(&match.Attributes, r.common.ofMatch(l), l.Top())
		return
	}
	for team := range l.Sides {
		for pick := range l.Team(team) {
			if r.fact(pick.Entry).Numbers != nil {
				r.list(&match.Teams[team].Attributes, r.common.ofTeam(l, team), pick)
				break
			}
		}
	}
}

// list adds the common values to some attributes, unless the rule has lapsed and there are none. Any pick that has values has them all.
func (r *same) list(attributes *map[string][]string, common *commonValues, pick *model.Pick) {
	if len(common.codes) == 0 {
		return
	}
	if *attributes == nil {
		*attributes = map[string][]string{}
	}
	(*attributes)[r.Same] = slices.DeleteFunc(slices.Clone(r.fact(pick.Entry).Values), func(value string) bool {
		_, isCommon := slices.BinarySearch(common.codes, model.CodeOf(value))
		return !isCommon
	})
}
