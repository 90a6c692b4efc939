package playertoken

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/muster/muster/codec"
)

// Complete returns the token's ticket with what the player's join adds, and without the token. It refuses a join that
// contradicts the ticket, or gives what only a token may. ratingFrom names the attribute that is a queue's rating, if one is.
func (c *Claims) Complete(queue string, asked *codec.Join, ratingFrom func(queue string) string) (*codec.Join, *codec.Error) {
	if err := c.Permit(queue, asked.Also...); err != nil {
		return nil, err
	}
	vouched := &c.Ticket
	m := merger{ticketAttributes: vouched.Attributes, skills: []string{"rating", "tier"}}
	also := slices.Concat(vouched.Also, without(asked.Also, vouched.Also))
	for _, name := range slices.Concat([]string{queue}, also) {
		m.skills = append(m.skills, ratingFrom(name))
	}

	join := &codec.Join{
		Ticket:      either(&m, "ticket", vouched.Ticket, asked.Ticket),
		Replaces:    either(&m, "replaces", vouched.Replaces, asked.Replaces),
		Fill:        either(&m, "fill", vouched.Fill, asked.Fill),
		HeadStartMS: onlyVouched(&m, "head_start_ms", vouched.HeadStartMS, asked.HeadStartMS),
		Players:     m.players(c.Player, vouched.Players, asked.Players),
		Attributes:  m.attributes("attributes", vouched.Attributes, asked.Attributes, vouched.Players),
		Require:     withRequirements(vouched.Require, asked.Require),
		Avoid:       slices.Concat(vouched.Avoid, without(asked.Avoid, vouched.Avoid)),
		Also:        also,
		Notify:      vouched.Notify || asked.Notify,
		Again:       vouched.Again || asked.Again,
	}
	if m.refusal != nil {
		return nil, m.refusal
	}
	return join, nil
}

// CheckUnsigned judges a player's join where there are no tokens. It is trusted with its rating, but acts only
// for its player, and only in the queue of its subject, which is all that NATS permissions can see.
func CheckUnsigned(player string, join *codec.Join) *codec.Error {
	switch {
	case len(join.Players) > 1:
		return codec.Errorf(codec.Invalid, "players: on this subject a ticket holds only %q", player)
	case join.HeadStartMS != 0:
		return codec.Errorf(codec.Forbidden, "head_start_ms: only a backend or a player token may give it")
	case len(join.Also) > 0:
		return codec.Errorf(codec.Forbidden, "also: on a player's subject it needs a player token")
	}
	return nil
}

// merger combines the fields of a token's ticket and a player's join, and keeps the first refusal.
type merger struct {
	ticketAttributes codec.Attributes
	// skills are the attributes that say how good a player is.
	skills  []string
	refusal *codec.Error
}

func (m *merger) forbid(field, cause string) {
	if m.refusal == nil {
		m.refusal = codec.Errorf(codec.Forbidden, "%s: %s", field, cause)
	}
}

func isSet[T any](value T) bool { return !reflect.ValueOf(value).IsZero() }

// either is for a field that the player may give where the token does not.
func either[T any](m *merger, field string, vouched, asked T) T {
	if !isSet(vouched) {
		return asked
	}
	if isSet(asked) && !reflect.DeepEqual(vouched, asked) {
		m.forbid(field, "it differs from the token's")
	}
	return vouched
}

// onlyVouched is for a field that the player may at most repeat.
func onlyVouched[T any](m *merger, field string, vouched, asked T) T {
	if isSet(asked) && !isSet(vouched) {
		m.forbid(field, "only the token may give it")
	}
	return either(m, field, vouched, asked)
}

func (m *merger) players(self string, vouched, asked []codec.Player) []codec.Player {
	players := slices.Clone(vouched)
	if len(players) == 0 {
		players = []codec.Player{{ID: self}}
	}
	for i, given := range asked {
		field := fmt.Sprintf("players[%d].", i)
		at := indexOf(players, cmp.Or(given.ID, self))
		if at < 0 {
			m.forbid(field+"id", "only the token may name other players")
			break
		}
		p := players[at]
		players[at] = codec.Player{
			ID:         p.ID,
			Rating:     onlyVouched(m, field+"rating", p.Rating, given.Rating),
			Tier:       onlyVouched(m, field+"tier", p.Tier, given.Tier),
			Roles:      either(m, field+"roles", p.Roles, given.Roles),
			LatencyMS:  either(m, field+"latency_ms", p.LatencyMS, given.LatencyMS),
			Data:       either(m, field+"data", p.Data, given.Data),
			Attributes: m.attributes(field+"attributes", p.Attributes, given.Attributes, nil),
		}
	}
	return players
}

// attributes adds to a player's attributes or, given its players, to the ticket's. A player's own hide
// the ticket's, so each value is held against what the token says at the other level too.
func (m *merger) attributes(field string, vouched, asked codec.Attributes, players []codec.Player) codec.Attributes {
	if len(asked) == 0 {
		return vouched
	}
	merged := codec.Attributes{}
	maps.Copy(merged, vouched)
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		known, isKnown := vouched[name]
		if !isKnown {
			known, isKnown = m.ticketAttributes[name]
		}
		for i := 0; i < len(players) && !isKnown; i++ {
			known, isKnown = players[i].Attributes[name]
		}
		switch at := fmt.Sprintf("%s[%.64q]", field, name); {
		case isKnown && !slices.Equal(known, asked[name]):
			m.forbid(at, "it differs from the token's")
		case isKnown: // not copied, or a party could hand one member's rating to another
		case name == "id" || slices.Contains(m.skills, name):
			m.forbid(at, "only the token may give it")
		default:
			merged[name] = asked[name]
		}
	}
	return merged
}

// withRequirements adds those that the token does not have. Each only narrows whom the ticket meets.
func withRequirements(vouched, asked []codec.Requirement) []codec.Requirement {
	return slices.Concat(vouched, slices.DeleteFunc(slices.Clone(asked), func(r codec.Requirement) bool {
		return slices.ContainsFunc(vouched, func(other codec.Requirement) bool { return reflect.DeepEqual(other, r) })
	}))
}

func indexOf(players []codec.Player, id string) int {
	return slices.IndexFunc(players, func(p codec.Player) bool { return p.ID == id })
}

// without returns the texts that are not among the known ones.
func without(texts, known []string) []string {
	isKnown := make(map[string]bool, len(known))
	for _, text := range known {
		isKnown[text] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return isKnown[text] })
}
