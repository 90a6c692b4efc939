//go:build unix

package shipped

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

// crowd is solo players who join at the start, beside the recipe's own player, ana.
type crowd struct {
	count int
	name  string
	// fields are each player's, and queue is the recipe's unless it is given.
	fields, queue string
}

// outcome is a match as [describeMatch] puts it, and when it is due.
type outcome struct {
	after time.Duration
	match string
}

func (o outcome) String() string { return fmt.Sprintf("%s %s;", o.after, o.match) }

// slack is how long a match may be held for a closer one, with no target_wait.
const slack = 15 * time.Second

func platform(name, maps string) string {
	return fmt.Sprintf(`"rating": 1500, "attributes": {"platform": %q, "maps": %q}`, name, maps)
}

func roles(role string) string { return fmt.Sprintf(`"rating": 1500, "roles": [%q]`, role) }

func having(attributes string) string { return `"rating": 1500, "attributes": {` + attributes + `}` }

var recipeCases = []struct {
	queue, name string
	crowds      []crowd
	want        []outcome
}{
	{"skirmish", "crossplay off, then bots", []crowd{{count: 8, name: "pc", fields: platform("pc", "dunes")}},
		[]outcome{{0, "skirmish maps=dunes: 2 x [4 pc]"}, {90 * time.Second, "skirmish maps=dunes,metro: [4 open] [ana, 3 open]"}}},
	{"skirmish", "any map", []crowd{{count: 7, name: "pad", fields: platform("console", "docks")}},
		[]outcome{{30 * time.Second, "skirmish: [4 pad] [ana, 3 pad]"}}},
	{"skirmish", "three a side", []crowd{{count: 5, name: "pad", fields: platform("console", "metro")}},
		[]outcome{{45 * time.Second, "skirmish maps=metro: [3 pad, 1 open] [ana, 2 pad, 1 open]"}}},
	{"ranked", "autofill", []crowd{
		{count: 1, name: "m", fields: roles("mid")}, {count: 2, name: "t", fields: roles("top")},
		{count: 2, name: "j", fields: roles("jungle")}, {count: 4, name: "b", fields: roles("bot")},
	}, []outcome{{2 * time.Minute, "ranked: [ana:mid, b:bot, b:support, j:jungle, t:top] [b:bot, b:support, j:jungle, m:mid, t:top]"}}},
	{"trios", "no fill", []crowd{{count: 42, name: "p", fields: `"rating": 1500`}},
		[]outcome{{time.Minute, "trios: 5 x [3 open] 14 x [language=en, 3 p] [language=pt, ana]"}}},
	{"horror", "as the killer", []crowd{{count: 4, name: "s", fields: having(`"side": "survivor"`)}},
		[]outcome{{0, "horror: [killer, ana] [survivors, 4 s]"}}},
	{"horror", "as one of three survivors", []crowd{{count: 1, name: "k", fields: having(`"side": "killer"`)}, {count: 2, name: "s", fields: having(`"side": "survivor"`)}},
		[]outcome{{time.Minute, "horror: [killer, k] [survivors, ana, 2 s, 1 open]"}}},
	{"chess", "own range", []crowd{
		{count: 1, name: "weaker", fields: `"rating": 1499, "attributes": {"clock": "5+0"}`},
		{count: 1, name: "slower", fields: having(`"clock": "15+10"`)},
		{count: 1, name: "stronger", fields: `"rating": 1510, "attributes": {"clock": "3+2"}`},
	}, []outcome{{0, "chess clock=3+2: [ana] [stronger]"}}},
	{"chess", "no rematch", []crowd{{count: 1, name: "bob", fields: having(`"clock": "5+0"`)}},
		[]outcome{{time.Minute, "chess clock=5+0: [ana] [bob]"}}},
	{"battleground", "a small faction", []crowd{
		{count: 12, name: "n", fields: having(`"faction": "north"`)},
		{count: 3, name: "s", fields: having(`"faction": "south"`)},
		{count: 2, name: "healer", fields: having(`"faction": "south", "class": "healer"`)},
	}, []outcome{{0, "battleground: [faction=north, ana, 4 n] [faction=south, 2 healer, 3 s]"}}},
	{"singles", "the other playlist", []crowd{{count: 3, name: "d", fields: `"attributes": {"doubles_skill": 1100}`, queue: "doubles"}},
		[]outcome{{0, "doubles: [2 d] [ana, d]"}}},
}

