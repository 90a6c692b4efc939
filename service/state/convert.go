package state

import (
	"maps"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/internal/store"
)

// This file restates tickets and rosters in the matcher's types.

// offered is matcherTicket for a stored ticket.
func (l *Leader) offered(t *store.Ticket) matcher.Ticket {
	said := t.Whole(l.saidPlayers)
	l.saidPlayers = said.Players
	return l.matcherTicket(&said)
}

// matcherTicket's result is valid until its next call.
func (l *Leader) matcherTicket(said *codec.Join) matcher.Ticket {
	t := matcherTicket(said, l.players)
	l.players = t.Players
	return t
}

// matcherTicket writes the ticket's players over spare.
func matcherTicket(said *codec.Join, spare []matcher.Player) matcher.Ticket {
	players := spare[:0]
	for i := range said.Players {
		players = append(players, matcherPlayer(&said.Players[i]))
	}
	return matcher.Ticket{
		ID: said.Ticket, Players: players, Attributes: said.Attributes, Avoid: said.Avoid,
		Require: matcherRequirements(said.Require), NoFill: said.NoFill(), HeadStart: duration(int64(said.HeadStartMS)),
	}
}

func matcherPlayer(p *codec.Player) matcher.Player {
	return matcher.Player{
		ID: p.ID, Rating: valueOf(p.Rating), Tier: int(valueOf(p.Tier)), NoRating: p.Rating == nil, NoTier: p.Tier == nil,
		Roles: p.Roles, LatencyMS: p.LatencyMS, Attributes: p.Attributes,
	}
}

func (l *Leader) matcherMember(m *store.Member) matcher.Member {
	member := matcher.Member{
		Player: matcherPlayer(&codec.Player{ID: m.ID, Rating: m.Rating, Tier: m.Tier, Attributes: m.Attributes}),
		Role:   m.Role, Ticket: m.Ticket, Require: matcherRequirements(m.Require), NoFill: m.NoFill(),
	}
	if m.JoinedAt != nil {
		member.Wait = duration(l.now - *m.JoinedAt)
	}
	return member
}

var matcherScopes = map[codec.Scope]matcher.Scope{
	"": matcher.OfEveryone, codec.OfEveryone: matcher.OfEveryone, codec.OfTeammates: matcher.OfTeammates, codec.OfOpponents: matcher.OfOpponents,
}

func matcherRequirements(require []codec.Requirement) (converted []matcher.Requirement) {
	for _, r := range require {
		converted = append(converted, matcher.Requirement{
			Condition: matcher.Condition{Attribute: r.Attribute, In: r.In, NotIn: r.NotIn, Min: r.Min, Max: r.Max},
			Of:        matcherScopes[r.Of], Until: duration(int64(r.UntilMS)),
		})
	}
	return converted
}

// overlaid returns a new map in which the values of over come before those of under.
func overlaid(under, over codec.Attributes) codec.Attributes {
	if len(under)+len(over) == 0 {
		return nil
	}
	both := make(codec.Attributes, len(under)+len(over))
	maps.Copy(both, under)
	maps.Copy(both, over)
	return both
}
