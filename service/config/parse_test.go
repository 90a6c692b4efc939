package config

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
)

const everyKey = `default_queue: moba
max_waiting: 500
max_pending: 64
max_retained: 1e3
event_retention: 1h30m
event_max_bytes: 512MiB
queues:
  moba:
    teams: [3, 3]
    roles: [tank, dps, dps]
    role_weights: {tank: 2, dps: 0.5}
    rating_gap: {2m: .inf, 0s: 60, 1500ms: 70.5}
    team_gap: 25
    tier_gap: 2
    party_gap: {0s: 1, 180s: 4}
    latency_ms: .inf
    widen_by: newest
    party_rating: max
    shared: [build, maps]
    load_factor: 1.5
    tick: 250ms
    max_wait: 5m
    on_timeout: start
    min_players: 4
    retain: 10m
    accept_within: 15s
    ticket_ttl: 30s
    state: paused
`

const everyShapeAndRule = `queues:
  hunt:
    teams:
      - 1
      - name: pack
        size: 2
        count: 3
        min_size: {90s: 0, 45s: 1}
        min_count: 2
        roles: [lead, scout]
        require:
          - {attribute: level, in: [3, "3", 0.5], not_in: [], min: -1, max: 9}
          - {attribute: id, not_in: 76561198000000001}
    size_gap: {90s: .inf}
    defaults: {level: 3, maps: [dunes, metro], tier: 1}
    rating_from: skill
    autofill_after: 2m
    target_wait: 30s
    rules:
      - {same: maps, until: 30s, name: a map}
      - {different: clan, of: teams}
      - {max: {0s: 3, 1m: 10}, gap: level, within: match}
      - {max: 1, min: 0, count: {attribute: class, in: medic}, within: team}
`

// duelWith returns a config whose line 5 is the given one.
func duelWith(line string) string {
	return "queues:\n  duel:\n    teams: [1, 1]\n    rating_gap: 50\n    " + line + "\n"
}

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	cfg, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for name, queue := range cfg.Queues {
		queue.Definition = Definition{} // it has tests of its own
		cfg.Queues[name] = queue
	}
	return cfg
}

func assertEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestEveryKeyIsRead(t *testing.T) {
	assertEqual(t, mustParse(t, everyKey), &Config{
		DefaultQueue: "moba", MaxWaiting: 500, MaxPending: 64, MaxRetained: 1000,
		EventRetention: 90 * time.Minute, EventMaxBytes: 512 << 20,
		Queues: map[string]Queue{"moba": {
			Retain: 10 * time.Minute, AcceptWithin: 15 * time.Second, TicketTTL: 30 * time.Second, State: Paused,
			Rules: matcher.Rules{
				Teams: []int{3, 3}, Roles: []string{"tank", "dps", "dps"},
				RoleWeights: map[string]float64{"tank": 2, "dps": 0.5},
				RatingGap: matcher.Curve{
					{Limit: 60}, {Wait: 1500 * time.Millisecond, Limit: 70.5}, {Wait: 2 * time.Minute, Limit: math.Inf(1)},
				},
				TeamGap: matcher.Curve{{Limit: 25}}, TierGap: matcher.Curve{{Limit: 2}},
				PartyGap:  matcher.Curve{{Limit: 1}, {Wait: 3 * time.Minute, Limit: 4}},
				LatencyMS: matcher.Curve{{Limit: math.Inf(1)}},
				WidenBy:   matcher.Newest, PartyRating: matcher.Max, Shared: []string{"build", "maps"}, LoadFactor: 1.5,
				Tick: 250 * time.Millisecond, MaxWait: 5 * time.Minute, OnTimeout: matcher.Start, MinPlayers: 4,
			},
		}},
	})
}

func TestEveryShapeAndRuleIsRead(t *testing.T) {
	three := attribute.Number(3)
	want := matcher.Rules{
		Shapes: []matcher.Shape{{Size: 1}, {
			Name: "pack", Size: 2, Count: 3, Roles: []string{"lead", "scout"},
			MinSize: matcher.Steps{{Wait: 45 * time.Second, Limit: 1}, {Wait: 90 * time.Second}}, MinCount: matcher.Steps{{Limit: 2}},
			Require: []matcher.Condition{
				{Attribute: "level", In: []string{three, "3", attribute.Number(0.5)}, NotIn: []string{}, Min: new(-1.0), Max: new(9.0)},
				{Attribute: "id", NotIn: []string{"76561198000000001"}},
			},
		}},
		SizeGap:    matcher.Steps{{Wait: 90 * time.Second, Limit: math.Inf(1)}},
		Defaults:   map[string][]string{"level": {three}, "maps": {"dunes", "metro"}, "tier": {attribute.Number(1)}},
		RatingFrom: "skill", AutofillAfter: 2 * time.Minute, TargetWait: 30 * time.Second,
		Declared: []matcher.Rule{
			{Same: "maps", Until: 30 * time.Second, Name: "a map"},
			{Different: "clan", OfTeams: true},
			{Gap: "level", MaxGap: matcher.Curve{{Limit: 3}, {Wait: time.Minute, Limit: 10}}},
			{Count: &matcher.Condition{Attribute: "class", In: []string{"medic"}}, WithinTeam: true, Min: new(0), Max: new(1)},
		},
		Tick: 100 * time.Millisecond, MaxWait: 180 * time.Second,
	}
	cfg, err := Parse([]byte(everyShapeAndRule))
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, cfg.Queues["hunt"].Rules, want)
	journalled, err := cfg.Queues["hunt"].Definition.Parse()
	assertEqual(t, err, nil)
	assertEqual(t, journalled.Rules, want)
}

