package flexmatch

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	values "github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script"
	"github.com/muster/muster/service/config"
)

// sample is a rule set with the attributes skill, level, mode, tags, wants and votes. Its JSON is written with
// single quotes, and "red:skill" stands for teams[red].players.attributes[skill].
type sample struct{ teams, rules, expansions, algorithm string }

const (
	duel     = `{'name': 'red', 'minPlayers': 1, 'maxPlayers': 1}, {'name': 'blue', 'minPlayers': 1, 'maxPlayers': 1}`
	pairs    = `{'name': 'red', 'minPlayers': 2, 'maxPlayers': 2}, {'name': 'blue', 'minPlayers': 2, 'maxPlayers': 2}`
	oneToSix = `{'name': 'red', 'minPlayers': 1, 'maxPlayers': 3}, {'name': 'blue', 'minPlayers': 1, 'maxPlayers': 3}`
	trio     = `{'name': 'red', 'minPlayers': 3, 'maxPlayers': 3}`
	threeWay = `{'name': 'red', 'minPlayers': 1, 'maxPlayers': 1, 'quantity': 3}`
	oldest   = `'expansionAgeSelection': 'oldest'`
)

var shorthand = regexp.MustCompile(`((?:red|blue|\*)[\w,]*):(\w+)`)

func (s sample) json() []byte {
	text := fmt.Sprintf(`{'ruleLanguageVersion': '1.0', 'playerAttributes': [
		{'name': 'skill', 'type': 'number', 'default': 10}, {'name': 'level', 'type': 'number', 'default': '1'},
		{'name': 'mode', 'type': 'string', 'default': 'any'}, {'name': 'tags', 'type': 'string_list', 'default': ['none']},
		{'name': 'wants', 'type': 'string_list', 'default': []}, {'name': 'votes', 'type': 'string_number_map'}],
		'algorithm': {%s}, 'teams': [%s], 'rules': [%s], 'expansions': [%s]}`, s.algorithm, cmp.Or(s.teams, duel), s.rules, s.expansions)
	return []byte(strings.ReplaceAll(shorthand.ReplaceAllString(text, "teams[$1].players.attributes[$2]"), "'", `"`))
}

func expansion(target string, seconds, value float64) string {
	return fmt.Sprintf(`{'target': '%s', 'steps': [{'waitTimeSeconds': %v, 'value': %v}]}`, target, seconds, value)
}

func mustImport(t *testing.T, saved []byte) Result {
	t.Helper()
	result, err := Import(saved, "q", "q.lua")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// rulesOf loads a result as the service would.
func rulesOf(t *testing.T, result Result) matcher.Rules {
	t.Helper()
	cfg, err := config.Parse([]byte(strings.Replace(string(result.Config), "    script: q.lua\n", "", 1)))
	if err != nil {
		t.Fatalf("%v\n%s", err, result.Config)
	}
	rules := cfg.Queues["q"].Rules
	if result.Script != nil {
		rules.Script = mustParse(t, string(result.Script), rules)
	}
	return rules
}

// mustParse also fails the test if any call of the script has failed by its end.
func mustParse(t *testing.T, source string, rules matcher.Rules) *script.Script {
	t.Helper()
	s, err := script.Parse("q.lua", []byte(source), rules)
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	t.Cleanup(func() {
		if _, err := s.Failures(); err != nil {
			t.Errorf("%v\n%s", err, source)
		}
	})
	return s
}

type join struct {
	matcher.Ticket
	at time.Duration
}

// parseJoins reads tickets such as "skill=5 tags=a,b + skill=7 at=20; eu=90". A ";" parts tickets and a "+" a party's
// players, who are named a, b, c and so on. Everyone has 10 ms to the region eu unless they say otherwise.
func parseJoins(text string) (joins []join) {
	id := 'a'
	for ticket := range strings.SplitSeq(text, ";") {
		j := join{Ticket: matcher.Ticket{ID: string(id)}}
		for fields := range strings.SplitSeq(ticket, "+") {
			p := matcher.Player{ID: string(id), NoRating: true, NoTier: true, Attributes: map[string][]string{}, LatencyMS: map[string]float64{"eu": 10}}
			for field := range strings.FieldsSeq(fields) {
				name, given, _ := strings.Cut(field, "=")
				switch x, err := strconv.ParseFloat(given, 64); {
				case name == "at":
					j.at = time.Duration(x) * time.Second
				case name == "eu" || name == "us":
					p.LatencyMS[name] = x
				case err == nil:
					p.Attributes[name] = []string{values.Number(x)}
				default:
					p.Attributes[name] = strings.Split(given, ",")
				}
			}
			j.Players = append(j.Players, p)
			id++
		}
		joins = append(joins, j)
	}
	return joins
}

// play ticks each second for a minute, and calls formed with each match. A ticket that could never play may be refused.
func play(t *testing.T, rules matcher.Rules, joins []join, formed func(matcher.Match, time.Duration)) {
	t.Helper()
	m, err := matcher.New(rules)
	if err != nil {
		t.Fatal(err)
	}
	for now := time.Duration(0); now <= time.Minute; now += time.Second {
		for _, j := range joins {
			if j.at == now {
				_, _ = m.Join(j.Ticket, now)
			}
		}
		for _, match := range m.Tick(now).Matches {
			formed(match, now)
		}
	}
}
