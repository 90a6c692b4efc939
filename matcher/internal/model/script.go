package model

import "time"

// Script is an operator's own rules. They apply after the built-in ones.
// A method that fails refuses only the candidate that it was asked about.
// Groups are valid for the length of the call.
type Script interface {
	// Defines reports which methods are worth calling.
	Defines() Hooks
	// Allows answers a relation. b is nil for [AsTeam].
	Allows(a, b *Group, relation Relation) (bool, error)
	// Score rates a team.
	Score(team *Group) (float64, error)
	// WinChance is the chance that team a beats team b.
	WinChance(a, b *Group) (float64, error)
}

// MatchScript is a [Script] that can judge a whole match.
type MatchScript interface {
	// AllowsMatch is given all the teams in order, empty ones too.
	AllowsMatch(teams []Group) (bool, error)
}

// PairScript is a [Script] that can keep two tickets out of one match, whatever their teams.
type PairScript interface {
	// Compatible returns the wait of a match from which it may hold both parties: 0 for always, and
	// math.MaxInt64 for never. The answer is remembered, so the groups have no waits and no team.
	Compatible(a, b *Group) (time.Duration, error)
}

// MeteredScript is a [Script] that counts its own work, so that a slow one holds up no other queue.
type MeteredScript interface {
	// Steps counts the work of all calls so far. A step takes about 10 ns.
	Steps() int
}

// Hooks lists the functions that a script defines.
type Hooks struct{ Allows, Score, WinChance, AllowsMatch, Compatible bool }

// Relation is a question that a script answers.
type Relation uint8

// Teammates asks about two parties, AsTeam about one finished team, Opponents about two.
const (
	Teammates Relation = iota
	AsTeam
	Opponents
)

// Group is a party or a team, as a script sees it.
type Group struct {
	// Members have a Role once they are seated. Their Attributes include the ticket's and the defaults.
	// Those of one party stand together.
	Members []Member
	// Capacity is the size of the team that the group is, or would be part of, and Name is that team's.
	Capacity int
	Name     string
	// Rating is the party's rating, or the team's once it has been scored.
	Rating float64
	// Attributes holds the values that all its tickets have.
	Attributes map[string][]string
	// Wait is the longest wait among the group's tickets.
	Wait time.Duration
	// Forced is the match's. So is Region, when the whole match is judged.
	Forced bool
	Region string
}