func TestDefaults(t *testing.T) {
	assertEqual(t, mustParse(t, duelWith("accept_within: off")), &Config{
		DefaultQueue: "duel", MaxWaiting: 1_000_000, MaxPending: 16_384, MaxRetained: 1_000_000,
		EventRetention: 24 * time.Hour, EventMaxBytes: 1 << 30,
		Queues: map[string]Queue{"duel": {Retain: time.Hour, State: Open, Rules: matcher.Rules{
			Teams: []int{1, 1}, RatingGap: matcher.Curve{{Limit: 50}},
			Tick: 100 * time.Millisecond, MaxWait: 180 * time.Second,
		}}},
	})
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"BOM":              "\ufeff" + everyKey,
		"BOM and comment":  "\ufeff# queues\r\n" + everyKey,
		"blank lines":      "\n" + strings.ReplaceAll(everyKey, "\n", "\n  \n\n"),
		"no final newline": strings.TrimSpace(everyKey),
		"document marks":   "---\n" + everyKey + "---\n",
	} {
		t.Run(name, func(t *testing.T) { assertEqual(t, mustParse(t, text), mustParse(t, everyKey)) })
	}
}

func TestJSONIsAConfig(t *testing.T) {
	want := mustParse(t, "queues: {duel: {teams: [1, 1], rating_gap: {0s: 10, 9s: .inf}}}")
	for _, unlimited := range []string{`".inf"`, "Infinity"} {
		text := "{\n\t\"queues\":{\"duel\":{\n\t\t\"teams\":[1,1.0],\"rating_gap\":{\"0s\":1e1,\"9s\":" + unlimited + "}}}\n}"
		assertEqual(t, mustParse(t, text), want)
	}
}

func TestQueuesShareRulesThroughAnchors(t *testing.T) {
	got := mustParse(t, `queues:
  a: &a {teams: [1, 1], rating_gap: &gap {0s: 5}, tick: 1s}
  b: {tick: 2s, <<: *a, team_gap: *gap}`)
	assertEqual(t, got.Queues["b"], mustParse(t, "queues: {b: {teams: [1, 1], rating_gap: 5, team_gap: 5, tick: 2s}}").Queues["b"])
	assertEqual(t, got.DefaultQueue, "")
}

func TestNestedAliasesAreBounded(t *testing.T) {
	thousand := func(item string) string { return strings.Repeat(", "+item, 1000) }
	text := "queues: {a: {teams: [&t {size: 1, require: [&c {attribute: a, in: [1" + thousand("1") + "]}" + thousand("*c") + "]}" + thousand("*t") + "]}}"
	if _, err := Parse([]byte(text)); !strings.Contains(fmt.Sprint(err), "with its aliases filled in") {
		t.Errorf("a billion values: got %.200v", err)
	}
}

func TestNestedMergesDoNotMultiply(t *testing.T) {
	text := "queues:\n  q0: &q0 {teams: [2], rating_gap: 1, <<: *q0}\n"
	for i := range 100 {
		text += fmt.Sprintf("  q%d: &q%[1]d {<<: [*q%d, *q%[2]d]}\n", i+1, i)
	}
	assertEqual(t, mustParse(t, text).Queues["q100"].Rules.Teams, []int{2})
}

// mistake is a wrong config, and what the error about it must say.
type mistake struct {
	text       string
	line       int
	key, cause string
}

