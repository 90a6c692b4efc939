package flexmatch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

const never = -1

// example is a rule set, and for some sets of tickets the second from which FlexMatch lets them all play together.
type example struct {
	name string
	sample
	needsScript bool
	playFrom    map[string]int
}

func distanceRule(measurement, reference, bounds string) string {
	return fmt.Sprintf(`{'name': 'R', 'type': 'distance', 'measurements': ['%s'], 'referenceValue': '%s', %s}`, measurement, reference, bounds)
}

func comparisonRule(measurement, operation, reference string) string {
	if reference != "" {
		reference = `, 'referenceValue': ` + reference
	}
	return fmt.Sprintf(`{'name': 'R', 'type': 'comparison', 'measurements': ['%s'], 'operation': '%s'%s}`, measurement, operation, reference)
}

func collectionRule(measurement, operation, rest string) string {
	return fmt.Sprintf(`{'name': 'R', 'type': 'collection', 'measurements': '%s', 'operation': '%s', %s}`, measurement, operation, rest)
}

func named(name, rule string) string { return strings.Replace(rule, "'R'", "'"+name+"'", 1) + "," }

func compoundRule(statement string) string {
	return named("Close", distanceRule("max(flatten(*:skill))", "min(flatten(*:skill))", `'maxDistance': 5`)) +
		named("Same mode", comparisonRule("flatten(*:mode)", "=", "")) +
		`{'name': 'Both', 'type': 'compound', 'statement': '` + statement + `'}`
}

func truthTable(both, onlyClose, onlyMode int) map[string]int {
	return map[string]int{";": both, "mode=x;": onlyClose, "skill=99;": onlyMode, "mode=x skill=99;": never}
}

const batchSkill = `{'name': 'R', 'type': 'batchDistance', 'batchAttribute': 'skill', 'maxDistance': '5'`

