package codec

import (
	"fmt"
	"strings"
)

// EventName is the middle of an event's subject.
type EventName string

// The events.
const (
	MatchProposed   EventName = "match.proposed"
	MatchFormed     EventName = "match.formed"
	MatchFilled     EventName = "match.filled"
	MatchUpdated    EventName = "match.updated"
	MatchAssigned   EventName = "match.assigned"
	MatchDissolved  EventName = "match.dissolved"
	TicketQueued    EventName = "ticket.queued"
	TicketRejected  EventName = "ticket.rejected"
	TicketAnswered  EventName = "ticket.answered"
	TicketLeft      EventName = "ticket.left"
	TicketExpired   EventName = "ticket.expired"
	ETAUpdated      EventName = "eta.updated"
	BackfillUpdated EventName = "backfill.updated"
)

// EventNames lists every event.
func EventNames() []EventName {
	return []EventName{
		MatchProposed, MatchFormed, MatchFilled, MatchUpdated, MatchAssigned, MatchDissolved,
		TicketQueued, TicketRejected, TicketAnswered, TicketLeft, TicketExpired, ETAUpdated, BackfillUpdated,
	}
}

// Stored reports whether the event is kept for durable consumers.
func (n EventName) Stored() bool {
	return strings.HasPrefix(string(n), "match.") || n == TicketLeft || n == TicketExpired
}

// NewEvent returns an empty event of the name's type, or nil if there is no such event.
func (n EventName) NewEvent() Event {
	switch n {
	case MatchProposed, MatchFormed, MatchFilled, MatchUpdated, MatchAssigned, MatchDissolved:
		return new(MatchEvent)
	case TicketQueued, TicketRejected, TicketAnswered, TicketLeft, TicketExpired:
		return new(TicketEvent)
	case ETAUpdated:
		return new(ETAEvent)
	case BackfillUpdated:
		return new(BackfillEvent)
	}
	return nil
}

// Event is a [*MatchEvent], [*TicketEvent], [*ETAEvent] or [*BackfillEvent].
type Event interface {
	// Topic gives the parts of the event's subject.
	Topic() (name EventName, queue string)
}

// DecodeEvent reads an event that arrived on subject, in either encoding.
func DecodeEvent(subject string, data []byte) (Event, error) {
	_, rest, _ := strings.Cut(subject, ".")
	event := EventName(rest[:max(0, strings.LastIndexByte(rest, '.'))]).NewEvent()
	if event == nil {
		return nil, fmt.Errorf("%q is not the subject of an event", subject)
	}
	return event, Unmarshal(data, event)
}

// MatchEvent is any of the match.* events.
type MatchEvent struct {
	Event EventName `json:"event"`
	AtMS  int64     `json:"at_ms"`
	Match
}

// Topic implements [Event].
func (e *MatchEvent) Topic() (EventName, string) { return e.Event, e.Queue }

// TicketEvent is any of the ticket.* events.
type TicketEvent struct {
	Event     EventName `json:"event"`
	AtMS      int64     `json:"at_ms"`
	Queue     string    `json:"queue"`
	Queues    []string  `json:"queues,omitzero"`
	Ticket    string    `json:"ticket,omitzero"`
	Players   PlayerIDs `json:"players,omitzero"`
	Reason    string    `json:"reason,omitzero"`
	ETAMS     *int64    `json:"eta_ms,omitzero"`
	ETAHighMS *int64    `json:"eta_high_ms,omitzero"`
	Error     *Error    `json:"error,omitzero"`

	// These are set once the ticket has left or expired. Ratings runs parallel to Players, with nil for one who has none.
	WaitedMS *int64     `json:"waited_ms,omitzero"`
	WaitedOn WaitedOn   `json:"waited_on,omitzero"`
	Ratings  []*float64 `json:"ratings,omitzero"`

	// Op is the request that a ticket.rejected or a ticket.answered is about.
	// The fields after it carry what the reply would have said.
	Op      Op           `json:"op,omitzero"`
	Status  *TicketState `json:"status,omitzero"`
	Match   *Match       `json:"match,omitzero"`
	Removed *int         `json:"removed,omitzero"`
	Stats   *Counts      `json:"stats,omitzero"`
	Game    *Game        `json:"game,omitzero"`
}

// Topic implements [Event].
func (e *TicketEvent) Topic() (EventName, string) { return e.Event, e.Queue }

// ETAEvent is eta.updated.
type ETAEvent struct {
	Event EventName `json:"event"`
	AtMS  int64     `json:"at_ms"`
	Queue string    `json:"queue"`
	Bands []Band    `json:"bands"`
}

// Topic implements [Event].
func (e *ETAEvent) Topic() (EventName, string) { return e.Event, e.Queue }

// Why a backfill request changed.
const (
	ReasonRoster      = "roster"
	ReasonCancelled   = "cancelled"
	ReasonExpired     = "expired"
	ReasonSeatTimeout = "seat_timeout"
)

// BackfillEvent is backfill.updated.
type BackfillEvent struct {
	Event  EventName `json:"event"`
	AtMS   int64     `json:"at_ms"`
	Reason string    `json:"reason"`
	Game
}

// Topic implements [Event].
func (e *BackfillEvent) Topic() (EventName, string) { return e.Event, e.Queue }