// shapeMistakes are wrong in a way that the JSON Schema can see too.
var shapeMistakes = []mistake{
	{"queues:\n", 1, "queues", "has no value"},
	{"queues: {}", 1, "queues", "at least one queue"},
	{"- duel", 1, "", "must be a map with queues, not a list"},
	{"max_waiting: 5", 1, "queues", "is required"},
	{"queues:\n  duel:\n", 2, "queues.duel", "a map with teams"},
	{"queues:\n  duel:\n    teams: [1, 1]\n", 2, "queues.duel.rating_gap", "is required"},
	{"queues:\n  a.b: {teams: [2], rating_gap: 1}", 2, "queues.a.b", "1 to 64 of the characters"},
	{"queues:\n  a:\n    rating_gap: 1\n    teams:\n    - 1\n    - 1.5", 6, "queues.a.teams[1]", "whole number"},
	{"queues:\n  a: {teams: 5, rating_gap: 1}", 2, "queues.a.teams", "such as [5, 5]"},
	{"queues:\n  a:\n    rating_gap: 1\n    teams: []", 4, "queues.a.teams", ""},
	{duelWith("max_wait: 180"), 5, "queues.duel.max_wait", "write 180s"},
	{duelWith("max_wait: 2d"), 5, "queues.duel.max_wait", "such as 250ms"},
	{duelWith("max_wait: -1s"), 5, "queues.duel.max_wait", "between 0s"},
	{duelWith("max_wait:"), 5, "queues.duel.max_wait", "has no value"},
	{duelWith("tick: 0s"), 5, "queues.duel.tick", "at least 1ms"},
	{duelWith("tick: 1500us"), 5, "queues.duel.tick", "whole number of milliseconds"},
	{duelWith("team_gap:\n      0s: 1\n      60: 2"), 7, "queues.duel.team_gap.60", "write 60s"},
	{duelWith("team_gap: {0s: wide}"), 5, "queues.duel.team_gap.0s", `a number or .inf, not "wide"`},
	{duelWith("team_gap: {}"), 5, "queues.duel.team_gap", "at least one point"},
	{duelWith("team_gap: [1, 2]"), 5, "queues.duel.team_gap", "not a list"},
	{duelWith("team_gap: -1"), 5, "queues.duel.team_gap", ""},
	{duelWith("load_factor: -1"), 5, "queues.duel.load_factor", ""},
	{duelWith("on_timeout: start"), 2, "queues.duel.min_players", ""},
	{duelWith("state: closed"), 5, "queues.duel.state", "one of draining, open, paused"},
	{duelWith("maxwait: 1s"), 5, "queues.duel.maxwait", "unknown key; the keys here are accept_within, "},
	{duelWith("shared: [" + strings.Repeat("x", 65) + "]"), 5, "queues.duel.shared[0]", "longer than 64 bytes"},
	{"queues:\n  a:\n    teams:\n    - 1\n    - {count: 2}", 5, "queues.a.teams[1].size", "is required"},
	{"queues:\n  a:\n    teams:\n    - size: 4\n      minsize: 3", 5, "queues.a.teams[0].minsize", "the keys here are count, min_count, "},
	{"queues:\n  a:\n    teams:\n    - size: 4\n      min_size: {45: 3}", 5, "queues.a.teams[0].min_size.45", "write 45s"},
	{"queues:\n  a:\n    teams:\n    - size: 4\n      require: {attribute: a}", 5, "queues.a.teams[0].require", "a list of conditions"},
	{duelWith("rules: {same: maps}"), 5, "queues.duel.rules", "a list of rules"},
	{duelWith("rules: [maps]"), 5, "queues.duel.rules[0]", "must be a rule"},
	{duelWith("rules:\n    - same: maps\n      within: teams"), 7, "queues.duel.rules[0].within", "one of match, team"},
	{duelWith("rules:\n    - same: maps\n      until: 30"), 7, "queues.duel.rules[0].until", "write 30s"},
	{duelWith("rules: [{count: {in: [a]}, max: 1}]"), 5, "queues.duel.rules[0].count.attribute", "is required"},
	{duelWith("rules: [{max: {0s: 1}, count: {attribute: a, in: [a]}}]"), 5, "queues.duel.rules[0].max", "a whole number from 0"},
	{duelWith("rules: [{count: {attribute: a, in: [true]}, max: 1}]"), 5, "queues.duel.rules[0].count.in[0]", `write "true" in quotes`},
	{duelWith("defaults:\n      level:"), 6, "queues.duel.defaults.level", "text or a number, but has no value"},
	{duelWith("target_wait: 30"), 5, "queues.duel.target_wait", "write 30s"},
	{duelWith("") + "tick: 1s", 6, "tick", "unknown key"},
	{duelWith("") + "max_pending: 0", 6, "max_pending", "from 1 to"},
	{duelWith("") + "event_max_bytes: 512", 6, "event_max_bytes", "such as 512MiB"},
	{duelWith("") + "event_max_bytes: 5 bushels", 6, "event_max_bytes", "such as 512MiB"},
}

