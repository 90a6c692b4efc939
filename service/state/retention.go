package state

import (
	"math"
	"time"

	"github.com/muster/muster/service/internal/store"
)

const (
	// orphanRetain serves a queue that the config no longer has.
	orphanRetain = time.Hour
	// maxForgetting keeps a tick short when much falls due at once, as after an outage.
	maxForgetting = 20_000
	// forgettingStep is how many things go from one queue before the oldest queue is looked for again.
	forgettingStep = 64
)

// byteLimit keeps a limit on tickets a limit on memory, however large the tickets are.
func byteLimit(tickets int) int {
	const perTicket, least = 2 << 10, 64 << 20
	return max(min(tickets, math.MaxInt/perTicket)*perTicket, least)
}

// forgetDue drops what has been retained for long enough, and then any excess.
func (l *Leader) forgetDue() {
	budget := maxForgetting
	for _, q := range l.queues {
		retain := orphanRetain
		if runtime := l.runtimes[q]; runtime != nil {
			retain = runtime.config.Retain
		}
		budget -= l.forget(q, l.now-retain.Milliseconds(), budget)
	}
	l.forgetExcess()
}

// forgetExcess drops the shard's oldest retained things until max_retained holds.
func (l *Leader) forgetExcess() {
	for {
		usage := l.store.Usage()
		excess := usage.Retained - l.config.MaxRetained
		if excess <= 0 && usage.ArchiveBytes <= byteLimit(l.config.MaxRetained) {
			return
		}
		var oldest *store.Queue
		var oldestAt int64
		for _, q := range l.queues {
			if at, found := q.OldestRetained(); found && (oldest == nil || at < oldestAt) {
				oldest, oldestAt = q, at
			}
		}
		l.forget(oldest, math.MaxInt64, min(max(excess, 1), forgettingStep))
	}
}

// forget returns the share of max_retained that it has freed, which it stops adding to at a limit.
func (l *Leader) forget(q *store.Queue, endedBy int64, limit int) int {
	record, weight := l.store.NewForgotten(q, endedBy, limit)
	if record != nil {
		l.commit(record)
	}
	return weight
}
