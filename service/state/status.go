package state

import (
	"fmt"
	"math"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/store"
)

// visibleTicket hides other players' tickets from an actor. An empty actor is a backend.
func (l *Leader) visibleTicket(id, actor string) *store.Ticket {
	if id == "" {
		return nil
	}
	t := l.store.Ticket(id)
	if t != nil && actor != "" && len(t.Players) > 0 && !t.Has(actor) {
		return nil
	}
	return t
}

func (l *Leader) findTicket(target codec.Target, actor string) (*store.Ticket, *codec.Error) {
	if target.Player != "" {
		if t := l.store.HeldBy(target.Player); t != nil {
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
		return reply(l.matchStatus(target.Match, actor))
	}
	t, err := l.findTicket(target, actor)
	if err != nil {
		return nil, err
	}
	l.keepAlive(t)
	return l.ticketStatus(t, actor), nil
}

func (l *Leader) matchStatus(id, actor string) (*codec.Match, *codec.Error) {
	if m := l.store.Match(id); m != nil && (actor == "" || m.TicketOf(actor) != nil) {
		return new(l.views.match(m, actor)), nil
	}
	if d := l.store.DissolvedMatch(id); d != nil && (actor == "" || d.Has(actor)) {
		return new(dissolvedView(d)), nil
	}
	return nil, noMatch(id)
}

// ticketStatus adds to a live ticket's view why it waits. Only a backend sees its ranges and terms, which hold others' ratings.
func (l *Leader) ticketStatus(t *store.Ticket, actor string) *codec.TicketState {
	var view *codec.TicketState
	if t.State == codec.Queued {
		soonest := l.forecast(t)
		view = l.queuedView(t, soonest.Forecast)
		view.WaitingOn = l.waitingOn(soonest.queue, t)
	} else {
		view = l.ticketView(t, actor)
	}
	if t.Live() {
		view.WaitedOn = l.waitedOn(t)
	}
	if t.Live() && actor == "" {
		view.Ranges, view.JoinedAs = l.ranges(t), joinedAs(t)
	}
	return view
}

func (l *Leader) waitingOn(q *queueRuntime, t *store.Ticket) *codec.Obstacle {
	if q.state == config.Paused {
		return &codec.Obstacle{Code: matcher.NeedsResume, Message: q.withReason("the queue is paused")}
	}
	if obstacle, waits := q.matcher.WaitingOn(t.ID, l.clock()); waits {
		return &codec.Obstacle{Code: obstacle.Code, Message: obstacle.Message, Name: obstacle.Name}
	}
	return &codec.Obstacle{Code: causeDelayed, Message: fmt.Sprintf("back in the queue in %v", l.delay(t))}
}

func (l *Leader) ranges(t *store.Ticket) (ranges []codec.Range) {
	for q := range l.queuesOf(t) {
		rating, gap, waits := q.matcher.Range(t.ID, l.clock())
		if !waits {
			continue
		}
		r := codec.Range{Queue: q.Name, Rating: rating}
		if !math.IsInf(gap, 1) {
			r.Gap = &gap
		}
		ranges = append(ranges, r)
	}
	return ranges
}

func joinedAs(t *store.Ticket) *codec.Join {
	said := t.Whole(nil)
	for i := range said.Players {
		said.Players[i].Data = ""
	}
	return &said
}

// ratings gives each player's rating in a queue, or nil for one who has none. With no queue they are the ones that the players gave.
func (l *Leader) ratings(q *queueRuntime, t *store.Ticket) []*float64 {
	ratings, offered := make([]*float64, len(t.Players)), l.offered(t)
	for i := range ratings {
		if q == nil {
			ratings[i] = t.Players[i].Rating()
		} else if rating, rated := q.matcher.RatingOf(offered, i); rated {
			ratings[i] = &rating
		}
	}
	return ratings
}

// Counts describes each queue that the leader serves.
func (l *Leader) Counts() []codec.Counts {
	var all []codec.Counts
	for _, q := range l.queues {
		if l.runtimes[q] != nil {
			all = append(all, l.counts(q))
		}
	}
	return all
}

func (l *Leader) counts(q *store.Queue) codec.Counts {
	t, g := q.Totals, q.Gauges
	counts := codec.Counts{
		Queue: q.Name, State: string(config.Draining), Waiting: int64(g.Waiting), Proposed: int64(g.Proposed),
		Joined: t.Joined, Requeued: t.Requeued, Matched: t.Matched, MatchedElsewhere: t.MatchedElsewhere, Left: t.Left, Expired: t.Expired,
		Matches: t.Matches, Backfills: int64(g.OpenGames),
		LivePlayers: int64(g.LivePlayers), HeldPlayers: int64(g.HeldPlayers), HeldMatches: int64(g.HeldMatches),
		MeanWaitMS:    t.WaitedMS / float64(max(t.Matched, 1)),
		MeanDeviation: t.Deviation / float64(max(t.Matches, 1)),
		MeanTeamGap:   t.TeamGap / float64(max(t.Matches, 1)),
	}
	if runtime := l.runtimes[q]; runtime != nil {
		recent, missed := runtime.matcher.RecentWait()
		counts.State, counts.TargetWaitMS = string(runtime.state), runtime.config.Rules.TargetWait.Milliseconds()
		counts.StateReason = runtime.stateReason()
		counts.RecentWaitMS, counts.MissesTarget = recent.Milliseconds(), missed
	}
	return counts
}
