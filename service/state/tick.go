package state

import (
	"math"
	"slices"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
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
	l.Settle(math.MaxInt)
}

// StartTick fires the timers that are due, so that nobody whose time is up is matched, and then has
// each due queue's matcher choose. The choices take effect through [Leader.Settle].
func (l *Leader) StartTick(now int64) {
	l.Settle(math.MaxInt)
	if l.Live() == 0 {
		l.catchUp(now)
	}
	l.advance(now)
	l.fireTimers()
	l.chooseDue()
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
		l.chooseDue()
	}
}

func (l *Leader) chooseDue() {
	if l.now < l.nextTick {
		return
	}
	l.tickedAt = l.now
	for _, q := range l.served {
		if q.nextTick <= l.now {
			q.nextTick = q.tickAfter(l.now)
			outcome := q.choose(l.clock())
			l.takeFromOthers(q, outcome.Matches)
			l.unrecorded = append(l.unrecorded, tickOutcome{q, outcome})
		}
	}
	l.planTick()
	if l.Unsettled() {
		l.Settle(0)
	} else {
		l.forgetDue()
	}
}

// tickOutcome is what is left to record of a matcher's tick.
type tickOutcome struct {
	queue *queueRuntime
	matcher.Outcome
}

func (q *queueRuntime) choose(now time.Duration) matcher.Outcome {
	if q.state == config.Paused {
		return matcher.Outcome{Expired: q.matcher.Expire(now)}
	}
	return q.matcher.Tick(now)
}

// Unsettled reports whether a tick has matches or expiries that have yet to take effect.
func (l *Leader) Unsettled() bool { return len(l.unrecorded) > 0 }

// Settle records a tick's choices for about that many players. Most of a large tick's time goes here, so a
// caller can take joins in between. Whatever could touch a chosen ticket first settles all the rest.
func (l *Leader) Settle(players int) {
	for l.Unsettled() {
		switch o := &l.unrecorded[0]; {
		case len(o.Matches)+len(o.Expired) == 0:
			l.everySecond(o.queue)
			l.unrecorded = l.unrecorded[1:]
			if !l.Unsettled() {
				l.forgetDue()
			}
		case players <= 0:
			return
		default:
			players -= l.recordNext(o.queue, &o.Outcome)
		}
	}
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

// everySecond does what follows a queue's tick, but is not needed after each.
func (l *Leader) everySecond(q *queueRuntime) {
	if l.now >= q.nextETA {
		q.nextETA = l.now + etaIntervalMS
		l.announceBands(q)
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
