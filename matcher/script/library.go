package script

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxCallDepth = 100
	// bytesPerStep prices work on strings, and so bounds what one call can allocate.
	bytesPerStep = 16
	// pcallSteps prices catching an error, which builds a stack trace.
	pcallSteps = 50
)

// gopher-lua fills a table's array up to any whole-number key below this process-wide limit.
// Its default makes banned[60000000] = true take a gigabyte.
func init() { lua.MaxArrayIndex = 1 << 18 }

// What a script may use, in the order that pairs lists it.
var (
	baseNames = strings.Fields(`_VERSION assert error getmetatable ipairs next pairs pcall rawequal rawget rawset
		select setmetatable tonumber tostring type unpack xpcall`)
	mathNames = strings.Fields(`abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp ldexp log log10
		max min modf pi pow rad sin sinh sqrt tan tanh`)
	stringNames = strings.Fields(`byte char find format gmatch gsub len lower match rep reverse sub upper`)
	tableNames  = strings.Fields(`concat getn insert maxn remove sort`)
)

// prices gives the steps that a library function is about to take, from its arguments.
var prices = map[string]func(*lua.LState) float64{
	"pcall":  func(*lua.LState) float64 { return pcallSteps },
	"xpcall": func(*lua.LState) float64 { return pcallSteps },
	"unpack": listPrice, "sort": listPrice, "concat": joinPrice, "insert": shiftPrice(3), "remove": shiftPrice(2),
	"byte": textPrice, "format": textPrice, "lower": textPrice, "reverse": textPrice, "upper": textPrice,
	"find": patternPrice, "gmatch": patternPrice, "match": patternPrice,
	"gsub": func(state *lua.LState) float64 {
		return patternPrice(state) + textPrice(state)*float64(len(state.ToString(3)))
	},
	"rep": func(state *lua.LState) float64 { return textPrice(state) * float64(state.CheckInt(2)) },
}

func newState(steps *budget, helpers map[string]lua.LGFunction) *lua.LState {
	state := lua.NewState(lua.Options{SkipOpenLibs: true, CallStackSize: maxCallDepth})
	open := func(library lua.LGFunction, names []string) *lua.LTable {
		state.Push(state.NewFunction(library))
		state.Call(0, 1)
		defer state.Pop(1)
		return pick(state, state.CheckTable(-1), names, steps)
	}
	globals, mathLibrary := open(lua.OpenBase, baseNames), open(lua.OpenMath, mathNames)
	stringLibrary, tableLibrary := open(lua.OpenString, stringNames), open(lua.OpenTable, tableNames)

	mathLibrary.RawSetString("huge", lua.LNumber(math.Inf(1)))
	mathLibrary.RawSetString("random", state.NewFunction(refuseRandom))
	stringMethods := state.NewTable()
	stringMethods.RawSetString("__index", stringLibrary)
	state.SetMetatable(lua.LString(""), stringMethods)

	globals.RawSetString("_G", globals)
	globals.RawSetString("math", mathLibrary)
	globals.RawSetString("string", stringLibrary)
	globals.RawSetString("table", tableLibrary)
	globals.RawSetString("tostring", state.NewFunction(toStringWithoutAddress))
	globals.RawSetString("print", state.NewFunction(func(*lua.LState) int { return 0 }))
	globals.RawSetString("require", requireOnly(state, helpers))
	globals.RawSetString(concatMeter, state.NewFunction(func(state *lua.LState) int {
		if text, ok := state.Get(1).(lua.LString); ok {
			steps.charge(state, float64(len(text))/bytesPerStep)
		}
		return 1
	}))
	state.G.Global, state.Env = globals, globals
	state.SetContext(steps)
	return state
}

// pick copies the named members of a library, and makes those with a price pay it.
func pick(state *lua.LState, library *lua.LTable, names []string, steps *budget) *lua.LTable {
	picked := state.NewTable()
	for _, name := range names {
		member := library.RawGetString(name)
		if function, ok := member.(*lua.LFunction); ok && prices[name] != nil {
			price, unpaid := prices[name], function.GFunction
			function.GFunction = func(state *lua.LState) int {
				steps.charge(state, price(state))
				return unpaid(state)
			}
		}
		picked.RawSetString(name, member)
	}
	return picked
}

func textPrice(state *lua.LState) float64 {
	size := 0
	for i := 1; i <= state.GetTop(); i++ {
		if text, ok := state.Get(i).(lua.LString); ok {
			size += len(text)
		}
	}
	return float64(size) / bytesPerStep
}

// Repeats in a row, such as %w*%w*, can divide a text in as many ways as wildcards can.
var (
	repeatedItem  = regexp.MustCompile(`(?:%.|\[[^\]]+\]|[^%.])[*+-]`)
	repeatsInARow = regexp.MustCompile(`(?:` + repeatedItem.String() + `){2,}`)
)

// patternPrice counts the ways to divide the text among the pattern's wildcards, all of which a failing search tries.
func patternPrice(state *lua.LState) float64 {
	size, pattern := float64(len(state.CheckString(1))), state.CheckString(2)
	pattern = strings.ReplaceAll(pattern, "%.", "")
	wildcards := strings.Count(pattern, ".*") + strings.Count(pattern, ".+") + strings.Count(pattern, ".-")
	for _, row := range repeatsInARow.FindAllString(pattern, -1) {
		wildcards += len(repeatedItem.FindAllString(row, -1))
	}
	ways := 1.0
	for i := range wildcards {
		ways *= 1 + size/float64(i+1)
	}
	return size + ways/bytesPerStep
}

func listPrice(state *lua.LState) float64 { return float64(state.CheckTable(1).Len()) }

func joinPrice(state *lua.LState) float64 {
	list, separator := state.CheckTable(1), state.OptString(2, "")
	size := 0
	for i := range list.Len() {
		size += len(lua.LVAsString(list.RawGetInt(i+1))) + len(separator)
	}
	return listPrice(state) + float64(size)/bytesPerStep
}

// shiftPrice counts the items that move when one is inserted or removed.
// The function names a position only when it has all its arguments.
func shiftPrice(allArguments int) func(*lua.LState) float64 {
	return func(state *lua.LState) float64 {
		if state.GetTop() < allArguments {
			return 0
		}
		return (listPrice(state) - float64(state.CheckInt(2))) / bytesPerStep
	}
}

func refuseRandom(state *lua.LState) int {
	state.RaiseError("math.random is not available: a rule must give the same answer each time")
	return 0
}

// toStringWithoutAddress is tostring, less the addresses that differ from run to run.
func toStringWithoutAddress(state *lua.LState) int {
	value := state.CheckAny(1)
	if value.Type() > lua.LTString && state.GetMetaField(value, "__tostring") == lua.LNil {
		state.Push(lua.LString(value.Type().String()))
	} else {
		state.Push(state.ToStringMeta(value))
	}
	return 1
}

func requireOnly(state *lua.LState, helpers map[string]lua.LGFunction) *lua.LFunction {
	module := state.NewTable()
	for _, name := range slices.Sorted(maps.Keys(helpers)) {
		module.RawSetString(name, state.NewFunction(helpers[name]))
	}
	return state.NewFunction(func(state *lua.LState) int {
		if name := state.CheckString(1); name != "muster" {
			state.RaiseError(`module %q is not available: a script can require only "muster"`, name)
		}
		state.Push(module)
		return 1
	})
}
