package pool

import (
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// Timers is a min-heap of tickets by time, from which any ticket can be removed.
type Timers struct {
	// slot is the heap's place in [model.Entry.Timers].
	slot   int
	timers []timer
}

type timer struct {
	at    time.Duration
	entry *model.Entry
}

// Len counts the timers.
func (h *Timers) Len() int { return len(h.timers) }

// Set starts a ticket's timer, or moves it.
func (h *Timers) Set(e *model.Entry, at time.Duration) {
	i := int(e.Timers[h.slot]) - 1
	if i < 0 {
		i = len(h.timers)
		h.timers = append(h.timers, timer{})
	}
	h.sift(i, timer{at, e})
}

// When returns the time of a ticket's timer, or [model.Never].
func (h *Timers) When(e *model.Entry) time.Duration {
	if e.Timers[h.slot] == 0 {
		return model.Never
	}
	return h.timers[e.Timers[h.slot]-1].at
}

// Follow replaces the timers with those of another heap, which must hold all their tickets, moved by a time.
func (h *Timers) Follow(other *Timers, by time.Duration) {
	h.timers = append(h.timers[:0], other.timers...)
	for i, t := range h.timers {
		h.put(i, timer{t.at + by, t.entry})
	}
}

// Remove stops a ticket's timer, if it has one.
func (h *Timers) Remove(e *model.Entry) {
	i, last := int(e.Timers[h.slot])-1, len(h.timers)-1
	if i < 0 {
		return
	}
	moved := h.timers[last]
	h.timers[last], e.Timers[h.slot] = timer{}, 0
	h.timers = h.timers[:last]
	if i < last {
		h.sift(i, moved)
	}
}

// Pop stops the earliest timer if it is due, and returns its ticket or nil.
func (h *Timers) Pop(now time.Duration) *model.Entry {
	if len(h.timers) == 0 || h.timers[0].at > now {
		return nil
	}
	e := h.timers[0].entry
	h.Remove(e)
	return e
}

// before orders timers by time, and those of one time by their tickets' places in line.
func (t timer) before(other timer) bool {
	return t.at < other.at || t.at == other.at && t.entry.Before(other.entry)
}

// sift puts t in the hole at i, or wherever above or below it t belongs.
func (h *Timers) sift(i int, t timer) {
	for parent := (i - 1) / 2; i > 0 && t.before(h.timers[parent]); parent = (i - 1) / 2 {
		h.put(i, h.timers[parent])
		i = parent
	}
	for child := 2*i + 1; child < len(h.timers); child = 2*i + 1 {
		if child+1 < len(h.timers) && h.timers[child+1].before(h.timers[child]) {
			child++
		}
		if !h.timers[child].before(t) {
			break
		}
		h.put(i, h.timers[child])
		i = child
	}
	h.put(i, t)
}

func (h *Timers) put(i int, t timer) { h.timers[i], t.entry.Timers[h.slot] = t, int32(i+1) }