var examples = []example{
	{"batch distance, by the newest ticket", sample{rules: batchSkill + `}`, expansions: expansion("rules[R].maxDistance", 20, 50)}, false,
		map[string]int{"skill=15;": 0, "skill=16;": 20, "skill=60; at=10": 30, "skill=61;": never}},
	{"batch distance, by the oldest ticket", sample{rules: batchSkill + `}`, expansions: expansion("rules[R].maxDistance", 20, 50), algorithm: oldest}, false,
		map[string]int{"skill=60; at=10": 20}},
	{"an expansion that tightens", sample{rules: batchSkill + `}`, expansions: expansion("rules[R].maxDistance", 20, 1), algorithm: oldest}, true,
		map[string]int{"skill=15; at=10": 10, "skill=15; at=25": never}},
	{"batch distance of text", sample{rules: `{'name': 'R', 'type': 'batchDistance', 'batchAttribute': 'mode'}`}, false,
		map[string]int{"mode=any;": 0, "mode=x;": never}},
	{"a party's mean", sample{teams: trio, rules: batchSkill + `}`}, false,
		map[string]int{"skill=0 + skill=20; skill=15": 0, "skill=0 + skill=20; skill=20": never}},
	{"a party's highest", sample{teams: trio, rules: batchSkill + `, 'partyAggregation': 'max'}`}, true,
		map[string]int{"skill=10 + skill=18; skill=17": 0, "skill=0 + skill=20; skill=10": never}},
	{"a party's lowest", sample{teams: trio, rules: batchSkill + `, 'partyAggregation': 'min'}`}, true,
		map[string]int{"skill=10 + skill=18; skill=11": 0, "skill=0 + skill=20; skill=10": never}},

	{"two teams near the mean", sample{teams: pairs, rules: distanceRule("avg(*:skill)", "avg(flatten(*:skill))", `'maxDistance': 5`)}, false,
		map[string]int{"skill=30;;;": 0, "skill=31;;;": never}},
	{"uneven teams near the mean", sample{teams: oneToSix, rules: distanceRule("avg(*:skill)", "avg(flatten(*:skill))", `'maxDistance': 6`)}, true,
		map[string]int{"skill=18; + + ": 0, "skill=19; + + ": never}},
	{"three teams near the mean", sample{teams: threeWay, rules: distanceRule("avg(*:skill)", "avg(flatten(*:skill))", `'maxDistance': 6`)}, true,
		map[string]int{"skill=19;;": 0, "skill=20;;": never, "skill=4;; skill=16": 0}},
	{"one team against the other", sample{teams: pairs, algorithm: `'balancedAttribute': 'skill'`, rules: distanceRule("avg(red:level)", "avg(blue:level)", `'maxDistance': 1`)}, false,
		map[string]int{"level=3;;;": 0, "level=4;;;": never}},
	{"players near the median", sample{teams: trio, rules: distanceRule("red:skill", "median(red:skill)", `'maxDistance': 5`)}, true,
		map[string]int{"skill=5;; skill=15": 0, "skill=16;;": never}},
	{"a least distance", sample{rules: distanceRule("sum(red:skill)", "sum(blue:skill)", `'minDistance': 3`), expansions: expansion("rules[R].minDistance", 10, 1)}, true,
		map[string]int{"skill=13;": 0, "skill=9;": 10, ";": never}},
	{"a distance from a number", sample{rules: distanceRule("*:skill", "12", `'maxDistance': 2`)}, false,
		map[string]int{"skill=14;": 0, "skill=9;": never}},
	{"the spread in each team", sample{teams: pairs, rules: comparisonRule("stddev(*:skill)", "<=", "2")}, true,
		map[string]int{"skill=50; skill=14; skill=54;": 0, "skill=50; skill=15; skill=54;": never}},

	{"above a number", sample{rules: comparisonRule("flatten(*:skill)", ">", "9")}, false, map[string]int{";": 0, "skill=9;": never}},
	{"the highest below a number", sample{rules: comparisonRule("max(flatten(*:skill))", "<", "'11'")}, false, map[string]int{";": 0, "skill=11;": never}},
	{"a reference that expands", sample{rules: comparisonRule("*:skill", ">=", "10"), expansions: expansion("rules[R].referenceValue", 15, 5)}, true,
		map[string]int{";": 0, "skill=5;": 15, "skill=4;": never}},
	{"one team's own players", sample{rules: comparisonRule("blue:mode", "=", "'boss'")}, false, map[string]int{"mode=boss;": 0, "; mode=boss": 0, ";": never}},
	{"one of a quantity", sample{teams: threeWay, rules: comparisonRule("red_2:mode", "!=", "'any'")}, false, map[string]int{"mode=x;;": 0, ";;": never}},
	{"not a party's mean", sample{teams: trio, rules: comparisonRule("red:skill", "!=", "5")}, true,
		map[string]int{"skill=2 + ;": 0, "skill=0 + ;": never}},
	{"one team above the other", sample{rules: comparisonRule("min(red:skill)", ">", "'max(blue:level)'")}, true,
		map[string]int{"skill=0;": 0, "; skill=0": 0, "skill=1; skill=0": never}},
	{"all differ", sample{teams: pairs, rules: comparisonRule("flatten(*:level)", "!=", "")}, false,
		map[string]int{"level=2; level=3; level=4;": 0, "level=2; level=2;;": never}},
	{"teammates differ", sample{teams: pairs, rules: comparisonRule("*:level", "!=", "")}, false,
		map[string]int{"level=2; level=2;;": 0, "level=2;;;": never}},
	{"a rule for each team", sample{teams: pairs, rules: named("A", comparisonRule("red:mode", "=", "")) + comparisonRule("blue:mode", "=", "")}, false,
		map[string]int{"mode=x;; mode=x;": 0, "mode=x;;;": never}},
	{"a rule for one team", sample{teams: pairs, rules: comparisonRule("blue:mode", "=", "")}, true,
		map[string]int{"mode=x;;;": 0, "mode=x; mode=y; mode=z;": never}},

	{"teams of any size", sample{teams: oneToSix}, false, map[string]int{"; + + ": 0}},
	{"equal teams", sample{teams: oneToSix, rules: comparisonRule("count(teams[red].players)", "=", "'count(teams[blue].players)'")}, false,
		map[string]int{" + ; + ": 0, "; + ": never}},
	{"nearly equal teams", sample{teams: oneToSix, rules: distanceRule("max(count (team[*].players))", "min(count(teams[red, blue].players))", `'maxDistance': 1`)}, false,
		map[string]int{"; + ": 0, "; + + ": never}},
	{"fewer players later", sample{teams: pairs, expansions: expansion("teams[red, blue].minPlayers", 10, 1)}, false, map[string]int{";": 10}},
	{"more players later", sample{teams: trio, expansions: expansion("teams[red].maxPlayers", 10, 4)}, true, map[string]int{" + + + ": 10}},

	{"a value in common", sample{rules: collectionRule("flatten(*:tags)", intersection, `'minCount': 1`), expansions: expansion("rules[R].minCount", 10, 0)}, false,
		map[string]int{"tags=a,b; tags=b,c": 0, "tags=a;": 10}},
	{"two values in common", sample{rules: collectionRule("flatten(*:tags)", intersection, `'minCount': 2, 'maxCount': 2`)}, true,
		map[string]int{"tags=a,b; tags=b,c,a": 0, "tags=a,b; tags=b,c": never, "tags=a,b,c; tags=b,c,a": never}},
	{"a medic in each team", sample{teams: pairs, rules: collectionRule("*:tags", contains, `'referenceValue': 'medic', 'minCount': 1`)}, false,
		map[string]int{"tags=medic; tags=a,medic;;": 0, "tags=medic;;;": never}},
	{"a medic in one team", sample{teams: pairs, rules: collectionRule("blue:tags", contains, `'referenceValue': 'medic', 'minCount': 1, 'maxCount': 1`)}, true,
		map[string]int{"tags=medic;;;": 0, "tags=medic; tags=medic; tags=medic;": 0, ";;;": never}},
	{"a count that expands", sample{teams: trio, rules: collectionRule("red:mode", contains, `'referenceValue': 'x', 'minCount': 2, 'maxCount': 2`), expansions: expansion("rules[R].minCount", 10, 1)}, false,
		map[string]int{"mode=x; mode=x;": 0, "mode=x;;": 10, ";;": never, "mode=x; mode=x; mode=x": never}},
	{"a party's union", sample{teams: trio, rules: collectionRule("red:tags", contains, `'referenceValue': 'medic', 'maxCount': 1`)}, true,
		map[string]int{"tags=medic; + ": 0, "tags=medic + ;": never}},
	{"a party's intersection", sample{teams: trio, rules: collectionRule("red:tags", contains, `'referenceValue': 'medic', 'minCount': 1, 'partyAggregation': 'intersection'`)}, true,
		map[string]int{"tags=medic + tags=medic,a;": 0, "tags=medic + ;": never}},
	{"a block list", sample{rules: collectionRule("flatten(*:wants)", referenceCount, `'referenceValue': 'flatten(teams[*].players[playerId])', 'maxCount': 0`)}, true,
		map[string]int{"wants=z;": 0, "wants=z,b;": never}},
	{"wanted by all", sample{rules: collectionRule("flatten(*:tags)", referenceCount, `'referenceValue': 'set_intersection(flatten(*:wants))', 'minCount': 1`)}, true,
		map[string]int{"tags=x wants=x,y; tags=y wants=y,x": 0, "tags=x wants=x,y; tags=y wants=y": never}},
	{"one of a list", sample{rules: collectionRule("flatten(*:tags)", referenceCount, `'referenceValue': ['a', 'b'], 'minCount': 1`)}, false,
		map[string]int{"tags=a; tags=b,c": 0, "tags=a;": never}},
	{"the size of a list", sample{rules: comparisonRule("count(*:tags)", ">=", "2")}, true, map[string]int{"tags=a,b; tags=c,d": 0, "tags=a,b;": never}},

	{"latency", sample{rules: `{'name': 'R', 'type': 'latency', 'maxLatency': 50}`}, false,
		map[string]int{"eu=50;": 0, "eu=51 us=9; us=50": 0, "eu=51 us=9; us=51": never}},
	{"latency that expands", sample{rules: `{'name': 'R', 'type': 'latency', 'maxLatency': 50}`, expansions: expansion("rules[R].maxLatency", 10, 90)}, true,
		map[string]int{"eu=90; at=20": 30, "eu=91;": never}},
	{"latency near the lowest", sample{rules: `{'name': 'R', 'type': 'latency', 'maxDistance': 20, 'distanceReference': 'min'}`}, true,
		map[string]int{"eu=30;": 0, "eu=31;": never}},
	{"latency near the mean", sample{rules: `{'name': 'R', 'type': 'latency', 'maxDistance': 20, 'distanceReference': 'avg'}`}, true,
		map[string]int{"eu=50;": 0, "eu=51;": never}},

	{"and", sample{rules: compoundRule("and(Close, Same mode)")}, false, truthTable(0, never, never)},
	{"or", sample{rules: compoundRule("or(Close,Same mode)")}, true, truthTable(0, 0, 0)},
	{"xor", sample{rules: compoundRule("xor(Close, Same mode)")}, true, truthTable(never, 0, 0)},
	{"not", sample{rules: compoundRule("not(or(Close, not(Same mode)))")}, true, truthTable(never, never, 0)},
	{"a rule outside the compound", sample{rules: compoundRule("not(Close)")}, true, truthTable(never, never, 0)},
	{"latency in a compound", sample{rules: `{'name': 'Fast', 'type': 'latency', 'maxLatency': 50},` + compoundRule("or(Fast, and(Close, Same mode))")}, true,
		map[string]int{"eu=99;": 0, "skill=99;": 0, "eu=99 skill=99;": never}},
}

