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
func (l *Leader) NextTick() int64 {
	if len(l.timers.pending) > 0 {
		return min(l.nextTick, l.timers.pending[0].at)
	}
	return l.nextTick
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
	l.advance(now)
	l.fireTimers()
	if l.now < l.nextTick {
		return
	}
	for _, q := range l.ordered {
		if d := q.duty; d != nil && d.nextTick <= l.now {
			d.nextTick = d.tickAfter(l.now)
			l.unsettled = append(l.unsettled, choice{q, d.choose(l.clock())})
		}
	}
	l.planTick()
	if !l.Unsettled() {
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

// Unsettled reports whether a tick's choices have yet to take effect.
func (l *Leader) Unsettled() bool { return len(l.unsettled) > 0 }

// Settle records a tick's choices for about that many players. Most of a large tick's time goes here, so a
// caller can take joins in between. Whatever could touch a chosen ticket first settles all the rest.
func (l *Leader) Settle(players int) {
	for l.Unsettled() && players > 0 {
		switch c := &l.unsettled[0]; {
		case len(c.Matches) > 0:
			some, seats := l.fetchMatches(c.Matches)
			c.Matches, players = c.Matches[len(some):], players-seats
			for i := range some {
				l.propose(l.newMatch(c.queue, &some[i]))
			}
			l.cool()
			l.forgetExcess()
		case len(c.Expired) > 0:
			l.end(l.shard.ticket(c.Expired[0]), codec.Expired, codec.ReasonMaxWait)
			c.Expired, players = c.Expired[1:], players-1
		default:
			l.announceETAs(c.queue)
			if l.unsettled = l.unsettled[1:]; !l.Unsettled() {
				l.forgetDue()
			}
		}
		l.cool() // while they are still in the cache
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

// fetchSeats is about as many reads as a processor can wait for at once.
const fetchSeats = 48

// fetchMatches returns the first few matches, and brings their tickets into the cache.
func (l *Leader) fetchMatches(matches []matcher.Match) (some []matcher.Match, seats int) {
	d, tickets := &l.shard.directory, make([]*ticket, 0, 2*fetchSeats)
	for some = matches[:0]; len(some) < len(matches) && len(tickets) < fetchSeats; some = matches[:len(some)+1] {
		for _, side := range matches[len(some)].Teams {
			for i := range side.Seats {
				tickets = append(tickets, d.holders.at(handle(side.Seats[i].Tag)).ticket)
			}
		}
	}
	sum := 0
	for _, t := range tickets {
		sum += int(t.promisedMS) + len(t.card)
	}
	for _, t := range tickets {
		sum += t.size() + int(t.card[len(t.card)-1])
	}
	d.fetched = uint32(sum)
	return some, len(tickets)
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
	for i := range chosen.Teams {
		m.teams[i] = l.newTeam(&chosen.Teams[i])
	}
	return m
}

func (l *Leader) newTeam(chosen *matcher.Team) team {
	t := team{rating: chosen.Rating, winChance: chosen.WinChance, tickets: make([]*ticket, 0, len(chosen.Seats))}
	for i := range chosen.Seats {
		s := &chosen.Seats[i]
		if s.Player == 0 {
			t.tickets = append(t.tickets, l.shard.directory.holders.at(handle(s.Tag)).ticket)
		}
		if s.Role != "" {
			t.roles = append(slices.Grow(t.roles, len(chosen.Seats)-i), s.Role)
		}
	}
	return t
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
