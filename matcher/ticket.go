package matcher

import "time"

// Ticket is one player or one party that wants a match.
type Ticket struct {
	ID         string
	Players    []Player
	Attributes map[string][]string
	// Avoid lists the ids of players whom this ticket must not meet.
	Avoid []string
	// Require holds conditions on the players of the other tickets.
	Require []Requirement
	// NoFill gives the ticket a team to itself.
	NoFill bool
	// HeadStart counts as waited already, though not towards MaxWait.
	HeadStart time.Duration
	// Elsewhere says that the ticket waits in other queues too.
	Elsewhere bool
	// Tag is any number of the caller's. It comes back as [Seat.Tag].
	Tag uint32
	// Vouched is the caller's promise that neither the ticket's id nor any of its players waits already.
	// A join is then faster, as it does not look.
	Vouched bool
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

// Place is where a ticket stands in line.
type Place struct {
	// Joined starts the wait at which curves are read.
	Joined time.Duration
	// Order ranks tickets that joined at the same time; lower goes first.
	Order uint64
	// Since starts the time that MaxWait limits. It is Joined unless the ticket has returned to the queue.
	Since time.Duration
}
