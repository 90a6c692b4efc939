package state

import (
	"slices"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/internal/store"
)

// Restore brings a shard in line with events whose records a damaged journal has lost: the tickets
// that they seat are matched, and those that they end are ended. The events have been sent already,
// so the leader's output, and the events of its records, must be dropped. The leader is then of no use for matching.
func (l *Leader) Restore(events []codec.Event) {
	dissolved := map[string]bool{}
	for _, event := range events {
		if match, isMatch := event.(*codec.MatchEvent); isMatch && match.Event == codec.MatchDissolved {
			dissolved[match.ID] = true
		}
	}
	for _, event := range events {
		_, name := event.Topic()
		q := l.store.EnsureQueue(name) // the config that had it may be lost too
		switch event := event.(type) {
		case *codec.TicketEvent:
			l.advance(event.AtMS)
			l.restoreEnd(q, event)
		case *codec.MatchEvent:
			l.advance(event.AtMS)
			if event.Event == codec.MatchDissolved || !dissolved[event.ID] {
				l.restoreMatch(q, event)
			}
		}
	}
}

func (l *Leader) restoreEnd(q *store.Queue, event *codec.TicketEvent) {
	ended := fate{codec.Left, event.Reason}
	if event.Event == codec.TicketExpired {
		ended.state = codec.Expired
	}
	l.endOrBar(q, event.Ticket, ended)
}

func (l *Leader) endOrBar(q *store.Queue, id string, f fate) {
	switch t := l.store.Ticket(id); {
	case t == nil:
		l.commit(l.store.NewBarred(q, id, "", l.now))
	case t.Live():
		l.withdraw(t, f, store.DissolvedMatch{Reason: codec.ReasonRemoved})
	}
}

func (l *Leader) restoreMatch(q *store.Queue, event *codec.MatchEvent) {
	m := l.store.Match(event.ID)
	switch event.Event {
	case codec.MatchDissolved:
		if m != nil {
			l.dissolve(m, store.DissolvedMatch{Reason: event.Reason}, 0, func(t *store.Ticket) fate {
				if t.Superseded() {
					return fate{codec.Left, codec.ReasonQueuedAgain}
				}
				return waitAgain
			})
		}
		return
	case codec.MatchProposed: // without its answers it would only time out, so its tickets go on waiting
		return
	}
	if m == nil && l.store.DissolvedMatch(event.ID) == nil {
		m = l.restoreSeats(q, &event.Match)
	}
	if m == nil || m.State == codec.StateProposed && event.State == codec.StateProposed {
		return
	}
	if m.State == codec.StateProposed {
		l.restoreWaits(m, &event.Match)
		l.commit(&store.Formed{Match: m, At: l.now})
		l.reserveSeats(m)
	}
	if m.Connection != event.Connection || event.Event == codec.MatchUpdated {
		next := m.Details
		next.Connection, next.Teams = event.Connection, nil
		for i, team := range m.Teams {
			next.Teams = append(next.Teams, restoredTeam(event.Teams[i], team.Tickets))
		}
		l.commit(&store.Revised{Match: m, Details: next})
	}
}

func (l *Leader) restoreWaits(m *store.Match, shown *codec.Match) {
	for i := range m.Teams {
		for number, s := range m.Teams[i].Seats() {
			l.saveWait(s.Ticket, shown.Teams[i].Players[number].WaitedOn)
		}
	}
}

