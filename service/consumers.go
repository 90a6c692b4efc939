package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/internal/sleep"
)

const (
	consumerInterval = 2 * time.Second
	// repeatLogInterval spaces the warnings about a fault that goes on.
	repeatLogInterval = time.Minute
)

// ConsumerLag is how far a durable consumer of the event stream is behind.
type ConsumerLag struct {
	Name string
	// Pending counts the events that it has yet to get or to acknowledge, and Oldest is the age of the first.
	Pending uint64
	Oldest  time.Duration
	// RetentionUsed is how near that event is to being dropped, by its age or by the bytes after it: from 0 to 1.
	RetentionUsed float64
	// Lost counts the events that were dropped before it had dealt with them, since this process started.
	// For a consumer of only some events, it counts the others among them too.
	Lost uint64
}

// watchedConsumer is a consumer as of the last look.
type watchedConsumer struct {
	ConsumerLag
	created time.Time
	// next is the sequence of its oldest pending event or, without one, of the stream's next.
	next uint64
	// delivered is the last sequence that it was sent.
	delivered uint64
	// isStuck is set if it fails at an event, or has not got on since the look before.
	isStuck  bool
	loggedAt time.Time
}

// watchConsumers runs in every process, so that a standby's dashboard and metrics show the lag too.
func (s *Service) watchConsumers(ctx context.Context) {
	for watched := map[string]watchedConsumer{}; ctx.Err() == nil; sleep.For(ctx, consumerInterval) {
		now, err := s.lookAtConsumers(ctx, watched)
		if err != nil {
			s.log.Debug("cannot see how far the consumers are", "cause", err)
			continue
		}
		watched = now
		lags := make([]ConsumerLag, 0, len(watched))
		for _, consumer := range watched {
			lags = append(lags, consumer.ConsumerLag)
		}
		slices.SortFunc(lags, func(a, b ConsumerLag) int { return cmp.Compare(a.Name, b.Name) })
		s.mu.Lock()
		s.consumers = lags
		s.mu.Unlock()
	}
}

func (s *Service) lookAtConsumers(ctx context.Context, before map[string]watchedConsumer) (map[string]watchedConsumer, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*apiTimeout) // a cluster waits 4 s for a consumer that has no leader
	defer cancel()
	stream, err := s.js.Stream(ctx, s.options.Prefix.EventStream())
	if err != nil {
		return nil, err
	}
	s.reportGaps(stream.CachedInfo())
	if stream.CachedInfo().State.Consumers == 0 {
		return nil, nil
	}
	now, listing := map[string]watchedConsumer{}, stream.ListConsumers(ctx)
	for info := range listing.Info() {
		if info.Config.Durable == "" {
			continue
		}
		now[info.Name], err = measureLag(ctx, stream, info)
		if err != nil {
			return nil, err
		}
	}
	// A drop moves the consumers on, so the stream's start is read after them. Otherwise one in between would pass for progress.
	events, err := stream.Info(ctx)
	if err := cmp.Or(listing.Err(), err); err != nil {
		return nil, err
	}
	for name, consumer := range now {
		consumer.next = max(consumer.next, events.State.FirstSeq)
		if last, isKnown := before[name]; isKnown && last.created.Equal(consumer.created) {
			s.compareLooks(last, &consumer, events.State.FirstSeq)
		}
		now[name] = consumer
	}
	return now, nil
}

// compareLooks counts what a consumer has lost between two looks, after which the stream starts at first.
func (s *Service) compareLooks(last watchedConsumer, consumer *watchedConsumer, first uint64) {
	consumer.Lost, consumer.loggedAt = last.Lost, last.loggedAt
	consumer.isStuck = consumer.isStuck || consumer.Pending > 0 && consumer.next == last.next
	reached := last.next
	// NATS does not tell a delivered event that was dropped from one that was acknowledged, so only a stuck consumer's count.
	if !last.isStuck {
		reached = max(reached, consumer.delivered+1)
	}
	if reached < first && last.Pending+consumer.Pending > 0 {
		s.reportLoss(consumer, first-reached)
	}
}

