package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

// visibleTicket hides other players' tickets from an actor. An empty actor is a backend.
func (l *Leader) visibleTicket(id, actor string) *ticket {
	if id == "" {
		return nil
	}
	t := l.shard.ticket(id)
	if t != nil && actor != "" && t.size() > 0 && !t.has(actor) {
		return nil
	}
	return t
}

func (l *Leader) findTicket(target codec.Target, actor string) (*ticket, *codec.Error) {
	if target.Player != "" {
		if t := l.shard.heldBy(target.Player); t != nil {
			return t, nil
		}
		return nil, codec.Errorf(codec.NotFound, "player %q has no ticket", target.Player)
	}
	if t := l.visibleTicket(target.Ticket, actor); t != nil {
		return t, nil
	}
	return nil, codec.Errorf(codec.NotFound, "there is no ticket %s", target.Ticket)
}

func noMatch(id string) *codec.Error { return codec.Errorf(codec.NotFound, "there is no match %s", id) }

func (l *Leader) status(target codec.Target, actor string) (codec.Reply, *codec.Error) {
	if target.Match != "" {
		if m := l.shard.match(target.Match); m != nil && (actor == "" || m.ticketOf(actor) != nil) {
			return m.view(actor), nil
		}
		if d := l.shard.dissolved[target.Match]; d != nil && (actor == "" || d.has(actor)) {
			return new(d.view()), nil
		}
		return nil, noMatch(target.Match)
	}
	t, err := l.findTicket(target, actor)
	if err != nil {
		return nil, err
	}
	l.keepAlive(t)
	view := l.ticketView(t, actor)
	if t.state == codec.Queued {
		view.WaitingOn = l.waitingOn(t)
	}
	return view, nil
}

func (l *Leader) waitingOn(t *ticket) *codec.Obstacle {
	d := t.queue.duty
	if d.State == config.Paused {
		return &codec.Obstacle{Code: "paused", Message: "the queue is paused"}
	}
	if obstacle, waits := d.matcher.WaitingOn(t.id(), l.clock()); waits {
		return &codec.Obstacle{Code: obstacle.Code, Message: obstacle.Message}
	}
	return &codec.Obstacle{Code: "delayed", Message: fmt.Sprintf("back in the queue in %v", l.delay(t))}
}

func (l *Leader) delay(t *ticket) time.Duration { return duration(max(0, t.since-l.now)) }

// eta is a queued ticket's remaining wait.
func (l *Leader) eta(t *ticket) time.Duration {
	m := t.queue.duty.matcher
	if eta, waits := m.ETA(t.id(), l.clock()); waits {
		return eta
	}
	return l.delay(t) + m.Estimate(l.forMatcher(t.card), l.clock())
}

func (l *Leader) estimate(q *queue, body *codec.ETA, actor string) (*codec.Estimate, *codec.Error) {
	if q.duty == nil {
		return nil, l.unknownQueue(q.name)
	}
	if t := l.visibleTicket(body.Ticket, actor); t != nil && t.state == codec.Queued {
		return &codec.Estimate{ETAMS: l.eta(t).Milliseconds()}, nil
	}
	if body.Ticket != "" && body.Rating == nil && len(body.Players) == 0 {
		return nil, codec.Errorf(codec.NotFound, "ticket %s is not queued", body.Ticket)
	}
	if largest := slices.Max(q.duty.Rules.Teams); len(body.Players) > largest {
		return nil, codec.Errorf(codec.Invalid, "players: a party of %d is larger than the largest team, of %d", len(body.Players), largest)
	}
	players, needs := body.Players, needs{rating: q.duty.needs.rating}
	if len(players) == 0 {
		if needs.rating && body.Rating == nil {
			return nil, missing("rating")
		}
		players = []codec.Player{{Rating: body.Rating}}
	}
	if err := needs.check(players); err != nil {
		return nil, err
	}
	asked := l.forMatcher(newCard(&l.packing, &codec.Join{Players: players, Attributes: body.Attributes, Avoid: body.Avoid}))
	return &codec.Estimate{ETAMS: q.duty.matcher.Estimate(asked, l.clock()).Milliseconds()}, nil
}

// Counts describes each queue that the leader serves.
func (l *Leader) Counts() []codec.Counts {
	var all []codec.Counts
	for _, q := range l.ordered {
		if q.duty != nil {
			all = append(all, q.counts())
		}
	}
	return all
}

func (q *queue) counts() codec.Counts {
	t, g := q.totals, q.gauges
	return codec.Counts{
		Queue: q.name, State: string(cmp.Or(valueOf(q.duty).State, config.Draining)),
		Waiting: int64(g.waiting), Proposed: int64(g.proposed),
		Joined: t.joined, Requeued: t.requeued, Matched: t.matched, Left: t.left, Expired: t.expired,
		Matches: t.matches, Backfills: int64(g.openGames),
		LivePlayers: int64(g.livePlayers), HeldPlayers: int64(g.heldPlayers), HeldMatches: int64(g.heldMatches),
		MeanWaitMS:    t.waitedMS / float64(max(t.matched, 1)),
		MeanDeviation: t.deviation / float64(max(t.matches, 1)),
		MeanTeamGap:   t.teamGap / float64(max(t.matches, 1)),
	}
}
