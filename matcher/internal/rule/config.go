package rule

import (
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// Config says which tickets of a queue may share a match. Each field is the config key of that name.
// MaxWait is required, with one of Teams and Shapes, and RatingGap or TargetWait.
type Config struct {
	// Teams holds the size of each team. Shapes takes its place where teams need more than a size.
	Teams  []int
	Shapes []model.Shape
	// SizeGap limits the most minus the fewest players, among playing teams of one size.
	SizeGap model.Steps

	// Roles names a team's seats. A name is repeated for several seats.
	Roles []string
	// RoleWeights makes a team's rating a weighted mean of its seats.
	RoleWeights map[string]float64
	// AutofillAfter is the wait from which a ticket takes any role. 0 is never.
	AutofillAfter time.Duration

	RatingGap model.Curve
	TeamGap   model.Curve
	TierGap   model.Curve
	PartyGap  model.Curve
	LatencyMS model.Curve

	WidenBy     WidenBy
	PartyRating PartyRating

	// Defaults holds the attributes of players who give none, "rating" and "tier" too.
	Defaults map[string][]string
	// RatingFrom names the attribute that is a player's rating in this queue.
	RatingFrom string
	// Shared names the attributes in which all players need a common value.
	Shared []string
	// Declared holds the config's "rules".
	Declared []Declared

	// TargetWait, unless it is 0, is the mean wait to aim for.
	TargetWait time.Duration
	// LoadFactor is how many teams' worth of players to gather before choosing.
	LoadFactor float64

	// Tick is how often the caller means to tick.
	Tick      time.Duration
	MaxWait   time.Duration
	OnTimeout OnTimeout
	// MinPlayers is the smallest match that [Start] may force.
	MinPlayers int

	// Script narrows the rules above. It may be nil.
	Script model.Script
}

// builders check the config and add the rules that it asks for. Rules are asked in this
// order, and the first that stands in a ticket's way is given as the reason why it waits.
// The party gap is far cheaper than the roles, and refuses more.
var builders = []func(*Judge) error{
	addSizes,
	addRatingGap,
	addShared,
	addLatency,
	addTierGap,
	addTeamRequirements,
	addPartyGap,
	addRoles,
	addDeclared,
	addTerms,
	addTeamRatings,
	addTeamGap,
	addScript,
}

// WidenBy says at whose wait a match's curves and steps are read.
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

// Validate returns a [*model.FieldError] for the first part that cannot be used, or can never be met.
func (c Config) Validate() error {
	_, err := NewJudge(c)
	return err
}
