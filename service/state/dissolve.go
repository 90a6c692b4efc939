package state

import (
	"slices"
	"strings"

	"github.com/muster/muster/codec"
)

// fate is what becomes of a dissolved match's ticket.
type fate struct {
	state  codec.State
	reason string
}

var waitAgain = fate{state: codec.Queued}

// only ends one ticket and lets the others wait again.
func only(ending *ticket, f fate) func(*ticket) fate {
	return func(t *ticket) fate {
		if t == ending {
			return f
		}
		return waitAgain
	}
}

// dissolve ends a proposed or formed match. why holds the reason and who declined or was silent.
func (l *Leader) dissolve(m *match, why dissolvedMatch, delayMS int64, fateOf func(*ticket) fate) {
	why.id, why.queue, why.at, why.game = m.id, m.queue, l.now, m.game
	tickets := slices.Collect(m.tickets())
	fates := make([]fate, len(tickets))
	for i, t := range tickets {
		fates[i] = fateOf(t)
		for _, id := range t.playerIDs() {
			switch {
			case fates[i] == waitAgain:
				why.requeued = append(why.requeued, id)
			case !why.has(id):
				why.dropped = append(why.dropped, id)
			}
		}
	}

	for _, list := range why.lists() {
		for i, id := range *list {
			(*list)[i] = strings.Clone(id) // or it would keep its whole card or request in memory
		}
	}

	l.commit(&dissolved{m, why})
	for i, t := range tickets {
		if fates[i] != waitAgain {
			l.end(t, fates[i].state, fates[i].reason)
			continue
		}
		since := l.now + delayMS
		if t.state == codec.Proposed {
			since = t.resumedSince(l.now)
		}
		l.commit(&returned{t, since})
		if l.enter(t); t.live() {
			l.keepAlive(t)
			l.notify(t)
		}
	}
	l.freeSeats(m.queue.games[why.game], why.id)
}

// resumedSince is a live ticket's since if it waits on from now. Time in a ready check does not count against max_wait.
func (t *ticket) resumedSince(now int64) int64 {
	if t.state == codec.Proposed {
		return t.since + now - t.match.at
	}
	return t.since
}

func (d *dissolvedMatch) has(player string) bool {
	return slices.ContainsFunc(d.lists(), func(list *codec.PlayerIDs) bool { return slices.Contains(*list, player) })
}
