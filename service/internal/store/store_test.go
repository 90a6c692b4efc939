package store

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

func join(s *Shard, journal *coder.Coder, said *codec.Join) *Ticket {
	q := s.EnsureQueue("q")
	t := s.NewTicket(q, said, 1)
	t.Places = []Place{{Queue: q}}
	s.Commit(journal, (*Joined)(t))
	return t
}

func TestATicketGivesBackAllThatItsJoinSaid(t *testing.T) {
	long := strings.Repeat("é", codec.MaxPlayerIDBytes/2)
	bare := []codec.Player{{ID: "bare"}}
	for _, said := range []codec.Join{
		{Ticket: "plain", Players: bare},
		{Ticket: "alone", Players: bare, Fill: new(false)},
		{Ticket: "early", Players: bare, HeadStartMS: 9},
		{
			Ticket: strings.Repeat("t", codec.MaxNameBytes), Notify: true,
			Players: []codec.Player{
				{ID: long, Rating: new(-0.25), Tier: new(codec.Whole(-1e9)), Roles: []string{"mid", "top"}, Data: strings.Repeat(long, 8)},
				{ID: "far", LatencyMS: codec.Latencies{"eu": 9, "us": 120.5}, Attributes: codec.Attributes{"level": {attribute.Number(3)}}},
			},
			Attributes: codec.Attributes{"map": {"dunes", "metro"}, "none": nil},
			Avoid:      strings.Split(strings.Repeat("foe ", 300)+long, " "),
			Require: []codec.Requirement{
				{Attribute: "id", NotIn: []string{"foe"}, Of: codec.OfOpponents, UntilMS: 60_000},
				{Attribute: "level", In: []string{"a"}, Min: new(0.0), Max: new(9.5)},
			},
		},
	} {
		var journal coder.Coder
		join(New(), &journal, &said)
		standby := New()
		if err := standby.Apply(coder.Version, journal.Data, func(Record) {}); err != nil {
			t.Fatal(err)
		}
		ticket := standby.Ticket(said.Ticket)
		if got := ticket.Whole(nil); !reflect.DeepEqual(got, said) {
			t.Errorf("got %+v, want %+v", got, said)
		}
		standby.Commit(&journal, &Ended{Ticket: ticket, State: codec.Left})
		if len(ticket.Players) != len(said.Players) || ticket.Notify != said.Notify || len(ticket.packed) > 2*len(long) {
			t.Errorf("once it has left, it is %q", ticket.packed)
		}
	}
}

func TestWhatIsForgottenLeavesNothingBehind(t *testing.T) {
	s, journal := New(), new(coder.Coder)
	q := s.EnsureQueue("q")
	for i := range 300 {
		// Each player comes back, and so supersedes a ticket that is archived.
		ticket := join(s, journal, &codec.Join{Ticket: fmt.Sprint("t", i), Players: []codec.Player{{ID: fmt.Sprint(i % 7)}, {ID: fmt.Sprint("p", i%5)}}})
		m := &Match{ID: fmt.Sprint("m", i), Queue: q, Details: Details{Teams: []Team{{}, {Tickets: []*Ticket{ticket}}}}}
		if i%3 > 0 {
			s.Commit(journal, &Proposed{Match: m})
			s.Commit(journal, &Formed{Match: m})
		}
		if i%3 == 1 {
			s.Commit(journal, &Dissolved{m, DissolvedMatch{ID: m.ID, Queue: q}})
		}
		if i%3 < 2 {
			s.Commit(journal, &Ended{Ticket: ticket, State: codec.Left})
		}
		s.Archive(i % 4)
	}
	if s.Match("m2").Size() != 2 || s.Match("m1") != nil || s.Latest("0").ID != "t294" {
		t.Error("a look-up in the archive went wrong")
	}
	all, _ := s.NewForgotten(q, 1, 1000)
	s.Commit(journal, all)
	if left := s.index.table.used + s.index.tickets.len() + s.archive.slots.len() + len(s.dissolved); left != 0 || s.usage != (Usage{}) || q.Gauges != (Gauges{}) {
		t.Errorf("%d things are left, with %+v and %+v", left, s.usage, q.Gauges)
	}
}
