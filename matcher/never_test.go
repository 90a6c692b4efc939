package matcher_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/matcher"
)

// These are about shapes, rules and tickets that could never give a match.

func wantRefusal(t *testing.T, err error, field, cause string) {
	t.Helper()
	if got, ok := errors.AsType[*matcher.FieldError](err); !ok || got.Field != field || !strings.Contains(got.Cause, cause) {
		t.Errorf("got %v, want %s: ...%s...", err, field, cause)
	}
}

func oneOf(attribute string, values ...string) matcher.Condition {
	return matcher.Condition{Attribute: attribute, In: values}
}

func noneOf(attribute string, values ...string) matcher.Condition {
	return matcher.Condition{Attribute: attribute, NotIn: values}
}

func TestShapesThatCanNeverBeMetAreRefused(t *testing.T) {
	type conditions = []matcher.Condition
	for _, c := range []struct {
		shape        matcher.Shape
		field, cause string
	}{
		{matcher.Shape{}, "teams[1].size", "at least 1 seat"},
		{matcher.Shape{Size: 2, Count: -1}, "teams[1].count", "at least 1"},
		{matcher.Shape{Size: 2, Count: 100}, "teams", "at most 200 seats"},
		{matcher.Shape{Size: 2, MinSize: matcher.Steps{{Limit: 3}}}, "teams[1].min_size", "from 0 to 2"},
		{matcher.Shape{Size: 2, MinSize: matcher.Steps{{Limit: 1.5}}}, "teams[1].min_size", "whole number"},
		{matcher.Shape{Size: 3, MinSize: matcher.Steps{{Limit: 1}, {Wait: second, Limit: 2}}}, "teams[1].min_size", "may not grow"},
		{matcher.Shape{Size: 2, Count: 2, MinCount: matcher.Steps{{Limit: 3}}}, "teams[1].min_count", "from 0 to 2"},
		{matcher.Shape{Size: 2, Roles: []string{"tank"}}, "teams[1].roles", "names 1 seats"},
		{matcher.Shape{Size: 2, Require: conditions{{Attribute: "side"}}}, "teams[1].require[0]", "needs in, not_in, min or max"},
		{matcher.Shape{Size: 2, Require: conditions{{Attribute: "level", Min: new(2.0), Max: new(1.0)}}}, "teams[1].require[0]", "min 2 is above max 1"},
		{matcher.Shape{Size: 2, Require: conditions{oneOf("side", "a"), noneOf("side", "a")}}, "teams[1].require[0]", "can never hold"},
		{matcher.Shape{Size: 2, Require: slices.Repeat(conditions{medics}, matcher.MaxConditions+1)}, "teams[1].require", "the most is 32"},
	} {
		rules := open()
		rules.Shapes = []matcher.Shape{{Size: 1}, c.shape}
		wantRefusal(t, rules.Validate(), c.field, c.cause)
	}
}

func TestRulesThatCanNeverBeMetAreRefused(t *testing.T) {
	type rules = []matcher.Rule
	for _, c := range []struct {
		declared     rules
		field, cause string
	}{
		{rules{{}}, "rules[0]", "exactly one of"},
		{rules{{Same: "a", Different: "b"}}, "rules[0]", "exactly one of"},
		{rules{{Same: "a", OfTeams: true}}, "rules[0].of", "only different and gap"},
		{rules{{Different: "a", OfTeams: true, WithinTeam: true}}, "rules[0].of", "within a team"},
		{rules{{Same: "id"}}, "rules[0]", "can never be met"},
		{rules{{Same: "a"}, {Different: "a"}}, "rules[1]", "can never be met"},
		{rules{{Same: "a"}, {Different: "a", OfTeams: true}}, "rules[1]", "can never be met"},
		{rules{{Same: "a", WithinTeam: true}, {Different: "a", WithinTeam: true}}, "rules[1]", "can never be met"},
		{rules{{Gap: "level"}}, "rules[0].max", "is required"},
		{rules{{Gap: "level", MaxGap: rising(5, 1, second)}}, "rules[0].max", "may not shrink"},
		{rules{{Count: &medics}}, "rules[0]", "needs a min or a max"},
		{rules{{Count: &medics, Min: new(2), Max: new(1)}}, "rules[0].min", "above the max"},
		{rules{{Count: &medics, Min: new(5)}}, "rules[0].min", "only 4 seats"},
		{rules{{Count: &medics, Min: new(3), WithinTeam: true}}, "rules[0].min", "only 2 seats"},
		{rules{{Count: &medics, Min: new(2)}, {Count: &medics, Max: new(1)}}, "rules[0]", "can never be met"},
		{rules{{Count: &medics, Min: new(1), WithinTeam: true}, {Count: &medics, Max: new(1)}}, "rules[0]", "can never be met"},
		{rules{{Count: &medics, Min: new(3)}, {Count: &medics, Max: new(1), WithinTeam: true}}, "rules[0]", "can never be met"},
		{rules{{Count: &matcher.Condition{Attribute: "a", In: []string{}}, Min: new(1)}}, "rules[0].count", "lists no value"},
		{rules{{Same: "a", Until: -second}}, "rules[0].until", "from 0"},
		{slices.Repeat(rules{{Same: "a"}}, matcher.MaxRules+1), "rules", "the most is 32"},
	} {
		r := open(2, 2)
		r.Declared = c.declared
		wantRefusal(t, r.Validate(), c.field, c.cause)
	}

	duel := open(1, 1)
	duel.Declared = rules{{Same: "id"}}
	wantRefusal(t, duel.Validate(), "rules[0]", "can never be met")
	noMedics := open()
	noMedics.Shapes = []matcher.Shape{{Size: 2, Count: 2, Require: []matcher.Condition{noneOf(medics.Attribute, medics.In...)}}}
	noMedics.Declared = rules{{Count: &medics, Min: new(1)}}
	wantRefusal(t, noMedics.Validate(), "rules[0].min", "the teams' require")

	// A rule that lapses can always be met in the end.
	r := open(2, 2)
	r.Declared = rules{{Same: "a", Until: second}, {Different: "a"}, {Count: &medics, Min: new(5), Until: second}}
	if err := r.Validate(); err != nil {
		t.Error(err)
	}
}

