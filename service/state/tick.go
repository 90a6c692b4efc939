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
	if l.shard.live > 0 {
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
	if l.shard.live == 0 {
		l.catchUp(now)
	}
	l.advance(now)
	l.fireTimers()
	l.chooseDue()
}

// catchUp runs the last tick that was slept through at its own time, which keeps ETAs in step with the ticks to come.
func (l *Leader) catchUp(now int64) {
	missed := l.now
	for _, q := range l.ordered {
		if d := q.duty; d != nil && d.nextTick <= now {
			missed = max(missed, now-now%d.Rules.Tick.Milliseconds())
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
	for _, q := range l.ordered {
		if d := q.duty; d != nil && d.nextTick <= l.now {
			d.nextTick = d.tickAfter(l.now)
			l.unsettled = append(l.unsettled, choice{q, d.choose(l.clock())})
		}
	}
	l.planTick()
	if l.Unsettled() {
		l.Settle(0)
	} else {
		l.forgetDue()
	}
}

// choice is what is left to record of a matcher's tick.
type choice struct {
	queue *queue
	matcher.Outcome
}

func (d *duty) choose(now time.Duration) matcher.Outcome {
	if d.State == config.Paused {
		return matcher.Outcome{Expired: d.matcher.Expire(now)}
	}
	return d.matcher.Tick(now)
}

// Unsettled reports whether a tick has matches or expiries that have yet to take effect.
func (l *Leader) Unsettled() bool { return len(l.unsettled) > 0 }

// Settle records a tick's choices for about that many players. Most of a large tick's time goes here, so a
// caller can take joins in between. Whatever could touch a chosen ticket first settles all the rest.
func (l *Leader) Settle(players int) {
	for l.Unsettled() {
		switch c := &l.unsettled[0]; {
		case len(c.Matches)+len(c.Expired) == 0:
			l.announceETAs(c.queue)
			if l.unsettled = l.unsettled[1:]; !l.Unsettled() {
				l.forgetDue()
			}
		case players <= 0:
			return
		case len(c.Matches) > 0:
			some, seats := l.fetchTickets(c.Matches)
			c.Matches, players = c.Matches[len(some):], players-seats
			l.proposeAll(c.queue, some)
			l.cool() // while they are still in the cache
			l.forgetExcess()
		default:
			l.end(l.shard.ticket(c.Expired[0]), codec.Expired, codec.ReasonMaxWait)
			c.Expired, players = c.Expired[1:], players-1
			l.cool()
		}
	}
}

func (d *duty) tickAfter(now int64) int64 {
	tick := d.Rules.Tick.Milliseconds()
	return (now + tick) / tick * tick
}

func (l *Leader) planTick() {
	l.nextTick = math.MaxInt64
	for _, q := range l.ordered {
		if q.duty != nil {
			l.nextTick = min(l.nextTick, q.duty.nextTick)
		}
	}
	if l.nextTick == math.MaxInt64 { // retention still needs a clock
		l.nextTick = l.now + etaIntervalMS
	}
}

func (l *Leader) announceETAs(q *queue) {
	if l.now >= q.duty.nextETA {
		q.duty.nextETA = l.now + etaIntervalMS
		l.announceBands(q)
		l.notifyETAs(q)
	}
}

func (l *Leader) bands(q *queue) []codec.Band {
	bands := []codec.Band{}
	if q.duty != nil {
		for _, b := range q.duty.matcher.Bands(l.clock()) {
			bands = append(bands, codec.Band{From: b.From, To: b.To, ETAMS: b.ETA.Milliseconds(), Waiting: b.Waiting})
		}
	}
	return bands
}

func (l *Leader) announceBands(q *queue) {
	if bands := l.bands(q); !slices.Equal(bands, q.duty.bands) {
		q.duty.bands = bands
		l.out.Event(&codec.ETAEvent{Event: codec.ETAUpdated, AtMS: l.now, Queue: q.name, Bands: bands})
	}
}
