package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/muster/muster/codec"
)

// ticketFlags describe a ticket. A flag that is about a player takes one value for all, or one for each.
type ticketFlags struct {
	Rating           []float64          `short:"r" placeholder:"N" help:"One rating for all, or one for each player."`
	Tier             []codec.Whole      `placeholder:"N" help:"One tier for all, or one for each player."`
	Roles            []string           `sep:"none" placeholder:"ROLE,..." help:"Roles in order of preference. Repeat the flag for each player."`
	Latency          map[string]float64 `mapsep:"," placeholder:"REGION=MS,..." help:"Latency to each region."`
	Attribute        []string           `sep:"none" placeholder:"NAME=VALUE,..." help:"An attribute of the whole ticket: maps=dunes,metro for text, level:=7 for a number. Repeatable."`
	PlayerAttributes []string           `sep:"none" placeholder:"JSON" help:"A player's own attributes, such as {\"class\": \"medic\"}. Repeat the flag for each player."`
	Avoid            []string           `sep:"none" placeholder:"PLAYER" help:"A player not to meet. Repeatable."`
	Require          []string           `sep:"none" placeholder:"JSON" help:"A condition on the other players, such as {\"attribute\": \"level\", \"min\": 5}. Repeatable."`
	NoFill           bool               `help:"Have a team to this ticket alone."`
	HeadStart        time.Duration      `placeholder:"30s" help:"Count as having waited this long already."`
	Also             []string           `placeholder:"QUEUE" help:"Other queues to wait in at the same time."`
	PlayerToken      string             `env:"MUSTER_PLAYER_TOKEN" placeholder:"TOKEN" help:"A player token, for use with --as."`
}

func (f *ticketFlags) ticket(ids []string) (codec.Join, error) {
	ticket := codec.Join{
		Players: make([]codec.Player, len(ids)), Avoid: f.Avoid,
		HeadStartMS: codec.Whole(f.HeadStart.Milliseconds()), Also: f.Also, Token: f.PlayerToken,
	}
	for i, id := range ids {
		ticket.Players[i] = codec.Player{ID: id, LatencyMS: f.Latency}
	}
	if f.NoFill {
		ticket.Fill = new(false)
	}
	attributes, attributeErr := parseAttributes(f.Attribute)
	require, requireErr := parseEach[codec.Requirement]("--require", f.Require)
	own, ownErr := parseEach[codec.Attributes]("--player-attributes", f.PlayerAttributes)
	ticket.Attributes, ticket.Require = attributes, require
	return ticket, errors.Join(attributeErr, requireErr, ownErr,
		spread("--rating", f.Rating, ticket.Players, func(p *codec.Player, rating float64) { p.Rating = &rating }),
		spread("--tier", f.Tier, ticket.Players, func(p *codec.Player, tier codec.Whole) { p.Tier = &tier }),
		spread("--roles", f.Roles, ticket.Players, func(p *codec.Player, roles string) { p.Roles = list(roles) }),
		spread("--player-attributes", own, ticket.Players, func(p *codec.Player, own codec.Attributes) { p.Attributes = own }),
	)
}

// parseAttributes reads a value as a number only on request, since a build such as 1.5 is text.
func parseAttributes(flags []string) (attributes codec.Attributes, err error) {
	for _, flag := range flags {
		name, text, found := strings.Cut(flag, "=")
		if !found {
			return nil, fmt.Errorf("--attribute %q: write a name and its values, such as maps=dunes,metro or level:=7", flag)
		}
		values := codec.Values(list(text))
		name, isJSON := strings.CutSuffix(name, ":")
		if isJSON && codec.UnmarshalStrictly([]byte(text), &values) != nil {
			return nil, fmt.Errorf("--attribute %q: after := write a number, or a JSON list such as [1,2]", flag)
		}
		if attributes == nil {
			attributes = codec.Attributes{}
		}
		attributes[name] = append(attributes[name], values...)
	}
	return attributes, nil
}

func parseEach[T any](flag string, documents []string) (values []T, err error) {
	for _, document := range documents {
		var value T
		if err := codec.UnmarshalStrictly([]byte(document), &value); err != nil {
			return nil, fmt.Errorf("%s %.80s: %s", flag, document, err.Message)
		}
		values = append(values, value)
	}
	return values, nil
}

func list(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func spread[T any](flag string, values []T, players []codec.Player, set func(*codec.Player, T)) error {
	if len(values) == 0 {
		return nil
	}
	if len(values) != 1 && len(values) != len(players) {
		return fmt.Errorf("%s has %d values for %d players: give one for all, or one for each", flag, len(values), len(players))
	}
	for i := range players {
		set(&players[i], values[i%len(values)])
	}
	return nil
}
