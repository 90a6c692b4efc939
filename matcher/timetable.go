package matcher

import "time"

// The timetables that a ticket is in once it has outlasted a tick.
const (
	turnTable = iota
	deadlineTable
	timetables
)

// timetable is a min-heap of tickets by time, from which any ticket can be removed.
type timetable struct {
	kind     int
	bookings []booking
}

type booking struct {
	at    time.Duration
	entry *entry
}

// set books a ticket, or moves its booking.
func (t *timetable) set(e *entry, at time.Duration) {
	i := int(e.slots[t.kind]) - 1
	if i < 0 {
		i = len(t.bookings)
		t.bookings = append(t.bookings, booking{})
	}
	t.settle(i, booking{at, e})
}

// follow replaces the bookings with those of a timetable of the same tickets, moved by a time.
func (t *timetable) follow(other *timetable, by time.Duration) {
	for i, b := range other.bookings {
		t.put(i, booking{b.at + by, b.entry})
	}
}

// bringForward makes every booking due by a time.
func (t *timetable) bringForward(at time.Duration) {
	for i := range t.bookings {
		t.bookings[i].at = min(t.bookings[i].at, at)
	}
}

// booked returns the time of a ticket's booking, or never.
func (t *timetable) booked(e *entry) time.Duration {
	if e.slots[t.kind] == 0 {
		return never
	}
	return t.bookings[e.slots[t.kind]-1].at
}

func (t *timetable) remove(e *entry) {
	i, last := int(e.slots[t.kind])-1, len(t.bookings)-1
	if i < 0 {
		return
	}
	moved := t.bookings[last]
	t.bookings[last], e.slots[t.kind] = booking{}, 0
	t.bookings = t.bookings[:last]
	if i < last {
		t.settle(i, moved)
	}
}

// pop removes the earliest booking if it is due.
func (t *timetable) pop(now time.Duration) (booking, bool) {
	if len(t.bookings) == 0 || t.bookings[0].at > now {
		return booking{}, false
	}
	first := t.bookings[0]
	t.remove(first.entry)
	return first, true
}

// settle puts b in the hole at i, or wherever above or below it b belongs.
func (t *timetable) settle(i int, b booking) {
	for parent := (i - 1) / 2; i > 0 && b.at < t.bookings[parent].at; parent = (i - 1) / 2 {
		t.put(i, t.bookings[parent])
		i = parent
	}
	for child := 2*i + 1; child < len(t.bookings); child = 2*i + 1 {
		if child+1 < len(t.bookings) && t.bookings[child+1].at < t.bookings[child].at {
			child++
		}
		if b.at <= t.bookings[child].at {
			break
		}
		t.put(i, t.bookings[child])
		i = child
	}
	t.put(i, b)
}

func (t *timetable) put(i int, b booking) {
	t.bookings[i], b.entry.slots[t.kind] = b, int32(i+1)
}
