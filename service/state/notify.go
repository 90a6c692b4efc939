package state

import "github.com/muster/muster/codec"

// maxNotifyRound bounds the tickets of a queue whose ETA is looked at each second.
const maxNotifyRound = 5000

// notify tells each player of a ticket with notify how it stands.
func (l *Leader) notify(t *ticket) {
	if !t.notifies() {
		return
	}
	delete(l.told, t)
	if t.state == codec.Queued {
		l.told[t] = l.etaSeconds(t)
	}
	for p := t.members(); p.next(); {
		// A player who has moved on would take this for news of their newer ticket.
		if t.hold(p.index) != holdSuperseded {
			views := len(l.queuedViews)
			l.out.Notify(p.id, l.ticketView(t, p.id))
			l.queuedViews = l.queuedViews[:views] // a notice's view is not needed again
		}
	}
}

func (l *Leader) notifyAll(m *match) {
	for t := range m.tickets() {
		l.notify(t)
	}
}

// notifySoon tells a proposed match's players of all the answers of one tick at once.
// Each notice holds the whole match, so one for each answer would grow with the cube of its size.
func (l *Leader) notifySoon(m *match) {
	if m.queue.gauges.notifying == 0 || l.unnotified[m] {
		return
	}
	l.unnotified[m] = true
	l.at(m.queue.duty.nextTick, func() {
		if delete(l.unnotified, m); m.state == codec.StateProposed {
			l.notifyAll(m)
		}
	})
}

func (l *Leader) etaSeconds(t *ticket) int64 { return int64(l.eta(t).Seconds() + 0.5) }

// notifyETAs tells the players whose ETA, in whole seconds, has changed.
func (l *Leader) notifyETAs(q *queue) {
	if q.gauges.notifying == 0 {
		return
	}
	for range min(len(q.live), maxNotifyRound) {
		q.duty.notifyCursor = (q.duty.notifyCursor + 1) % len(q.live)
		if t := q.live[q.duty.notifyCursor]; t.notifies() && t.state == codec.Queued && l.told[t] != l.etaSeconds(t) {
			l.notify(t)
		}
	}
}
