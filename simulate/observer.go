package simulate

import (
	"math"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/state"
)

// fate is how a player's wait ended.
type fate uint8

const (
	unfinished fate = iota // still waiting when the traffic ends
	refused
	matched
	left
	expired
	replaced // the player goes on under another ticket, and is counted there
	fates
)

// visit is one player's time in the queue. A run holds millions, so it has no pointers.
type visit struct {
	joinedMS       int64
	rating         float64
	wait, promised float32 // seconds
	match          int32   // an index into observer.matches
	role, region   int32   // indexes into observer.names
	partySize      uint8
	fate           fate
	firstChoice    bool
}

type formedMatch struct {
	atMS               int64
	deviation, teamGap float64
	forced, measured   bool
}

type waitingTicket struct {
	players    []codec.Player
	firstVisit int
}

// observer is the [state.Output] that follows each measured player.
type observer struct {
	visits  []visit
	matches []formedMatch
	waiting map[string]waitingTicket
	refused Faults
	// names holds the roles and regions that have been seen. The first is empty, for none.
	names       []string
	nameIndexes map[string]int32
}

func newObserver(malformed Faults) *observer {
	return &observer{waiting: map[string]waitingTicket{}, refused: malformed, names: []string{""}, nameIndexes: map[string]int32{"": 0}}
}

func (o *observer) joined(join *codec.Join, atMS int64, ticket *codec.TicketState, refusal *codec.Error) {
	arrival := visit{joinedMS: atMS, partySize: uint8(len(join.Players))}
	if refusal != nil {
		arrival.fate = refused
		o.refused.add(refusal.Message)
	} else {
		if _, known := o.waiting[join.Ticket]; known || ticket.State != codec.Queued {
			return // a retry
		}
		o.waiting[join.Ticket] = waitingTicket{join.Players, len(o.visits)}
		arrival.promised = seconds(ticket.WaitedMS + *ticket.ETAMS)
	}
	for _, player := range join.Players {
		v := arrival
		if player.Rating != nil {
			v.rating = *player.Rating
		}
		if len(player.Roles) > 0 {
			v.role = o.nameIndex(player.Roles[0])
		}
		if len(player.LatencyMS) > 0 {
			v.region = o.nameIndex(nearestRegion(player.LatencyMS))
		}
		o.visits = append(o.visits, v)
	}
}

func (o *observer) nameIndex(name string) int32 {
	index, ok := o.nameIndexes[name]
	if !ok {
		index = int32(len(o.names))
		o.names, o.nameIndexes[name] = append(o.names, name), index
	}
	return index
}

func nearestRegion(latencyMS map[string]float64) (nearest string) {
	least := math.Inf(1)
	for region, ms := range latencyMS {
		if ms < least || ms == least && region < nearest {
			nearest, least = region, ms
		}
	}
	return nearest
}

func (o *observer) Event(event codec.Event) {
	switch event := event.(type) {
	case *codec.MatchEvent:
		o.formed(event)
	case *codec.TicketEvent:
		o.ended(event)
	}
}

func (o *observer) formed(event *codec.MatchEvent) {
	match := formedMatch{atMS: event.AtMS, forced: event.Forced}
	for _, team := range event.Teams {
		for i, seat := range team.Players {
			ticket, measured := o.waiting[seat.Ticket]
			if !measured {
				continue
			}
			member := slices.IndexFunc(ticket.players, func(p codec.Player) bool { return p.ID == seat.ID })
			v := &o.visits[ticket.firstVisit+member]
			v.fate, v.wait, v.match = matched, seconds(seat.WaitedMS), int32(len(o.matches))
			v.firstChoice = v.role == 0 || o.names[v.role] == seat.Role
			match.measured = true
			// A ticket's seats are next to each other.
			if next := i + 1; next == len(team.Players) || team.Players[next].Ticket != seat.Ticket {
				delete(o.waiting, seat.Ticket)
			}
		}
	}
	o.matches = append(o.matches, match)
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
		o.visits[ticket.firstVisit+i].fate = ending
	}
	delete(o.waiting, event.Ticket)
}

func (*observer) Notify(string, *codec.TicketState) {}

func seconds(ms int64) float32 { return float32(ms) / 1000 }