var otherMistakes = []mistake{
	{"", 1, "queues", "the file is empty"},
	{"```yaml\n" + duelWith(""), 1, "", "near \"```yaml\""},
	{"# soon\n", 1, "queues", "the file is empty"},
	{duelWith("tick: 1s: 2s"), 5, "", `near "    tick: 1s: 2s"`},
	{"queues:\n\tduel: {}", 2, "", "indent with spaces, not tabs"},
	{duelWith("") + "---\nqueues: {}", 6, "", "second YAML document"},
	{duelWith("teams: [2]"), 5, "queues.duel.teams", "twice, first on line 3"},
	{duelWith("") + "  duel: {}", 6, "queues.duel", "twice, first on line 2"},
	{duelWith("team_gap: {60s: 1, 1m: 2}"), 5, "queues.duel.team_gap.1m", "same wait as 60s"},
	{duelWith("team_gap: .nan"), 5, "queues.duel.team_gap", "must be a number"},
	{duelWith("defaults: {clan: 76561198000000001}"), 5, "queues.duel.defaults.clan", "put it in quotes"},
	{"queues:\n  a:\n    rating_gap: 1\n    teams:\n    - 1\n    - size: 4\n      min_size: 5", 7, "queues.a.teams[1].min_size", ""},
	{"queues:\n  a:\n    rating_gap: 1\n    teams:\n    - size: 4\n      min_size: 2.5", 6, "queues.a.teams[0].min_size", "whole"},
	{duelWith("rules:\n    - same: a\n    - gap: b"), 7, "queues.duel.rules[1]", ""},
	{duelWith("rules:\n    - same: a\n    - {same: b, different: c}"), 7, "queues.duel.rules[1]", ""},
	{duelWith("rules:\n    - same: a\n      max: 3"), 7, "queues.duel.rules[0].max", ""},
	{duelWith("rules:\n    - count: {attribute: a, in: [b]}\n      min: 3"), 7, "queues.duel.rules[0].min", ""},
	{duelWith("rules:\n    - max: 1\n      count: {attribute: a, in: []}"), 7, "queues.duel.rules[0].count", ""},
	{duelWith("defaults:\n      level: 1\n      rating: high"), 7, "queues.duel.defaults.rating", "number"},
	{duelWith("<<: 5"), 5, "queues.duel.<<", "alias of a map"},
	{duelWith("min_players: 3\n    on_timeout: start"), 5, "queues.duel.min_players", ""},
	{duelWith("roles: [a, b, c]"), 5, "queues.duel.roles", ""},
	{duelWith("script: missing.lua"), 5, "queues.duel.script", "missing.lua"},
	{duelWith("") + "default_queue: moba", 6, "default_queue", `one of duel, not "moba"`},
}

func TestErrorsGiveFileLineAndKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "muster.yaml")
	for _, m := range append(otherMistakes, shapeMistakes...) {
		for _, newline := range []string{"\n", "\r\n"} {
			write(t, path, strings.ReplaceAll(m.text, "\n", newline))
			_, err := Load(path)
			fault, ok := errors.AsType[*Error](err)
			place := fmt.Sprintf("%s:%d: %s", path, m.line, m.key)
			if !ok || !strings.HasPrefix(err.Error(), place) || !strings.Contains(fault.Cause, m.cause) {
				t.Errorf("%q:\ngot  %v\nwant %s ... %s", m.text, err, place, m.cause)
			}
		}
	}
}

func TestCutOffJSONIsAnError(t *testing.T) {
	const whole = `{"queues": {"duel": {"teams": [1, 1], "rating_gap": 50, "max_wait": "90s"}}}`
	for length := range len(whole) {
		if _, err := Parse([]byte(whole[:length])); err == nil {
			t.Errorf("%q was accepted", whole[:length])
		}
	}
}

func TestUnreadableFilesAreNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "muster.yaml")
	if _, err := Load(path); !errors.Is(err, os.ErrNotExist) || !strings.Contains(err.Error(), path) {
		t.Errorf("missing file: %v", err)
	}
	write(t, path, everyKey+strings.Repeat("\n", maxFileBytes))
	if _, err := Load(path); err == nil || !strings.Contains(err.Error(), path+" is over the limit") {
		t.Errorf("large file: %v", err)
	}
}

func TestBuiltin(t *testing.T) {
	cfg := Builtin()
	assertEqual(t, sortedNames(cfg.Queues), "duel, moba, royale, squad")
	assertEqual(t, cfg.Queues["squad"].Rules.TargetWait, 10*time.Second)
	assertEqual(t, cfg.Queues[cfg.DefaultQueue].Rules.Teams, []int{25})
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey)
	f.Add(everyShapeAndRule)
	for _, m := range append(otherMistakes, shapeMistakes...) {
		f.Add(m.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cfg, err := Parse([]byte(text))
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("%v is not an *Error", err)
			}
			return
		}
		for name, queue := range cfg.Queues {
			if _, err := matcher.New(queue.Rules); err != nil {
				t.Fatalf("queue %s was accepted, but: %v", name, err)
			}
		}
	})
}
