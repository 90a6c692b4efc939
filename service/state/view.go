package state

import (
	"slices"
	"time"

	"github.com/muster/muster/codec"
)

// ticketView shows a ticket to a backend or, if viewer is set, to that player.
func (l *Leader) ticketView(t *ticket, viewer string) *codec.TicketState {
	if t.state == codec.Queued {
		return l.queuedView(t, l.eta(t))
	}
	view := &codec.TicketState{Ticket: t.id(), Queue: t.queue.name, State: t.state}
	switch t.state {
	case codec.Proposed:
		view.Match, view.WaitedMS, view.TTLMS = t.match.view(viewer), l.now-t.joinedAt, t.queue.duty.TicketTTL.Milliseconds()
	case codec.Matched:
		view.Match, view.WaitedMS = t.match.view(viewer), t.match.at-t.joinedAt
	default:
		view.Reason, view.WaitedMS = t.reason, t.endedAt-t.joinedAt
	}
	return view
}

// endEvent is for a ticket that has left or expired.
func (t *ticket) endEvent() codec.Event {
	name := codec.TicketLeft
	if t.state == codec.Expired {
		name = codec.TicketExpired
	}
	return &codec.TicketEvent{Event: name, AtMS: t.endedAt, Queue: t.queue.name, Ticket: t.id(), Players: t.playerIDs(), Reason: t.reason}
}

// queuedView is the reply to nearly every join, so its memory is reused.
type queuedView struct {
	codec.TicketState
	etaMS int64
}

func (l *Leader) queuedView(t *ticket, eta time.Duration) *codec.TicketState {
	view := keep(&l.queuedViews, queuedView{etaMS: eta.Milliseconds()})
	view.TicketState = codec.TicketState{
		Ticket: t.id(), Queue: t.queue.name, State: codec.Queued, WaitedMS: l.now - t.joinedAt,
		ETAMS: &view.etaMS, TTLMS: t.queue.duty.TicketTTL.Milliseconds(),
	}
	return &view.TicketState
}

// canvas is the memory that views of matches are made in. They are valid until it is wiped.
type canvas struct {
	events  []codec.MatchEvent
	teams   []codec.Team
	seats   []codec.Seat
	ratings []float64
	tiers   []codec.Whole
}

func (c *canvas) wipe() {
	c.events, c.teams, c.seats, c.ratings, c.tiers = c.events[:0], c.teams[:0], c.seats[:0], c.ratings[:0], c.tiers[:0]
}

// reserve makes room in a list. A full one is not copied, since its values are known by their addresses.
func reserve[T any](list *[]T, values int) {
	if cap(*list)-len(*list) < values {
		*list = make([]T, 0, max(values, 2*cap(*list)))
	}
}

// keep puts a value in a list and returns its address.
func keep[T any](list *[]T, value T) *T {
	reserve(list, 1)
	*list = append(*list, value)
	return &(*list)[len(*list)-1]
}

func (m *match) view(viewer string) *codec.Match { return new(new(canvas).match(m, viewer)) }

// match shows a match to a backend or, if viewer is set, to that player, who learns no rating or data but their own.
func (c *canvas) match(m *match, viewer string) codec.Match {
	seats := m.size()
	reserve(&c.teams, len(m.teams))
	reserve(&c.seats, seats)
	reserve(&c.ratings, seats)
	firstTeam := len(c.teams)
	for i := range m.teams {
		team, shown, firstSeat := &m.teams[i], keep(&c.teams, codec.Team{}), len(c.seats)
		if viewer == "" {
			shown.Rating = &team.rating
			if len(m.teams) == 2 {
				shown.WinChance = &team.winChance
			}
		}
		for s := team.seats(); s.next(); {
			if p := keep(&c.seats, c.seat(&s, m.at)); viewer != "" && viewer != p.ID {
				p.Rating, p.Tier, p.Data = nil, nil, ""
			}
		}
		shown.Players = slices.Clip(c.seats[firstSeat:])
	}
	view := codec.Match{
		ID: m.id, Queue: m.queue.name, State: m.state, Teams: slices.Clip(c.teams[firstTeam:]),
		Region: m.region, Attributes: m.attributes, Forced: m.forced, Connection: m.connection, Game: m.game,
	}
	if m.state == codec.StateProposed {
		view.DeadlineMS, view.Accepted = m.deadline, append(codec.PlayerIDs{}, m.accepted...)
	}
	return view
}

func (c *canvas) seat(s *seat, at int64) codec.Seat {
	view := codec.Seat{ID: s.id, Ticket: s.ticket.id(), Role: s.role, WaitedMS: at - s.ticket.joinedAt, Data: s.data}
	if s.has(withRating) {
		view.Rating = keep(&c.ratings, s.rating)
	}
	if s.has(withTier) {
		view.Tier = keep(&c.tiers, s.tier)
	}
	return view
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
