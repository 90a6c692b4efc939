package state

import (
	"slices"

	"github.com/muster/muster/codec"
)

const (
	// maxPartBytes keeps a listing's two parts inside one message.
	maxPartBytes = 480 << 10
	// seatBytes and matchBytes cover the field names and numbers of each.
	seatBytes, teamBytes, matchBytes = 110, 80, 200
	// maxInspected bounds the search for matches among what is retained.
	maxInspected = 100_000
)

// allowance is what one part of a listing may still hold.
type allowance struct{ players, bytes int }

func (a *allowance) take(seats []codec.Seat, bytes int) bool {
	for i := range seats {
		s := &seats[i]
		s.Data = ""
		bytes += seatBytes + codec.EscapedLen(s.ID) + len(s.Ticket) + codec.EscapedLen(s.Role)
	}
	a.players, a.bytes = a.players-len(seats), a.bytes-bytes
	return a.players >= 0 && a.bytes >= 0
}

func (l *Leader) inspect(q *queue, body *codec.Inspect) *codec.Listing {
	return &codec.Listing{
		AtMS: l.now, Counts: q.counts(), Bands: l.bands(q),
		Waiting: l.listWaiting(q, allowance{int(body.Waiting), maxPartBytes}),
		Matches: l.shard.listMatches(q, allowance{int(body.Matched), maxPartBytes}, body.Held),
	}
}

func (l *Leader) listWaiting(q *queue, room allowance) []codec.Seat {
	listed := []codec.Seat{}
	if room.players == 0 {
		return listed
	}
	// A stride that is a power of two picks much the same tickets from one call to the next.
	stride := 1
	for q.gauges.livePlayers > stride*room.players {
		stride *= 2
	}
	var sample []*ticket
	for i := 0; i < len(q.live); i += stride {
		sample = append(sample, q.live[i])
	}
	slices.SortFunc(sample, byPlace)
	c := new(canvas)
	for _, t := range sample {
		before := len(listed)
		for s := (&team{tickets: []*ticket{t}}).seats(); s.next(); {
			listed = append(listed, c.seat(&s, l.now))
		}
		if !room.take(listed[before:], 0) {
			return listed[:before]
		}
	}
	return listed
}

func (s *Shard) listMatches(q *queue, room allowance, heldOnly bool) []codec.MatchEvent {
	listed := []codec.MatchEvent{}
	if room.players == 0 {
		return listed
	}
	c := new(canvas)
	for _, r := range slices.Backward(q.retained[max(0, len(q.retained)-maxInspected):]) {
		if cold := s.shelf.slots.at(r.slot); cold.item == nil && (!cold.isMatch || heldOnly && cold.held == 0) {
			continue
		}
		m, isMatch := s.thaw(r.slot).(*match)
		if !isMatch || m.state != codec.StateFormed || heldOnly && m.held == 0 {
			continue
		}
		event := codec.MatchEvent{Event: codec.MatchFormed, AtMS: m.at, Match: c.match(m, "")}
		if m.game != "" {
			event.Event = codec.MatchFilled
		}
		room.bytes -= m.headBytes()
		for i, team := range event.Teams {
			for s := m.teams[i].seats(); s.next(); {
				team.Players[s.number].Released = s.ticket.hold(s.index) != holdKept
			}
			if !room.take(team.Players, teamBytes) {
				return listed
			}
		}
		listed = append(listed, event)
	}
	return listed
}

func (m *match) headBytes() int {
	bytes := matchBytes + len(m.queue.name) + len(m.game) + codec.EscapedLen(m.region) + codec.EscapedLen(m.connection)
	for name, values := range m.attributes {
		for _, text := range values {
			bytes += codec.EscapedLen(name) + codec.EscapedLen(text) + len(`"":[""],`)
		}
	}
	return bytes
}
