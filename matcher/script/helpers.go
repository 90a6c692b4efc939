package script

import (
	"math"
	"math/bits"
	"slices"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script/internal/lua"
)

const bitmapWidth = 32

// newHelpers returns the functions of require "muster".
func newHelpers(rules matcher.Rules) lua.Builtins {
	return lua.Builtins{
		"size":           func(a lua.Args) lua.Value { return lua.Int(len(groupArgument(a).Members)) },
		"capacity":       func(a lua.Args) lua.Value { return lua.Int(groupArgument(a).Capacity) },
		"tickets":        tickets,
		"min_tier":       extremeTier(func(tier, best int) bool { return tier < best }),
		"max_tier":       extremeTier(func(tier, best int) bool { return tier > best }),
		"values":         eachPlayer(firstValue),
		"lists":          eachPlayer(valueList),
		"role_bitmap":    roleBitmap(roleNames(rules)),
		"weighted_score": weightedScore(rules.RoleWeights),

		"band":     ofBits(func(a, b uint32) uint32 { return a & b }),
		"bor":      ofBits(func(a, b uint32) uint32 { return a | b }),
		"bxor":     ofBits(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":   ofBits(func(a, n uint32) uint32 { return a << n }),
		"rshift":   ofBits(func(a, n uint32) uint32 { return a >> n }),
		"bnot":     func(a lua.Args) lua.Value { return lua.Number(float64(^bitsArgument(a, 1))) },
		"popcount": func(a lua.Args) lua.Value { return lua.Int(bits.OnesCount32(bitsArgument(a, 1))) },
	}
}

// groupArgument returns the group that is a helper's first argument.
func groupArgument(a lua.Args) *matcher.Group {
	view, ok := a.Get(1).AsUserdata().(*groupView)
	if !ok {
		a.Bad(1, "expected a group, got "+a.Get(1).Describe())
	}
	return view.current(a.State)
}

// tickets counts a group's parties and solo players. A party's members stand together.
func tickets(a lua.Args) lua.Value {
	members, count := groupArgument(a).Members, 0
	a.Charge(len(members) / 2)
	for i := range members {
		if i == 0 || members[i].Ticket == "" || members[i].Ticket != members[i-1].Ticket {
			count++
		}
	}
	return lua.Int(count)
}

func extremeTier(beats func(tier, best int) bool) func(lua.Args) lua.Value {
	return func(a lua.Args) lua.Value {
		members, best := groupArgument(a).Members, 0
		a.Charge(len(members) / 4)
		for i := range members {
			if i == 0 || beats(members[i].Tier, best) {
				best = members[i].Tier
			}
		}
		return lua.Int(best)
	}
}

// eachPlayer lists an attribute for every member. It makes no table for the attributes that are not asked for.
func eachPlayer(convert func(*lua.State, []string) lua.Value) func(lua.Args) lua.Value {
	return func(a lua.Args) lua.Value {
		members, name := groupArgument(a).Members, a.Text(2)
		a.Charge(2 * len(members))
		items := make([]lua.Value, len(members))
		for i := range members {
			items[i] = convert(a.State, members[i].Attributes[name])
		}
		return a.NewList(items).Value()
	}
}

// firstValue gives false for none, since nil would end the list.
func firstValue(state *lua.State, values []string) lua.Value {
	if len(values) == 0 {
		return lua.Bool(false)
	}
	return numberOrText(state, values[0])
}

// roleNames lists each role once: the queue's, and then those that only a team has.
func roleNames(rules matcher.Rules) (names []string) {
	all := slices.Clone(rules.Roles)
	for _, team := range rules.Shapes {
		all = append(all, team.Roles...)
	}
	for _, name := range all {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// roleBitmap sets a bit for each role that a member asks for, among as many first choices as the script says.
func roleBitmap(roles []string) func(lua.Args) lua.Value {
	anyRole := uint32(1)<<len(roles) - 1
	return func(a lua.Args) lua.Value {
		members, choices := groupArgument(a).Members, max(0, a.OptionalInt(2, math.MaxInt))
		if len(roles) > bitmapWidth {
			a.Raise("a bitmap holds %d roles, and the queue has %d", bitmapWidth, len(roles))
		}
		var bitmap uint32
		for i := range members {
			asked := members[i].Roles
			if len(asked) == 0 {
				bitmap = anyRole
			}
			for _, role := range asked[:min(choices, len(asked))] {
				a.Charge(1 + len(roles)/8)
				if bit := slices.Index(roles, role); bit >= 0 {
					bitmap |= 1 << bit
				}
			}
		}
		return lua.Number(float64(bitmap))
	}
}

// weightedScore is the mean rating by seat, with the script's table of weights or else the queue's.
func weightedScore(queueWeights map[string]float64) func(lua.Args) lua.Value {
	return func(a lua.Args) lua.Value {
		members := groupArgument(a).Members
		if len(members) == 0 {
			return lua.Int(0)
		}
		a.Charge(2 * len(members))
		var sum, total float64
		for i := range members {
			weight := 1.0
			switch seat := members[i].Role; {
			case seat == "":
			case !a.Get(2).IsNil():
				given, ok := a.Field(a.Table(2), seat).AsNumber()
				if !ok {
					a.Bad(2, "no weight for the role "+seat)
				}
				weight = given
			case len(queueWeights) > 0:
				weight = queueWeights[seat]
			}
			sum += weight * members[i].Rating
			total += weight
		}
		return lua.Number(sum / total)
	}
}

// ofBits folds an operation over two or more arguments.
func ofBits(operation func(a, b uint32) uint32) func(lua.Args) lua.Value {
	return func(a lua.Args) lua.Value {
		result := operation(bitsArgument(a, 1), bitsArgument(a, 2))
		for n := 3; n <= a.Len(); n++ {
			result = operation(result, bitsArgument(a, n))
		}
		return lua.Number(float64(result))
	}
}

func bitsArgument(a lua.Args, n int) uint32 {
	number := a.Number(n)
	if number != math.Trunc(number) || number < math.MinInt32 || number > math.MaxUint32 {
		a.Bad(n, "expected a whole number of 32 bits")
	}
	return uint32(int64(number))
}
