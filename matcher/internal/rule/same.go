package rule

import (
	"fmt"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// same is the rule that players have a value in common. A ticket's fact lists those that its own players have.
type same struct {
	declaration
	// ofGame says that a running game must name its values.
	ofGame bool
	common running[commonValues]
}

// commonValues are those of the tickets so far. Until one of them has given any, all values are possible.
type commonValues struct {
	values []string
	given  bool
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
		values, err := r.sortedValuesOf(e, i, r.Same)
		if err != nil {
			return err
		}
		if i == 0 {
			common = values
		} else {
			common = appendCommon(common[:0], common, values)
		}
	}
	fact := r.fact(e)
	fact.Values = common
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
	so, own := *before, r.fact(l.Top().Entry).Values
	if l.Game != nil && !so.given && !r.WithinTeam {
		so.values = model.SortedSet(l.Game.Attributes[r.Same])
		so.given = len(so.values) > 0
	}
	switch {
	case own == nil:
		after.values, after.given = append(after.values[:0], so.values...), so.given
	case so.given:
		after.values, after.given = appendCommon(after.values[:0], so.values, own), true
	default:
		after.values, after.given = append(after.values[:0], own...), true
	}
	l.Steps += (len(so.values) + len(own)) / 8
	if after.given && len(after.values) == 0 {
		return r.broken()
	}
	return Verdict{}
}

func (r *same) describe(l *model.Lineup, match *model.Match) {
	if !r.WithinTeam {
		r.list(&match.Attributes, r.common.ofMatch(l))
		return
	}
	for i := range l.Sides {
		if l.Sides[i].Players > 0 {
			r.list(&match.Teams[i].Attributes, r.common.ofTeam(l, i))
		}
	}
}

// list adds the common values to some attributes, unless the rule has lapsed and there are none.
func (r *same) list(attributes *map[string][]string, common *commonValues) {
	if len(common.values) == 0 {
		return
	}
	if *attributes == nil {
		*attributes = map[string][]string{}
	}
	(*attributes)[r.Same] = slices.Clone(common.values)
}
