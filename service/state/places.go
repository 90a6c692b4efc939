package state

import (
	"iter"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/store"
)

// A ticket has a place in each queue that it waits in. While it is queued and has no delay, each of
// those queues' matchers holds it. This file puts it in them and takes it out.

// queuesOf lists the served queues in which a ticket has a place.
func (l *Leader) queuesOf(t *store.Ticket) iter.Seq[*queueRuntime] {
	return func(yield func(*queueRuntime) bool) {
		for _, p := range t.Places {
			if q := l.runtimes[p.Queue]; q != nil && !yield(q) {
				return
			}
		}
	}
}

// firstQueue returns nil if none of the ticket's queues is served.
func (l *Leader) firstQueue(t *store.Ticket) *queueRuntime {
	for q := range l.queuesOf(t) {
		return q
	}
	return nil
}

// enter hands a ticket to a queue's matcher.
func (l *Leader) enter(q *queueRuntime, t *store.Ticket) (matcher.Forecast, error) {
	offered := l.offered(t)
	offered.Tag, offered.Elsewhere = uint32(t.Tag), len(t.Places) > 1
	if offered.Elsewhere {
		offered.Yield = l.yieldIn(q, t)
	}
	return q.matcher.Enter(offered, matcher.Place{Joined: duration(t.JoinedAt), Order: t.Order, Since: duration(t.Since)}, l.clock())
}

// yieldIn is how long a ticket leaves the first choice to its larger queues.
// Otherwise a quick mode would take every shared player, long before a large one had enough of them.
func (l *Leader) yieldIn(q *queueRuntime, t *store.Ticket) (yield time.Duration) {
	for other := range l.queuesOf(t) {
		if other.seats() > q.seats() && other.state != config.Paused {
			yield = max(yield, other.matcher.WantedYield(l.clock()))
		}
	}
	return yield
}

// reenter is enter for a ticket that has waited before, once any delay is over.
// The part of its wait that is not yet accounted for is put down to a cause.
func (l *Leader) reenter(q *queueRuntime, t *store.Ticket, cause string) {
	since := t.Since
	q.carried[t] = spend(l.extended(t, cause), causeDelayed, max(since-l.now, 0))
	enter := func() {
		if t.State != codec.Queued || t.Since != since || !t.In(q.Queue) {
			return
		}
		if _, err := l.enter(q, t); err != nil {
			l.evict(q.Queue, t)
		}
	}
	if since > l.now {
		l.at(since, enter)
	} else {
		enter()
	}
}

// reenterAll puts a dissolved match's ticket back in all its places.
func (l *Leader) reenterAll(t *store.Ticket) {
	for _, p := range t.Places {
		if q := l.runtimes[p.Queue]; q != nil {
			l.reenter(q, t, causeDelayed)
		} else {
			l.evict(p.Queue, t)
		}
	}
}

// evict takes a ticket's place in a queue whose present rules, if it has any, could never seat it.
func (l *Leader) evict(q *store.Queue, t *store.Ticket) {
	l.expireFrom(q, t, codec.ReasonConfigChanged, l.extended(t, codec.ReasonConfigChanged))
}

// expireFrom takes the place of a ticket that the queue's matcher does not hold. With its last place the ticket expires.
func (l *Leader) expireFrom(q *store.Queue, t *store.Ticket, reason string, waitedOn codec.WaitedOn) {
	if len(t.Places) == 1 {
		l.end(t, fate{codec.Expired, reason}, waitedOn)
		return
	}
	if runtime := l.runtimes[q]; runtime != nil {
		delete(runtime.carried, t)
	}
	l.commit(&store.Withdrawn{Ticket: t, Queue: q})
}

// takeFromOthers takes the tickets that a queue's matcher has just seated out of their other queues' matchers.
func (l *Leader) takeFromOthers(q *queueRuntime, chosen []matcher.Match) {
	if q.Gauges.Shared == 0 {
		return
	}
	for i := range chosen {
		for t := range l.seatedIn(&chosen[i]) {
			for other := range l.queuesOf(t) {
				if other != q {
					other.matcher.MatchedElsewhere(t.ID, l.clock())
				}
			}
		}
	}
}
