package main

import (
	"context"
	"errors"

	"github.com/muster/muster/codec"
)

type leaveCmd struct {
	queueFlags
	Player string `arg:"" optional:"" help:"Any player of the ticket."`
	Ticket string `placeholder:"ID" help:"The ticket, in place of a player."`
	playerFlag
}

func (c *leaveCmd) Run(ctx context.Context) error {
	return c.request(ctx, c.As, &codec.Leave{Player: c.Player, Ticket: c.Ticket})
}

// targetFlags name one player, ticket or match.
type targetFlags struct {
	queueFlags
	Player string `arg:"" optional:"" help:"A player."`
	Ticket string `placeholder:"ID" help:"A ticket, in place of a player."`
	Match  string `placeholder:"ID" help:"A match, in place of a player."`
	playerFlag
}

func (f *targetFlags) target() codec.Target {
	return codec.Target{Player: f.Player, Ticket: f.Ticket, Match: f.Match}
}

type statusCmd struct {
	targetFlags
	Follow bool `short:"f" help:"Go on to print each change of the ticket, until it leaves or expires, or Ctrl-C."`
}

func (c *statusCmd) Run(ctx context.Context) error {
	status := codec.Status(c.target())
	if !c.Follow {
		return c.request(ctx, c.As, &status)
	}
	if c.Match != "" {
		return errors.New("--follow takes a player or a ticket, not a match")
	}
	return c.connect(c.As, func(s session) error {
		first, err := s.Status(ctx, c.Queue, status)
		if err != nil {
			return err
		}
		for state, err := range s.Follow(ctx, c.Queue, first.Ticket) {
			if err == nil {
				err = s.print.Reply(state)
			}
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
		return nil
	})
}

type removeCmd struct{ targetFlags }

func (c *removeCmd) Run(ctx context.Context) error {
	return c.request(ctx, c.As, new(codec.Remove(c.target())))
}
