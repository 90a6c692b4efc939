package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/slab"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/internal/store"
)

// views is the memory of the commonest replies and events. Allocated afresh, they were a third of all that a join allocates.
type views struct {
	tickets slab.Of[codec.TicketState]
	etas    slab.Of[int64]
	events  slab.Of[codec.MatchEvent]
	teams   slab.Of[codec.Team]
	seats   slab.Of[codec.Seat]
}

func (v *views) reuse() {
	v.tickets.Reuse()
	v.etas.Reuse()
	v.events.Reuse()
	v.teams.Reuse()
	v.seats.Reuse()
}

// queueOf names the queue that has seated a ticket or, if none has, the one that it joined through.
func queueOf(t *store.Ticket) string {
	if t.Match != nil {
		return t.Match.Queue.Name
	}
	return t.Queue.Name
}

// queueNames is nil unless the ticket joined several queues.
func queueNames(t *store.Ticket) (names []string) {
	if t.Shared {
		for _, p := range t.Places {
			names = append(names, p.Queue.Name)
		}
	}
	return names
}

// ticketView shows a ticket to a backend or, if viewer is set, to that player.
func (l *Leader) ticketView(t *store.Ticket, viewer string) *codec.TicketState {
	if t.State == codec.Queued {
		return l.queuedView(t, l.forecast(t).Forecast)
	}
	view := l.bareView(t)
	switch t.State {
	case codec.Proposed:
		view.Match, view.WaitedMS, view.TTLMS = new(l.views.match(t.Match, viewer)), l.now-t.JoinedAt, l.ttlMS(t)
	case codec.Matched:
		view.Match, view.WaitedMS, view.WaitedOn = new(l.views.match(t.Match, viewer)), t.Match.At-t.JoinedAt, t.WaitedOn
	default:
		view.Reason, view.WaitedMS, view.WaitedOn = t.Reason, t.EndedAt-t.JoinedAt, t.WaitedOn
	}
	return view
}

func (l *Leader) queuedView(t *store.Ticket, f matcher.Forecast) *codec.TicketState {
	view := l.bareView(t)
	view.WaitedMS, view.TTLMS = l.now-t.JoinedAt, l.ttlMS(t)
	view.ETAMS, view.ETAHighMS = l.views.etas.New(), l.views.etas.New()
	*view.ETAMS, *view.ETAHighMS = f.ETA.Milliseconds(), f.High.Milliseconds()
	return view
}

func (l *Leader) bareView(t *store.Ticket) *codec.TicketState {
	view := l.views.tickets.New()
	view.Ticket, view.Queue, view.Queues, view.State = t.ID, queueOf(t), queueNames(t), t.State
	return view
}

// endEvent is for a ticket that has left or expired.
func endEvent(t *store.Ticket, ratings []*float64) codec.Event {
	name := codec.TicketLeft
	if t.State == codec.Expired {
		name = codec.TicketExpired
	}
	return &codec.TicketEvent{
		Event: name, AtMS: t.EndedAt, Queue: t.Queue.Name, Queues: queueNames(t), Ticket: t.ID, Players: t.PlayerIDs(), Ratings: ratings,
		Reason: t.Reason, WaitedMS: new(t.EndedAt - t.JoinedAt), WaitedOn: t.WaitedOn,
	}
}

// match shows a match to a backend or, if viewer is set, to that player, who learns no rating or data but their own.
func (v *views) match(m *store.Match, viewer string) codec.Match {
	view := codec.Match{
		ID: m.ID, Queue: m.Queue.Name, State: m.State, Teams: v.teams.Take(len(m.Teams)),
		Region: m.Region, Attributes: m.Attributes, Forced: m.Forced, Connection: m.Connection, Game: m.Game,
	}
	if m.State == codec.StateProposed {
		view.DeadlineMS, view.Accepted = m.Deadline, listed(m.Accepted)
	}
	seats := v.seats.Take(m.Size())[:0]
	for i := range m.Teams {
		team, shown, first := &m.Teams[i], &view.Teams[i], len(seats)
		for _, s := range team.Seats() {
			seat := codec.Seat{ID: s.ID, Ticket: s.Ticket.ID, Role: s.Role, WaitedMS: m.At - s.Ticket.JoinedAt}
			if p := &s.Ticket.Players[s.Player]; viewer == "" || viewer == s.ID {
				seat.Rating, seat.Tier, seat.Data, seat.WaitedOn = s.Rating, p.Tier(), p.Data, s.Ticket.WaitedOn
			}
			seats = append(seats, seat)
		}
		*shown = codec.Team{Name: team.Name, OpenSeats: team.OpenSeats, Attributes: team.Attributes, Players: slices.Clip(seats[first:])}
		if viewer == "" {
			shown.Rating = &team.Rating
		}
		if viewer == "" && len(m.Teams) == 2 {
			shown.WinChance = &team.WinChance
		}
	}
	return view
}

// listed is never nil, so that an empty list is sent.
func listed(players []string) codec.PlayerIDs { return append(codec.PlayerIDs{}, players...) }

func dissolvedView(d *store.DissolvedMatch) codec.Match {
	return codec.Match{
		ID: d.ID, Queue: d.Queue.Name, State: codec.StateDissolved, Game: d.Game, Reason: d.Reason,
		Declined: listed(d.Declined), Silent: listed(d.Silent), Requeued: listed(d.Requeued), Dropped: listed(d.Dropped),
	}
}

func (l *Leader) gameView(g *store.Game) codec.Game {
	view := codec.Game{ID: g.ID, Queue: g.Queue.Name, State: g.State, Revision: g.Revision, Reserved: make([]string, len(g.Reserved))}
	for i, r := range g.Reserved {
		view.Reserved[i] = r.Player.ID
	}
	for _, open := range l.openSeats(g) {
		view.OpenSeats += max(open, 0)
	}
	if g.Open() {
		view.DeadlineMS = g.Deadline
	}
	return view
}
