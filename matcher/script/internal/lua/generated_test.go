package lua

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var (
	cases = flag.Int("cases", 200, "how many programs of each kind to generate")
	seed  = flag.Uint64("seed", 1, "the seed of the generated programs")
)

// grammar gives the forms of each <symbol>. The first form of each must lead to an end.
type grammar map[string][]string

var symbol = regexp.MustCompile(`<[a-z]+>`)

func (g grammar) expand(random *rand.Rand, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		forms := g[strings.Trim(name, "<>")]
		form := forms[random.IntN(len(forms))]
		if depth <= 0 && symbol.MatchString(form) {
			form = forms[0]
		}
		return g.expand(random, form, depth-1)
	})
}

func words(text string) []string { return strings.Fields(text) }

var grammars = map[string]grammar{
	"statements": {
		"case": {`local a, b, c, t = 1, 2, 3, {4, 5, 6, x = 7} G = 8
			local function two(...) return 9, ... end
			local function run(d, e, ...) <s> <s> <s> <s> return d, e end
			show(run(10, 11, 12, 13)) show(a, b, c, t[1], t[2], t[3], t.x, G)`},
		"s": {
			"<v> = <e>;", "<v>, <v> = <e>, <e>;", "<v>, <v>, <v> = <v>, <v>, <v>;", "<v>, <v>, <v> = <m>;", "<v>, <v> = <e>, <e>, <m>;",
			"local <l> = <e>;", "local <l>, <l> = <m>;", "local <l>;", "show(<e>, <m>);", "do <s> <s> end",
			"if <c> then <s> elseif <c> then <s> else <s> end", "if <c> then return <e>, <m> end",
			"for <l> = 1, 2 do <s> if <c> then break end <s> end", "for <l>, <l> in ipairs{<n>, <m>} do <s> end",
			"local n = 0 repeat local <l> = <n> n = n + 1; until n > 1 or <c>;",
			"local function f(<l>, ...) <s> return <e> end <s> show(f(<e>, <e>));",
			"show((pcall(function(...) <s> error('x') end, <e>))) <s>",
			"local fs = {} for i = 1, 2 do local <l> = i fs[i] = function() <v> = <v> return <v>, i end end show(fs[1]()) show(fs[2]());",
		},
		"l": words("a b c d e"),
		"v": words("a b c d e G t[1] t[2] t[3] t.x"),
		"m": {"two(<e>)", "...", "(two())", "(...)", "unpack{<n>, <n>}", "select(2, <e>, ...)", "<e>"},
		"e": {"<v>", "<v>", "<n>", "<c>", "nil", "<e> and <e>", "<e> or <e>", "(<c> and <e> or <e>)", "(two(<e>))", "({<e>, <m>})[2]", "(<n> .. 'k' .. <n>)"},
		"n": {"(tonumber(<v>) or 0)", "2", "0.5", "3", "<n> + <n>", "<n> - <n>", "<n> * <n>", "<n> % 3", "<n> / 4", "- <n>", "(<n>)", "select('#', <m>)"},
		"c": {"<v> == <v>", "true", "false", "not <v>", "(<n> < <n>)", "(<n> >= <n>)", "((<e>) ~= (<e>))", "not (<c>)", "(<c> and <c>)", "(<c> or <c>)"},
	},
	"patterns": {
		"case": {`local s, p = "<t><t><t><t><t><t>", "<start><i><i><end>" show(s, p)
			show(s:find(p)) show(s:match(p, <at>)) show(s:find(p, <at>, true)) show(s:gsub(p, <r>)) show(s:gsub(p, "-", 1))
			for x, y in s:gmatch(p) do show(x, y) end`},
		"t":     append(words("a a b ab A 1 23 ( ) - _ . % ] ^ é x(y)"), " ", ""),
		"start": {"", "", "", "^"},
		"end":   {"", "", "", "$"},
		"i":     {"<k>", "<k><q>", "<k><q>", "(<k><q>)", "(<i><i>)", "()", "%b()", "%f[%w]", "%f[^a]", "(<k>)%1", ""},
		"k":     words("a b . %a %d %s %w %p %u %l %x %c %A %S %W %. %% %( %- [ab] [^a] [a-z] [%d_] []] [^%s%p] [a-] [%a-z] ] 1"),
		"q":     words("* + - ?"),
		"at":    words("1 2 0 -1 -3 5 40 -40"),
		"r":     {`"{%0}"`, `"%1%%"`, `""`, `7`, `{a = "A", b = false, [1] = 1.5}`, `function(x, y) return y end`, `string.upper`},
	},
	"formats": {
		"case":  {`local f, x = "%<flag><flag><width><dot><verb>", <x> show(f, x, f:format(x), tostring(x), x .. "", tonumber(tostring(x)))`},
		"flag":  {"", "", "", "-", "+", " ", "0"},
		"width": {"", "", "3", "12"},
		"dot":   {"", "", ".", ".0", ".1", ".3", ".14", ".20"},
		"verb":  words("d i u o x X e E f f g g G s"),
		"x":     {"<d>", "<d>", "<d> / <d>", "<d> * <d>", "-<d>", "<d> - <d>"},
		"d":     words("1 2.5 3 7 10 0.1 0.125 255 1000 99999.5 123456789 1e-5 1e9"),
	},
	"lists": {
		"case": {`local t = <t> <s> <s> <s> <s> <s> <s> <s> <s> show(#t, table.maxn(t), table.concat(t, ","))`},
		"t":    {"{}", "{1, 2, 3}", "{3, 2, nil}", "{[1] = 1, [2] = 2}", "{5, 4, 3, 2, 1, x = 1}"},
		"s": {
			"t[#t + 1] = <n>", "t[#t] = nil", "table.insert(t, <n>)", "table.insert(t, math.min(<n>, #t + 1), 0)", "show(#t)",
			"show(table.remove(t))", "show(table.remove(t, <n>))", "table.sort(t)", "for i = 1, <n> do t[i] = i end",
		},
		"n": words("1 2 3 4 5 6 9"),
	},
	"lists with holes": {
		"case": {`local t = <t> <s> <s> <s> <s> <s> <s> show(unpack(t))`},
		"t":    {"{}", "{1, nil, 3}", "{nil, nil, 3, nil}", "{[1] = 1, [3] = 3}", "{1, 2, nil, 4, x = 1}", "{unpack({1, nil, 3, nil, 5}, 1, 5)}"},
		"s":    {"t[#t + 1] = 0", "t[<n>] = 1", "table.insert(t, 2)", "show(#t)"},
		"n":    words("1 2 3 4 5 6 9"),
	},
	"powers": {
		"case": {`local x, y = <x>, <y> show(x, y, x ^ y, math.log(x), math.log10(x), math.exp(y), math.floor(x ^ y), math.floor(math.log(x) / math.log(2)))`},
		"x":    words("0 1 2 8 10 27 64 1000 1500 0.001 0.5 0.95 1.1 -2 -1 1e308 5e-324 1/0"),
		"y":    words("0 1 2 3 -1 -2 7 0.5 1.5 1/3 2/3 0.25 -0.3725 1/0"),
	},
	"sorts": {
		"case": {`local t = {} for i, r in ipairs{<r>} do t[i] = {id = i, r = r} end
			show((pcall(table.sort, t, function(a, b) return a.r <op> b.r end)))
			for i, p in ipairs(t) do t[i] = p.id end show(unpack(t))`},
		"r":  {"<n>", "<r>, <r>", "<r>, <r>, <r>", "<n>, <n>, <r>"},
		"n":  words("1 2 3 4 5"),
		"op": words("< > < > <="),
	},
}

func TestGeneratedCodeGivesLua51sAnswers(t *testing.T) {
	for name, g := range grammars {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(*seed, 0))
			var program strings.Builder
			for i := range *cases {
				fmt.Fprintf(&program, "show(%d, (pcall(function() %s end)))\n", i, g.expand(random, "<case>", 5))
			}
			compareWithLua51(t, program.String())
		})
	}
}