func TestTicketsPlayWhenTheRuleSetLetsThem(t *testing.T) {
	// The matcher may hold a match for a closer one, and asks a script again only now and then.
	const patience = 25
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			result := mustImport(t, e.json())
			if (result.Script != nil) != e.needsScript {
				t.Errorf("needs a script: want %v\n%s\n%s", e.needsScript, result.Config, result.Script)
			}
			rules := rulesOf(t, result)
			for tickets, want := range e.playFrom {
				got, joins := never, parseJoins(tickets)
				play(t, rules, joins, func(m matcher.Match, now time.Duration) {
					if len(ticketsOf(m)) == len(joins) {
						got = int(now.Seconds())
					}
				})
				if (got == never) != (want == never) || got < want || got > want+patience {
					t.Errorf("%q: played at %d, want from %d\n%s", tickets, got, want, result.Config)
				}
			}
		})
	}
}

func ticketsOf(m matcher.Match) (ids []string) {
	for _, team := range m.Teams {
		for _, seat := range team.Seats {
			ids = append(ids, seat.Ticket)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func randomJoins(random *rand.Rand) []join {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var text strings.Builder
	for i := range 26 {
		if i > 0 {
			text.WriteString(pick(";", ";", "+"))
		}
		fmt.Fprintf(&text, "at=%d skill=%d level=%d mode=%s tags=%s wants=%s eu=%d us=%d", i, 2*random.IntN(12), random.IntN(5), pick("any", "x", "boss"),
			pick("a", "b", "a,b", "medic", "medic,a,b"), pick("a,b", "a,b,medic", "c,f"), random.IntN(100), random.IntN(100))
	}
	return parseJoins(text.String())
}

// The test above holds the Lua to FlexMatch's answers. This one holds what the config says in its place to the Lua's.
func TestEveryMatchKeepsTheWholeRuleSet(t *testing.T) {
	for i, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			rules, judge := rulesOf(t, mustImport(t, e.json())), wholeRuleSetInLua(t, e.json())
			random, matches := rand.New(rand.NewPCG(1, uint64(i))), 0
			for round := 0; round < 3 || matches == 0 && round < 50; round++ {
				joins := randomJoins(random)
				play(t, rules, joins, func(m matcher.Match, now time.Duration) {
					matches++
					if allowed, err := judge.AllowsMatch(groupsOf(m, joins, now)); !allowed {
						t.Errorf("at %v: %v: %+v", now, err, m)
					}
				})
			}
			if matches == 0 {
				t.Error("no match formed")
			}
		})
	}
}