func TestTicketsThatBreakARuleByThemselvesAreRefused(t *testing.T) {
	q := newQueue(t, configured(t, `{
		teams: [{name: pair, size: 2, require: [{attribute: side, in: [pair]}]}, {name: loner, size: 1}],
		rating_gap: 100, rating_from: skill,
		rules: [{same: maps}, {different: hero, name: heroes}, {gap: level, max: 3},
		        {count: {attribute: class, in: [medic]}, max: 1, name: medics}]}`))
	type tk = matcher.Ticket
	second := func(name string, values ...string) func(*tk) {
		return func(t *tk) { t.Players[1].Attributes[name] = values }
	}
	require := func(terms ...matcher.Requirement) func(*tk) { return func(t *tk) { t.Require = terms } }
	tooMany := make([]string, matcher.MaxConditionValues+1)
	above, below := matcher.Condition{Attribute: "rating", Min: new(30.0)}, matcher.Condition{Attribute: "rating", Max: new(10.0)}
	for i, c := range []struct {
		spoil        func(*tk)
		field, cause string
	}{
		{second("side", "loner"), "players", "no team with room"},
		{second("maps", "metro"), "players", `"same maps"`},
		{second("hero", "0"), "players", `"heroes"`},
		{func(t *tk) { t.Attributes["class"] = []string{"medic"} }, "players", `"medics"`},
		{second("hero"), "players[1].attributes.hero", "is missing"},
		{second("level", "high"), "players[1].attributes.level", "must be a number"},
		{second("skill", "high"), "players[1].attributes.skill", "must be one number"},
		{func(t *tk) { delete(t.Attributes, "skill") }, "players[0].attributes.skill", "is missing"},
		{func(t *tk) { t.HeadStart = -1 }, "head_start_ms", "from 0"},
		{require(matcher.Requirement{}), "require[0]", "needs an attribute"},
		{require(matcher.Requirement{Condition: medics, Of: 9}), "require[0]", "everyone, teammates or opponents"},
		{require(matcher.Requirement{Condition: matcher.Condition{Attribute: "a", In: []string{"x"}, NotIn: []string{"x"}}}), "require[0]", "can never hold"},
		{require(matcher.Requirement{Condition: noneOf("a", "x")}, matcher.Requirement{Condition: oneOf("a", "x"), Of: matcher.OfOpponents}), "require[1]", "can never hold"},
		{require(matcher.Requirement{Condition: above}, matcher.Requirement{Condition: below}), "require[0]", "can never hold"},
		{require(matcher.Requirement{Condition: noneOf("id", tooMany...)}), "require[0]", "the most is 1024"},
		{require(slices.Repeat([]matcher.Requirement{{Condition: medics}}, matcher.MaxConditions+1)...), "require", "the most is 32"},
	} {
		duo := partyOf(fmt.Sprint("duo", i), 2, 0)
		duo.Attributes = map[string][]string{"side": {"pair"}, "maps": {"dunes"}, "level": numbers(1), "skill": numbers(20)}
		for p := range duo.Players {
			duo.Players[p].Attributes = map[string][]string{"hero": {fmt.Sprint(p)}}
		}
		if err := q.Check(duo); err != nil {
			t.Fatal(err)
		}
		c.spoil(&duo)
		_, err := q.Join(duo, q.now)
		wantRefusal(t, err, c.field, c.cause)
	}
}

