package script

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
)

var testRules = matcher.Rules{
	Teams:       []int{4, 4},
	Roles:       []string{"tank", "dps", "dps", "healer"},
	RoleWeights: map[string]float64{"tank": 3, "dps": 1, "healer": 2},
}

func member(id string, rating float64, tier int, seat string, roles ...string) matcher.Member {
	return matcher.Member{Player: matcher.Player{ID: id, Rating: rating, Tier: tier, Roles: roles}, Role: seat, Ticket: "t-" + id}
}

func duo() *matcher.Group {
	ana := member("ana", 100, -1, "tank", "tank", "dps")
	ana.Attributes = map[string][]string{"level": {attribute.Number(7.5)}, "maps": {"dunes", "metro", "7"}}
	ana.Wait, ana.LatencyMS = 500*time.Millisecond, map[string]float64{"eu": 30}
	return &matcher.Group{
		Name: "red", Region: "eu", Forced: true,
		Members:    []matcher.Member{ana, member("bob", 200, 4, "healer", "healer")},
		Capacity:   4,
		Rating:     150,
		Attributes: map[string][]string{"maps": {"dunes", "metro"}, "build": {"1.5"}, "season": {attribute.Number(3)}},
		Wait:       1500 * time.Millisecond,
	}
}

func solo(id string) *matcher.Group {
	return &matcher.Group{Members: []matcher.Member{member(id, 50, 0, "")}, Capacity: 4, Rating: 50}
}

func write(tb testing.TB, source string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "rules.lua")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func load(tb testing.TB, source string, rules matcher.Rules) *Script {
	tb.Helper()
	s, err := Load(write(tb, source), rules)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got error %v, want one line with %q", err, want)
	}
}

