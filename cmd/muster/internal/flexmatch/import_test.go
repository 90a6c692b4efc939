package flexmatch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/matcher"
)

func readTestdata(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestARuleSetAsPeopleSaveIt(t *testing.T) {
	saved := readTestdata(t, "siege.json")
	windows := bytes.ReplaceAll(saved, []byte("\n"), []byte("\r\n"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)
	if err != nil {
		t.Fatal(err)
	}
	for name, variant := range map[string][]byte{"plain": saved, "BOM and CRLF": append([]byte("\ufeff"), windows...), "UTF-16": utf16} {
		result := mustImport(t, variant)
		if !bytes.Equal(result.Config, readTestdata(t, "siege.yaml")) || !bytes.Equal(result.Script, readTestdata(t, "siege.lua")) {
			t.Errorf("%s: got\n%s\n%s", name, result.Config, result.Script)
		}
	}
}

// countRules gives rules that each take one of a config's, named from R0 on.
func countRules(count int) (rules string) {
	for i := range count {
		rules += named(fmt.Sprint("R", i), collectionRule("flatten(*:tags)", contains, fmt.Sprintf(`'referenceValue': 't%d', 'maxCount': 1`, i)))
	}
	return rules
}

func TestOnlyTheRulesThatAConfigCannotHoldAreLeftToTheScript(t *testing.T) {
	const extra = 3
	result := mustImport(t, sample{rules: countRules(matcher.MaxRules+extra) + batchSkill + "}"}.json())
	rules, left := rulesOf(t, result), bytes.Count(result.Config, []byte("is left to the script"))
	if len(rules.Declared) != matcher.MaxRules || left != extra || math.IsInf(rules.RatingGap.At(0), 1) {
		t.Errorf("got\n%s", result.Config)
	}
}

func TestNotes(t *testing.T) {
	ping := `{'name': 'Ping', 'type': 'latency', 'maxLatency': 50}`
	for want, s := range map[string]sample{
		"stricter: rule Ping: each player of a party counts with their own latency": {teams: pairs, rules: ping},
		"stricter: rule Ping: maxLatency expands with each ticket's own wait":       {rules: ping, expansions: expansion("rules[Ping].maxLatency", 5, 90), algorithm: oldest},
		"stricter: rule R: each player of a party counts with their own tags":       {teams: pairs, rules: collectionRule("*:tags", intersection, `'minCount': 1`)},
		"stricter: rule R: parties' mean skill must be as close as their max":       {teams: pairs, rules: batchSkill + `, 'partyAggregation': 'max'}`},
		"stricter: rule Ping is judged in the one region":                           {rules: ping + "," + compoundRule("or(Ping, Close)")},
		"dropped: rule S: tickets are not sorted by votes":                          {rules: `{'name': 'S', 'type': 'distanceSort', 'sortAttribute': 'votes', 'mapKey': 'maxValue'}`},
		"dropped: sortByAttributes: tickets are not sorted by mode":                 {algorithm: `'batchingPreference': 'sorted', 'sortByAttributes': ['mode', 'skill']`},
		"dropped: batchingPreference":                                               {algorithm: `'batchingPreference': 'fastestRegion'`},
		"dropped: backfillPriority":                                                 {algorithm: `'backfillPriority': 'low'`},
		`ignored: rule R has the key "minDistanse"`:                                 {rules: batchSkill + `, 'minDistanse': 1}`},
		"ignored: line 5: /rules/0/maxDistance is given twice":                      {rules: batchSkill + `, 'maxDistance': 1}`},
		"joins: attribute votes: leave it out":                                      {},
		`joins: an attribute cannot be empty text: send "(empty)"`:                  {rules: comparisonRule("red:mode", "=", "''")},
		"check: max_wait is 720s":                                                   {rules: ping, expansions: expansion("rules[Ping].maxLatency", 600, 90)},
		"check: rule R32 is left to the script":                                     {rules: countRules(matcher.MaxRules + 1)},
	} {
		result := mustImport(t, s.json())
		if !slices.ContainsFunc(result.Notes, func(n Note) bool { return strings.HasPrefix(n.String(), want) }) {
			t.Errorf("got %q, want %q", result.Notes, want)
		}
		rulesOf(t, result)
	}

	exact := sample{rules: ping + `, {'name': 'S', 'type': 'distanceSort', 'sortAttribute': 'level', 'sortDirection': 'ascending'}`}
	result := mustImport(t, exact.json())
	if slices.ContainsFunc(result.Notes, func(n Note) bool { return n.Kind == Stricter || n.Kind == Dropped }) || rulesOf(t, result).RatingFrom != "level" {
		t.Errorf("a rule set that loses nothing gave\n%s", result.Config)
	}
}

func TestAFaultIsNamed(t *testing.T) {
	for want, saved := range map[string][]byte{
		"line 1: not JSON":                            nil,
		"line 3: not JSON: invalid character":         []byte("{ // one\n/* two */\n\"teams\" []}"),
		"line 2: /teams/0/minPlayers: \"few\" is not": []byte("{\"teams\":\n[{\"minPlayers\": \"few\"}]}"),
		"line 1: the rule set: this kind of value":    []byte("[]"),
		"needs teams":                                 []byte("{}"),
		"this is a list of rule sets":                 []byte(`{"RuleSets": [{"RuleSetBody": "{}"}]}`),
		"only 1.0 is known":                           []byte(`{"ruleLanguageVersion": "2.0"}`),
		"over the limit":                              bytes.Repeat([]byte(" "), MaxBytes+1),
		`attribute "a": type is "bool"`:               []byte(`{"playerAttributes": [{"name": "a", "type": "bool"}]}`),
		`attribute "a": default: "x" is not a number`: []byte(`{"playerAttributes": [{"name": "a", "type": "number", "default": "x"}]}`),

		`attribute "id": in Muster this name means the player's own id`: []byte(`{"playerAttributes": [{"name": "id", "type": "number", "default": 1}]}`),
		"rating, which is a number, so it cannot have this default":     []byte(`{"playerAttributes": [{"name": "rating", "type": "string", "default": "5"}]}`),
		"tier, which is a whole number, so it cannot":                   []byte(`{"playerAttributes": [{"name": "tier", "type": "string_list", "default": ["gold"]}]}`),
		"Rename the attribute, or take its default out":                 []byte(`{"playerAttributes": [{"name": "tier", "type": "number", "default": 1.5}]}`),

		`team "a": minPlayers is above maxPlayers`:   sample{teams: `{'name': 'a', 'minPlayers': 3, 'maxPlayers': 2}`}.json(),
		`team "a": maxPlayers must be a whole`:       sample{teams: `{'name': 'a', 'minPlayers': 3}`}.json(),
		`team "red": it needs a name of its own`:     sample{teams: trio + "," + trio}.json(),
		"would be refused: queues.q.teams":           sample{teams: `{'name': 'a', 'minPlayers': 3, 'maxPlayers': 101, 'quantity': 2}`}.json(),
		`expansionAgeSelection is "eldest"`:          sample{algorithm: `'expansionAgeSelection': 'eldest'`}.json(),
		`rule "R": type is "nearness"`:               sample{rules: `{'name': 'R', 'type': 'nearness'}`}.json(),
		`there is no team "red_9"`:                   sample{rules: comparisonRule("red_9:skill", "=", "")}.json(),
		`"skil" is not among the playerAttributes`:   sample{rules: comparisonRule("red:skil", "=", "")}.json(),
		"which only a sort can read":                 sample{rules: comparisonRule("red:votes", "=", "")}.json(),
		"avg needs numbers":                          sample{rules: comparisonRule("avg(red:mode)", "=", "")}.json(),
		"max needs a list":                           sample{rules: comparisonRule("max(avg(red:skill))", "=", "")}.json(),
		`the function is "mean"`:                     sample{rules: comparisonRule("mean(red:skill)", "=", "")}.json(),
		"expected functions around":                  sample{rules: comparisonRule("avg(red:skill", "=", "")}.json(),
		"takes a collection rule":                    sample{rules: comparisonRule("*:tags", "=", "")}.json(),
		"compares text with numbers":                 sample{rules: comparisonRule("red:skill", "=", "'blue:mode'")}.json(),
		`without a referenceValue, operation is "<"`: sample{rules: comparisonRule("red:skill", "<", "")}.json(),
		"needs a minCount or a maxCount":             sample{rules: collectionRule("red:tags", contains, `'referenceValue': 'a'`)}.json(),
		`statement: there is no rule "Far"`:          sample{rules: compoundRule("or(Close, Far)")}.json(),
		`statement: or lacks its ")"`:                sample{rules: compoundRule("or(Close, Close")}.json(),
		"statement: it depends on itself":            sample{rules: compoundRule("not(Both)")}.json(),
		"statement: it nests over 50":                sample{rules: compoundRule(strings.Repeat("not(", 5000))}.json(),
		`rule "R" has no number maxLatency`:          sample{rules: batchSkill + "}", expansions: expansion("rules[R].maxLatency", 1, 1)}.json(),
		"a waitTimeSeconds from 0":                   sample{expansions: expansion("teams[*].minPlayers", -1, 1)}.json(),
	} {
		if _, err := Import(saved, "q", "q.lua"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Import(sample{}.json(), "my queue", "q.lua"); err == nil || !strings.Contains(err.Error(), "a queue's name is") {
		t.Errorf("a bad queue name gave %v", err)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	for _, text := range []string{"x\"] = error(\"run\") --", "a\nerror('run')\r\nqueues: 1", "[[ \\", "é\u2028# y: {z", "true", "12", "<<", "*a"} {
		quoted, err := json.Marshal(text)
		if err != nil {
			t.Fatal(err)
		}
		saved := strings.ReplaceAll(`{"name": @, @: 1, "playerAttributes": [{"name": @, "type": "string", "default": @}, {"name": "mode", "type": "string", "default": @}],
			"teams": [{"name": @, "minPlayers": 2, "maxPlayers": 2}],
			"rules": [
				{"name": @, "type": "batchDistance", "batchAttribute": @},
				{"name": "A", "description": @, "type": "comparison", "operation": "!=", "measurements": "teams[*].players.attributes[mode]", "referenceValue": @},
				{"name": "B", "type": "compound", "statement": "not(A)"}]}`, "@", string(quoted))
		rules := rulesOf(t, mustImport(t, []byte(saved)))
		if rules.Shapes[0].Name != text || rules.Declared[0].Same != text || rules.Declared[0].Name != text || rules.Defaults[text][0] != text {
			t.Errorf("%q: the config has %+v", text, rules)
		}
		for tickets, want := range map[string]bool{"mode=x;": true, "mode=x; mode=y": false} {
			got := false
			play(t, rules, parseJoins(tickets), func(matcher.Match, time.Duration) { got = true })
			if got != want {
				t.Errorf("%q: %q played: %v", text, tickets, got)
			}
		}
	}
}
