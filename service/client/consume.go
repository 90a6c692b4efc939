package client

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/service/internal/domain"
)

const (
	defaultRedeliverAfter = 10 * time.Second
	defaultRetryAfter     = time.Second
	// pullWait bounds how long a pull that a NATS restart has lost goes unnoticed.
	pullWait  = 2 * time.Second
	warnEvery = 10 * time.Second
)

// Group describes workers, in any number of processes, that share the matches among them.
type Group struct {
	// Name identifies the group. NATS remembers under it which matches are done,
	// so every process of the group must give the same Queue, Events and RedeliverAfter.
	Name string
	// Queue is the queue whose matches are wanted, by default [AllQueues].
	Queue string
	// Events are the match.* events wanted, by default match.formed.
	Events []codec.EventName
	// Workers is how many matches this process handles at a time, by default one.
	Workers int
	// RedeliverAfter is how soon another worker gets the match of one that died, by default 10 s.
	// A live worker may take as long as it needs.
	RedeliverAfter time.Duration
	// RetryAfter is how soon a match comes again after its handler failed, by default 1 s.
	RetryAfter time.Duration
	// OnGap is told of events that were dropped before the group had handled them. Consume goes on with the next one.
	// Each process of the group may be told of the same gap.
	OnGap func(Gap)
	// Logger hears of failed handlers, gaps and outages, by default [slog.Default].
	Logger *slog.Logger
}

// Handler does a match's work. It may get a match twice. An error has the match delivered again.
type Handler func(ctx context.Context, match *codec.MatchEvent) error

// Consume hands each match to one worker of the group, at least once. A new group starts at the oldest
// event that the stream retains. Consume waits out any outage, and returns nil once ctx ends.
func (c *Client) Consume(ctx context.Context, group Group, handle Handler) error {
	group.Logger = cmp.Or(group.Logger, slog.Default()).With("group", group.Name)
	group.RedeliverAfter = cmp.Or(group.RedeliverAfter, defaultRedeliverAfter)
	group.RetryAfter = cmp.Or(group.RetryAfter, defaultRetryAfter)
	config, err := c.consumerConfig(group)
	if err != nil {
		return err
	}
	js, err := c.JetStream()
	if err != nil {
		return err
	}
	ctx, cancel := c.whileOpen(ctx)
	defer cancel()
	watch := &gapWatch{js: js, stream: c.options.Prefix.EventStream(), config: config, report: group.reportGap}
	for told := (time.Time{}); ; sleep.For(ctx, longestPause) {
		err := c.consumeUntilFault(ctx, watch, group, handle)
		if ctx.Err() != nil {
			return nil
		}
		if c.cannotConsume(err) {
			return err
		}
		if time.Since(told) > warnEvery {
			told = time.Now()
			group.Logger.Warn("cannot read the stream of matches; trying again", "error", err)
		}
	}
}

// JetStream returns the JetStream that holds the service's streams.
func (c *Client) JetStream() (jetstream.JetStream, error) {
	return domain.Open(c.nc, c.options.JetStreamDomain)
}

func (g Group) reportGap(gap Gap) {
	g.Logger.Error("events were dropped before this group had handled them, and its matches among them are lost; "+
		"raise event_retention or event_max_bytes", "first", gap.First, "last", gap.Last)
	if g.OnGap != nil {
		g.OnGap(gap)
	}
}

func (c *Client) consumerConfig(group Group) (jetstream.ConsumerConfig, error) {
	config := jetstream.ConsumerConfig{Durable: group.Name, AckWait: group.RedeliverAfter, MaxAckPending: -1}
	if len(group.Events) == 0 {
		group.Events = []codec.EventName{codec.MatchFormed}
	}
	for _, name := range group.Events {
		if _, isMatch := name.NewEvent().(*codec.MatchEvent); !isMatch {
			return config, codec.Errorf(codec.Invalid, "events: %.64q is not a match.* event", name)
		}
	}
	var err error
	config.FilterSubjects, err = c.eventSubjects(cmp.Or(group.Queue, AllQueues), group.Events)
	return config, cmp.Or(err, checkName("group", group.Name))
}

// cannotConsume tells a fault in the set-up from an outage.
func (c *Client) cannotConsume(err error) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return c.nc.IsClosed() || refused && refusal.Code == http.StatusBadRequest
}

func (c *Client) consumeUntilFault(ctx context.Context, watch *gapWatch, group Group, handle Handler) error {
	if err := watch.checkBeforePulling(ctx); err != nil {
		return errors.Join(err, c.nc.LastError())
	}
	creating, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	consumer, err := watch.js.CreateOrUpdateConsumer(creating, watch.stream, watch.config)
	if err != nil {
		return errors.Join(err, c.nc.LastError())
	}
	// A fault stops the pulling, but not a handler that is at work.
	workers, pulling := errgroup.WithContext(ctx)
	workers.Go(func() error {
		watch.run(pulling)
		return nil
	})
	for range max(group.Workers, 1) {
		workers.Go(func() error {
			for pulling.Err() == nil {
				msg, err := pull(pulling, consumer)
				if err != nil {
					return err
				}
				if msg != nil {
					group.work(ctx, msg, handle, &watch.failed)
				}
			}
			return nil
		})
	}
	return workers.Wait()
}

// pull takes one message at a time, so that none waits behind a slow handler while another worker is idle.
func pull(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	msg, err := consumer.Next(jetstream.FetchContext(ctx))
	if errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	}
	return msg, err
}

// work ignores the errors of its acknowledgements: a lost one only brings the match again.
func (g Group) work(ctx context.Context, msg jetstream.Msg, handle Handler, failed *oldestFailure) {
	match := new(codec.MatchEvent)
	origin, err := msg.Metadata()
	// Only the outbox gives a message an id. One without is a reply that somebody aimed at the stream.
	if err := cmp.Or(err, codec.Unmarshal(msg.Data(), match)); err != nil || msg.Headers().Get(jetstream.MsgIDHeader) == "" {
		g.Logger.Error("skipping a message that is not a match", "subject", msg.Subject(), "error", err)
		_ = msg.Term()
		return
	}
	working, done := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for sleep.For(working, g.RedeliverAfter/callsPerTTL) {
			_ = msg.InProgress()
		}
	}()
	err = handle(ctx, match)
	done()
	if err != nil {
		g.Logger.Warn("a match will be delivered again", "match", match.ID, "error", err)
		failed.note(origin.Sequence.Stream)
		_ = msg.NakWithDelay(g.RetryAfter)
		return
	}
	failed.forget(origin.Sequence.Stream)
	_ = msg.Ack()
}
