package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/codec"
)

// matchFlags name a match by its id or by one of its tickets.
type matchFlags struct {
	queueFlags
	Match  string `short:"m" required:"" xor:"match" placeholder:"ID" help:"The match."`
	Ticket string `required:"" xor:"match" placeholder:"ID" help:"One of its tickets, in place of --match."`
}

// answerFlags need no match, since a player is in at most one proposal.
type answerFlags struct {
	queueFlags
	Player string `arg:"" help:"The player who answers."`
	Match  string `short:"m" placeholder:"ID" help:"The proposed match; by default the player's present one."`
	playerFlag
}

func (f *answerFlags) answer(ctx context.Context, body func(codec.Target) codec.Body) error {
	return f.connect(f.As, func(s session) error {
		target := codec.Target{Player: f.Player, Match: f.Match}
		if target.Match == "" {
			state, err := s.Status(ctx, f.Queue, codec.Status{Player: f.Player})
			if err != nil {
				return err
			}
			if state.Match != nil {
				target.Match = state.Match.ID
			} else {
				target.Ticket = state.Ticket
			}
		}
		reply, err := s.Do(ctx, f.Queue, body(target))
		if err != nil {
			return err
		}
		return s.print.Reply(reply)
	})
}

type acceptCmd struct{ answerFlags }

func (c *acceptCmd) Run(ctx context.Context) error {
	return c.answer(ctx, func(target codec.Target) codec.Body { return new(codec.Accept(target)) })
}

type declineCmd struct{ answerFlags }

func (c *declineCmd) Run(ctx context.Context) error {
	return c.answer(ctx, func(target codec.Target) codec.Body { return new(codec.Decline(target)) })
}

type swapCmd struct {
	matchFlags
	Player   string `arg:"" help:"A player."`
	Teammate string `arg:"" help:"The teammate whose role they take."`
}

func (c *swapCmd) Run(ctx context.Context) error {
	return c.request(ctx, "", &codec.Swap{Match: c.Match, Ticket: c.Ticket, Players: []string{c.Player, c.Teammate}})
}

type assignCmd struct {
	matchFlags
	Connection string `arg:"" help:"The game server's address, in any form."`
}

func (c *assignCmd) Run(ctx context.Context) error {
	return c.request(ctx, "", &codec.Assign{Match: c.Match, Ticket: c.Ticket, Connection: c.Connection})
}

type requeueCmd struct {
	matchFlags
	Without []string      `sep:"none" placeholder:"PLAYER" help:"A player whose ticket ends instead. Repeatable."`
	Delay   time.Duration `placeholder:"5s" help:"How long the tickets are held back."`
	Reason  string        `placeholder:"TEXT" help:"Why, for the match.dissolved event."`
	Force   bool          `help:"Dissolve a match that already has a game server."`
}

func (c *requeueCmd) Run(ctx context.Context) error {
	return c.request(ctx, "", &codec.Requeue{
		Match: c.Match, Ticket: c.Ticket, Without: c.Without,
		DelayMS: codec.Whole(c.Delay.Milliseconds()), Reason: c.Reason, Force: c.Force,
	})
}

type backfillCmd struct {
	queueFlags
	Roster *os.File `arg:"" optional:"" help:"A JSON file with the request's body; by default, or with -, standard input."`
	Cancel string   `placeholder:"GAME" help:"Close that game's request instead."`
}

func (*backfillCmd) Help() string {
	return `Example, for a duel whose second seat is open:

    echo '{"game": "g1", "revision": 1, "connection": "10.0.0.7:7777",
      "teams": [{"players": [{"id": "ana", "rating": 1500}]}, {"players": []}]}' |
      muster backfill duel`
}

func (c *backfillCmd) Run(ctx context.Context) error {
	if c.Cancel != "" {
		return c.request(ctx, "", &codec.Backfill{Game: c.Cancel, Cancel: true})
	}
	file := cmp.Or(c.Roster, os.Stdin)
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), codec.MaxBodyBytes+1))
	if err != nil {
		return err
	}
	request, fault := codec.DecodeRequest(codec.Route{Op: codec.OpBackfill}, text)
	if fault != nil {
		return fmt.Errorf("%s: %w", file.Name(), fault)
	}
	return c.request(ctx, "", request.Body)
}