func TestLoadErrorsGiveFileAndLine(t *testing.T) {
	for source, want := range map[string]string{
		"\nfunction match(a b) end":                 `rules.lua:2: syntax error near "b"`,
		"function match()\r\n  return true\r\n\r\n": "rules.lua:2: syntax error at the end of the file",
		"\n\nbreak":             "rules.lua:3: no loop to break",
		"\nlocal x = nil + 1":   "rules.lua:2: attempt to perform arithmetic on a nil value",
		"\n\nwhile true do end": "rules.lua:3: ran out of steps",
		"return pcall(function() repeat until false end)": "rules.lua:1: ran out of steps",
		"goto done\n::done::":                             "rules.lua:1: Lua 5.1 has no goto",
		"x = 1e;":                                         `rules.lua:1: malformed number near "1e`,
		"function match() return ... end":                 "rules.lua:1: cannot use '...' outside",
		"x = " + strings.Repeat("not ", 5000) + "y":       "rules.lua:1: the code nests more than",
		`require "os"`:                                    `rules.lua:1: module "os" is not available`,
		"score = 3":                                       "rules.lua: score is a number, and must be a function",
		"local function match() end":                      "rules.lua: defines none",
		"":                                                "rules.lua: defines none",
	} {
		_, err := Load(write(t, source), testRules)
		wantError(t, err, want)
	}
	if _, err := Load(filepath.Join(t.TempDir(), "absent.lua"), testRules); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestFileAsWindowsSavesIt(t *testing.T) {
	s := load(t, "\ufeff-- rules\r\n\r\nfunction score(team)\r\n  return 7\r\nend\r\n", testRules)
	if got, err := s.Score(duo()); got != 7 || err != nil {
		t.Errorf("score = %v, %v", got, err)
	}
	if want := (matcher.Hooks{Score: true}); s.Defines() != want {
		t.Errorf("Defines() = %+v", s.Defines())
	}
}

func TestWhatAScriptSees(t *testing.T) {
	for _, claim := range []string{
		`relation == "opponents" and a.wait == 1.5 and a.rating == 150 and b.rating == 50`,
		`#a.players == 2 and #b.players == 1 and a.players[2].id == "bob" and a.players[2].ticket == "t-bob"`,
		`a.players[1].rating == 100 and a.players[1].tier == -1 and a.players[1].roles[2] == "dps"`,
		`a.players[2].seat == "healer" and b.players[1].seat == nil and #b.players[1].roles == 0`,
		`a.attributes.maps[2] == "metro" and next(a.attributes) == "build" and next(b.attributes) == nil`,
		`a.attributes.build[1] == "1.5" and a.attributes.season[1] == 3`,
		`a.players[1].attributes.level[1] == 7.5 and a.players[1].attributes.maps[3] == "7" and a.players[2].attributes.level == nil`,
		`a.players[1].wait == 0.5 and a.players[1].latency_ms.eu == 30 and next(a.players[2].latency_ms) == nil`,
		`a.name == "red" and a.region == "eu" and a.forced and b.name == nil and b.region == nil and b.forced == false`,
		`m.values(a, "level")[1] == 7.5 and m.values(a, "level")[2] == false and m.values(a, "maps")[1] == "dunes"`,
		`#m.lists(a, "maps")[1] == 3 and #m.lists(a, "maps")[2] == 0`,
		`a.players == a.players and a.players[1] == a.players[1] and a.players[1] ~= b.players[1]`,
		`m.size(a) == 2 and m.tickets(a) == 2 and m.capacity(a) == 4 and m.min_tier(a) == -1 and m.max_tier(a) == 4`,
		`m.role_bitmap(a) == 7 and m.role_bitmap(a, 1) == 5 and m.role_bitmap(b, 1) == 7`,
		`m.weighted_score(a) == 140 and m.weighted_score(a, {tank = 1, healer = 3}) == 175 and m.weighted_score(b) == 50`,
		`m.band(12, 10) == 8 and m.bor(1, 2, 8) == 11 and m.bxor(12, 10) == 6 and m.bnot(0) == 2^32 - 1`,
		`m.lshift(1, 31) == 2^31 and m.lshift(1, 32) == 0 and m.rshift(12, 2) == 3 and m.popcount(-1) == 32`,
		`("a" .. 1 .. "b"):upper():rep(2) == "A1BA1B" and ("eu-west"):match("(.-)%-(.*)") == "eu"`,
		`table.concat({1, 2}, ",") == "1,2" and math.huge == 1/0 and ({[60000000] = true})[60000000]`,
		`tostring({}) == "table: 0x00000001" and tostring(a) == "userdata: 0x00000002" and tostring(1) == "1" and print("x") == nil`,
		`not (io or os or debug or package or coroutine or dofile or loadfile or load or loadstring or getfenv or string.dump)`,
	} {
		s := load(t, `local m = require "muster" function match(a, b, relation) return `+claim+` end`, testRules)
		if holds, err := s.Allows(duo(), solo("cy"), matcher.Opponents); !holds {
			t.Errorf("%s: false, error %v", claim, err)
		}
	}
}

func TestAllowSeesEveryTeam(t *testing.T) {
	s := load(t, `local m = require "muster"
		function allow(teams)
			local empty = teams[2]
			assert(#teams == 3 and #empty.players + m.min_tier(empty) + m.max_tier(empty) + m.weighted_score(empty) == 0)
			return teams[1].name == "red" and teams[3].players[1].id == "cy"
		end`, testRules)
	if want := (matcher.Hooks{AllowsMatch: true}); s.Defines() != want {
		t.Errorf("Defines() = %+v", s.Defines())
	}
	for id, want := range map[string]bool{"cy": true, "di": false} {
		if got, err := s.AllowsMatch([]matcher.Group{*duo(), {}, *solo(id)}); got != want || err != nil {
			t.Errorf("with %s: %v, %v", id, got, err)
		}
	}
}

// The package lua checks many more against the lua5.1 program. These need no tool.
func TestAnswersAreLua51s(t *testing.T) {
	for body, want := range map[string]float64{
		`local low, high = 1900, 1000 if low > high then low, high = high, low end return high - low`: 900,
		`local n = 0 local function add() n = n + 1 end pcall(error) add() return n`:                  1,
		`local t = {3, 1, 2} t[#t] = nil table.sort(t) return table.remove(t)`:                        3,
		`local t = {} for i = 1, 2600 do t[i] = "x" end return #table.concat(t, ",")`:                 5199,
		`return tonumber("1e3") + "010"`:                                                              1010,
		`return (("concat cat"):find("%f[%w]cat"))`:                                                   8,
		`return math.floor(8 ^ (1 / 3)) + math.floor(math.log10(1000))`:                               5,
	} {
		if got, err := load(t, "function score() "+body+" end", testRules).Score(duo()); got != want {
			t.Errorf("%s: got %v, %v, want %v", body, got, err, want)
		}
	}
}

func TestAGroupOrPlayerLastsForOneCall(t *testing.T) {
	cached := load(t, `local ratings = {}
		function score(team)
			local player = team.players[1]
			ratings[team], ratings[player] = ratings[team] or team.rating, ratings[player] or player.rating
			return ratings[team] + ratings[player]
		end`, testRules)
	for group, want := range map[*matcher.Group]float64{duo(): 250, solo("cy"): 100} {
		if got, err := cached.Score(group); got != want {
			t.Errorf("a cache by group and player gave %v, %v, want %v", got, err, want)
		}
	}
	for _, value := range []string{"team", "team.players[1]"} {
		s := load(t, "function score(team) kept = kept or "+value+" return kept.rating end", testRules)
		if _, err := s.Score(duo()); err != nil {
			t.Fatal(err)
		}
		_, err := s.Score(duo())
		wantError(t, err, "cannot be kept from one call to the next")
	}
}

func TestSortingThePlayersDoesNotReachTheNextCall(t *testing.T) {
	s := load(t, `function score(team)
		local first = team.players[1].rating
		table.sort(team.players, function(x, y) return x.rating > y.rating end)
		return 1000 * #team.players + first + team.players[1].rating
	end`, testRules)
	for i, group := range []*matcher.Group{duo(), duo(), solo("cy"), duo()} {
		if got, err := s.Score(group); got != []float64{2300, 2300, 1100, 2300}[i] {
			t.Errorf("call %d: %v, %v", i, got, err)
		}
	}
}

func TestAMistakeRefusesOnlyItsCandidate(t *testing.T) {
	const loop = "ran out of steps"
	for mistake, want := range map[string]string{
		`error("no")`:                          "rules.lua:3: no",
		`error({})`:                            "rules.lua: raised a table",
		`return 1`:                             "rules.lua:1: match returned 1, and must return true or false",
		`return`:                               "match returned nil",
		`return a.tier`:                        `rules.lua:3: a group has no field "tier"`,
		`return a.players[1].elo`:              `a player has no field "elo"`,
		`a.rating = 1`:                         "read-only",
		`return require("muster").size(b)`:     "expected a group, got nil",
		`return require("muster").bor(1, 0.5)`: "whole number",
		`return math.random() < 2`:             "math.random is not available",
		`local function f() return 1 + f() end f()`:                                         "stack overflow",
		`local function f() return f() end f()`:                                             loop,
		`while true do end`:                                                                 "rules.lua:3: " + loop,
		`while true do pcall(function() while true do end end) end`:                         loop,
		`return pcall(function() while true do end end)`:                                    loop,
		`return xpcall(function() while true do end end, function() while true do end end)`: loop,
		`local s = "x" while true do s = s .. s end`:                                        loop,
		`local s = "xx" while true do s = s:gsub(".", s) end`:                               loop,
		`local s = "xx" while true do s = string.format("%s%s", s, s) end`:                  loop,
		`local s = "xx" while true do s = table.concat({s, s}) end`:                         loop,
		`local t = {} while true do table.insert(t, 1, 0) end`:                              loop,
		`return ("x"):rep(1e12)`:                                                            loop,
		`return ("x"):rep(200):find(".-.-.-.-.-.-y")`:                                       loop,
		`return ("a"):rep(40):find(("a*"):rep(12) .. "b")`:                                  loop,
		`return ("a"):rep(3000):find("%w*[a-z]+%w-b")`:                                      loop,
		`local t = {} for i = 1, 1e9 do t[i] = {[200000] = i} end`:                          loop,
		`local function f(...) return f(1, ...) end f()`:                                    loop,
		`return tostring(setmetatable({}, {__tostring = tostring}))`:                        "stack overflow",
		`return unpack({}, 1, 1e9)`:                                                         "too many results",
	} {
		t.Run(mistake, func(t *testing.T) {
			s := load(t, "function match(a, b)\nif a.players[1].id == 'bad' then\n"+mistake+"\nend return true end", testRules)
			for range 2 {
				allowed, err := s.Allows(solo("bad"), nil, matcher.AsTeam)
				wantError(t, err, want)
				if good, err := s.Allows(duo(), nil, matcher.AsTeam); allowed || !good {
					t.Errorf("bad allowed: %v; good allowed: %v, %v", allowed, good, err)
				}
			}
			count, first := s.Failures()
			if wantError(t, first, want); count != 2 {
				t.Errorf("%d failures, want 2", count)
			}
		})
	}
}

func TestNumbersOutOfRangeAreRefused(t *testing.T) {
	for _, result := range []string{"0/0", "1/0", "-math.huge", "'0.5'", "nil", "true"} {
		s := load(t, "function score() return "+result+" end elo = score", testRules)
		_, err := s.Score(duo())
		wantError(t, err, "must return a finite number")
		_, err = s.WinChance(duo(), duo())
		wantError(t, err, "must return a number from 0 to 1")
	}
	s := load(t, "function elo(a, b) return a.rating / b.rating end", testRules)
	if chance, err := s.WinChance(solo("cy"), duo()); math.Abs(chance-1.0/3) > 1e-9 {
		t.Errorf("chance = %v, %v", chance, err)
	}
	_, err := s.WinChance(duo(), solo("cy"))
	wantError(t, err, "elo returned 3")
}

func TestCompatibleGivesAWait(t *testing.T) {
	const never = time.Duration(math.MaxInt64)
	for result, want := range map[string]time.Duration{"true": 0, "-1": 0, "1.5": 1500 * time.Millisecond, "false": never, "math.huge": never} {
		if got, err := load(t, "function compatible() return "+result+" end", testRules).Compatible(duo(), duo()); got != want || err != nil {
			t.Errorf("%s gave %v, %v", result, got, err)
		}
	}
	for _, result := range []string{"nil", "0/0", "'5'"} {
		_, err := load(t, "function compatible() return "+result+" end", testRules).Compatible(duo(), duo())
		wantError(t, err, "must return true, false or a number of seconds")
	}
}

func TestAScriptThatKeepsLoopingGetsFewSteps(t *testing.T) {
	s := load(t, `turns = 0
		function match() while true do turns = turns + 1 end end
		function score() for i = 1, 300 do end return turns end`, testRules)
	if _, err := s.Score(duo()); err != nil {
		t.Fatal(err)
	}
	const calls = 5000
	for range calls {
		if allowed, err := s.Allows(duo(), nil, matcher.AsTeam); allowed || err == nil {
			t.Fatal("an endless loop was allowed")
		}
	}
	if turns, err := s.Score(duo()); err != nil || turns/calls > 300 {
		t.Errorf("%v turns a call, error %v", turns/calls, err)
	}
}

func TestPairsRepeatsItsOrder(t *testing.T) {
	const source = `function match()
		local names = ""
		for _, t in ipairs{_G, math, string, table, require "muster"} do
			for name in pairs(t) do names = names .. name end
		end
		error(names, 0)
	end`
	names := func() string {
		_, err := load(t, source, testRules).Allows(duo(), nil, matcher.AsTeam)
		_, after, _ := strings.Cut(err.Error(), "rules.lua")
		return after
	}
	if first, second := names(), names(); first != second || !strings.Contains(first, "popcount") {
		t.Errorf("%s\n%s", first, second)
	}
}

func BenchmarkCall(b *testing.B) {
	shipped, err := Load(shippedScript, testRules)
	if err != nil {
		b.Fatal(err)
	}
	looping, team := load(b, "function match() while true do end end", testRules), duo()
	team.Members[0].Tier = 3
	for _, call := range []struct {
		name     string
		script   *Script
		relation matcher.Relation
	}{
		{"teammates", shipped, matcher.Teammates}, {"team", shipped, matcher.AsTeam},
		{"opponents", shipped, matcher.Opponents}, {"endless", looping, matcher.AsTeam},
	} {
		b.Run(call.name, func(b *testing.B) {
			for b.Loop() {
				_, _ = call.script.Allows(team, team, call.relation)
			}
		})
	}
	b.Run("score", func(b *testing.B) {
		for b.Loop() {
			_, _ = shipped.Score(team)
		}
	})
}
