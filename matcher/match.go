package matcher

import "time"

// Outcome is what one tick decided. Its tickets no longer wait.
type Outcome struct {
	// Matches holds fills of running games first, then new matches.
	Matches []Match
	// Expired holds the ids of tickets that ran out of time.
	Expired []string
	// ExpiredOn holds what each of their waits was spent on.
	ExpiredOn [][]Spent
}

// Match is tickets seated in teams.
type Match struct {
	// Teams follows the order of [Rules.Teams]. Among teams of one size, that of the earliest ticket is first.
	Teams  []Team
	Region string
	// Attributes holds the common values of each shared attribute, sorted.
	Attributes map[string][]string
	Forced     bool
	// Game is set on a fill: the seats are then only that game's newcomers,
	// and the ratings are those of the whole teams.
	Game string
}

// Team is one side of a match.
type Team struct {
	Rating float64
	// WinChance is set when the match has two teams.
	WinChance float64
	// Seats all have a Role if the rules have roles.
	Seats      []Seat
	Name       string
	OpenSeats  int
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
	// Teams follows the order of [Rules.Teams].
	Teams      [][]Member
	Region     string
	Attributes map[string][]string
	Avoid      []string
}
