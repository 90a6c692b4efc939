package rule

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// Declared is one of a config's "rules". It has exactly one of Same, Different, Gap and Count.
type Declared struct {
	// Name, if it is set, is what a ticket is told that it waits on.
	Name string
	// Same, Different and Gap name an attribute.
	Same, Different, Gap string
	// Count holds the condition that from Min to Max players meet.
	Count    *model.Condition
	Min, Max *int
	// MaxGap is the limit of Gap.
	MaxGap model.Curve
	// WithinTeam applies the rule to each team. OfTeams compares the teams, for Different and Gap.
	WithinTeam, OfTeams bool
	// Until is the wait at which the rule lapses. 0 is never.
	Until time.Duration
}

// declaration is what the four kinds of declared rule have in common.
type declaration struct {
	base
	slot
	Declared
	attributes *model.Attributes
	// key is where the config has it.
	key string
}

func addDeclared(j *Judge) error {
	all := j.Config.Declared
	if len(all) > model.MaxRules {
		return model.Errorf("rules", "has %d rules; the most is %d", len(all), model.MaxRules)
	}
	for i, declared := range all {
		d := j.declare(declared, fmt.Sprintf("rules[%d]", i))
		if err := d.check(j); err != nil {
			return err
		}
		var err error
		switch {
		case d.Same != "":
			err = addSame(j, d, model.NeedsRule)
		case d.Different != "":
			addDifferent(j, d)
		case d.Gap != "":
			err = addAttributeGap(j, d)
		default:
			err = addCount(j, d)
		}
		if err != nil {
			return err
		}
	}
	return checkCountsFit(j)
}

func (j *Judge) declare(d Declared, key string) declaration {
	return declaration{slot: j.newSlot(), Declared: d, attributes: &j.attributes, key: key}
}

func (d *declaration) check(j *Judge) error {
	kinds := slices.DeleteFunc([]bool{d.Same != "", d.Different != "", d.Gap != "", d.Count != nil}, func(given bool) bool { return !given })
	switch {
	case len(kinds) != 1:
		return model.Errorf(d.key, "needs exactly one of same, different, gap and count")
	case d.OfTeams && (d.Same != "" || d.Count != nil):
		return model.Errorf(d.key+".of", "only different and gap can compare teams")
	case d.OfTeams && d.WithinTeam:
		return model.Errorf(d.key+".of", "a rule cannot compare teams within a team")
	case d.Count == nil && d.Min != nil:
		return model.Errorf(d.key+".min", "only count has a min")
	case d.Count == nil && d.Max != nil, d.Gap == "" && d.MaxGap != nil:
		return model.Errorf(d.key+".max", "only gap and count have a max")
	case slices.ContainsFunc(j.Config.Declared, func(other Declared) bool { return d.contradicts(j, other) }),
		slices.ContainsFunc(j.Config.Shared, func(name string) bool { return d.contradicts(j, Declared{Same: name}) }):
		return model.Errorf(d.key, "can never be met together with another rule on the same attribute")
	}
	return checkWait(d.key+".until", d.Until)
}

// contradicts reports whether no full match could keep both this rule and another.
func (d *declaration) contradicts(j *Judge, other Declared) bool {
	switch {
	case d.Until > 0 || other.Until > 0:
		return false
	case d.Different != "" && d.Different == other.Same:
		if d.OfTeams {
			return !other.WithinTeam && len(j.Teams) > 1
		}
		return j.LargestTeam > 1 || !d.WithinTeam && !other.WithinTeam && j.Seats > 1
	case d.Min != nil && other.Max != nil && reflect.DeepEqual(d.Count, other.Count):
		inAll := func(r Declared, players int) int {
			if r.WithinTeam {
				return min(players, model.MaxPlayers+1) * len(j.Teams)
			}
			return players
		}
		return inAll(d.Declared, *d.Min) > inAll(other, *other.Max) && !reflect.DeepEqual(d.Declared, other)
	}
	return false
}

// comparesPlayers reports whether a full match has two players within the rule's scope.
func (d *declaration) comparesPlayers(j *Judge) bool {
	return j.LargestTeam > 1 || !d.WithinTeam && j.Seats > 1
}

// traits describes the rule, given what it asks for in words.
func (d *declaration) traits(description string) Traits {
	switch {
	case d.WithinTeam:
		description += " within each team"
	case d.OfTeams:
		description += " between the teams"
	}
	name := cmp.Or(d.Name, description)
	return Traits{
		Obstacle: model.Obstacle{Code: model.NeedsRule, Name: name, Message: fmt.Sprintf("the players in range do not meet the rule %q", name)},
		Refusal:  fmt.Sprintf("the ticket's own players break the rule %q", name),
		ByTeam:   d.WithinTeam || d.OfTeams,
	}
}

// opensAt is the verdict on a lineup that keeps the rule from a wait on, or else when it lapses.
func (d *declaration) opensAt(wait time.Duration) Verdict {
	if d.Until > 0 {
		wait = min(wait, d.Until)
	}
	return Verdict{Wait: wait}
}

// broken is the verdict on a lineup that does not keep the rule.
func (d *declaration) broken() Verdict { return d.opensAt(model.Never) }

// waitsForTeam reports whether the rule can say nothing until the last pick has a team.
func (d *declaration) waitsForTeam(l *model.Lineup) bool {
	return (d.WithinTeam || d.OfTeams) && l.Top().Team == model.AnyTeam
}

// valuesOf returns a player's values, or an error if there are none. They are valid until the next call.
func (d *declaration) valuesOf(e *model.Entry, player int, name string) ([]string, error) {
	values := d.attributes.Of(e, player, name)
	switch {
	case len(values) > 0:
		return values, nil
	case name == "rating" || name == "tier":
		return nil, missing(player, name)
	case e.Size() > 1 && len(e.Party.Players[0].Attributes) > 0:
		return nil, missing(player, "attributes."+name)
	}
	return nil, model.Errorf("attributes."+name, "this queue needs at least one value")
}

// codesOf returns the codes of some values, sorted and with no repeats.
func codesOf(values []string) []float64 {
	codes := make([]float64, len(values))
	for i, value := range values {
		codes[i] = model.CodeOf(value)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// appendCommon appends what two sorted lists share.
func appendCommon[T cmp.Ordered](common, a, b []T) []T {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			common, a, b = append(common, a[0]), a[1:], b[1:]
		case a[0] < b[0]:
			a = a[1:]
		default:
			b = b[1:]
		}
	}
	return common
}