func (s *Service) reportLoss(consumer *watchedConsumer, events uint64) {
	consumer.Lost += events
	if time.Since(consumer.loggedAt) > repeatLogInterval {
		consumer.loggedAt = time.Now()
		s.log.Warn("a consumer has lost events, which were dropped before it had dealt with them; speed it up, raise event_retention "+
			"or event_max_bytes, or delete it if it is unused", "consumer", consumer.Name, "lost", consumer.Lost)
	}
}

func measureLag(ctx context.Context, stream jetstream.Stream, info *jetstream.ConsumerInfo) (watchedConsumer, error) {
	state, limits := stream.CachedInfo().State, stream.CachedInfo().Config
	consumer := watchedConsumer{
		ConsumerLag: ConsumerLag{Name: info.Name, Pending: info.NumPending + uint64(info.NumAckPending)},
		created:     info.Created, next: state.LastSeq + 1, delivered: info.Delivered.Stream, isStuck: info.NumRedelivered > 0,
	}
	if consumer.Pending == 0 {
		return consumer, nil
	}
	done, filters := info.Delivered.Stream, info.Config.FilterSubjects
	if info.NumAckPending > 0 {
		done = info.AckFloor.Stream
	}
	if len(filters) == 0 {
		filters = []string{cmp.Or(info.Config.FilterSubject, ">")}
	}
	for _, filter := range filters {
		msg, err := stream.GetMsg(ctx, done+1, jetstream.WithGetMsgSubject(filter))
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
		case err != nil:
			return consumer, err
		case msg.Sequence < consumer.next:
			consumer.next, consumer.Oldest = msg.Sequence, max(info.TimeStamp.Sub(msg.Time), 0)
		}
	}
	if limits.MaxAge > 0 {
		consumer.RetentionUsed = float64(consumer.Oldest) / float64(limits.MaxAge)
	}
	if limits.MaxBytes > 0 && state.Msgs > 0 {
		share := float64(state.LastSeq+1-consumer.next) / float64(state.LastSeq+1-state.FirstSeq)
		consumer.RetentionUsed = max(consumer.RetentionUsed, share*float64(state.Bytes)/float64(limits.MaxBytes))
	}
	consumer.RetentionUsed = min(consumer.RetentionUsed, 1)
	return consumer, nil
}

func (s *Service) consumerLags() []ConsumerLag {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.consumers
}

// lagCollector reports the consumers that exist, so that a deleted one leaves no series behind.
type lagCollector struct{ service *Service }

func lagMetric(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("muster_consumer_"+name, help, []string{"consumer"}, nil)
}

var (
	pendingMetric = lagMetric("pending_events", "Events that a durable consumer has yet to get or to acknowledge.")
	oldestMetric  = lagMetric("oldest_event_seconds", "Age of a durable consumer's oldest pending event.")
	usedMetric    = lagMetric("retention_used_ratio", "How near that event is to being dropped, by age or by size. At 1 the consumer loses events.")
	lostMetric    = lagMetric("lost_events_total", "Events that were dropped before a durable consumer had dealt with them.")
)

// Describe implements [prometheus.Collector].
func (lagCollector) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{pendingMetric, oldestMetric, usedMetric, lostMetric} {
		out <- metric
	}
}

// Collect implements [prometheus.Collector].
func (c lagCollector) Collect(out chan<- prometheus.Metric) {
	for _, lag := range c.service.consumerLags() {
		out <- prometheus.MustNewConstMetric(pendingMetric, prometheus.GaugeValue, float64(lag.Pending), lag.Name)
		out <- prometheus.MustNewConstMetric(oldestMetric, prometheus.GaugeValue, lag.Oldest.Seconds(), lag.Name)
		out <- prometheus.MustNewConstMetric(usedMetric, prometheus.GaugeValue, lag.RetentionUsed, lag.Name)
		out <- prometheus.MustNewConstMetric(lostMetric, prometheus.CounterValue, float64(lag.Lost), lag.Name)
	}
}
