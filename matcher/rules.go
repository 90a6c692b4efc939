package matcher

import "time"

// Rules say which tickets of a queue may share a match.
// Teams, RatingGap and MaxWait are required.
type Rules struct {
	// Teams holds the size of each team.
	Teams []int
	// Shapes describes teams that need more than a size. Give it or Teams, not both.
	Shapes []Shape
	// SizeGap limits the most minus the fewest players, among playing teams of one size.
	SizeGap Steps
	// Defaults holds the attributes of players who give none, "rating" and "tier" too.
	Defaults map[string][]string
	// RatingFrom names the attribute that is a player's rating in this queue.
	RatingFrom string
	// AutofillAfter is the wait from which a ticket takes any role. 0 is never.
	AutofillAfter time.Duration
	// Declared holds the config's `rules`.
	Declared []Rule
	// TargetWait, unless 0, is the mean wait to aim for.
	TargetWait time.Duration
	// Roles names a team's seats. A name is repeated for several seats.
	Roles []string
	// RoleWeights makes a team's rating a weighted mean of its seats.
	RoleWeights map[string]float64

	RatingGap Curve
	TeamGap   Curve
	TierGap   Curve
	PartyGap  Curve
	LatencyMS Curve

	WidenBy     WidenBy
	PartyRating PartyRating
	// Shared names the attributes in which all tickets need a common value.
	Shared []string
	// LoadFactor is how many teams' worth of players to gather before choosing.
	LoadFactor float64

	// Tick is how often the caller means to call [Matcher.Tick].
	Tick      time.Duration
	MaxWait   time.Duration
	OnTimeout OnTimeout
	// MinPlayers is the smallest match that [Start] may force.
	MinPlayers int

	// Script narrows the rules above. It may be nil.
	Script Script
}

// WidenBy says at whose wait the gap curves are read.
type WidenBy uint8

// The tickets of a match whose wait can widen its limits.
const (
	Oldest WidenBy = iota
	Newest
)

// PartyRating says how a party's players make one rating.
type PartyRating uint8

// The ways to rate a party.
const (
	Mean PartyRating = iota
	Max
)

// OnTimeout says what becomes of a ticket that reaches MaxWait.
type OnTimeout uint8

// Cancel expires the ticket; Start forces a match from the nearest tickets.
const (
	Cancel OnTimeout = iota
	Start
)

// FieldError is a rule or a part of a ticket that cannot be used.
type FieldError struct {
	// Field is spelled as in the config or the request: "min_players", "players[1].roles".
	Field string
	Cause string
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Cause }
