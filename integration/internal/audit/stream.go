package audit

import (
	"slices"

	"github.com/muster/muster/codec"
)

// stream is what a consumer who follows the stored events in order comes to believe.
type stream struct {
	tickets map[string]standing
	// matches holds all that was said of each match.
	matches map[string][]codec.Match
	// joinedAt is the join time that each ticket's first match gave it.
	joinedAt map[string]int64
	// formedMatches leaves out fills, as the service's count does.
	formedMatches, matchedTickets int
}

// standing is empty for a ticket that no event has named.
type standing struct {
	state codec.State
	match string
}

func (a *auditor) replay(events []codec.Event) {
	a.stream = stream{tickets: map[string]standing{}, matches: map[string][]codec.Match{}, joinedAt: map[string]int64{}}
	for _, event := range events {
		switch event := event.(type) {
		case *codec.MatchEvent:
			a.replayMatch(event)
			a.matches[event.ID] = append(a.matches[event.ID], event.Match)
		case *codec.TicketEvent:
			a.replayEnd(event)
		}
	}
}

func (a *auditor) replayMatch(event *codec.MatchEvent) {
	earlier := a.matches[event.ID]
	switch event.Event {
	case codec.MatchProposed:
		a.seat(event, codec.Proposed)
	case codec.MatchFormed, codec.MatchFilled:
		if slices.ContainsFunc(earlier, func(m codec.Match) bool { return m.State != codec.StateProposed }) {
			a.breach(Stable, "match %s formed again, under another event id", event.ID)
			return
		}
		a.seat(event, codec.Matched)
		a.matchedTickets += len(seatedTickets(event.Match))
		if event.Event == codec.MatchFormed {
			a.formedMatches++
		}
	case codec.MatchDissolved:
		if len(earlier) == 0 {
			a.breach(Delivered, "match %s was dissolved, and no earlier event names it", event.ID)
			return
		}
		for _, ticket := range seatedTickets(earlier[0]) {
			if a.tickets[ticket].match == event.ID {
				a.tickets[ticket] = standing{state: codec.Queued}
			}
		}
	}
}

func (a *auditor) seat(event *codec.MatchEvent, state codec.State) {
	for _, ticket := range seatedTickets(event.Match) {
		switch before := a.tickets[ticket]; {
		case before.match != "" && before.match != event.ID:
			a.breach(OneMatch, "ticket %s is in %s and in %s", ticket, before.match, event.ID)
		case before.state == codec.Left || before.state == codec.Expired:
			a.breach(Kept, "ticket %s is in %s after it %s", ticket, event.ID, before.state)
		case a.joins[ticket].Ticket == "":
			a.breach(Committed, "ticket %s is in %s, but its join was never acknowledged", ticket, event.ID)
		}
		a.tickets[ticket] = standing{state, event.ID}
	}
	if state == codec.Matched {
		a.checkJoinTimes(event)
	}
}

func (a *auditor) checkJoinTimes(event *codec.MatchEvent) {
	for _, team := range event.Teams {
		for _, seat := range team.Players {
			joinedAt := event.AtMS - seat.WaitedMS
			if first, seen := a.joinedAt[seat.Ticket]; seen && first != joinedAt {
				a.breach(Place, "ticket %s joined at %d, and by match %s at %d", seat.Ticket, first, event.ID, joinedAt)
			}
			a.joinedAt[seat.Ticket] = joinedAt
		}
	}
}

func (a *auditor) replayEnd(event *codec.TicketEvent) {
	switch before := a.tickets[event.Ticket]; {
	case before.match != "":
		a.breach(OneMatch, "ticket %s ended while in %s", event.Ticket, before.match)
	case before.state == codec.Left || before.state == codec.Expired:
		a.breach(Stable, "ticket %s ended again, under another event id", event.Ticket)
	}
	state := codec.Left
	if event.Event == codec.TicketExpired {
		state = codec.Expired
	}
	a.tickets[event.Ticket] = standing{state: state}
}

func seatedTickets(match codec.Match) (tickets []string) {
	for _, team := range match.Teams {
		for _, seat := range team.Players {
			tickets = append(tickets, seat.Ticket)
		}
	}
	slices.Sort(tickets)
	return slices.Compact(tickets)
}
