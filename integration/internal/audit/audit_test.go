package audit

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/codec"
)

func seen(op codec.Op, ticket string, second int, state codec.State, match string) Sighting {
	sent := time.Duration(second) * time.Second
	return Sighting{Op: op, Ticket: ticket, Sent: sent, Received: sent + time.Millisecond, State: state, Match: match}
}

func joined(ticket, player string, second int) Sighting {
	s := seen(codec.OpJoin, ticket, second, codec.Queued, "")
	s.Players = []string{player}
	return s
}

// waiting is a sighting at rest, in the 20th second.
func waiting(ticket string, waited time.Duration) Sighting {
	s := seen(codec.OpStatus, ticket, 20, codec.Queued, "")
	s.Waited = waited
	return s
}

func match(id string, state codec.MatchState, tickets ...string) codec.Match {
	m := codec.Match{ID: id, Queue: "q", State: state}
	for _, ticket := range tickets {
		m.Teams = append(m.Teams, codec.Team{Players: []codec.Seat{{Ticket: ticket}}})
	}
	return m
}

func delivery(id string, event codec.Event) Delivery {
	body, _ := codec.JSON.Append(nil, event) // an empty one fails the sound history
	return Delivery{id, codec.DefaultPrefix.Event(event.Topic()), body}
}

func formed(id, matchID string, tickets ...string) Delivery {
	return delivery(id, &codec.MatchEvent{Event: codec.MatchFormed, Match: match(matchID, codec.StateFormed, tickets...)})
}

// sound has a and b matched, requeued, matched again and released; c gone; and d and e waiting.
func sound() History {
	released := seen(codec.OpStatus, "a", 20, "", "")
	released.ByPlayer = true
	return History{
		Sightings: []Sighting{
			joined("a", "ana", 1), joined("b", "bo", 2), joined("c", "cy", 3), seen(codec.OpLeave, "c", 4, codec.Left, ""),
			joined("d", "cy", 5), joined("e", "ed", 6), seen(codec.OpRemove, "a", 7, codec.Matched, "m2"),
			seen(codec.OpStatus, "a", 20, codec.Matched, "m2"), seen(codec.OpStatus, "b", 20, codec.Matched, "m2"),
			seen(codec.OpStatus, "c", 20, codec.Left, ""), waiting("d", 15*time.Second), waiting("e", 14*time.Second), released,
		},
		Shown: []codec.Match{match("m1", codec.StateFormed, "a", "b")},
		Stored: []Delivery{
			formed("1", "m1", "a", "b"), formed("1", "m1", "a", "b"),
			delivery("2", &codec.MatchEvent{Event: codec.MatchDissolved, Match: match("m1", codec.StateDissolved)}),
			delivery("3", &codec.TicketEvent{Event: codec.TicketLeft, Queue: "q", Ticket: "c"}),
			formed("4", "m2", "a", "b"),
		},
		Heard:  []Delivery{formed("4", "m2", "a", "b")},
		Hooked: []Delivery{formed("4", "m2", "a", "b"), formed("1", "m1", "a", "b"), formed("4", "m2", "a", "b")},
		Moves:  []Move{{"g", 0, 2, +2}, {"g", 1, 2, +1}, {"g", 0, 2, -1}, {"g", 0, 2, +1}},
		Line:   []string{"d", "e"},
		Counts: []codec.Counts{{Joined: 5, Requeued: 2, Matched: 4, Left: 1, Waiting: 2, Matches: 2}},
	}
}

// The places of the sightings at rest in the sound history.
const restA, restC, restD, restByPlayer = 7, 9, 10, 12

func TestASoundHistoryPasses(t *testing.T) {
	if breaches := Check(sound()); len(breaches) > 0 {
		t.Error(breaches)
	}
}

func TestEachDoctoredHistoryFails(t *testing.T) {
	for name, c := range map[string]struct {
		breaks Promise
		doctor func(*History)
	}{
		"a join is lost":          {Kept, func(h *History) { h.Sightings[restD].State = "" }},
		"a ticket is not checked": {Kept, func(h *History) { h.Sightings = slices.Delete(h.Sightings, restD, restD+1) }},
		"a leave is undone":       {Kept, func(h *History) { h.Sightings[restC] = waiting("c", 17*time.Second) }},
		"a remove is undone": {Kept, func(h *History) {
			h.Sightings[restByPlayer].State, h.Sightings[restByPlayer].Match = codec.Matched, "m2"
		}},
		"a leaver is matched":           {Kept, func(h *History) { h.Stored[4] = formed("4", "m2", "a", "b", "c") }},
		"a wait starts again":           {Place, func(h *History) { h.Sightings[restD].Waited = time.Second }},
		"a wait grows":                  {Place, func(h *History) { h.Sightings[restD].Waited = time.Minute }},
		"places change":                 {Place, func(h *History) { slices.Reverse(h.Line) }},
		"two matches share":             {OneMatch, func(h *History) { h.Stored = slices.Delete(h.Stored, 2, 3) }},
		"a player waits twice":          {OneTicket, func(h *History) { h.Sightings[5].Players = []string{"cy"} }},
		"the last match is lost":        {Delivered, func(h *History) { h.Stored, h.Heard = h.Stored[:4], nil }},
		"an earlier match is lost":      {Delivered, func(h *History) { h.Stored = h.Stored[3:] }},
		"an assignment is lost":         {Delivered, func(h *History) { h.Shown[0].Connection = "host" }},
		"a repeat differs":              {Stable, func(h *History) { h.Stored[1] = formed("1", "m1", "a", "d") }},
		"a repeat has a new id":         {Stable, func(h *History) { h.Stored[1].ID = "9" }},
		"a subscriber hears more":       {Committed, func(h *History) { h.Heard = append(h.Heard, formed("9", "m9", "d", "e")) }},
		"a match is forgotten":          {Committed, func(h *History) { h.Sightings[restA] = waiting("a", 19*time.Second) }},
		"a stranger is matched":         {Committed, func(h *History) { h.Stored = append(h.Stored, formed("9", "m9", "x", "y")) }},
		"a webhook misses a match":      {Hooked, func(h *History) { h.Hooked = h.Hooked[:1] }},
		"a webhook gets more":           {Committed, func(h *History) { h.Hooked = append(h.Hooked, formed("9", "m9", "d", "e")) }},
		"a second queue is not counted": {Counted, func(h *History) { h.Sightings[4].Queues = 2 }},
		"a game is overfilled":          {Seats, func(h *History) { h.Moves = slices.Delete(h.Moves, 2, 3) }},
		"the sum is wrong":              {Counted, func(h *History) { h.Counts[0].Left++ }},
		"a join counts twice":           {Counted, func(h *History) { h.Counts[0].Joined++; h.Counts[0].Left++ }},
		"a requeue moves a join": {Place, func(h *History) {
			h.Stored[4], h.Heard = delivery("4", &codec.MatchEvent{Event: codec.MatchFormed, AtMS: 1, Match: match("m2", codec.StateFormed, "a", "b")}), nil
		}},
	} {
		history := sound()
		c.doctor(&history)
		if breaches := Check(history); !slices.ContainsFunc(breaches, func(b Breach) bool { return b.Promise == c.breaks }) {
			t.Errorf("%s: got %v, want a breach of %q", name, breaches, c.breaks)
		}
	}
}
