package state

import (
	"slices"

	"github.com/muster/muster/codec"
)

// propose starts a match's ready check, or forms it at once in a queue that has none.
func (l *Leader) propose(m *match) {
	within := m.queue.duty.AcceptWithin.Milliseconds()
	if within > 0 {
		m.deadline = l.now + within
	}
	l.commit((*proposed)(m))
	if within == 0 {
		l.form(m)
		return
	}
	l.reserveSeats(m)
	l.awaitAnswers(m)
}

// restartReadyCheck gives back the time in which no leader could hear an answer.
func (l *Leader) restartReadyCheck(m *match) {
	next := m.terms
	next.deadline = max(m.deadline, l.now+m.queue.duty.AcceptWithin.Milliseconds())
	l.commit(&revised{m, next})
	l.awaitAnswers(m)
}

func (l *Leader) awaitAnswers(m *match) {
	l.announce(codec.MatchProposed, m)
	l.at(m.deadline, func() {
		if m.state == codec.StateProposed {
			l.endSilence(m)
		}
	})
}

func (l *Leader) endSilence(m *match) {
	why := dissolvedMatch{reason: codec.ReasonSilent}
	for t := range m.tickets() {
		why.silent = append(why.silent, slices.DeleteFunc(t.playerIDs(), func(id string) bool { return slices.Contains(m.accepted, id) })...)
	}
	l.dissolve(m, why, 0, func(t *ticket) fate {
		if slices.ContainsFunc(why.silent, t.has) {
			return fate{codec.Expired, codec.ReasonSilent}
		}
		return waitAgain
	})
}

// answer takes a player's accept or decline. An accept that comes late, and any answer that comes twice, gets the ticket's present state.
func (l *Leader) answer(target codec.Target, accepts bool, actor string) (*codec.TicketState, *codec.Error) {
	t, m, err := l.answering(target)
	switch {
	case err != nil:
		return nil, err
	case m == nil && !accepts && l.requeuedBy(target, t):
		l.withdraw(t, codec.Left, codec.ReasonDeclined, target.Player)
	case m == nil:
	case m.state == codec.StateFormed && !accepts:
		return nil, t.blame(codec.Errorf(codec.AlreadyMatched, "match %s has already formed", m.id))
	case !accepts:
		why := dissolvedMatch{reason: codec.ReasonDeclined, declined: []string{target.Player}}
		l.dissolve(m, why, 0, only(t, fate{codec.Left, codec.ReasonDeclined}))
	case m.state == codec.StateProposed && !slices.Contains(m.accepted, target.Player):
		l.accept(m, target.Player)
	}
	l.keepAlive(t)
	return l.ticketView(t, actor), nil
}

// requeuedBy reports whether a ticket waits again because another player's answer dissolved the match first.
func (l *Leader) requeuedBy(target codec.Target, t *ticket) bool {
	d := l.shard.dissolved[target.Match]
	return d != nil && t.live() && t.joinedAt <= d.at && slices.Contains(d.requeued, target.Player)
}

// answering finds the ticket of a player who answers, and their match unless it has been dissolved.
func (l *Leader) answering(target codec.Target) (*ticket, *match, *codec.Error) {
	if target.Match == "" {
		t, err := l.findTicket(codec.Target{Ticket: target.Ticket}, target.Player)
		if err != nil {
			return nil, nil, err
		}
		return t, t.match, nil
	}
	if m := l.shard.match(target.Match); m != nil && m.ticketOf(target.Player) != nil {
		return m.ticketOf(target.Player), m, nil
	}
	if d, t := l.shard.dissolved[target.Match], l.shard.latestOf(target.Player); d != nil && t != nil && d.has(target.Player) {
		return t, nil, nil
	}
	return nil, nil, codec.Errorf(codec.NotFound, "there is no match %s with player %q", target.Match, target.Player)
}

func (l *Leader) accept(m *match, player string) {
	next := m.terms
	next.accepted = append(slices.Clip(m.accepted), player)
	if len(next.accepted) == m.size() {
		l.form(m)
		return
	}
	l.commit(&revised{m, next})
	l.commit(&announced{m, codec.MatchProposed, l.now})
	l.notifySoon(m)
}

func (l *Leader) form(m *match) {
	r := &formed{match: m, at: l.now}
	l.commit(r)
	quality := Quality{Queue: m.queue.name, Fill: m.game != "", Deviation: r.deviation, TeamGap: r.teamGap, Waits: l.waits[:0]}
	for t := range m.tickets() {
		quality.Waits = append(quality.Waits, Wait{l.now - t.joinedAt, t.promisedMS})
	}
	l.waits = quality.Waits
	if quality.Fill {
		l.completeFill(m)
		l.announce(codec.MatchFilled, m)
	} else {
		l.announce(codec.MatchFormed, m)
	}
	l.out.Matched(quality)
}

func (l *Leader) announce(name codec.EventName, m *match) {
	l.commit(&announced{m, name, l.now})
	l.notifyAll(m)
}
