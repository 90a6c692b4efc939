package state

import (
	"time"

	"github.com/muster/muster/codec"
)

// ticketView shows a ticket to a backend or, if viewer is set, to that player.
func (l *Leader) ticketView(t *ticket, viewer string) *codec.TicketState {
	if t.state == codec.Queued {
		return l.queuedView(t, l.eta(t))
	}
	view := &codec.TicketState{Ticket: t.id, Queue: t.queue.name, State: t.state, WaitedMS: t.endedAt - t.joinedAt, Reason: t.reason}
	if t.state == codec.Proposed {
		view.WaitedMS, view.TTLMS = l.now-t.joinedAt, t.queue.duty.TicketTTL.Milliseconds()
	}
	if t.match != nil {
		view.Match = new(t.match.view(viewer))
	}
	return view
}

func (l *Leader) queuedView(t *ticket, eta time.Duration) *codec.TicketState {
	// One allocation serves both.
	view := &struct {
		codec.TicketState
		etaMS int64
	}{etaMS: eta.Milliseconds()}
	view.TicketState = codec.TicketState{
		Ticket: t.id, Queue: t.queue.name, State: codec.Queued, WaitedMS: l.now - t.joinedAt,
		ETAMS: &view.etaMS, TTLMS: t.queue.duty.TicketTTL.Milliseconds(),
	}
	return &view.TicketState
}

// view shows a match to a backend or, if viewer is set, to that player, who learns no rating or data but their own.
func (m *match) view(viewer string) codec.Match {
	view := codec.Match{
		ID: m.id, Queue: m.queue.name, State: m.state, Teams: make([]codec.Team, len(m.teams)),
		Region: m.region, Attributes: m.attributes, Forced: m.forced, Connection: m.connection, Game: m.game,
	}
	if m.state == codec.StateProposed {
		view.DeadlineMS, view.Accepted = m.deadline, append(codec.PlayerIDs{}, m.accepted...)
	}
	for i := range m.teams {
		team, shown := &m.teams[i], &view.Teams[i]
		if viewer == "" {
			shown.Rating = &team.rating
			if len(m.teams) == 2 {
				shown.WinChance = &team.winChance
			}
		}
		shown.Players = make([]codec.Seat, len(team.seats))
		for j, s := range team.seats {
			shown.Players[j] = s.view(m.at)
			if p := &shown.Players[j]; viewer != "" && viewer != p.ID {
				p.Rating, p.Tier, p.Data = nil, nil, ""
			}
		}
	}
	return view
}

func (s seat) view(at int64) codec.Seat {
	p := s.occupant()
	return codec.Seat{ID: p.ID, Ticket: s.ticket.id, Rating: p.Rating, Tier: p.Tier, Role: s.role, WaitedMS: at - s.ticket.joinedAt, Data: p.Data}
}

func (d *dissolvedMatch) view() codec.Match {
	listed := func(players codec.PlayerIDs) codec.PlayerIDs { return append(codec.PlayerIDs{}, players...) }
	return codec.Match{
		ID: d.id, Queue: d.queue.name, State: codec.StateDissolved, Game: d.game, Reason: d.reason,
		Declined: listed(d.declined), Silent: listed(d.silent), Requeued: listed(d.requeued), Dropped: listed(d.dropped),
	}
}

func (g *game) view() codec.Game {
	view := codec.Game{ID: g.id, Queue: g.queue.name, State: g.state, Revision: g.revision, Reserved: make([]string, len(g.reserved))}
	for i, r := range g.reserved {
		view.Reserved[i] = r.player.ID
	}
	for _, open := range g.openSeats() {
		view.OpenSeats += max(open, 0)
	}
	if g.open() {
		view.DeadlineMS = g.deadline
	}
	return view
}
