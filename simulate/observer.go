package simulate

import (
	"cmp"
	"math"
	"slices"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/state"
)

// outcome is how a player's wait ended.
type outcome uint8

const (
	unfinished outcome = iota // still waiting when the traffic ends
	refused
	matched
	left
	expired
	replaced // the player goes on under another ticket, and is counted there
	outcomes
)

// playerResult is one player's time in the queue. A run holds millions, so it has no pointers.
type playerResult struct {
	joinedMS       int64
	rating         float64
	wait, promised float32 // seconds
	match          int32   // an index into observer.matches
	groups         groupIndexes
	partySize      uint8
	outcome        outcome
	firstChoice    bool
}

type formedMatch struct {
	atMS               int64
	deviation, teamGap float64
	lowest, highest    float64 // ratings
	players            int
	forced, short      bool
	// elsewhere says that another queue formed it, and measured that it seats a measured player.
	elsewhere, measured bool
}

type waitingTicket struct {
	players     []codec.Player
	firstResult int
}

// observer is the [state.Output] that follows each player who waits in one queue.
type observer struct {
	queue   string
	rules   matcher.Rules
	results []playerResult
	matches []formedMatch
	waiting map[string]waitingTicket
	refused Faults
	groups  groups
	// rated says that some player has a rating.
	rated bool
	// waitedOnMS sums the time that the ended players spent on each cause.
	waitedOnMS map[string]int64
}

func newObserver(queue string, rules matcher.Rules, malformed Faults) *observer {
	return &observer{queue: queue, rules: rules, waiting: map[string]waitingTicket{}, refused: malformed, groups: newGroups(), waitedOnMS: map[string]int64{}}
}

func (o *observer) joined(request timedRequest, join *codec.Join, ticket *codec.TicketState, refusal *codec.Error) {
	if request.Queue != o.queue && !slices.Contains(join.Also, o.queue) {
		return
	}
	arrival := playerResult{joinedMS: request.atMS, partySize: uint8(len(join.Players))}
	if refusal != nil {
		arrival.outcome = refused
		o.refused.add(refusal.Message)
	} else {
		if _, known := o.waiting[join.Ticket]; known || ticket.State != codec.Queued {
			return // a retry
		}
		o.waiting[join.Ticket] = waitingTicket{join.Players, len(o.results)}
		arrival.promised = seconds(ticket.WaitedMS + *ticket.ETAMS)
	}
	for i := range join.Players {
		rating, rated := o.ratingOf(join, &join.Players[i])
		arrival.rating, arrival.groups = rating, o.groups.of(join, &join.Players[i])
		o.results, o.rated = append(o.results, arrival), o.rated || rated
	}
}

// ratingOf is a player's rating in the observed queue.
func (o *observer) ratingOf(join *codec.Join, player *codec.Player) (float64, bool) {
	name := cmp.Or(o.rules.RatingFrom, "rating")
	if name == "rating" && player.Rating != nil {
		return *player.Rating, true
	}
	for _, attributes := range []map[string][]string{player.Attributes, join.Attributes, o.rules.Defaults} {
		if values := attributes[name]; len(values) > 0 {
			return attribute.AsNumber(values[0])
		}
	}
	return 0, false
}

func (o *observer) Event(event codec.Event) {
	switch event := event.(type) {
	case *codec.MatchEvent:
		o.formed(event)
	case *codec.TicketEvent:
		if event.Event == codec.TicketLeft || event.Event == codec.TicketExpired {
			o.ended(event)
		}
	}
}

func (o *observer) formed(event *codec.MatchEvent) {
	match := formedMatch{atMS: event.AtMS, forced: event.Forced, elsewhere: event.Queue != o.queue, lowest: math.Inf(1), highest: math.Inf(-1)}
	for _, team := range event.Teams {
		match.players += len(team.Players)
		match.short = match.short || team.OpenSeats > 0 || len(team.Players) == 0
		for i, seat := range team.Players {
			rating := valueOr(seat.Rating, 0)
			match.lowest, match.highest = min(match.lowest, rating), max(match.highest, rating)
			ticket, measured := o.waiting[seat.Ticket]
			if !measured {
				continue
			}
			match.measured = true
			o.seated(ticket, &seat)
			// A ticket's seats are next to each other.
			if next := i + 1; next == len(team.Players) || team.Players[next].Ticket != seat.Ticket {
				delete(o.waiting, seat.Ticket)
			}
		}
	}
	o.matches = append(o.matches, match)
}

func (o *observer) seated(ticket waitingTicket, seat *codec.Seat) {
	member := slices.IndexFunc(ticket.players, func(p codec.Player) bool { return p.ID == seat.ID })
	result, roles := &o.results[ticket.firstResult+member], ticket.players[member].Roles
	result.outcome, result.wait, result.match = matched, seconds(seat.WaitedMS), int32(len(o.matches))
	result.firstChoice = len(roles) == 0 || roles[0] == seat.Role
	o.addWaitedOn(seat.WaitedOn)
}

func (o *observer) addWaitedOn(waitedOn codec.WaitedOn) {
	for _, spent := range waitedOn {
		o.waitedOnMS[spent.Code] += spent.MS
	}
}

// Matched follows the match's event.
func (o *observer) Matched(quality state.Quality) {
	latest := &o.matches[len(o.matches)-1]
	latest.deviation, latest.teamGap = quality.Deviation, quality.TeamGap
}

func (o *observer) ended(event *codec.TicketEvent) {
	ending := left
	switch {
	case event.Event == codec.TicketExpired:
		ending = expired
	case event.Reason == codec.ReasonReplaced:
		ending = replaced
	}
	ticket := o.waiting[event.Ticket]
	for i := range ticket.players {
		o.results[ticket.firstResult+i].outcome = ending
		o.addWaitedOn(event.WaitedOn)
	}
	delete(o.waiting, event.Ticket)
}

func (*observer) Notify(string, *codec.TicketState) {}

func seconds(ms int64) float32 { return float32(ms) / 1000 }
