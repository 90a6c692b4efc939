package matcher

import (
	"slices"
	"time"
)

// Limits on rules and conditions.
const (
	// MaxRules is the most declared rules that a queue may have.
	MaxRules = 32
	// MaxConditions is the most conditions that a team or a ticket may have.
	MaxConditions = 32
	// MaxConditionValues is the most values that a condition may list.
	MaxConditionValues = 1024
)

// Shape describes one team, or several that are alike.
type Shape struct {
	Name string
	// Count is how many such teams there are. 0 means 1.
	Size, Count       int
	MinSize, MinCount Steps
	Roles             []string
	Require           []Condition
}

// Layout returns one shape for each team, in order.
func (r Rules) Layout() (teams []Shape) {
	for _, size := range r.Teams {
		teams = append(teams, Shape{Size: size, Count: 1, Roles: r.Roles})
	}
	for _, shape := range r.Shapes {
		count := max(1, shape.Count)
		shape.Count = 1
		if shape.Roles == nil {
			shape.Roles = r.Roles
		}
		teams = append(teams, slices.Repeat([]Shape{shape}, count)...)
	}
	return teams
}

// Steps is a value that changes with waiting time, with no slope.
type Steps []Point

// Condition is a test of one attribute of a player. A nil part is not tested.
type Condition struct {
	Attribute string
	In, NotIn []string
	Min, Max  *float64
}

// Rule is a declared rule. It has exactly one of Same, Different, Gap and Count.
type Rule struct {
	Name                 string
	Same, Different, Gap string
	Count                *Condition
	WithinTeam, OfTeams  bool
	MaxGap               Curve
	Min, Max             *int
	Until                time.Duration
}

// Requirement is a ticket's condition on the players of the other tickets.
type Requirement struct {
	Condition
	Of    Scope
	Until time.Duration
}

// Scope says whom a [Requirement] is about.
type Scope uint8

// The scopes.
const (
	OfEveryone Scope = iota
	OfTeammates
	OfOpponents
)

// Spent is a part of a ticket's wait, with the code of its [Obstacle].
type Spent struct {
	Code string
	Time time.Duration
}
