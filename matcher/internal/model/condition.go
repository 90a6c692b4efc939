package model

import (
	"math"
	"slices"

	"github.com/muster/muster/attribute"
)

// Condition tests one attribute of a player. Each part that is not nil must hold.
// A list passes In, Min or Max if one of its values does, and NotIn if none is listed.
type Condition struct {
	Attribute string
	In, NotIn []string
	Min, Max  *float64
}

// Sorted returns the condition with its lists in the order that [Attributes.Meets] needs.
func (c Condition) Sorted() Condition {
	c.In, c.NotIn = SortedSet(c.In), SortedSet(c.NotIn)
	return c
}

// SortedSet returns values in order and without repeats. It changes nothing, and may return its argument.
func SortedSet(values []string) []string {
	if len(values) < 2 {
		return values
	}
	values = slices.Clone(values)
	slices.Sort(values)
	return slices.Compact(values)
}

// Attributes reads the attributes of a queue's players.
type Attributes struct {
	Defaults map[string][]string
	// one holds the value of id, rating or tier.
	one [1]string
}

// Of returns a player's values: their own, else the ticket's, else the default.
// The result is valid until the next call.
func (a *Attributes) Of(e *Entry, player int, name string) []string {
	switch number, isNumber := ownNumber(e, player, name); {
	case isNumber:
		a.one[0] = attribute.Number(number)
	case name == "id":
		a.one[0] = e.PlayerID(player)
	case e.Party == nil:
		return a.Defaults[name]
	default:
		return a.Given(&e.Party.Players[player], e.Party.Attributes, name)
	}
	return a.one[:]
}

// ownNumber returns a player's rating or tier, if that is what a name asks for and they have one.
func ownNumber(e *Entry, player int, name string) (float64, bool) {
	switch {
	case name == "rating" && e.Party == nil:
		return e.Rating, !e.NoRating
	case name == "rating":
		return e.Party.Players[player].Rating, !e.Party.Players[player].NoRating
	case name == "tier" && e.Party == nil:
		return 0, !e.NoTier
	case name == "tier":
		return float64(e.Party.Players[player].Tier), !e.Party.Players[player].NoTier
	}
	return 0, false
}

// Given is Of for a player on a ticket with these attributes. It leaves id, rating and tier aside.
func (a *Attributes) Given(p *Player, ticket map[string][]string, name string) []string {
	if values, ok := p.Attributes[name]; ok {
		return values
	}
	if values, ok := ticket[name]; ok {
		return values
	}
	return a.Defaults[name]
}

// Meets reports whether a player meets a condition, which must be [Condition.Sorted].
func (a *Attributes) Meets(e *Entry, player int, c *Condition) bool {
	if x, ok := ownNumber(e, player, c.Attribute); ok && c.In == nil && c.NotIn == nil { // making a value of it would take an allocation
		return c.bounds(x, x)
	}
	return c.Passes(a.Of(e, player, c.Attribute))
}

// Passes reports whether a player with these values meets the condition, which must be [Condition.Sorted].
func (c *Condition) Passes(values []string) bool {
	listed, low, high := false, math.Inf(1), math.Inf(-1)
	for _, value := range values {
		if inSorted(c.NotIn, value) {
			return false
		}
		listed = listed || inSorted(c.In, value)
		if x, ok := attribute.AsNumber(value); ok {
			low, high = min(low, x), max(high, x)
		}
	}
	return (c.In == nil || listed) && c.bounds(low, high)
}

// bounds reports whether Min and Max each admit one of some numbers, given the lowest and the highest.
func (c *Condition) bounds(low, high float64) bool {
	return (c.Min == nil || high >= *c.Min) && (c.Max == nil || low <= *c.Max)
}

// Meeting counts a ticket's players who meet a condition.
func (a *Attributes) Meeting(e *Entry, c *Condition) (players int) {
	for i := range e.Size() {
		if a.Meets(e, i, c) {
			players++
		}
	}
	return players
}

func inSorted(values []string, value string) bool {
	const few = 8
	if len(values) <= few {
		return slices.Contains(values, value)
	}
	_, found := slices.BinarySearch(values, value)
	return found
}
