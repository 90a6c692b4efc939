package script

import (
	"math"
	"math/bits"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/muster/muster/matcher"
)

const bitmapWidth = 32

// newHelpers returns the functions of require "muster".
func newHelpers(rules matcher.Rules) map[string]lua.LGFunction {
	return map[string]lua.LGFunction{
		"size":           ofGroup(func(g *matcher.Group) int { return len(g.Members) }),
		"capacity":       ofGroup(func(g *matcher.Group) int { return g.Capacity }),
		"min_tier":       ofGroup(lowestTier),
		"max_tier":       ofGroup(highestTier),
		"role_bitmap":    roleBitmap(distinct(rules.Roles)),
		"weighted_score": weightedScore(rules.RoleWeights),

		"band":     ofBits(func(a, b uint32) uint32 { return a & b }),
		"bor":      ofBits(func(a, b uint32) uint32 { return a | b }),
		"bxor":     ofBits(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":   ofBits(func(a, n uint32) uint32 { return a << n }),
		"rshift":   ofBits(func(a, n uint32) uint32 { return a >> n }),
		"bnot":     func(state *lua.LState) int { return give(state, integer(^checkBits(state, 1))) },
		"popcount": func(state *lua.LState) int { return give(state, integer(bits.OnesCount32(checkBits(state, 1)))) },
	}
}

func give(state *lua.LState, result lua.LValue) int {
	state.Push(result)
	return 1
}

func ofGroup(measure func(*matcher.Group) int) lua.LGFunction {
	return func(state *lua.LState) int { return give(state, integer(measure(checkGroup(state).group))) }
}

func lowestTier(g *matcher.Group) int {
	lowest := math.MaxInt
	for i := range g.Members {
		lowest = min(lowest, g.Members[i].Tier)
	}
	return lowest
}

func highestTier(g *matcher.Group) int {
	highest := math.MinInt
	for i := range g.Members {
		highest = max(highest, g.Members[i].Tier)
	}
	return highest
}

func distinct(names []string) (unique []string) {
	for _, name := range names {
		if !slices.Contains(unique, name) {
			unique = append(unique, name)
		}
	}
	return unique
}

// roleBitmap sets a bit for each role that a member asks for, among as many first choices as the script says.
func roleBitmap(roles []string) lua.LGFunction {
	anyRole := uint32(1)<<len(roles) - 1
	return func(state *lua.LState) int {
		members, choices := checkGroup(state).group.Members, max(0, state.OptInt(2, math.MaxInt))
		if len(roles) > bitmapWidth {
			state.RaiseError("a bitmap holds %d roles, and the queue has %d", bitmapWidth, len(roles))
		}
		var bitmap uint32
		for i := range members {
			wishes := members[i].Roles
			if len(wishes) == 0 {
				bitmap = anyRole
			}
			for _, wish := range wishes[:min(choices, len(wishes))] {
				if bit := slices.Index(roles, wish); bit >= 0 {
					bitmap |= 1 << bit
				}
			}
		}
		return give(state, integer(bitmap))
	}
}

// weightedScore is the mean rating by seat, with the script's table of weights or else the queue's.
func weightedScore(queueWeights map[string]float64) lua.LGFunction {
	return func(state *lua.LState) int {
		members, scriptWeights := checkGroup(state).group.Members, state.OptTable(2, nil)
		var sum, total float64
		for i := range members {
			weight := 1.0
			switch seat := members[i].Role; {
			case seat == "":
			case scriptWeights != nil:
				given, ok := scriptWeights.RawGetString(seat).(lua.LNumber)
				if !ok {
					state.ArgError(2, "no weight for the role "+seat)
				}
				weight = float64(given)
			case len(queueWeights) > 0:
				weight = queueWeights[seat]
			}
			sum += weight * members[i].Rating
			total += weight
		}
		return give(state, lua.LNumber(sum/total))
	}
}

// ofBits folds an operation over two or more arguments.
func ofBits(operation func(a, b uint32) uint32) lua.LGFunction {
	return func(state *lua.LState) int {
		result := operation(checkBits(state, 1), checkBits(state, 2))
		for i := 3; i <= state.GetTop(); i++ {
			result = operation(result, checkBits(state, i))
		}
		return give(state, integer(result))
	}
}

func checkBits(state *lua.LState, argument int) uint32 {
	number := float64(state.CheckNumber(argument))
	if number != math.Trunc(number) || number < math.MinInt32 || number > math.MaxUint32 {
		state.ArgError(argument, "expected a whole number of 32 bits")
	}
	return uint32(int64(number))
}
