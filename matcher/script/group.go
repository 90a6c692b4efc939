package script

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/muster/muster/matcher"
)

// groupView shows one group after another to Lua, read-only. It looks a field up only when
// the script asks for it, so a call copies nothing.
type groupView struct {
	group   *matcher.Group
	value   *lua.LUserData
	players *lua.LTable
	// listed says that players holds this call's members.
	listed       bool
	playerValues []*lua.LUserData
	playerFields *lua.LTable
}

// playerView is one position in a groupView.
type playerView struct {
	of    *groupView
	index int
}

func newGroupView(state *lua.LState) *groupView {
	view := &groupView{value: state.NewUserData(), players: state.NewTable(), playerFields: readOnly(state, playerField)}
	view.value.Value, view.value.Metatable = view, readOnly(state, groupField)
	return view
}

func readOnly(state *lua.LState, field lua.LGFunction) *lua.LTable {
	metatable := state.NewTable()
	metatable.RawSetString("__index", state.NewFunction(field))
	metatable.RawSetString("__newindex", state.NewFunction(func(state *lua.LState) int {
		state.RaiseError("cannot set %q: groups and players are read-only", state.ToString(2))
		return 0
	}))
	metatable.RawSetString("__metatable", lua.LFalse)
	return metatable
}

func (v *groupView) show(group *matcher.Group) lua.LValue {
	if group == nil {
		return lua.LNil
	}
	v.group = group
	return v.value
}

func (v *groupView) hide() { v.group, v.listed = nil, false }

// checkGroup returns the group that is a function's first argument.
func checkGroup(state *lua.LState) *groupView {
	if value, ok := state.Get(1).(*lua.LUserData); ok {
		if view, ok := value.Value.(*groupView); ok && view.group != nil {
			return view
		}
	}
	state.ArgError(1, "expected a group of this call, got "+describeValue(state.Get(1)))
	return nil
}

func groupField(state *lua.LState) int {
	view := checkGroup(state)
	switch name := state.CheckString(2); name {
	case "wait":
		state.Push(lua.LNumber(view.group.Wait.Seconds()))
	case "rating":
		state.Push(lua.LNumber(view.group.Rating))
	case "players":
		state.Push(view.listPlayers(state))
	case "attributes":
		state.Push(attributeTable(state, view.group.Attributes))
	default:
		state.RaiseError("a group has no field %q: it has players, rating, wait and attributes", name)
	}
	return 1
}

// listPlayers refills one table, which is real so that ipairs and table.sort work on it.
func (v *groupView) listPlayers(state *lua.LState) *lua.LTable {
	if v.listed {
		return v.players
	}
	size := len(v.group.Members)
	for len(v.playerValues) < size {
		player := state.NewUserData()
		player.Value, player.Metatable = playerView{v, len(v.playerValues)}, v.playerFields
		v.playerValues = append(v.playerValues, player)
	}
	for v.players.Len() > size {
		v.players.Remove(-1) // setting nil would leave a slot that table.sort compares
	}
	for i, player := range v.playerValues[:size] {
		v.players.RawSetInt(i+1, player)
	}
	v.listed = true
	return v.players
}

func playerField(state *lua.LState) int {
	view, _ := state.CheckUserData(1).Value.(playerView)
	if !view.of.listed || view.index >= len(view.of.group.Members) {
		state.RaiseError("a player cannot be kept from one call to the next")
	}
	member := &view.of.group.Members[view.index]
	switch name := state.CheckString(2); name {
	case "id":
		state.Push(lua.LString(member.ID))
	case "rating":
		state.Push(lua.LNumber(member.Rating))
	case "tier":
		state.Push(integer(member.Tier))
	case "roles":
		state.Push(stringList(state, member.Roles))
	case "seat":
		state.Push(stringOrNil(member.Role))
	case "ticket":
		state.Push(stringOrNil(member.Ticket))
	default:
		state.RaiseError("a player has no field %q: it has id, rating, tier, roles, seat and ticket", name)
	}
	return 1
}

func attributeTable(state *lua.LState, attributes map[string][]string) *lua.LTable {
	table := state.CreateTable(0, len(attributes))
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		table.RawSetString(name, stringList(state, attributes[name]))
	}
	return table
}

func stringList(state *lua.LState, values []string) *lua.LTable {
	list := state.CreateTable(len(values), 0)
	for _, value := range values {
		list.Append(lua.LString(value))
	}
	return list
}

func stringOrNil(text string) lua.LValue {
	if text == "" {
		return lua.LNil
	}
	return lua.LString(text)
}

// smallIntegers spares tiers, sizes and role bitmaps an allocation each.
var smallIntegers = func() (values [256]lua.LValue) {
	for i := range values {
		values[i] = lua.LNumber(i)
	}
	return values
}()

func integer[N int | uint32](n N) lua.LValue {
	if uint64(n) < uint64(len(smallIntegers)) {
		return smallIntegers[n]
	}
	return lua.LNumber(n)
}
