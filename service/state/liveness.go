package state

import "github.com/muster/muster/codec"

// liveness tracks a ticket's client under ticket_ttl. It is not stored, so the time starts again at a takeover.
type liveness struct {
	deadline int64
	// checkAt is the time of the ticket's one timer. A status call moves only the deadline.
	checkAt int64
}

// keepAlive notes a sign of life from a ticket's client.
func (l *Leader) keepAlive(t *ticket) {
	if !t.live() || t.queue.duty.TicketTTL == 0 {
		return
	}
	state, watched := l.alive[t]
	state.deadline = l.now + t.queue.duty.TicketTTL.Milliseconds()
	if l.alive[t] = state; !watched || state.deadline < state.checkAt {
		l.watch(t, state.deadline)
	}
}

func (l *Leader) watch(t *ticket, deadline int64) {
	l.alive[t] = liveness{deadline, deadline}
	l.at(deadline, func() {
		switch state := l.alive[t]; {
		case state.checkAt != deadline:
		case t.state != codec.Queued || t.queue.duty.TicketTTL == 0:
			delete(l.alive, t) // a ready check has its own deadline
		case state.deadline > l.now:
			l.watch(t, state.deadline)
		default:
			delete(l.alive, t)
			l.withdraw(t, codec.Expired, codec.ReasonTTL, "")
		}
	})
}
