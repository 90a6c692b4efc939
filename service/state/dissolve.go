package state

import (
	"slices"
	"strings"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

var waitAgain = fate{state: codec.Queued}

// only ends one ticket and lets the others wait again.
func only(ending *store.Ticket, f fate) func(*store.Ticket) fate {
	return func(t *store.Ticket) fate {
		if t == ending {
			return f
		}
		return waitAgain
	}
}

// dissolve ends a proposed or formed match. why holds the reason and who declined or was silent.
func (l *Leader) dissolve(m *store.Match, why store.DissolvedMatch, delayMS int64, fateOf func(*store.Ticket) fate) {
	why.ID, why.Queue, why.At, why.Game = m.ID, m.Queue, l.now, m.Game
	tickets := slices.Collect(m.Tickets())
	fates := make([]fate, len(tickets))
	for i, t := range tickets {
		fates[i] = fateOf(t)
		for _, p := range t.Players {
			switch {
			case fates[i] == waitAgain:
				why.Requeued = append(why.Requeued, p.ID)
			case !why.Has(p.ID):
				why.Dropped = append(why.Dropped, p.ID)
			}
		}
	}
	for _, list := range why.Lists() {
		for i, id := range *list {
			(*list)[i] = strings.Clone(id) // or it would keep its whole join or request in memory
		}
	}

	l.commit(&store.Dissolved{Match: m, Remains: why})
	for i, t := range tickets {
		if fates[i] == waitAgain {
			l.sendBack(t, delayMS)
		} else {
			l.end(t, fates[i], l.waitedOn(t))
		}
	}
	l.freeSeats(m.Queue.Games[why.Game], why.ID)
}

// sendBack lets a dissolved match's ticket wait again.
func (l *Leader) sendBack(t *store.Ticket, delayMS int64) {
	since := l.now + delayMS
	if t.State == codec.Proposed {
		since = l.resumedSince(t)
	}
	l.saveWait(t, l.waitedOn(t))
	l.commit(&store.Returned{Ticket: t, Since: since})
	l.reenterAll(t)
	if t.Live() {
		l.keepAlive(t)
		l.notify(t)
	}
}

// resumedSince is a live ticket's Since if it waits on from now. Time in a ready check does not count against max_wait.
func (l *Leader) resumedSince(t *store.Ticket) int64 {
	if t.State == codec.Proposed {
		return t.Since + l.now - t.Match.At
	}
	return t.Since
}
