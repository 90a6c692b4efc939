package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/muster/muster/codec"
)

// A toolCase is a command whose input has a size, such as a number of queues or of rules.
type toolCase struct {
	name string
	size int
	// prepare writes the command's input, and returns its arguments.
	prepare func(b *testing.B, size int) string
	// prints is a pattern that only a command which has done its work matches.
	prints string
}

// numbered joins count copies of a text, in which $I counts from 1.
func numbered(text string, count int, separator string) string {
	copies := make([]string, count)
	for i := range copies {
		copies[i] = strings.ReplaceAll(text, "$I", strconv.Itoa(i+1))
	}
	return strings.Join(copies, separator)
}

func writeInput(b *testing.B, name, text string) {
	b.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
}

// withConfig prepares a command that reads the config which yaml makes. In the command, $N is the size.
func withConfig(command string, yaml func(size int) string) func(*testing.B, int) string {
	return func(b *testing.B, size int) string {
		b.Helper()
		writeInput(b, "muster.yaml", yaml(size))
		writeInput(b, "rules.lua", `function compatible(a, b) return math.abs(a.rating - b.rating) < 150 or 20 end`)
		return strings.ReplaceAll(command, "$N", strconv.Itoa(size)) + " --config muster.yaml"
	}
}

func withRuleSet(rulesAndTeams func(size int) string) func(*testing.B, int) string {
	return func(b *testing.B, size int) string {
		b.Helper()
		attributes := numbered(`{"name": "skill$I", "type": "number"}`, size, ",")
		writeInput(b, "rules.json", `{"playerAttributes": [`+attributes+`], `+rulesAndTeams(size)+`}`)
		return "import flexmatch rules.json --queue arena --out arena.yaml"
	}
}

// withMatches stores 200 matches of size players.
func withMatches(flags string) func(*testing.B, int) string {
	return func(b *testing.B, size int) string {
		b.Helper()
		store := newEventStore(b)
		var batch []*nats.Msg
		for id := range strings.FieldsSeq(numbered("m$I", 200, " ")) {
			match := pastDuel(codec.MatchFormed, time.Now(), id, strings.Fields(numbered(id+"-p$I", size, " "))...)
			batch = append(batch, store.message(id, codec.MessagePack, match))
		}
		_, err := jetstreamext.PublishMsgBatch(b.Context(), store.js, batch)
		store.check(err)
		return "history --server " + store.url + " " + flags
	}
}

const (
	richQueue = `{teams: [{count: 2, size: 4, min_size: {20s: 3}}], rating_gap: {0s: 20, 60s: 300}, script: rules.lua,
    rules: [{same: maps, until: 30s}, {gap: level, max: {0s: 20, 30s: 50}}, {count: {attribute: class, in: [medic]}, within: team, max: 2}]}`
	twoSides = `"teams": [{"name": "side", "minPlayers": 3, "maxPlayers": 3, "quantity": 2}]`
	// richTraffic is for richQueue, and its ratings are the default ones.
	richTraffic = " --rating-deviation 50 --parties 3,1 --attributes maps=3 --player-attribute level=1..50 --player-attribute class=medic:1,other:3" +
		" --own-range 80 --leavers 0.1"
)

func richQueues(count int) string { return "queues:\n" + numbered("  q$I: "+richQueue, count, "\n") }

func oneRichQueue(int) string { return richQueues(1) }

var toolCases = []toolCase{
	{"check/queues", 100, withConfig("check", richQueues), `is valid`},
	{"check/values", 100, withConfig("check", func(size int) string {
		return "queues: {q: {teams: [5, 5], rating_gap: 100, rules: [" +
			numbered("{count: {attribute: class$I, in: ["+numbered("v$I", size, ", ")+"]}, max: 1}", 30, ", ") + "]}}"
	}), `is valid`},
	{"import/rules", 20, withRuleSet(func(size int) string {
		return twoSides + `, "rules": [` + numbered(`{"name": "r$I", "type": "distance", "maxDistance": $I,
			"measurements": ["avg(teams[*].players.attributes[skill$I])"], "referenceValue": "avg(flatten(teams[*].players.attributes[skill$I]))"}`, size, ",") + `]`
	}), `Wrote arena.yaml`},
	{"import/teams", 10, withRuleSet(func(size int) string {
		return `"teams": [` + numbered(`{"name": "t$I", "minPlayers": 1, "maxPlayers": 2}`, size, ",") + `], "rules": [` + numbered(`{"name": "r$I",
			"type": "comparison", "operation": ">=", "measurements": ["teams[t$I].players.attributes[skill$I]"], "referenceValue": $I}`, size, ",") + `]`
	}), `Wrote arena.yaml`},
	{"import/steps", 10, withRuleSet(func(size int) string {
		steps := numbered(`{"waitTimeSeconds": $I, "value": $I0}`, size, ",")
		return twoSides + `, "rules": [` + numbered(`{"name": "r$I", "type": "batchDistance", "batchAttribute": "skill$I", "maxDistance": 5}`, 10, ",") +
			`], "expansions": [` + numbered(`{"target": "rules[r$I].maxDistance", "steps": [`+steps+`]}`, 10, ",") + `]`
	}), `Wrote arena.yaml`},
	{"history/seats", 10, withMatches(""), `m200`},
	{"history/seats-json", 10, withMatches("--json"), `m200-p10`},
	{"history/seats-player", 10, withMatches("--player m200-p10"), `m200-p10`},
	{"simulate/rate", 5, withConfig("simulate --duration 1m --rate $N"+richTraffic, oneRichQueue), `(?i)matched`},
	{"simulate/minutes", 1, withConfig("simulate --duration $Nm --rate 5"+richTraffic, oneRichQueue), `(?i)matched`},
	{"simulate/also", 2, func(b *testing.B, size int) string {
		b.Helper()
		return withConfig("simulate -q q0 --duration 2m --rate 10 --rating-deviation 50 --also "+numbered("q$I", size, ","), func(int) string {
			return "queues:\n  q0: &q {teams: [2, 2], target_wait: 10s}\n" + numbered("  q$I: *q", size, "\n")
		})(b, size)
	}, `(?i)matched`},
	{"tune/minutes", 1, withConfig("tune --wait 10s --duration $Nm --rate 5 --rating-deviation 50", func(int) string {
		return "queues: {q: {teams: [1, 1], rating_gap: 100, rules: [{same: maps, until: 30s}]}}"
	}), `rating_gap`},
}

// BenchmarkTools runs each command in this process, on an input of the usual size and on one of ten times that.
func BenchmarkTools(b *testing.B) {
	for _, c := range toolCases {
		for _, size := range []int{c.size, 10 * c.size} {
			b.Run(fmt.Sprint(c.name, "=", size), func(b *testing.B) {
				b.Chdir(b.TempDir())
				command, err := newParser(b.Context()).Parse(strings.Fields(c.prepare(b, size)))
				if err != nil {
					b.Fatal(err)
				}
				b.ReportAllocs()
				printed := captureOutput(b, func() {
					for b.Loop() {
						if err := command.Run(); err != nil {
							b.Fatal(err)
						}
					}
				})
				if !regexp.MustCompile(c.prints).Match(printed) {
					b.Fatalf("wanted %q in:\n%.2000s", c.prints, printed)
				}
			})
		}
	}
}

func captureOutput(b *testing.B, work func()) []byte {
	b.Helper()
	file, err := os.Create("output")
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = file
	work()
	printed, err := os.ReadFile(file.Name())
	if err != nil {
		b.Fatal(err)
	}
	return printed
}
