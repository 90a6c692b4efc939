package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
)

// fleet is your game servers: Agones, GameLift, or your own.
type fleet interface {
	// reserve returns a server for the match, and the same one if asked again.
	reserve(ctx context.Context, match *codec.Match) (address string, err error)
	// release gives back the match's server, if it has one other than the one to keep.
	release(match, keep string)
}

type allocator struct {
	muster *client.Client
	fleet  fleet
	// backOff holds requeued players back, so that they do not match again before a server is free.
	backOff time.Duration
	log     *slog.Logger
}

// run shares the matches with every other allocator, until ctx ends.
func (a *allocator) run(ctx context.Context, group client.Group) error {
	return a.muster.Consume(ctx, group, a.place)
}

// place may get a match twice, or long after it formed. An error has it delivered again.
func (a *allocator) place(ctx context.Context, event *codec.MatchEvent) error {
	// The event tells how the match was. Act on how it is.
	match, err := a.muster.Match(ctx, event.Queue, event.ID)
	switch {
	case errors.Is(err, codec.NotFound):
		a.fleet.release(event.ID, "")
		return nil
	case err != nil:
		return err
	case match.State == codec.StateDissolved, match.Connection != "":
		a.fleet.release(match.ID, match.Connection)
		return nil
	}

	address, err := a.fleet.reserve(ctx, match)
	if err != nil {
		return a.requeue(ctx, match, err)
	}
	// After a conflict, the next delivery finds the winner or the dissolved match above, and releases this server.
	if _, err := a.muster.Assign(ctx, match.Queue, codec.Assign{Match: match.ID, Connection: address}); err != nil {
		return err
	}
	a.log.Info("assigned", "match", match.ID, "server", address)
	return nil
}

// requeue has no Force, so it cannot undo a match that another allocator has just given a server.
func (a *allocator) requeue(ctx context.Context, match *codec.Match, cause error) error {
	a.log.Warn("requeueing", "match", match.ID, "cause", cause)
	_, err := a.muster.Requeue(ctx, match.Queue, codec.Requeue{
		Match: match.ID, Reason: "no_server", DelayMS: codec.Whole(a.backOff.Milliseconds()),
	})
	return err
}
