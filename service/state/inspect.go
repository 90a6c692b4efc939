package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/store"
)

const (
	// maxPartBytes keeps a listing's two parts inside one message.
	maxPartBytes = 480 << 10
	// These cover the field names and numbers of each.
	seatBytes, causeBytes, teamBytes, matchBytes = 125, 32, 120, 200
	// maxInspected bounds the search for matches among what is retained.
	maxInspected = 100_000
	// maxBlockers bounds the causes of waiting in a listing.
	maxBlockers = 64
)

// allowance is what one part of a listing may still hold.
type allowance struct{ players, bytes int }

func (a *allowance) take(seats []codec.Seat, bytes int) bool {
	for i := range seats {
		s := &seats[i]
		s.Data = ""
		bytes += seatBytes + codec.EscapedLen(s.ID) + len(s.Ticket) + codec.EscapedLen(s.Role) + causeBytes*len(s.WaitedOn)
	}
	a.players, a.bytes = a.players-len(seats), a.bytes-bytes
	return a.players >= 0 && a.bytes >= 0
}

func (l *Leader) inspect(q *store.Queue, body *codec.Inspect) (*codec.Listing, *codec.Error) {
	listing := &codec.Listing{AtMS: l.now, Counts: l.counts(q), Bands: []codec.Band{}, Waiting: []codec.Seat{}}
	partBytes := maxPartBytes
	if target := body.Target(); target != (codec.Target{}) {
		if err := l.lookUp(target, listing); err != nil {
			return nil, err
		}
		partBytes = codec.MaxBodyBytes // a match can take most of the message
	}
	if runtime := l.runtimes[q]; runtime != nil {
		listing.Bands, listing.Blockers = l.bands(runtime), blockers(runtime)
		listing.Waiting = l.listWaiting(runtime, allowance{int(body.Waiting), partBytes})
	}
	listing.Matches = l.listMatches(q, allowance{int(body.Matched), partBytes}, body.Held)
	return listing, nil
}

// lookUp is a status that keeps no ticket alive, and that finds a released player's ticket too.
func (l *Leader) lookUp(target codec.Target, listing *codec.Listing) (err *codec.Error) {
	if target.Match != "" {
		listing.Match, err = l.matchStatus(target.Match, "")
		return err
	}
	t := l.store.Latest(target.Player)
	if t == nil {
		t, err = l.findTicket(target, "")
	}
	if err != nil {
		return err
	}
	listing.Ticket = l.ticketStatus(t, "")
	if t.State == codec.Matched {
		listing.Ticket.JoinedAs = joinedAs(t)
	}
	return nil
}

func blockers(q *queueRuntime) []codec.Blocker {
	listed, players := []codec.Blocker{}, 0
	all := q.matcher.Blockers()
	for _, b := range all[:min(len(all), maxBlockers)] {
		listed, players = append(listed, codec.Blocker{Code: b.Code, Name: b.Name, Players: b.Players}), players+b.Players
	}
	if q.state == config.Paused && players > 0 {
		return []codec.Blocker{{Code: matcher.NeedsResume, Players: players}}
	}
	return listed
}

func (l *Leader) listWaiting(q *queueRuntime, room allowance) []codec.Seat {
	listed := []codec.Seat{}
	if room.players == 0 {
		return listed
	}
	// A stride that is a power of two picks much the same tickets from one call to the next.
	stride := 1
	for q.Gauges.LivePlayers > stride*room.players {
		stride *= 2
	}
	var sample []*store.Ticket
	for i := 0; i < len(q.Live); i += stride {
		sample = append(sample, q.Live[i])
	}
	slices.SortFunc(sample, byOrder)
	for _, t := range sample {
		before := len(listed)
		for i, rating := range l.ratings(q, t) {
			p := &t.Players[i]
			listed = append(listed, codec.Seat{ID: p.ID, Ticket: t.ID, Rating: rating, Tier: p.Tier(), WaitedMS: l.now - t.JoinedAt})
		}
		if !room.take(listed[before:], 0) {
			return listed[:before]
		}
	}
	return listed
}

func (l *Leader) listMatches(q *store.Queue, room allowance, heldOnly bool) []codec.MatchEvent {
	listed := []codec.MatchEvent{}
	if room.players == 0 {
		return listed
	}
	for m := range l.store.LatestMatches(q, maxInspected, heldOnly) {
		event := codec.MatchEvent{Event: codec.MatchFormed, AtMS: m.At, Match: l.views.match(m, "")}
		if m.Game != "" {
			event.Event = codec.MatchFilled
		}
		room.bytes -= matchBytes + len(m.Queue.Name) + len(m.Game) + codec.EscapedLen(m.Region) + codec.EscapedLen(m.Connection)
		room.bytes -= attributeBytes(m.Attributes)
		for i, team := range event.Teams {
			for number, s := range m.Teams[i].Seats() {
				team.Players[number].Released = s.Ticket.Hold(s.Player) != store.HoldKept
			}
			if !room.take(team.Players, teamBytes+codec.EscapedLen(team.Name)+attributeBytes(team.Attributes)) {
				return listed
			}
		}
		listed = append(listed, event)
	}
	return listed
}

func attributeBytes(attributes codec.Attributes) (bytes int) {
	for name, values := range attributes {
		for _, text := range values {
			bytes += codec.EscapedLen(name) + codec.EscapedLen(text) + len(`"":[""],`)
		}
	}
	return bytes
}
