package script

import (
	"maps"
	"slices"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script/internal/lua"
)

// groupView shows a group to Lua for one call. It makes a field only when the script asks for it.
// Each call gets new views, so a table with groups or players for keys never mistakes one for another.
type groupView struct {
	userdata lua.Userdata
	group    *matcher.Group // nil once the call is over

	// Tables that have been made, so that reading one in a loop costs no more than reading it once.
	players, attributes lua.Value
	playerTables        []playerTables
}

type playerTables struct{ attributes, latencies lua.Value }

// playerView shows one member of a group.
type playerView struct {
	userdata lua.Userdata
	of       *groupView
	index    int
}

func (s *Script) show(group *matcher.Group) lua.Value {
	if group == nil {
		return lua.Nil
	}
	view := &groupView{group: group}
	s.shown = append(s.shown, view)
	return s.running.state.InitUserdata(&view.userdata, view)
}

// hideGroups ends the call's views. One that the script has kept then holds no other memory.
func (s *Script) hideGroups() {
	for _, view := range s.shown {
		*view = groupView{userdata: view.userdata}
	}
	s.shown = s.shown[:0]
}

func (v *groupView) current(state *lua.State) *matcher.Group {
	if v.group == nil {
		state.Raise("a group or player cannot be kept from one call to the next")
	}
	return v.group
}

func (v *groupView) Field(state *lua.State, name string) lua.Value {
	switch group := v.current(state); name {
	case "wait":
		return lua.Number(group.Wait.Seconds())
	case "rating":
		return lua.Number(group.Rating)
	case "players":
		if v.players.IsNil() {
			v.players = v.listPlayers(state)
		}
		return v.players
	case "attributes":
		return recordOnce(state, &v.attributes, group.Attributes, valueList)
	case "name":
		return textOrNil(state, group.Name)
	case "region":
		return textOrNil(state, group.Region)
	case "forced":
		return lua.Bool(group.Forced)
	default:
		state.Raise("a group has no field %q: it has players, rating, wait, attributes, name, region and forced", name)
		return lua.Nil
	}
}

func (v *groupView) listPlayers(state *lua.State) lua.Value {
	players := make([]lua.Value, len(v.group.Members))
	for i := range players {
		player := &playerView{of: v, index: i}
		players[i] = state.InitUserdata(&player.userdata, player)
	}
	return state.NewList(players).Value()
}

func (p *playerView) Field(state *lua.State, name string) lua.Value {
	switch member := &p.of.current(state).Members[p.index]; name {
	case "id":
		return state.NewString(member.ID)
	case "rating":
		return lua.Number(member.Rating)
	case "tier":
		return lua.Int(member.Tier)
	case "wait":
		return lua.Number(member.Wait.Seconds())
	case "attributes":
		return recordOnce(state, &p.tables(state).attributes, member.Attributes, valueList)
	case "latency_ms":
		return recordOnce(state, &p.tables(state).latencies, member.LatencyMS, number)
	case "roles":
		return valueList(state, member.Roles)
	case "seat":
		return textOrNil(state, member.Role)
	case "ticket":
		return textOrNil(state, member.Ticket)
	default:
		state.Raise("a player has no field %q: it has id, rating, tier, wait, attributes, latency_ms, roles, seat and ticket", name)
		return lua.Nil
	}
}

func (p *playerView) tables(state *lua.State) *playerTables {
	if p.of.playerTables == nil {
		state.Charge(2 * len(p.of.group.Members))
		p.of.playerTables = make([]playerTables, len(p.of.group.Members))
	}
	return &p.of.playerTables[p.index]
}

// recordOnce makes a table from a map, unless it has been made. Its keys are in order, so that pairs repeats itself.
func recordOnce[V any](state *lua.State, made *lua.Value, fields map[string]V, convert func(*lua.State, V) lua.Value) lua.Value {
	if !made.IsNil() {
		return *made
	}
	const sortSteps = 8
	state.Charge(sortSteps * len(fields))
	names := slices.AppendSeq(make([]string, 0, 8), maps.Keys(fields))
	slices.Sort(names)
	table := state.NewRecord(len(fields))
	for _, name := range names {
		state.SetField(table, name, convert(state, fields[name]))
	}
	*made = table.Value()
	return *made
}

func number(_ *lua.State, x float64) lua.Value { return lua.Number(x) }

func valueList(state *lua.State, values []string) lua.Value {
	items := make([]lua.Value, len(values))
	for i, value := range values {
		items[i] = numberOrText(state, value)
	}
	return state.NewList(items).Value()
}

func numberOrText(state *lua.State, value string) lua.Value {
	if x, ok := attribute.AsNumber(value); ok {
		return lua.Number(x)
	}
	return state.NewString(value)
}

func textOrNil(state *lua.State, text string) lua.Value {
	if text == "" {
		return lua.Nil
	}
	return state.NewString(text)
}