func wholeRuleSetInLua(t *testing.T, saved []byte) matcher.MatchScript {
	t.Helper()
	doc, err := decode(saved, new(notes))
	if err != nil {
		t.Fatal(err)
	}
	set, err := newRuleSet(doc, new(notes))
	if err != nil {
		t.Fatal(err)
	}
	p := plan{ruleSet: set, scripted: set.requirements(), scriptedSizes: true}
	return mustParse(t, p.script(), matcher.Rules{})
}

func groupsOf(m matcher.Match, joins []join, now time.Duration) []matcher.Group {
	groups := make([]matcher.Group, len(m.Teams))
	for i, team := range m.Teams {
		groups[i].Region = m.Region
		for _, seat := range team.Seats {
			j := joins[slices.IndexFunc(joins, func(j join) bool { return j.ID == seat.Ticket })]
			groups[i].Members = append(groups[i].Members, matcher.Member{Player: j.Players[seat.Player], Ticket: j.ID, Wait: now - j.at})
			groups[i].Wait = max(groups[i].Wait, now-j.at)
		}
	}
	return groups
}

func TestAttributesWithReservedNames(t *testing.T) {
	t.Parallel()
	different := sample{rules: comparisonRule("flatten(*:mode)", "!=", ""), algorithm: `'balancedAttribute': 'skill'`}
	near := sample{rules: `{'name': 'R', 'type': 'batchDistance', 'batchAttribute': 'level', 'maxDistance': 5}`, algorithm: different.algorithm}
	for _, c := range []struct {
		sample
		attribute, name, allowed, forbidden string
	}{
		{different, "mode", "id", "id=x; id=y", "id=x; id=x"},
		{different, "mode", "rating", "rating=x; rating=y", "rating=x skill=11; rating=x"},
		{near, "level", "rating", "rating=6 skill=99;", "rating=7;"},
		{near, "level", "tier", "tier=6;", "tier=7;"},
		{sample{rules: near.rules, algorithm: `'balancedAttribute': 'level'`}, "level", "rating", "rating=6;", "rating=7;"},
	} {
		saved := strings.NewReplacer(c.attribute, c.name, `, "default": "any"`, "").Replace(string(c.json()))
		rules := rulesOf(t, mustImport(t, []byte(saved)))
		for tickets, want := range map[string]bool{c.allowed: true, c.forbidden: false} {
			played := false
			play(t, rules, parseJoins(tickets), func(matcher.Match, time.Duration) { played = true })
			if played != want {
				t.Errorf("%q: played is %v, want %v", tickets, played, want)
			}
		}
	}
}
