package model

import (
	"fmt"
	"time"
)

// Ticket is one player or one party that wants a match.
type Ticket struct {
	ID      string
	Players []Player
	// Attributes holds text, and numbers made by package attribute.
	Attributes map[string][]string
	// Avoid lists the ids of players whom this ticket must not meet.
	Avoid []string
	// Require holds conditions on the players of the other tickets.
	Require []Requirement
	// NoFill gives the ticket a team to itself, which counts as full.
	NoFill bool
	// HeadStart counts as waited already, though not towards MaxWait.
	HeadStart time.Duration
	// Elsewhere says that the ticket waits in other queues too.
	Elsewhere bool
	// Yield is how long such a ticket leaves the first choice to those queues, up to a third
	// of MaxWait. It holds back only a match whose tickets all still yield. Set it to the longest
	// WantedYield among the matchers of the ticket's larger queues.
	Yield time.Duration
	// Tag is any number of the caller's. It comes back as [Seat.Tag].
	Tag uint32
}

// Player is one member of a ticket.
type Player struct {
	ID     string
	Rating float64
	Tier   int
	// Roles are in order of preference. None means any.
	Roles     []string
	LatencyMS map[string]float64
	// Attributes are the player's own, which come before the ticket's.
	Attributes map[string][]string
	// NoRating and NoTier say that the player gave none.
	NoRating, NoTier bool
}

// Requirement is a ticket's condition on the players of the other tickets.
type Requirement struct {
	Condition
	Of Scope
	// Until is the ticket's own wait at which the requirement lapses. 0 is never.
	Until time.Duration
}

// Scope says whom a [Requirement] is about.
type Scope uint8

// The scopes. In a queue of one team, all players are teammates.
const (
	OfEveryone Scope = iota
	OfTeammates
	OfOpponents
)

// Place is where a ticket stands in line.
type Place struct {
	// Joined starts the wait at which curves are read.
	Joined time.Duration
	// Order ranks tickets that joined at the same time; lower goes first.
	Order uint64
	// Since starts the time that MaxWait limits. It is Joined unless the ticket has returned to the queue.
	Since time.Duration
}

// FieldError is a rule or a part of a ticket that cannot be used.
type FieldError struct {
	// Field is spelled as in the config or the request: "min_players", "players[1].roles".
	Field string
	Cause string
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Cause }

// Errorf returns a [*FieldError].
func Errorf(field, format string, args ...any) error {
	return &FieldError{Field: field, Cause: fmt.Sprintf(format, args...)}
}
