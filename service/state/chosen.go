package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

// This file turns the matches that a matcher has chosen into the state's own.

// fetchSeats is about as many reads as a processor can wait for at once.
const fetchSeats = 48

// seated finds a seat's ticket by its tag. It is live, and so never frozen.
func (d *directory) seated(s *matcher.Seat) *ticket { return d.holders.at(handle(s.Tag)).ticket }

// fetchTickets returns the first few matches, and brings their tickets into the cache.
func (l *Leader) fetchTickets(matches []matcher.Match) (some []matcher.Match, seats int) {
	d, tickets := &l.shard.directory, make([]*ticket, 0, 2*fetchSeats)
	for some = matches[:0]; len(some) < len(matches) && len(tickets) < fetchSeats; some = matches[:len(some)+1] {
		for _, side := range matches[len(some)].Teams {
			for i := range side.Seats {
				tickets = append(tickets, d.seated(&side.Seats[i]))
			}
		}
	}
	sum := 0
	for _, t := range tickets {
		sum += int(t.promisedMS) + len(t.card)
	}
	for _, t := range tickets {
		sum += t.size() + int(t.card[len(t.card)-1])
	}
	d.fetched = uint32(sum)
	return some, len(tickets)
}

func (l *Leader) proposeAll(q *queue, chosen []matcher.Match) {
	matches := make([]*match, 0, fetchSeats)
	for i := range chosen {
		matches = append(matches, l.newMatch(q, &chosen[i]))
		l.shard.directory.expect(matchIDs, matches[i].id)
	}
	l.shard.directory.fetch()
	for _, m := range matches {
		l.propose(m)
	}
}

func (l *Leader) newMatch(q *queue, chosen *matcher.Match) *match {
	m := &match{id: l.newID("m"), queue: q, at: l.now, terms: terms{
		teams: make([]team, len(chosen.Teams)), region: chosen.Region, forced: chosen.Forced, game: chosen.Game,
	}}
	if len(chosen.Attributes) > 0 {
		m.attributes = codec.Attributes{}
		for name, values := range chosen.Attributes {
			m.attributes[name] = slices.Clone(values)
		}
	}
	for i := range chosen.Teams {
		m.teams[i] = l.newTeam(&chosen.Teams[i])
	}
	return m
}

func (l *Leader) newTeam(chosen *matcher.Team) team {
	t := team{rating: chosen.Rating, winChance: chosen.WinChance, tickets: make([]*ticket, 0, len(chosen.Seats))}
	for i := range chosen.Seats {
		s := &chosen.Seats[i]
		if s.Player == 0 {
			t.tickets = append(t.tickets, l.shard.directory.seated(s))
		}
		if s.Role != "" {
			t.roles = append(slices.Grow(t.roles, len(chosen.Seats)-i), s.Role)
		}
	}
	return t
}
