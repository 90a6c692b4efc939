package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/muster/muster/cmd/muster/internal/render"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
)

type watchCmd struct {
	Queue string            `arg:"" optional:"" help:"The queue; by default all."`
	Event []codec.EventName `short:"e" placeholder:"NAME" help:"Only these events, such as match.formed."`
	Count uint              `short:"n" placeholder:"N" help:"Stop after this many events."`
	connectionFlags
}

func (c *watchCmd) Run(ctx context.Context) error {
	return c.connect("", func(s session) error {
		events, err := s.Subscribe(ctx, cmp.Or(c.Queue, client.AllQueues), c.Event...)
		if err != nil {
			return err
		}
		if err := s.nc.LastError(); err != nil {
			return err
		}
		if c.Queue != "" {
			// A mistyped queue would only be silent.
			if _, err := s.Stats(ctx, c.Queue); err != nil {
				fmt.Fprintln(os.Stderr, render.Safe("muster: warning: "+err.Error()))
			}
		}
		fmt.Fprintln(os.Stderr, "Watching", cmp.Or(c.Queue, "every queue")+". Ctrl-C stops.")
		var printed uint
		for event := range events {
			if err := s.print.Event(event); err != nil {
				return err
			}
			printed++
			if printed == c.Count {
				break
			}
		}
		return nil
	})
}

type statsCmd struct {
	Queues []string `arg:"" optional:"" name:"queue" help:"The queues; by default all."`
	connectionFlags
}

func (c *statsCmd) Run(ctx context.Context) error {
	return c.connect("", func(s session) (err error) {
		var shards map[string]string
		if len(c.Queues) == 0 {
			shards, err = c.system(s.nc).Queues(ctx)
			if err != nil {
				return fmt.Errorf("cannot list the queues, so name one: %w", err)
			}
			c.Queues = slices.Sorted(maps.Keys(shards))
		}
		var all []*codec.Counts
		var failures []error
		for _, queue := range c.Queues {
			switch counts, err := s.Stats(ctx, queue); {
			case err == nil:
				all = append(all, counts)
			case errors.Is(err, client.ErrNotServed) && shards[queue] != "":
				failures = append(failures, fmt.Errorf("the queue %s belongs to the shard %s, which is not running or whose config does not list it", queue, shards[queue]))
			default:
				failures = append(failures, err)
			}
		}
		if len(all) > 0 {
			err = s.print.Stats(all)
		}
		return errors.Join(append(failures, err)...)
	})
}

// stateFlags are shared by the commands that send set_state.
type stateFlags struct {
	queueFlags
	Reason string `short:"r" placeholder:"TEXT" help:"Why. It shows in stats, and players see it."`
}

func (f *stateFlags) set(ctx context.Context, state string) error {
	return f.connect("", func(s session) error {
		counts, err := s.SetState(ctx, f.Queue, codec.SetState{State: state, Reason: f.Reason})
		if err != nil {
			return err
		}
		return s.print.Stats([]*codec.Counts{counts})
	})
}

type (
	pauseCmd  struct{ stateFlags }
	drainCmd  struct{ stateFlags }
	resumeCmd struct{ stateFlags }
)

func (c *pauseCmd) Run(ctx context.Context) error  { return c.set(ctx, codec.QueuePaused) }
func (c *drainCmd) Run(ctx context.Context) error  { return c.set(ctx, codec.QueueDraining) }
func (c *resumeCmd) Run(ctx context.Context) error { return c.set(ctx, codec.QueueOpen) }

type moveCmd struct {
	queueFlags
	Shard string `arg:"" help:"The shard that is to serve it."`
	Force bool   `help:"Move it even though tickets wait, which then expire, or a webhook is behind, or its shard does not answer."`
}

func (*moveCmd) Help() string {
	return "Tickets do not move with their queue. Run muster drain on it first, and move it once it is empty. " +
		"Then add it to the new shard's config, and take it out of the old one's."
}

func (c *moveCmd) Run(ctx context.Context) error {
	return c.connect("", func(s session) error {
		if !c.Force {
			if err := c.checkNothingIsLost(ctx, s); err != nil {
				return err
			}
		}
		if err := c.system(s.nc).MoveQueue(ctx, c.Queue, c.Shard); err != nil {
			return err
		}
		return s.print.Moved(c.Queue, c.Shard)
	})
}

func (c *moveCmd) checkNothingIsLost(ctx context.Context, s session) error {
	counts, err := s.Stats(ctx, c.Queue)
	if err != nil {
		return fmt.Errorf("cannot tell whether tickets wait, so moving needs --force: %w", err)
	}
	if live := counts.Waiting + counts.Proposed; live > 0 {
		return fmt.Errorf("%s has live tickets (%d), which would expire: run muster drain and let it empty, or use --force", c.Queue, live)
	}
	behind, err := c.system(s.nc).WebhooksBehind(ctx, c.Queue)
	if err != nil {
		return fmt.Errorf("cannot tell whether a webhook has a backlog, so moving needs --force: %w", err)
	}
	if len(behind) > 0 {
		return fmt.Errorf("the webhook %s has yet to take events of %s, and would lose them once its queues no longer list it: "+
			"let it catch up, or use --force", behind[0], c.Queue)
	}
	return nil
}
