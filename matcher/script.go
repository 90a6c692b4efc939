package matcher

import "time"

// Script is an operator's own rules. They apply after the built-in ones.
// A method that fails refuses only the candidate that it was asked about.
// Groups are valid for the length of the call.
type Script interface {
	// Defines reports which of the methods below are worth calling.
	Defines() Hooks
	// Allows answers a relation. b is nil for [AsTeam].
	Allows(a, b *Group, relation Relation) (bool, error)
	// Score rates a team.
	Score(team *Group) (float64, error)
	// WinChance is the chance that team a beats team b.
	WinChance(a, b *Group) (float64, error)
}

// Hooks lists the functions that a script defines.
type Hooks struct{ Allows, Score, WinChance, AllowsMatch bool }

// Relation is a question that a script answers.
type Relation uint8

// Teammates asks about two parties, AsTeam about one full team, Opponents about two.
const (
	Teammates Relation = iota
	AsTeam
	Opponents
)

// Group is a party or a team, as a script sees it.
type Group struct {
	// Members have a Role once they are seated.
	Members []Member
	// Capacity is the size of the team that the group is, or would be part of.
	Capacity int
	// Rating is the party's rating, or the team's once it has been scored.
	Rating     float64
	Attributes map[string][]string
	// Wait is the longest wait among the group's tickets.
	Wait time.Duration
	// Name is the team's. Region and Forced are the match's.
	Name, Region string
	Forced       bool
}

// MatchScript is a [Script] that can judge a whole match.
type MatchScript interface {
	// AllowsMatch is given all the teams in order, empty ones too.
	AllowsMatch(teams []Group) (bool, error)
}

// MeteredScript is a [Script] that counts its own work.
type MeteredScript interface {
	// Steps counts the work of all calls so far. A step takes about 10 ns.
	Steps() int
}
