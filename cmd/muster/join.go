package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
)

// ticketFlags describe a ticket. A flag that is about a player takes one value for all, or one for each.
type ticketFlags struct {
	Rating    []float64          `short:"r" placeholder:"N" help:"One rating for all, or one for each player."`
	Tier      []codec.Whole      `placeholder:"N" help:"One tier for all, or one for each player."`
	Roles     []string           `sep:"none" placeholder:"ROLE,..." help:"Roles in order of preference. Repeat the flag for each player."`
	Latency   map[string]float64 `mapsep:"," placeholder:"REGION=MS,..." help:"Latency to each region."`
	Attribute []string           `sep:"none" placeholder:"NAME=VALUE,..." help:"The values that the ticket accepts for an attribute. Repeatable."`
	Avoid     []string           `sep:"none" placeholder:"PLAYER" help:"A player not to meet. Repeatable."`
}

func (f *ticketFlags) ticket(ids []string) (codec.Join, error) {
	ticket := codec.Join{Players: make([]codec.Player, len(ids)), Avoid: f.Avoid}
	for i, id := range ids {
		ticket.Players[i] = codec.Player{ID: id, LatencyMS: f.Latency}
	}
	for _, attribute := range f.Attribute {
		name, values, found := strings.Cut(attribute, "=")
		if !found {
			return ticket, fmt.Errorf("--attribute %q: write a name and its values, such as maps=dunes,metro", attribute)
		}
		if ticket.Attributes == nil {
			ticket.Attributes = codec.Attributes{}
		}
		ticket.Attributes[name] = append(ticket.Attributes[name], list(values)...)
	}
	return ticket, errors.Join(
		spread("--rating", f.Rating, ticket.Players, func(p *codec.Player, rating float64) { p.Rating = &rating }),
		spread("--tier", f.Tier, ticket.Players, func(p *codec.Player, tier codec.Whole) { p.Tier = &tier }),
		spread("--roles", f.Roles, ticket.Players, func(p *codec.Player, roles string) { p.Roles = list(roles) }),
	)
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

type joinCmd struct {
	queueFlags
	Players []string `arg:"" name:"player" help:"The player's id, or several for a party."`
	ticketFlags
	Data     []string `sep:"none" placeholder:"TEXT" help:"Passed through to the match. Repeat the flag for each player."`
	Ticket   string   `placeholder:"ID" help:"The ticket's id; by default a new one."`
	Replaces string   `placeholder:"TICKET" help:"A live ticket that this one takes the place of, keeping its wait."`
	Again    bool     `help:"Release the players from their last match first."`
	Notify   bool     `help:"Have each player told of changes on their own subject."`
	Wait     bool     `short:"w" help:"Print each change until the ticket is matched. Ctrl-C leaves the queue."`
	Accept   bool     `help:"Like --wait, and say yes to a ready check."`
	playerFlag
}

func (*joinCmd) Help() string {
	return `Examples:

    muster join duel ana --rating 1500 --wait
    muster join moba ana bob --rating 1500,1460 --roles mid,top --roles support`
}

func (c *joinCmd) Run(ctx context.Context) error {
	err := c.join(ctx)
	if errors.Is(err, codec.AlreadyMatched) {
		return fmt.Errorf("%w (here: --again, or muster remove)", err)
	}
	return err
}

func (c *joinCmd) join(ctx context.Context) error {
	ticket, err := c.ticket(c.Players)
	if err := errors.Join(err, spread("--data", c.Data, ticket.Players, func(p *codec.Player, data string) { p.Data = data })); err != nil {
		return err
	}
	ticket.Ticket, ticket.Replaces, ticket.Again, ticket.Notify = c.Ticket, c.Replaces, c.Again, c.Notify
	if !c.Wait && !c.Accept {
		return c.request(ctx, c.As, &ticket)
	}
	return c.connect(c.As, func(s session) error {
		state, err := s.Join(ctx, c.Queue, ticket)
		if err != nil {
			return err
		}
		if err = c.wait(ctx, s, state.Ticket); ctx.Err() == nil {
			return err
		}
		if state, err = s.Leave(context.WithoutCancel(ctx), c.Queue, codec.Leave{Ticket: state.Ticket}); err != nil {
			return err
		}
		return errors.Join(s.print.Reply(state), &client.EndedError{State: state})
	})
}

func (c *joinCmd) wait(ctx context.Context, s session, ticket string) error {
	ended := new(client.EndedError)
	for state, err := range s.Follow(ctx, c.Queue, ticket) {
		if err != nil {
			return err
		}
		if err := s.print.Reply(state); err != nil || state.State == codec.Matched {
			return err
		}
		if unanswered := client.Unanswered(state); c.Accept {
			for _, player := range unanswered {
				// A refusal means that the proposal is over, which the next state tells.
				_, _ = s.Accept(ctx, c.Queue, codec.Accept{Match: state.Match.ID, Player: player})
			}
		}
		ended.State = state
	}
	return ended
}

type etaCmd struct {
	queueFlags
	ticketFlags
	playerFlag
}

func (c *etaCmd) Run(ctx context.Context) error {
	ticket, err := c.ticket(make([]string, max(1, len(c.Rating), len(c.Tier), len(c.Roles))))
	if err != nil {
		return err
	}
	if c.Tier == nil && c.Roles == nil && c.Latency == nil && c.Attribute == nil && c.Avoid == nil && len(ticket.Players) == 1 {
		return c.request(ctx, c.As, &codec.ETA{Rating: ticket.Players[0].Rating})
	}
	return c.request(ctx, c.As, &codec.ETA{Players: ticket.Players, Attributes: ticket.Attributes, Avoid: ticket.Avoid})
}
