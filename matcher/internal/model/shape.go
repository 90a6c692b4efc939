package model

// Shape describes one team, or several that are alike.
type Shape struct {
	Name string
	// Size is the seats in the team, and Count how many such teams there are. A Count of 0 means 1.
	Size, Count int
	// MinSize is the fewest players in a team that plays. At 0 it plays even when empty.
	// MinCount is the fewest of these teams that play. They start at Size and Count.
	MinSize, MinCount Steps
	// Roles names the team's seats, in place of the queue's.
	Roles []string
	// Require holds conditions that each of its players meets.
	Require []Condition
}

// Limits on rules and tickets.
const (
	// MaxPlayers is the most seats that a match may have.
	MaxPlayers = 200
	// MaxRoles is the most role names that a queue may have.
	MaxRoles = 64
	// MaxRating bounds a rating's size, so that sums of squares stay finite.
	MaxRating = 1e15
	// MaxRules is the most declared rules that a queue may have.
	MaxRules = 32
	// MaxConditions is the most conditions that a team or a ticket may have.
	MaxConditions = 32
	// MaxConditionValues is the most values that a condition may list.
	MaxConditionValues = 1024
)
