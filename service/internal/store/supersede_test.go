package store

import (
	"fmt"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

func TestReturningPlayersLoadNoMatch(t *testing.T) {
	const seats = 10
	s, journal := New(), new(coder.Coder)
	joinAs := func(ticket string, player int) *Ticket {
		return join(s, journal, &codec.Join{Ticket: fmt.Sprint(ticket, player), Players: []codec.Player{{ID: fmt.Sprint(player)}}})
	}
	m := &Match{ID: "m", Queue: s.EnsureQueue("q"), Details: Details{Teams: make([]Team, 1)}}
	for player := range seats {
		m.Teams[0].Tickets = append(m.Teams[0].Tickets, joinAs("old", player))
	}
	s.Commit(journal, &Proposed{Match: m})
	s.Commit(journal, &Formed{Match: m})
	s.Archive(0)
	for i := range seats {
		joinAs("new", 3*i%seats)
		if s.archive.loadedTickets > 0 {
			t.Fatalf("join %d loaded the match", i)
		}
	}
	for ticket := range s.Match("m").Tickets() {
		if !ticket.Superseded() {
			t.Errorf("ticket %s still holds its player", ticket.ID)
		}
	}
}
