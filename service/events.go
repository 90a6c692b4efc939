package service

import (
	"time"

	"github.com/muster/muster/service/internal/journal"
	"github.com/muster/muster/service/internal/outbox"
)

// newOutbox starts a term's outbox with the events that earlier leaders may not have sent.
func (s *Service) newOutbox(replica *journal.Replica) *outbox.Outbox {
	inherited := make([]outbox.Committed, len(replica.Unpublished))
	for i, entry := range replica.Unpublished {
		inherited[i] = outbox.Committed{Term: entry.Term, Sequence: entry.Sequence, Format: entry.Format, First: entry.First}
		for _, event := range entry.Events {
			name, queue := event.Topic()
			inherited[i].Events = append(inherited[i].Events, outbox.Event{Name: name, Queue: queue, Body: s.encode(nil, entry.Format, event)})
		}
	}
	var loggedAt time.Time
	return outbox.New(s.js, outbox.Options{
		Prefix: s.options.Prefix, Shard: s.options.Shard, Generation: replica.Generation(),
		MaxBatch: s.options.MaxEventBatch, AvoidBatches: s.avoidsBatches,
		BatchFailed: func(events int, cause error) {
			s.metrics.failedBatches.Inc()
			if time.Since(loggedAt) > repeatLogInterval {
				loggedAt = time.Now()
				s.log.Warn("NATS did not store a batch of events; sending them one at a time, which is much slower", "events", events, "cause", cause)
			}
		},
	}, inherited, replica.Sequence())
}