func TestMinimumsOfDifferentPlayersMustFitTogether(t *testing.T) {
	const fits = ""
	type rules = []matcher.Rule
	atLeast := func(players int, c matcher.Condition) matcher.Rule { return matcher.Rule{Count: &c, Min: &players} }
	inEachTeam := func(players int, c matcher.Condition) matcher.Rule {
		return matcher.Rule{Count: &c, Min: &players, WithinTeam: true}
	}
	tier := func(x float64) matcher.Condition { return matcher.Condition{Attribute: "tier", Min: &x, Max: &x} }
	medic, other, tank := oneOf("class", "medic"), noneOf("class", "medic"), oneOf("class", "tank")
	lapsing := atLeast(2, other)
	lapsing.Until = second
	for _, c := range []struct {
		declared     rules
		field, cause string
	}{
		{rules{atLeast(3, medic), atLeast(2, other)}, "rules[1].min", "rules[0] and rules[1] count different players and need 5 seats, but a match has 4"},
		{rules{inEachTeam(2, medic), inEachTeam(1, other)}, "rules[1].min", "need 3 seats, but a team has 2"},
		{rules{inEachTeam(1, medic), atLeast(3, other)}, "rules[1].min", "need 5 seats"},
		{rules{atLeast(2, tier(1)), atLeast(4, medic), atLeast(2, tier(2)), atLeast(1, tier(3))}, "rules[3].min", "rules[0] and rules[2] and rules[3] count"},
		{rules{atLeast(3, oneOf("tier", numbers(1)...)), atLeast(2, oneOf("tier", numbers(2)[0], numbers(3)[0]))}, "rules[1].min", "need 5 seats"},
		{rules{atLeast(3, oneOf("tier", numbers(1)...)), atLeast(2, tier(2))}, "rules[1].min", "need 5 seats"},
		{rules{atLeast(2, medic), atLeast(2, other)}, fits, ""},
		{rules{atLeast(3, medic), atLeast(3, tank)}, fits, ""}, // a player may list both
		{rules{atLeast(2, medic), atLeast(2, other), atLeast(2, medic)}, fits, ""},
		{rules{atLeast(3, medic), lapsing}, fits, ""},
	} {
		r := open(2, 2)
		r.Declared = c.declared
		if err := r.Validate(); c.field != fits {
			wantRefusal(t, err, c.field, c.cause)
		} else if err != nil {
			t.Error(err)
		}
	}

	most := open(matcher.MaxRules)
	for i := range matcher.MaxRules {
		most.Declared = append(most.Declared, atLeast(1, tier(float64(i))))
	}
	if err := most.Validate(); err != nil {
		t.Error(err)
	}
}

func TestATicketThatAsksOthersForItsOwnIDsIsRefusedUnlessItCanPlayWithoutThem(t *testing.T) {
	const everyone, teammates, opponents = matcher.OfEveryone, matcher.OfTeammates, matcher.OfOpponents
	for keys, refusedOf := range map[string][]matcher.Scope{
		`teams: [3, 3]`: {everyone, teammates, opponents},
		`teams: [2, 2]`: {everyone, opponents},
		`teams: [1, 3]`: {everyone, teammates, opponents},
		`teams: [3]`:    {everyone, teammates},
		`teams: [2]`:    nil,
		`teams: [{size: 3, count: 2, min_size: {30s: 2}}]`:              {everyone, opponents},
		`teams: [{size: 3, count: 2, min_count: {30s: 1}}]`:             {everyone, teammates},
		`teams: [{size: 3, count: 2, min_size: {30s: 0}}], size_gap: 3`: nil,
		`teams: [3, 3], on_timeout: start, min_players: 2`:              {everyone, opponents},
		`teams: [3, 3], on_timeout: start, min_players: 1`:              nil,
		`teams: [4], on_timeout: start, min_players: 2`:                 nil,
		`teams: [4], on_timeout: start, min_players: 3`:                 {everyone, teammates},
	} {
		q := newQueue(t, configured(t, "{rating_gap: 100, "+keys+"}"))
		for _, scope := range []matcher.Scope{everyone, teammates, opponents} {
			duo := partyOf("duo", 2, 0)
			duo.Require = []matcher.Requirement{{Condition: oneOf("id", duo.Players[1].ID), Of: scope}}
			if err := q.Check(duo); (err != nil) != slices.Contains(refusedOf, scope) {
				t.Errorf("%s, scope %d: got %v", keys, scope, err)
			}
		}
	}

	q, duo := newQueue(t, open(3, 3)), partyOf("duo", 2, 0)
	check := func(term matcher.Requirement) error {
		duo.Require = []matcher.Requirement{term}
		return q.Check(duo)
	}
	own := duo.Players[0].ID
	wantRefusal(t, check(matcher.Requirement{Condition: oneOf("id", own)}), "require[0]", "lists only ids that are on this ticket")
	if err := errors.Join(
		check(matcher.Requirement{Condition: oneOf("id", own), Until: second}),
		check(matcher.Requirement{Condition: oneOf("id", own, "friend"), Of: teammates}),
	); err != nil {
		t.Error(err)
	}
	duo.Avoid = []string{"friend"}
	wantRefusal(t, check(matcher.Requirement{Condition: oneOf("id", "friend"), Of: teammates}), "require[0]", "can never hold")
}
