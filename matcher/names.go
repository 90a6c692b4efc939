package matcher

import (
	"github.com/muster/muster/matcher/internal/eta"
	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/rule"
)

// What describes a queue. Each type's fields are documented with the type that it names.
type (
	// Rules say which tickets of a queue may share a match. Each field is the config key of that name.
	Rules = rule.Config
	// Rule is one of [Rules.Declared]: same, different, gap or count.
	Rule = rule.Declared
	// Shape describes a team that needs more than a size.
	Shape = model.Shape
	// Condition tests one attribute of a player.
	Condition = model.Condition
	// Curve is a limit that widens with the wait, linearly between its points.
	Curve = model.Curve
	// Steps is a value that changes with the wait, with no slope.
	Steps = model.Steps
	// Point is a value of a [Curve] or of [Steps], and the wait at which it is reached.
	Point = model.Point
	// WidenBy says at whose wait a match's curves and steps are read.
	WidenBy = rule.WidenBy
	// PartyRating says how a party's players make one rating.
	PartyRating = rule.PartyRating
	// OnTimeout says what becomes of a ticket that reaches MaxWait.
	OnTimeout = rule.OnTimeout
	// FieldError is a rule or a part of a ticket that cannot be used.
	FieldError = model.FieldError
)

// The values of [WidenBy], [PartyRating] and [OnTimeout]. The first of each pair is the default.
const (
	Oldest = rule.Oldest
	Newest = rule.Newest
	Mean   = rule.Mean
	Max    = rule.Max
	Cancel = rule.Cancel
	Start  = rule.Start
)

// What waits, and what comes of it.
type (
	// Ticket is one player or one party that wants a match.
	Ticket = model.Ticket
	// Player is one member of a ticket.
	Player = model.Player
	// Requirement is a ticket's condition on the players of the other tickets.
	Requirement = model.Requirement
	// Scope says whom a [Requirement] is about.
	Scope = model.Scope
	// Place is where a ticket stands in line.
	Place = model.Place
	// Match is tickets seated in teams.
	Match = model.Match
	// Team is one side of a match.
	Team = model.Team
	// Seat is one player's place in a team.
	Seat = model.Seat
	// Game is a running game whose open seats are filled ahead of new matches.
	Game = model.Game
	// Member is a player who holds a seat.
	Member = model.Member
	// Forecast is how long a ticket can expect to wait: a median, and what nine in ten stay within.
	Forecast = eta.Forecast
	// Band is the expected wait of a solo player in a range of ratings.
	Band = eta.Band
	// Obstacle is why a ticket is not matched yet.
	Obstacle = model.Obstacle
	// Spent is a part of a ticket's wait, with the code of its [Obstacle].
	Spent = model.Spent
)

// The values of [Scope].
const (
	OfEveryone  = model.OfEveryone
	OfTeammates = model.OfTeammates
	OfOpponents = model.OfOpponents
)

// The codes of an [Obstacle].
const (
	// NeedsPlayers means too few players within the rating gap.
	NeedsPlayers = model.NeedsPlayers
	// NeedsAttribute means that too few of them have a value in common for a shared attribute.
	NeedsAttribute = model.NeedsAttribute
	// NeedsRegion means that too few of them have a region in common.
	NeedsRegion = model.NeedsRegion
	// NeedsTier means that too few of them are within the tier gap.
	NeedsTier = model.NeedsTier
	// NeedsRole means that they cannot fill some role.
	NeedsRole = model.NeedsRole
	// NeedsSide means that too few of them meet some team's requirements.
	NeedsSide = model.NeedsSide
	// NeedsRule means that they cannot meet a declared rule.
	NeedsRule = model.NeedsRule
	// NeedsRequirement means that a ticket's own requirements, or its avoid list, keep them apart.
	NeedsRequirement = model.NeedsRequirement
	// NeedsTeams means that they make no teams within the limits on sizes, balance and parties.
	NeedsTeams = model.NeedsTeams
	// NeedsScript means that the script refuses the teams that they make.
	NeedsScript = model.NeedsScript
	// NeedsCrowd means that the load factor asks for more players.
	NeedsCrowd = model.NeedsCrowd
	// NeedsCloserMatch means that a legal match is held in the hope of a closer one.
	NeedsCloserMatch = model.NeedsCloserMatch
	// NeedsTick means that a match is ready for the next tick.
	NeedsTick = model.NeedsTick
)

// An operator's own rules.
type (
	// Script applies after the built-in rules. Package script makes one from Lua.
	Script = model.Script
	// MatchScript is a [Script] that can judge a whole match.
	MatchScript = model.MatchScript
	// PairScript is a [Script] that can keep two tickets out of one match, whatever their teams.
	PairScript = model.PairScript
	// MeteredScript is a [Script] that counts its own work, so that a slow one holds up no other queue.
	MeteredScript = model.MeteredScript
	// Hooks lists the functions that a script defines.
	Hooks = model.Hooks
	// Relation is a question that a script answers.
	Relation = model.Relation
	// Group is a party or a team, as a script sees it.
	Group = model.Group
)

// Teammates asks about two parties, AsTeam about one finished team, Opponents about two.
const (
	Teammates = model.Teammates
	AsTeam    = model.AsTeam
	Opponents = model.Opponents
)

// Limits on rules and tickets.
const (
	// MaxPlayers is the most seats that a match may have.
	MaxPlayers = model.MaxPlayers
	// MaxRoles is the most role names that a queue may have.
	MaxRoles = model.MaxRoles
	// MaxRating bounds a rating's size.
	MaxRating = model.MaxRating
	// MaxRules is the most declared rules that a queue may have.
	MaxRules = model.MaxRules
	// MaxConditions is the most conditions that a team or a ticket may have.
	MaxConditions = model.MaxConditions
	// MaxConditionValues is the most values that a condition may list.
	MaxConditionValues = model.MaxConditionValues
)
