package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
)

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
    muster join moba ana bob --rating 1500,1460 --roles mid,top --roles support
    muster join duel cy -r 1500 --attribute level:=7 --require '{"attribute": "level", "min": 5}'`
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
	if err != nil {
		return err
	}
	if err := spread("--data", c.Data, ticket.Players, func(p *codec.Player, data string) { p.Data = data }); err != nil {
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
		if err := c.wait(ctx, s, state.Ticket); ctx.Err() == nil {
			return err
		}
		state, err = s.Leave(context.WithoutCancel(ctx), c.Queue, codec.Leave{Ticket: state.Ticket})
		if err != nil {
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
		if c.Accept {
			for _, player := range client.Unanswered(state) {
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
	ticket, err := c.ticket(make([]string, max(1, len(c.Rating), len(c.Tier), len(c.Roles), len(c.PlayerAttributes))))
	if err != nil {
		return err
	}
	ask := ticket.ETA()
	// A bare rating needs none of what the queue's rules ask of a ticket.
	if rating := ticket.Players[0].Rating; reflect.DeepEqual(ask, &codec.ETA{Players: []codec.Player{{Rating: rating}}}) {
		ask = &codec.ETA{Rating: rating}
	}
	return c.request(ctx, c.As, ask)
}
