package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

func sameRoster(known [][]store.Member, stated []codec.RosterTeam) bool {
	return slices.EqualFunc(known, stated, func(members []store.Member, team codec.RosterTeam) bool {
		return len(members) == len(team.Players) &&
			!slices.ContainsFunc(team.Players, func(p codec.RosterPlayer) bool { return !onTeam(members, p.ID) })
	})
}

func onTeam(team []store.Member, player string) bool {
	return slices.ContainsFunc(team, func(m store.Member) bool { return m.ID == player })
}

// shows reports whether a game's roster has a player.
func shows(g *store.Game, player string) bool {
	return slices.ContainsFunc(g.Teams, func(team []store.Member) bool { return onTeam(team, player) })
}

// members completes a game's new roster. A game server seldom knows its players' attributes and terms, so what
// it leaves out is kept from the game's last roster, from their reserved seat, or from the ticket that this queue matched.
func (l *Leader) members(g *store.Game, body *codec.Backfill) [][]store.Member {
	known := map[string]store.Member{}
	for _, r := range g.Reserved {
		known[r.Player.ID] = r.Player
	}
	for _, m := range slices.Concat(g.Teams...) {
		known[m.ID] = m
	}
	teams := make([][]store.Member, len(body.Teams))
	for i, team := range body.Teams {
		for _, p := range team.Players {
			before, found := known[p.ID]
			if !found {
				before = l.matchedMember(g.Queue, p.ID)
			}
			p = detached(p)
			p.Attributes = overlaid(withoutNames(before.Attributes, body.Attributes), p.Attributes)
			p.Fill = cmp.Or(p.Fill, before.Fill)
			if p.Require == nil {
				p.Require = before.Require
			}
			teams[i] = append(teams[i], store.Member{RosterPlayer: p, JoinedAt: cmp.Or(before.JoinedAt, new(l.now))})
		}
	}
	return teams
}

// detached copies what a player shares with their request, whose lists and numbers the next request overwrites.
func detached(p codec.RosterPlayer) codec.RosterPlayer {
	p.Rating, p.Tier, p.Fill, p.Require = copied(p.Rating), copied(p.Tier), copied(p.Fill), slices.Clone(p.Require)
	for i := range p.Require {
		r := &p.Require[i]
		r.Min, r.Max = copied(r.Min), copied(r.Max)
	}
	return p
}

// withoutNames leaves out the attributes that a game states for all its players.
func withoutNames(attributes, game codec.Attributes) codec.Attributes {
	kept := maps.Clone(attributes)
	for name := range game {
		delete(kept, name)
	}
	return kept
}

// matchedMember is empty unless the player's latest ticket is in one of the queue's matches.
func (l *Leader) matchedMember(q *store.Queue, player string) store.Member {
	t := l.store.Latest(player)
	if t == nil || t.State != codec.Matched || t.Match.Queue != q {
		return store.Member{}
	}
	return memberOf(t, new(t.Whole(nil)), t.IndexOf(player))
}

// memberOf describes one player of a ticket, with the ticket's attributes and terms.
func memberOf(t *store.Ticket, said *codec.Join, player int) store.Member {
	p := &said.Players[player]
	return store.Member{JoinedAt: new(t.JoinedAt), RosterPlayer: codec.RosterPlayer{
		ID: p.ID, Rating: copied(p.Rating), Tier: copied(p.Tier), Ticket: t.ID,
		Attributes: overlaid(said.Attributes, p.Attributes), Require: said.Require, Fill: said.Fill,
	}}
}

// copied keeps a game from pointing into a ticket or a request.
func copied[T any](optional *T) *T {
	if optional == nil {
		return nil
	}
	return new(*optional)
}
