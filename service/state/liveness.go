package state

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

// liveness tracks a ticket's client under ticket_ttl. It is not stored, so the time starts again at a takeover.
type liveness struct {
	// deadline leaves out the stalls so far, so that each later one adds to it.
	deadline int64
	// checkAt is the time of the ticket's one timer. A status call moves only the deadline.
	checkAt int64
}

// ttlMS is the shortest ticket_ttl of a ticket's queues, or zero if none has one.
func (l *Leader) ttlMS(t *store.Ticket) (shortest int64) {
	for q := range l.queuesOf(t) {
		if ttl := q.config.TicketTTL.Milliseconds(); ttl > 0 && (shortest == 0 || ttl < shortest) {
			shortest = ttl
		}
	}
	return shortest
}

// keepAlive notes a sign of life from a ticket's client.
func (l *Leader) keepAlive(t *store.Ticket) {
	ttl := l.ttlMS(t)
	if !t.Live() || ttl == 0 {
		return
	}
	state, watched := l.alive[t]
	state.deadline = l.now + ttl - l.timers.stalledMS
	l.alive[t] = state
	if !watched || l.now+ttl < state.checkAt {
		l.watch(t, state.deadline)
	}
}

func (l *Leader) watch(t *store.Ticket, deadline int64) {
	checkAt := deadline + l.timers.stalledMS
	l.alive[t] = liveness{deadline, checkAt}
	l.at(checkAt, func() {
		switch state := l.alive[t]; {
		case state.checkAt != checkAt:
		case t.State != codec.Queued || l.ttlMS(t) == 0:
			delete(l.alive, t) // a ready check has its own deadline
		case !l.hasPassed(state.deadline + l.timers.stalledMS):
			l.watch(t, state.deadline)
		default:
			delete(l.alive, t)
			l.withdraw(t, fate{codec.Expired, codec.ReasonTTL}, leftBy(""))
		}
	})
}
