package rule

import (
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// This file shows a lineup's parties and teams to the script.

// newGroup readies the nth of the groups that a call is given.
func (r *script) newGroup(l *model.Lineup, n, team int) *model.Group {
	if r.groups == nil {
		r.groups = make([]model.Group, max(2, len(l.Sides)))
	}
	g, shape := &r.groups[n], &r.judge.Teams[team]
	*g = model.Group{Members: g.Members[:0], Capacity: shape.Size, Name: shape.Name, Forced: l.Forced}
	return g
}

func (r *script) partyGroup(l *model.Lineup, n int, p *model.Pick) *model.Group {
	g := r.newGroup(l, n, p.Team)
	r.addMembers(l, g, p, l.Roster > 0 && p.First < l.Picks[l.Roster].First)
	g.Rating, g.Attributes = p.Entry.Rating, commonAttributes(g.Members)
	return g
}

func (r *script) teamGroup(l *model.Lineup, n, team int) *model.Group {
	g := r.newGroup(l, n, team)
	for i := range l.Picks {
		if p := &l.Picks[i]; p.Team == team {
			r.addMembers(l, g, p, true)
		}
	}
	g.Rating, g.Attributes = l.Sides[team].Rating, commonAttributes(g.Members)
	return g
}

func (r *script) addMembers(l *model.Lineup, g *model.Group, p *model.Pick, seated bool) {
	e := p.Entry
	wait := e.Wait(l.Now)
	g.Wait = max(g.Wait, wait)
	if l.Game != nil && seated {
		g.Wait = max(g.Wait, l.Now-l.Game.Opened)
	}
	for i := range e.Party.Players {
		g.Members = append(g.Members, model.Member{Player: e.Party.Players[i], Ticket: e.ID, Wait: wait, Require: e.Party.Require, NoFill: e.NoFill})
		if seated && r.judge.roles != nil {
			g.Members[len(g.Members)-1].Role = r.judge.RoleName(l.Roles[p.First+i])
		}
	}
}

// commonAttributes returns the values that all the members have, in the first one's order.
func commonAttributes(members []model.Member) map[string][]string {
	switch {
	case len(members) == 0 || len(members[0].Attributes) == 0:
		return nil
	case len(members) == 1:
		return members[0].Attributes
	}
	common := make(map[string][]string, len(members[0].Attributes))
	for name, values := range members[0].Attributes {
		lacked := func(value string) bool {
			for i := range members[1:] {
				if !slices.Contains(members[i+1].Attributes[name], value) {
					return true
				}
			}
			return false
		}
		if slices.ContainsFunc(values, lacked) {
			values = slices.DeleteFunc(slices.Clone(values), lacked)
		}
		common[name] = values
	}
	return common
}
