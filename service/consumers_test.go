package service_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
)

// keptLog is a log that a test can read while it is written.
type keptLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *keptLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *keptLog) has(part string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), part)
}

// consumeAll runs a group until it has had a match with the player or its time is up, and returns the gaps that it was told of.
func (s *system) consumeAll(group client.Group, player string, atMost time.Duration) (gaps []client.Gap) {
	ctx, stop := context.WithTimeout(s.Context(), atMost)
	defer stop()
	group.Logger, group.OnGap = s.logger(), func(gap client.Gap) { gaps = append(gaps, gap) }
	s.check(s.client.Consume(ctx, group, func(_ context.Context, match *codec.MatchEvent) error {
		if match.Teams[0].Players[0].ID == player || match.Teams[1].Players[0].ID == player {
			stop()
		}
		return nil
	}))
	return gaps
}

func TestAConsumerThatFallsBehindIsSeenBeforeAndWhenItLosesEvents(t *testing.T) {
	s, log, registry := newSystem(t), new(keptLog), prometheus.NewRegistry()
	options := s.options("event_max_bytes: 1MiB\n" + duel)
	options.Logger, options.Metrics = slog.New(slog.NewTextHandler(log, nil)), registry
	p := s.start(options)
	events := s.stream("MM_EVENTS")
	must(events.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "quiet", FilterSubject: "mm.ticket.expired.*"}))
	must(events.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "slow", FilterSubjects: []string{"mm.match.formed.*"}}))
	awaitLag := func(what string, holds func(slow service.ConsumerLag) bool) {
		s.eventually(what, func() bool { lags := p.Info().Consumers; return len(lags) == 2 && holds(lags[1]) })
		if quiet := p.Info().Consumers[0]; quiet != (service.ConsumerLag{Name: "quiet"}) {
			t.Errorf("a consumer with nothing to get has %+v", quiet)
		}
	}

	const tickets = 600 // their matches take most of the stream
	s.churn(0, tickets)
	awaitLag("the lag shows", func(slow service.ConsumerLag) bool { return slow.Pending == tickets/2 })
	if slow := p.Info().Consumers[1]; slow.RetentionUsed < 0.5 || slow.RetentionUsed >= 1 || slow.Oldest <= 0 || slow.Lost > 0 || log.has("lost events") {
		t.Errorf("before any loss: %+v", slow)
	}

	s.churn(1, tickets)
	s.eventually("all are stored", func() bool { return s.stream("MM_EVENTS").CachedInfo().State.LastSeq == tickets })
	dropped := s.stream("MM_EVENTS").CachedInfo().State.FirstSeq - 1
	awaitLag("the loss shows", func(slow service.ConsumerLag) bool { return slow.Lost == dropped })
	want := fmt.Sprintf(`# HELP muster_consumer_lost_events_total Events that were dropped before a durable consumer had dealt with them.
# TYPE muster_consumer_lost_events_total counter
muster_consumer_lost_events_total{consumer="quiet"} 0
muster_consumer_lost_events_total{consumer="slow"} %d
`, dropped)
	s.check(testutil.GatherAndCompare(registry, strings.NewReader(want), "muster_consumer_lost_events_total"))
	if dropped == 0 || !log.has("a consumer has lost events") {
		t.Errorf("%d events were dropped, and the log does not say so", dropped)
	}

	if gaps := s.consumeAll(client.Group{Name: "slow"}, fmt.Sprint("r1-", tickets-1), patience); len(gaps) != 1 || gaps[0] != (client.Gap{First: 1, Last: dropped}) {
		t.Errorf("Consume reported %v, want 1 to %d", gaps, dropped)
	}
	if gaps := s.consumeAll(client.Group{Name: "new", Queue: "other"}, "", 1500*time.Millisecond); len(gaps) > 0 {
		t.Errorf("a new group is told of %v", gaps)
	}
}

func TestAMatchThatIsDroppedWhileItsHandlerFailsIsReportedAsLost(t *testing.T) {
	s := newSystem(t)
	p := s.start(s.options("event_max_bytes: 1MiB\n" + duel))
	gaps := make(chan client.Gap, 1)
	group := client.Group{Name: "failing", Workers: 4, RetryAfter: 50 * time.Millisecond, Logger: slog.New(slog.DiscardHandler)}
	group.OnGap = func(gap client.Gap) { gaps <- gap }
	ctx, stop := context.WithCancel(t.Context())
	var consuming sync.WaitGroup
	defer consuming.Wait()
	defer stop()
	consuming.Go(func() {
		_ = s.client.Consume(ctx, group, func(context.Context, *codec.MatchEvent) error { return errors.New("no server is free") })
	})
	const matches = 25
	s.churn(0, 2*matches)
	s.eventually("all have failed", func() bool {
		consumer, err := s.stream("MM_EVENTS").Consumer(ctx, group.Name)
		return err == nil && consumer.CachedInfo().NumRedelivered == matches
	})
	before := p.Info().Consumers
	s.eventually("the service has looked since", func() bool { return !slices.Equal(p.Info().Consumers, before) })

	s.check(s.stream("MM_EVENTS").Purge(ctx, jetstream.WithPurgeKeep(5)))
	s.eventually("the loss shows", func() bool { return p.Info().Consumers[0].Lost == matches-5 && len(gaps) > 0 })
	if gap := <-gaps; gap != (client.Gap{First: 1, Last: matches - 5}) {
		t.Errorf("Consume reported %v", gap)
	}
}

func TestAGroupWhoseQueueIsQuietIsToldOfNoGap(t *testing.T) {
	s := newSystem(t)
	s.start(s.options("event_max_bytes: 1MiB\n" + duel))
	group, events := client.Group{Name: "quiet", Queue: "other", Logger: s.logger()}, s.stream("MM_EVENTS")
	group.OnGap = func(gap client.Gap) { t.Errorf("it is told of %v", gap) }
	for round := range 3 { // each is a process of its own, and the second's events push out the first's
		ctx, stop := context.WithCancel(t.Context())
		var consuming sync.WaitGroup
		consuming.Go(func() { _ = s.client.Consume(ctx, group, nil) })
		s.eventually("it pulls", func() bool {
			consumer, err := events.Consumer(ctx, group.Name)
			return err == nil && consumer.CachedInfo().NumWaiting > 0
		})
		s.churn(round, 600)
		s.eventually("NATS knows how far it has looked", func() bool {
			time.Sleep(50 * time.Millisecond)
			return must(events.Consumer(ctx, group.Name)).CachedInfo().Config.Metadata["muster.checked_through"] == fmt.Sprint(300*(round+1))
		})
		stop()
		consuming.Wait()
	}
}
