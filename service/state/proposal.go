package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

// Each match.proposed holds the whole match, so one for every answer would grow with the square of its size.
// A match of more than smallMatch seats is therefore announced again only for each quarter of its answers.
const smallMatch, progressSteps = 12, 4

// propose starts a match's ready check, or forms it at once in a queue that has none.
func (l *Leader) propose(q *queueRuntime, proposal *store.Proposed) {
	m, within := proposal.Match, q.config.AcceptWithin.Milliseconds()
	if within > 0 {
		m.Deadline = l.now + within
	}
	l.commit(proposal)
	if within == 0 {
		l.form(m)
		return
	}
	l.reserveSeats(m)
	l.awaitAnswers(m)
}

// restartReadyCheck gives back the time in which no leader could hear an answer.
func (l *Leader) restartReadyCheck(m *store.Match) {
	l.moveDeadline(m, max(m.Deadline, l.now+l.runtimes[m.Queue].config.AcceptWithin.Milliseconds()))
}

func (l *Leader) moveDeadline(m *store.Match, deadline int64) {
	next := m.Details
	next.Deadline = deadline
	l.commit(&store.Revised{Match: m, Details: next})
	l.awaitAnswers(m)
}

func (l *Leader) awaitAnswers(m *store.Match) {
	l.announce(codec.MatchProposed, m)
	stalledBefore := l.timers.stalledMS
	l.at(m.Deadline, func() {
		switch stalled := l.timers.stalledMS - stalledBefore; {
		case m.State != codec.StateProposed:
		case !l.hasPassed(m.Deadline + stalled):
			l.moveDeadline(m, m.Deadline+stalled)
		default:
			l.dissolveForSilence(m)
		}
	})
}

func (l *Leader) dissolveForSilence(m *store.Match) {
	why := store.DissolvedMatch{Reason: codec.ReasonSilent}
	for t := range m.Tickets() {
		why.Silent = append(why.Silent, slices.DeleteFunc(t.PlayerIDs(), func(id string) bool { return slices.Contains(m.Accepted, id) })...)
	}
	l.dissolve(m, why, 0, func(t *store.Ticket) fate {
		if slices.ContainsFunc(why.Silent, t.Has) {
			return fate{codec.Expired, codec.ReasonSilent}
		}
		return waitAgain
	})
}

// answer takes a player's accept or decline. An accept that comes late, and any answer that comes twice, gets the ticket's present state.
func (l *Leader) answer(target codec.Target, accepts bool, actor string) (*codec.TicketState, *codec.Error) {
	t, m, err := l.answering(target)
	declined := fate{codec.Left, codec.ReasonDeclined}
	switch {
	case err != nil:
		return nil, err
	case m == nil && !accepts && l.requeuedBy(target, t):
		l.withdraw(t, declined, leftBy(target.Player))
	case m == nil:
	case m.State == codec.StateFormed && !accepts:
		return nil, blame(t, codec.Errorf(codec.AlreadyMatched, "match %s has already formed", m.ID))
	case !accepts:
		l.withdraw(t, declined, store.DissolvedMatch{Reason: codec.ReasonDeclined, Declined: []string{target.Player}})
	case m.State == codec.StateProposed && !slices.Contains(m.Accepted, target.Player):
		l.accept(m, target.Player)
	}
	l.keepAlive(t)
	return l.ticketView(t, actor), nil
}

// requeuedBy reports whether a ticket waits again because another player's answer dissolved the match first.
func (l *Leader) requeuedBy(target codec.Target, t *store.Ticket) bool {
	d := l.store.DissolvedMatch(target.Match)
	return d != nil && t.Live() && t.JoinedAt <= d.At && slices.Contains(d.Requeued, target.Player)
}

// answering finds the ticket of a player who answers, and their match unless it has been dissolved.
func (l *Leader) answering(target codec.Target) (*store.Ticket, *store.Match, *codec.Error) {
	if target.Match == "" {
		t, err := l.findTicket(codec.Target{Ticket: target.Ticket}, target.Player)
		if err != nil {
			return nil, nil, err
		}
		return t, t.Match, nil
	}
	if m := l.store.Match(target.Match); m != nil && m.TicketOf(target.Player) != nil {
		return m.TicketOf(target.Player), m, nil
	}
	if d, t := l.store.DissolvedMatch(target.Match), l.store.Latest(target.Player); d != nil && t != nil && d.Has(target.Player) {
		return t, nil, nil
	}
	return nil, nil, codec.Errorf(codec.NotFound, "there is no match %s with player %q", target.Match, target.Player)
}

func (l *Leader) accept(m *store.Match, player string) {
	answers, seats := len(m.Accepted)+1, m.Size()
	if answers == seats {
		for t := range m.Tickets() {
			l.saveWait(t, l.waitedOn(t))
		}
		l.form(m)
		return
	}
	l.commit(&store.Accepted{Match: m, Player: player})
	if step := (seats + progressSteps - 1) / progressSteps; seats <= smallMatch || answers%step == 0 {
		l.commit(&store.Announced{Match: m, Name: codec.MatchProposed, At: l.now})
	}
	l.notifySoon(m)
}

func (l *Leader) form(m *store.Match) {
	formed := &store.Formed{Match: m, At: l.now}
	l.commit(formed)
	l.waits = l.waits[:0]
	for t := range m.Tickets() {
		l.waits = append(l.waits, Wait{l.now - t.JoinedAt, t.PromisedMS})
	}
	if m.Game != "" {
		l.completeFill(m)
		l.announce(codec.MatchFilled, m)
	} else {
		l.announce(codec.MatchFormed, m)
	}
	l.out.Matched(Quality{Queue: m.Queue.Name, Fill: m.Game != "", Deviation: formed.Deviation, TeamGap: formed.TeamGap, Waits: l.waits})
}

func (l *Leader) announce(name codec.EventName, m *store.Match) {
	l.commit(&store.Announced{Match: m, Name: name, At: l.now})
	l.notifyAll(m)
}