// restoreSeats proposes a match that only an event knows of. Of a lost ticket, that gives only the players.
// If the state does not allow it, as when other events are lost too, it ends the tickets instead and returns nil.
func (l *Leader) restoreSeats(q *store.Queue, shown *codec.Match) *store.Match {
	if shown.State == codec.StateProposed {
		return nil
	}
	joins := make([][]codec.Join, len(shown.Teams))
	for i, team := range shown.Teams {
		joins[i] = joinsOf(team.Players, valueOf(l.runtimes[q]).config.Rules.RatingFrom)
	}
	if all := slices.Concat(joins...); slices.ContainsFunc(all, func(join codec.Join) bool { return !l.couldSeat(q, &join) }) {
		for _, join := range all {
			l.endOrBar(q, join.Ticket, removed)
		}
		return nil
	}
	m := &store.Match{ID: shown.ID, Queue: q, At: l.now, Details: store.Details{
		Region: shown.Region, Attributes: shown.Attributes, Forced: shown.Forced, Game: shown.Game,
	}}
	for i, from := range shown.Teams {
		var tickets []*store.Ticket
		for _, join := range joins[i] {
			seat := slices.IndexFunc(from.Players, func(seat codec.Seat) bool { return seat.Ticket == join.Ticket })
			tickets = append(tickets, l.restoreTicket(q, join, from.Players[seat].WaitedMS))
		}
		m.Teams = append(m.Teams, restoredTeam(from, tickets))
	}
	l.commit(&store.Proposed{Match: m})
	return m
}

func restoredTeam(from codec.Team, tickets []*store.Ticket) store.Team {
	team := store.Team{
		Name: from.Name, Tickets: tickets, Rating: valueOf(from.Rating), WinChance: valueOf(from.WinChance),
		OpenSeats: from.OpenSeats, Attributes: from.Attributes,
	}
	seats := make([]matcher.Seat, len(from.Players))
	for i, seat := range from.Players {
		seats[i].Rating = valueOf(seat.Rating)
		if seat.Role != "" {
			team.Roles = append(team.Roles, seat.Role)
		}
	}
	team.Ratings = derivedRatings(&team, seats)
	return team
}

// joinsOf groups a team's seats by ticket. A player gets the attribute that their rating came from, in case they are requeued.
func joinsOf(seats []codec.Seat, ratingFrom string) (joins []codec.Join) {
	for i, seat := range seats {
		if i == 0 || seat.Ticket != seats[i-1].Ticket {
			joins = append(joins, codec.Join{Ticket: seat.Ticket})
		}
		player := codec.Player{ID: seat.ID, Rating: seat.Rating, Tier: seat.Tier, Data: seat.Data}
		if seat.Role != "" {
			player.Roles = []string{seat.Role}
		}
		if seat.Rating != nil && !slices.Contains([]string{"", "rating", "tier"}, ratingFrom) {
			player.Attributes = codec.Attributes{ratingFrom: {attribute.Number(*seat.Rating)}}
		}
		join := &joins[len(joins)-1]
		join.Players = append(join.Players, player)
	}
	return joins
}

func (l *Leader) couldSeat(q *store.Queue, join *codec.Join) bool {
	if t := l.store.Ticket(join.Ticket); t != nil {
		return t.State == codec.Queued && t.In(q) && len(t.Players) == len(join.Players)
	}
	return true
}

// restoreTicket returns a queued ticket that no matcher holds.
func (l *Leader) restoreTicket(q *store.Queue, join codec.Join, waitedMS int64) *store.Ticket {
	if t := l.store.Ticket(join.Ticket); t != nil {
		for q := range l.queuesOf(t) {
			q.matcher.Leave(t.ID)
		}
		return t
	}
	for _, player := range join.Players {
		if older := l.store.Latest(player.ID); older != nil {
			l.endOrBar(q, older.ID, removed)
		}
	}
	t := l.newTicket(q, join)
	t.Places, t.JoinedAt = []store.Place{{Queue: q}}, l.now-waitedMS
	l.commit((*store.Joined)(t))
	return t
}

// RemoveAll ends every live ticket, for when it is not known which of them have been seated.
func (l *Leader) RemoveAll(now int64) {
	l.advance(now)
	for _, q := range l.queues {
		for _, t := range slices.Clone(q.Live) {
			l.endOrBar(q, t.ID, removed)
		}
	}
}
