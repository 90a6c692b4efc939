package state

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

// maxNotifyRound bounds the tickets of a queue whose ETA is looked at each second.
const maxNotifyRound = 5000

// notify tells each player of a ticket with notify how it stands.
func (l *Leader) notify(t *store.Ticket) {
	if !t.Notify {
		return
	}
	delete(l.told, t)
	if t.State == codec.Queued {
		l.told[t] = l.etaSeconds(t)
	}
	for i, p := range t.Players {
		// A player who has moved on would take this for news of their newer ticket.
		if t.Hold(i) != store.HoldSuperseded {
			l.out.Notify(p.ID, l.ticketView(t, p.ID))
		}
	}
}

func (l *Leader) notifyAll(m *store.Match) {
	for t := range m.Tickets() {
		l.notify(t)
	}
}

// notifySoon tells a proposed match's players of all the answers of one tick at once.
// Each notice holds the whole match, so one for each answer would grow with the cube of its size.
func (l *Leader) notifySoon(m *store.Match) {
	if m.Queue.Gauges.Notifying == 0 || l.unnotified[m] {
		return
	}
	l.unnotified[m] = true
	l.at(l.runtimes[m.Queue].nextTick, func() {
		delete(l.unnotified, m)
		if m.State == codec.StateProposed {
			l.notifyAll(m)
		}
	})
}

func (l *Leader) etaSeconds(t *store.Ticket) int64 { return int64(l.forecast(t).ETA.Seconds() + 0.5) }

// notifyETAs tells the players whose ETA, in whole seconds, has changed. A ticket's first queue does so for all.
func (l *Leader) notifyETAs(q *queueRuntime) {
	if q.Gauges.Notifying == 0 {
		return
	}
	for range min(len(q.Live), maxNotifyRound) {
		q.notifyCursor = (q.notifyCursor + 1) % len(q.Live)
		t := q.Live[q.notifyCursor]
		if t.Notify && t.State == codec.Queued && t.Places[0].Queue == q.Queue && l.told[t] != l.etaSeconds(t) {
			l.notify(t)
		}
	}
}
