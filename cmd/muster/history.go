package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/muster/muster/cmd/muster/internal/history"
	"github.com/muster/muster/cmd/muster/internal/render"
	"github.com/muster/muster/codec"
)

type historyCmd struct {
	Queue  string            `arg:"" optional:"" help:"The queue; by default all."`
	Player string            `placeholder:"ID" help:"Only this player's matches and tickets, with what each wait was spent on."`
	Since  lookBack          `placeholder:"24h" help:"How far to look back, such as 90m or 7d; by default to the oldest event that is kept."`
	Event  []codec.EventName `short:"e" placeholder:"NAME" help:"These stored events instead, such as match.assigned."`
	connectionFlags
}

// lookBack is a length of time that may also be written in days.
type lookBack time.Duration

func (l *lookBack) UnmarshalText(text []byte) error {
	written, scale := string(text), lookBack(1)
	if days, ok := strings.CutSuffix(written, "d"); ok {
		written, scale = days+"h", 24
	}
	length, err := time.ParseDuration(written)
	if err != nil || length < 0 || lookBack(length) > math.MaxInt64/scale {
		return fmt.Errorf("%q is not a length of time before now, such as 90m, 24h or 7d", text)
	}
	*l = lookBack(length) * scale
	return nil
}

func (c *historyCmd) query() (history.Query, error) {
	query := history.Query{Events: history.Outcomes, Queue: c.Queue, Player: c.Player}
	for _, name := range c.Event {
		if name.NewEvent() == nil || !name.Stored() {
			return query, fmt.Errorf("--event %s: only match.* events, ticket.left and ticket.expired are stored", name)
		}
	}
	if len(c.Event) > 0 {
		query.Events = c.Event
	}
	if c.Since > 0 {
		query.Since = time.Now().Add(-time.Duration(c.Since))
	}
	return query, nil
}

func (c *historyCmd) Run(ctx context.Context) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	// Little stays live, so by default the collector would run all the time and take a fifth of the scan.
	debug.SetGCPercent(400)
	return c.connect("", func(s session) error {
		js, err := s.JetStream()
		if err != nil {
			return err
		}
		stream, err := history.Open(ctx, js, c.Prefix, c.Timeout)
		if err != nil {
			return err
		}
		if dropped := stream.DroppedBefore(); dropped.After(query.Since) {
			fmt.Fprintf(os.Stderr, "Events before %s are no longer kept; see event_retention and event_max_bytes.\n", dropped.Local().Format(time.DateTime))
		}
		out, progress, found := bufio.NewWriterSize(os.Stdout, 64<<10), newProgress("Scanning"), false
		printer := render.Printer{Out: out, JSON: c.JSON}
		err = stream.Scan(ctx, query, func(done float64) {
			// What has been found need not wait for the rest of a long scan.
			if out.Buffered() > 0 {
				progress.makeWay()
				_ = out.Flush() // the next write returns the same error
			}
			progress.show(done)
		}, func(event codec.Event) error {
			found = true
			progress.makeWay()
			return printer.Past(event, c.Player)
		})
		progress.clear()
		if err == nil && !found {
			fmt.Fprintln(os.Stderr, "No such match or ended ticket is stored.")
		}
		return errors.Join(err, out.Flush())
	})
}