func TestRecipesFormTheMatchesThatTheyDescribe(t *testing.T) {
	t.Parallel()
	for recipe := range slices.Chunk(readPage(t, "docs/recipes.md").blocks, 2) {
		cfg, isTested := rig.Must(config.Parse([]byte(recipe[0].code))), false
		for _, c := range recipeCases {
			queue, isItsRecipe := cfg.Queues[c.queue]
			if !isItsRecipe {
				continue
			}
			isTested = true
			t.Run(c.queue+"/"+c.name, func(t *testing.T) {
				got := play(t, cfg, traceOf(t, c.queue, recipe[1].code, c.crowds))
				if !slices.EqualFunc(got, c.want, func(got, want outcome) bool {
					return got.match == want.match && got.after >= want.after && got.after <= want.after+slack+queue.Rules.TargetWait
				}) {
					t.Errorf("got  %v\nwant %v", got, c.want)
				}
			})
		}
		if !isTested {
			t.Errorf("no case runs this recipe:\n%s", recipe[0].code)
		}
	}
}

func traceOf(t *testing.T, queue, anasJoin string, crowds []crowd) string {
	t.Helper()
	var trace bytes.Buffer
	add := func(queue, join string) {
		line := fmt.Sprintf(`{"at_ms": 0, "op": "join", "queue": %q, %s`, queue, strings.TrimPrefix(join, "{"))
		rig.Check(t, json.Compact(&trace, []byte(line)))
		trace.WriteByte('\n')
	}
	add(queue, anasJoin)
	for _, c := range crowds {
		for i := range c.count {
			// The first has the crowd's own name, so that a recipe can name them.
			add(cmp.Or(c.queue, queue), fmt.Sprintf(`{"players": [{"id": %q, %s}]}`, c.name+strings.Repeat("'", i), c.fields))
		}
	}
	return trace.String()
}

// play returns the matches of a trace, and for a queue with a ready check the first proposal.
func play(t *testing.T, cfg *config.Config, trace string) (matches []outcome) {
	t.Helper()
	var events bytes.Buffer
	if warnings, err := simulate.Replay(t.Context(), cfg, "trace", strings.NewReader(trace), &events); err != nil || len(warnings) > 0 {
		t.Fatal(warnings, err)
	}
	for line := range bytes.Lines(events.Bytes()) {
		var event codec.MatchEvent
		rig.Check(t, codec.Unmarshal(line, &event))
		if event.Event == codec.MatchFormed || event.Event == codec.MatchProposed {
			matches = append(matches, outcome{time.Duration(event.AtMS) * time.Millisecond, describeMatch(&event.Match)})
		}
	}
	return matches
}

// describeMatch leaves out what is drawn at random: the order of teams, and which of a crowd sits where.
func describeMatch(match *codec.Match) string {
	var teams []string
	for _, team := range match.Teams {
		var seats []string
		for _, seat := range team.Players {
			seats = append(seats, strings.TrimSuffix(strings.TrimRight(seat.ID, "'")+":"+seat.Role, ":"))
		}
		parts := slices.Concat(strings.Fields(team.Name), describeAttributes(team.Attributes), tally(seats, "%d %s"))
		if team.OpenSeats > 0 {
			parts = append(parts, fmt.Sprint(team.OpenSeats, " open"))
		}
		teams = append(teams, "["+strings.Join(parts, ", ")+"]")
	}
	heading := append([]string{match.Queue}, describeAttributes(match.Attributes)...)
	if match.Forced {
		heading = append(heading, "forced")
	}
	return strings.Join(heading, " ") + ": " + strings.Join(tally(teams, "%d x %s"), " ")
}

func describeAttributes(attributes codec.Attributes) (parts []string) {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		parts = append(parts, name+"="+strings.Join(attributes[name], ","))
	}
	return parts
}

// tally sorts items, and gives one that repeats with its count.
func tally(items []string, format string) (counted []string) {
	counts := map[string]int{}
	for _, item := range items {
		counts[item]++
	}
	for _, item := range slices.Sorted(maps.Keys(counts)) {
		if counts[item] > 1 {
			item = fmt.Sprintf(format, counts[item], item)
		}
		counted = append(counted, item)
	}
	return counted
}
