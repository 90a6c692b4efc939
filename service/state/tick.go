package state

import (
	"math"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

// etaIntervalMS is the least time between a queue's eta.updated events, and between its rounds of ETA notices.
const etaIntervalMS = 1000

// NextTick is when [Leader.Tick] next has work.
func (l *Leader) NextTick() int64 { return l.timers.earliest(l.nextTick) }

// WakeAt is [Leader.NextTick] for a caller who would rather sleep. With nobody waiting, a tick only has ETAs to
// announce, so most can be left out. The caller must still run a tick that is due before it passes on a request.
func (l *Leader) WakeAt() int64 {
	if l.Live() > 0 {
		return l.NextTick()
	}
	return l.timers.earliest(max(l.nextTick, l.tickedAt+etaIntervalMS))
}

// Tick does all that is due.
func (l *Leader) Tick(now int64) {
	l.StartTick(now)
	l.finishTick()
}

// StartTick fires the timers that are due, so that nobody whose time is up is matched, and starts the
// tick of each due queue. One that is under way goes on. The matching is done by [Leader.ContinueTick].
func (l *Leader) StartTick(now int64) {
	if l.Live() == 0 {
		l.catchUp(now)
	}
	l.advance(now)
	l.fireTimers()
	l.startDue()
}

// Ticking reports whether any queue's tick has work left.
func (l *Leader) Ticking() bool { return len(l.ticking) > 0 }

// ContinueTick does a slice of one queue's tick, about a millisecond of matching, and records all that
// it decided. So any request may come between two calls. The queues take turns.
func (l *Leader) ContinueTick() {
	if !l.Ticking() {
		return
	}
	q := l.ticking[0]
	l.ticking = l.ticking[1:]
	if q.state == config.Paused { // the pause may have come in the middle of a tick
		q.matcher.StartPausedTick(l.clock())
	}
	l.record(q, q.matcher.Continue())
	l.everySecond(q)
	q.ticking = q.matcher.Ticking()
	if q.ticking {
		l.ticking = append(l.ticking, q)
	}
}

func (l *Leader) finishTick() {
	for l.Ticking() {
		l.ContinueTick()
	}
}

// catchUp runs the last tick that was slept through at its own time, which keeps ETAs in step with the ticks to come.
func (l *Leader) catchUp(now int64) {
	missed := l.now
	for _, q := range l.served {
		if q.nextTick <= now {
			missed = max(missed, now-now%q.config.Rules.Tick.Milliseconds())
		}
	}
	if missed < l.timers.earliest(now) {
		l.advance(missed)
		l.startDue()
		l.finishTick()
	}
}

func (l *Leader) startDue() {
	if l.now < l.nextTick {
		return
	}
	l.tickedAt = l.now
	for _, q := range l.served {
		if q.nextTick > l.now {
			continue
		}
		q.nextTick = q.tickAfter(l.now)
		if q.state != config.Paused {
			q.matcher.StartTick(l.clock())
		}
		if !q.ticking {
			q.ticking, l.ticking = true, append(l.ticking, q)
		}
	}
	l.planTick()
	l.forgetDue()
}

func (q *queueRuntime) tickAfter(now int64) int64 {
	tick := q.config.Rules.Tick.Milliseconds()
	return (now + tick) / tick * tick
}

func (l *Leader) planTick() {
	l.nextTick = math.MaxInt64
	for _, q := range l.served {
		l.nextTick = min(l.nextTick, q.nextTick)
	}
	if len(l.served) == 0 { // retention still needs a clock
		l.nextTick = l.now + etaIntervalMS
	}
}

// everySecond does what follows a slice of a queue's tick, but is not needed after each.
func (l *Leader) everySecond(q *queueRuntime) {
	if l.now >= q.nextETA {
		q.nextETA = l.now + etaIntervalMS
		if !l.SkipBands {
			l.announceBands(q)
		}
		l.notifyETAs(q)
		l.saveSomeWaits(q)
	}
}

func (l *Leader) bands(q *queueRuntime) []codec.Band {
	bands := []codec.Band{}
	for _, b := range q.matcher.Bands(l.clock()) {
		bands = append(bands, codec.Band{From: b.From, To: b.To, ETAMS: b.ETA.Milliseconds(), Waiting: b.Waiting})
	}
	return bands
}

func (l *Leader) announceBands(q *queueRuntime) {
	if bands := l.bands(q); !slices.Equal(bands, q.bands) {
		q.bands = bands
		l.out.Event(&codec.ETAEvent{Event: codec.ETAUpdated, AtMS: l.now, Queue: q.Name, Bands: bands})
	}
}
