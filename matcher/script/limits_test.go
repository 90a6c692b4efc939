package script

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/muster/muster/matcher"
)

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAScriptThatHoardsStartsAfresh(t *testing.T) {
	for name, hoard := range map[string]string{
		"a list of tables":  `for i = 1, 2000 do kept[#kept + 1] = {i} end`,
		"a set":             `for i = 1, 2000 do kept[calls * 1e4 + i] = true end`,
		"a growing string":  `kept[calls % 20] = (kept[calls % 20] or "") .. ("x"):rep(1e5)`,
		"closures":          `for i = 1, 2000 do local before = chain chain = function() return before end end`,
		"the helpers":       `require("muster")[calls] = ("x"):rep(1e6)`,
		"a metatable":       `kept = setmetatable({}, {kept, ("x"):rep(1e6)})`,
		"pattern iterators": `kept[calls] = ("x"):rep(1e6):gmatch("y")`,
	} {
		s := load(t, "local kept, calls, chain = {}, 0 function score() calls = calls + 1; "+hoard+" return calls end", testRules)
		before, most := heapInUse(), 0
		for want := 1.0; ; want++ {
			if got, err := s.Score(duo()); got != want || want > 1000 {
				t.Fatalf("%s: call %v gave %v, %v", name, want, got, err)
			}
			if count, _ := s.Failures(); count > 0 {
				break
			}
			if s.running.measuredBytes+s.running.state.Allocated() > maxKeptBytes*15/16 && most == 0 {
				most = heapInUse() - before
			}
		}
		_, first := s.Failures()
		wantError(t, first, "rules.lua: has kept over 16 MiB")
		if got, err := s.Score(duo()); got != 1 || most > 2*maxKeptBytes {
			t.Errorf("%s: held %d bytes near the limit, and then gave %v, %v", name, most, got, err)
		}
	}
}

func TestAScriptKeepsWhatFits(t *testing.T) {
	for name, work := range map[string]string{
		"garbage":             `local text = ("x"):rep(1e6)`,
		"one string in many":  `kept[calls] = big; big:rep(1)`,
		"parts of long texts": `kept[calls] = ("x"):rep(1e6):sub(1, 9)`,
		"sparse keys":         `seen = {} seen[tonumber(team.players[1].id)] = true kept[calls] = seen`,
	} {
		s := load(t, `local kept, calls, big = {}, 0, ("x"):rep(1e6) function score(team) calls = calls + 1; `+work+" return calls end", testRules)
		before := heapInUse()
		for call := 1; call <= 60; call++ {
			if got, err := s.Score(solo(strconv.Itoa(200_000 + call))); got != float64(call) {
				t.Fatalf("%s: call %d gave %v, %v", name, call, got, err)
			}
		}
		if held := heapInUse() - before; held > 4<<20 {
			t.Errorf("%s: holds %d bytes", name, held)
		}
		runtime.KeepAlive(s)
	}
}

func TestStepsFollowTheWork(t *testing.T) {
	stepsOf := func(body string) int {
		var took [2]int
		for i := range took {
			s := load(t, `local names, text = {}, ("x"):rep(64000) for i = 1, 5000 do names[i] = "n" .. i end
				function match(a) `+body+` return true end`, testRules)
			_, _ = s.Allows(duo(), nil, matcher.AsTeam)
			took[i] = s.Steps()
		}
		if took[0] != took[1] {
			t.Errorf("%s: took %d steps and then %d", body, took[0], took[1])
		}
		return took[0]
	}
	for body, want := range map[string][2]int{
		``: {5, 40},
		`for _, name in ipairs(names) do if name == "ana" then return false end end`: {10_000, 40_000},
		`table.concat(names)`:     {5000, 20_000},
		`text:upper()`:            {4000, 40_000},
		`text:find("y", 1, true)`: {1000, 10_000},
		`pcall(error)`:            {50, 500},
		`while true do end`:       {callSteps, callSteps + 500},
		`text:rep(1e6)`:           {callSteps, callSteps + 500},
	} {
		if got := stepsOf(body); got < want[0] || got > want[1] {
			t.Errorf("%s: took %d steps, want %d to %d", body, got, want[0], want[1])
		}
	}
}

// BenchmarkLimit times one call that runs out of steps, for each kind of work.
func BenchmarkLimit(b *testing.B) {
	for _, c := range []struct{ name, work string }{
		{"empty", ``},
		{"arithmetic", `n = (n * 3 + 1) % 1000`},
		{"calls", `n = same(n)`},
		{"scan", `for _, name in ipairs(names) do if name == "ana" then n = 0 end end`},
		{"lookups", `n = n % 5000 + 1 local found = set[names[n]]`},
		{"pairs", `for name in pairs(set) do end`},
		{"tables", `local t = {n, x = n}`},
		{"append", `list[#list + 1] = n`},
		{"sparse", `n = n + 7 list[n + 200000] = true`},
		{"shift", `table.insert(list, 1, n)`},
		{"sort", `table.sort({unpack(names, 1, 50)})`},
		{"closures", `local k = n local f = function() return k end`},
		{"concat", `local s = "p" .. n .. ":" .. 0.1`},
		{"format", `local s = ("%d %.2f %s"):format(n, 0.3, "x")`},
		{"tonumber", `tonumber("x12")`},
		{"backtrack", `text:find(".-.-.-y")`},
		{"gsub", `text:gsub("%a", "%0%0")`},
		{"power", `local p = 10 ^ (n / 400)`},
		{"errors", `pcall(function() return n.x end)`},
		{"players", `local id = a.players[1].id`},
		{"latency", `local ms = a.players[1].latency_ms`},
		{"values", `m.values(a, "level")`},
	} {
		b.Run(c.name, func(b *testing.B) {
			s := load(b, `local m, names, set, text = require "muster", {}, {}, ("x"):rep(200)
				for i = 1, 5000 do names[i] = "n" .. i * 7919 % 5003 set[names[i]] = true end
				local function same(x) return x end
				function match(a) local n, list = 1, {} while true do `+c.work+` end end`, testRules)
			team := duo()
			for b.Loop() {
				s.budget.reserve = fullReserve
				_, _ = s.Allows(team, nil, matcher.AsTeam)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(s.Steps()), "ns/step")
		})
	}
}
