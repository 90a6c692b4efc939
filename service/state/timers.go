package state

import (
	"container/heap"
	"math"
	"slices"
)

// timers hold what a leader must look at later. None is ever cancelled: each checks, when it
// fires, that it is still wanted. They are not stored; a new leader sets its own.
type timers struct {
	pending []timer
	count   uint64
	// until is the time up to which they may fire.
	until int64
	// stalledMS adds up the time that has been given back.
	stalledMS int64
}

type timer struct {
	at int64
	// order makes timers of one moment fire in the order that they were set.
	order uint64
	fire  func()
}

func (l *Leader) at(when int64, fire func()) {
	l.timers.count++
	heap.Push(&l.timers, timer{when, l.timers.count, fire})
}

// FireTimersUntil holds back every timer after a time, until it is called with a later one. It is for
// a caller who may have unread requests from after that time. A new leader holds none back.
func (l *Leader) FireTimersUntil(ms int64) { l.timers.until = ms }

// NextTimer is the time of the first timer, held back or not. It is [math.MaxInt64] if there is none.
func (l *Leader) NextTimer() int64 {
	if len(l.timers.pending) == 0 {
		return math.MaxInt64
	}
	return l.timers.pending[0].at
}

// GiveBack moves on the deadlines of ready checks, ticket_ttl, backfills and their reserved seats, by
// a time in which the service could hear nobody.
func (l *Leader) GiveBack(ms int64) {
	l.timers.stalledMS += ms
	for _, q := range l.served {
		for _, known := range q.OpenGames() {
			g := *known
			g.Deadline, g.Reserved = g.Deadline+ms, slices.Clone(g.Reserved)
			for i := range g.Reserved {
				g.Reserved[i].Since = max(g.Reserved[i].Since, l.started) + ms
			}
			l.commit(&g)
		}
	}
}

// hasPassed reports whether a deadline may take effect.
func (l *Leader) hasPassed(deadline int64) bool { return deadline <= min(l.now, l.timers.until) }

// earliest returns the first timer's time, if that is before another and not held back.
func (t *timers) earliest(other int64) int64 {
	if len(t.pending) > 0 && t.pending[0].at <= t.until {
		return min(other, t.pending[0].at)
	}
	return other
}

func (l *Leader) fireTimers() {
	for l.hasPassed(l.NextTimer()) {
		heap.Pop(&l.timers).(timer).fire()
	}
}

func (t *timers) Len() int      { return len(t.pending) }
func (t *timers) Swap(i, j int) { t.pending[i], t.pending[j] = t.pending[j], t.pending[i] }
func (t *timers) Push(x any)    { t.pending = append(t.pending, x.(timer)) }

func (t *timers) Less(i, j int) bool {
	a, b := t.pending[i], t.pending[j]
	return a.at < b.at || a.at == b.at && a.order < b.order
}

func (t *timers) Pop() any {
	last := len(t.pending) - 1
	popped := t.pending[last]
	t.pending[last] = timer{}
	t.pending = t.pending[:last]
	return popped
}
