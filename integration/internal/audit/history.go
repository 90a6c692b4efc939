// Package audit judges what a shard's clients saw against Muster's promises. It knows nothing of the service's insides.
package audit

import (
	"time"

	"github.com/muster/muster/codec"
)

// History is all that the clients of a new shard saw, up to a moment when it was at rest.
// Nothing in it may have passed its retention, and every join must have been answered.
type History struct {
	// Sightings must end with one of each acknowledged ticket at rest.
	Sightings []Sighting
	// Shown holds the matches in replies.
	Shown []codec.Match
	// Stored is what a durable consumer got, in the stream's order. Heard is what a plain subscriber got.
	Stored, Heard []Delivery
	// Hooked is what a webhook for match.formed has acknowledged, in any order.
	Hooked []Delivery
	// Moves are the players who came and went in backfilled games, in order.
	Moves []Move

	// Line is the tickets of one queue at rest, in the order of their places.
	Line []string
	// Counts are every queue's, at rest.
	Counts []codec.Counts
}

// Sighting is one answer about a ticket.
type Sighting struct {
	Op     codec.Op
	Ticket string
	// Players are set on a join.
	Players []string
	// Queues counts those that the ticket waits in, if they are several.
	Queues int
	// ByPlayer is set on a status that named one of the ticket's players. State is then empty unless it found this ticket.
	ByPlayer bool
	// Sent is when the request's first copy left, and Received when the answer came.
	Sent, Received time.Duration

	// State is empty if the service knew of no such ticket. An acknowledged remove of a matched one is Matched.
	State  codec.State
	Match  string
	Waited time.Duration
}

func (s Sighting) live() bool { return s.State == codec.Queued || s.State == codec.Proposed }

func (s Sighting) ended() bool { return s.State == codec.Left || s.State == codec.Expired }

// Delivery is one message that carried an event.
type Delivery struct {
	ID, Subject string
	Body        []byte
}

// Move is a change in the number of players on one team of a running game.
type Move struct {
	Game           string
	Team, Capacity int
	Change         int
}
