package state

import (
	"math"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
)

// etaIntervalMS is the least time between a queue's eta.updated events, and between its rounds of ETA notices.
const etaIntervalMS = 1000

// NextTick is when [Leader.Tick] next has work.
func (l *Leader) NextTick() int64 {
	if len(l.timers.pending) > 0 {
		return min(l.nextTick, l.timers.pending[0].at)
	}
	return l.nextTick
}

// Tick does all that is due: timers first, so that nobody whose time is up is matched, then each queue's matching pass.
func (l *Leader) Tick(now int64) {
	l.advance(now)
	l.fireTimers()
	if l.now < l.nextTick {
		return
	}
	for _, q := range l.ordered {
		if d := q.duty; d != nil && d.nextTick <= l.now {
			d.nextTick = d.tickAfter(l.now)
			l.tickQueue(q)
		}
	}
	l.forgetOld()
	l.forgetExcess()
	l.planTick()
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

func (l *Leader) tickQueue(q *queue) {
	d := q.duty
	var outcome matcher.Outcome
	if d.State == config.Paused {
		outcome.Expired = d.matcher.Expire(l.clock())
	} else {
		outcome = d.matcher.Tick(l.clock())
	}
	for i := range outcome.Matches {
		l.propose(l.newMatch(q, &outcome.Matches[i]))
		l.cool() // while they are still in the cache
	}
	for _, id := range outcome.Expired {
		l.end(l.shard.ticket(id), codec.Expired, codec.ReasonMaxWait)
	}
	if l.now >= d.nextETA {
		d.nextETA = l.now + etaIntervalMS
		l.announceBands(q)
		l.notifyETAs(q)
	}
}

func (l *Leader) newMatch(q *queue, chosen *matcher.Match) *match {
	m := &match{id: l.newID("m"), queue: q, at: l.now, terms: terms{
		teams: make([]team, len(chosen.Teams)), region: chosen.Region, forced: chosen.Forced, game: chosen.Game,
	}}
	if len(chosen.Attributes) > 0 {
		m.attributes = codec.Attributes{}
		for name, values := range chosen.Attributes {
			m.attributes[name] = slices.Clone(values)
		}
	}
	for i, side := range chosen.Teams {
		seats := make([]seat, len(side.Seats))
		for j, s := range side.Seats {
			seats[j] = seat{l.shard.ticket(s.Ticket), s.Player, s.Role}
		}
		m.teams[i] = team{side.Rating, side.WinChance, seats}
	}
	return m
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
