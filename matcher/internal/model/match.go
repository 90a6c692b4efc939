package model

import "time"

// Match is tickets seated in teams.
type Match struct {
	// Teams follows the order of the rules' teams. One that does not play is empty.
	Teams  []Team
	Region string
	// Attributes holds, sorted, the common values of each attribute that the players must share.
	Attributes map[string][]string
	Forced     bool
	// Game is set on a fill: the seats are then only that game's newcomers,
	// and the ratings and open seats are those of the whole teams.
	Game string
}

// Team is one side of a match.
type Team struct {
	Name   string
	Rating float64
	// WinChance is set when the match has two teams.
	WinChance float64
	// Seats all have a Role if the team has roles.
	Seats     []Seat
	OpenSeats int
	// Attributes holds, sorted, the common values of each attribute that teammates must share.
	Attributes map[string][]string
}

// Seat is one player's place in a team. A ticket's seats are next to each other, in the order of its players.
type Seat struct {
	Ticket string
	// Player is an index into the ticket's Players.
	Player int
	Role   string
	// Tag is the ticket's [Ticket.Tag].
	Tag uint32
	// Rating is the player's in this queue.
	Rating float64
	// WaitedOn is what the ticket's wait was spent on.
	WaitedOn []Spent
}

// Spent is a part of a ticket's wait, with the code of its [Obstacle].
type Spent struct {
	Code string
	Time time.Duration
}

// Member is a player who holds a seat.
type Member struct {
	Player
	Role string
	// Ticket is the same for the members of one party. Empty means a solo player.
	Ticket string
	// Wait, Require and NoFill are those of the member's ticket.
	Wait    time.Duration
	Require []Requirement
	NoFill  bool
}

// Game is a running game whose open seats are filled ahead of new matches.
type Game struct {
	ID string
	// Teams follows the order of the rules' teams.
	Teams  [][]Member
	Region string
	// Attributes serve for the members who have none of their own.
	Attributes map[string][]string
	Avoid      []string
}

// Obstacle is why a ticket is not matched yet.
type Obstacle struct {
	// Code is one of package matcher's Needs constants, and does not change between releases.
	Code string
	// Message says the same to a player, such as "7 of 10 players in range".
	Message string
	// Name is the rule, role, team or attribute in question, if there is one.
	Name string
}

// The codes of an [Obstacle]. Package matcher describes them.
const (
	NeedsPlayers     = "players"
	NeedsAttribute   = "attribute"
	NeedsRegion      = "region"
	NeedsTier        = "tier"
	NeedsRole        = "role"
	NeedsSide        = "side"
	NeedsRule        = "rule"
	NeedsRequirement = "requirement"
	NeedsCrowd       = "load_factor"
	NeedsTeams       = "teams"
	NeedsScript      = "script"
	NeedsCloserMatch = "closer_match"
	NeedsTick        = "next_tick"
)
