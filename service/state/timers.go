package state

import "container/heap"

// timers hold what a leader must look at later. None is ever cancelled: each checks, when it
// fires, that it is still wanted. They are not stored; a new leader sets its own.
type timers struct {
	pending []timer
	count   uint64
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

// earliest returns the first timer's time, if that is before another.
func (t *timers) earliest(other int64) int64 {
	if len(t.pending) > 0 {
		return min(other, t.pending[0].at)
	}
	return other
}

func (l *Leader) fireTimers() {
	for len(l.timers.pending) > 0 && l.timers.pending[0].at <= l.now {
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
