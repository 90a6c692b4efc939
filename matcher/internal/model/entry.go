package model

import (
	"cmp"
	"time"
)

// Entry is a waiting ticket. It is small because a million may wait, and what a search reads comes first.
type Entry struct {
	// Place.Joined has been moved back by the ticket's head start.
	Place Place
	// Rating stands for all the ticket's players.
	Rating float64
	// Party is nil for a solo player of whom there is nothing more to know.
	Party *Party
	// Price says how hard the ticket is to place. It is 1 for a usual one.
	Price   float32
	Players uint8
	// NoFill says that the ticket wants a team to itself, and HasTerms that it requires or avoids anything.
	NoFill, HasTerms bool
	// Elsewhere, and Yield below, are those of the [Ticket].
	Elsewhere bool
	// LastTurn numbers the tick in which the ticket last looked for a match.
	LastTurn uint32
	Tag      uint32
	// IDHashes are those of ID and FirstPlayer in the pool's tables. Keeping them takes a tenth off a match in rooms of 25.
	IDHashes [2]uint32

	ID, FirstPlayer string
	Yield           time.Duration
	// Timers holds the entry's index in each of the pool's timer heaps, plus one; 0 means absent.
	Timers [2]int32
	// Cause numbers what the ticket has been waiting on from CauseSince on.
	CauseSince time.Duration
	Cause      uint16
	// Gone is set once the ticket no longer waits.
	Gone bool
	// NoRating and NoTier are those of a player without a Party.
	NoRating, NoTier bool
	// InSupply, InHistory and InForecasts spare the pool, the matcher and the ETA a look-up when the ticket ends.
	InSupply, InHistory, InForecasts bool
}

// Party is the rest of a ticket, and what the rules have read from it. What a search reads comes first.
type Party struct {
	// Facts has a slot for each rule that asked for one.
	Facts []Fact
	// Tickets of one Likeness differ only in rating, as far as the rules can tell.
	// Tickets of one Kind are alike enough to expect the same wait.
	Likeness, Kind uint64
	// Sum adds up the players' ratings, and Scatter their squared distances from their mean.
	Sum, Scatter float64
	// Supply counts what the ticket brings towards each of the rules' demands.
	Supply []uint8
	// Terms holds Require, ready for testing.
	Terms []Requirement
	Avoid *IDSet
	// Serial is unique in the queue.
	Serial uint64

	// Players have the ratings and tiers that count in this queue. Given has those of the join.
	Players, Given []Player
	Attributes     map[string][]string
	Require        []Requirement
}

// Fact is what one rule has read from a ticket. The rule decides what the fields mean.
type Fact struct {
	// Range often holds just one number.
	Range   Spread
	Numbers []float64
	Values  []string
	// Group, if it is set, is part of the ticket's Kind.
	Group string
}

// SetNumber makes one number the fact's range.
func (f *Fact) SetNumber(x float64) { f.Range = Spread{Low: x, High: x, Any: true} }

// Number returns that number, or 0.
func (f *Fact) Number() float64 { return f.Range.Low }

// Size counts the ticket's players.
func (e *Entry) Size() int { return int(e.Players) }

// Sum adds up its players' ratings.
func (e *Entry) Sum() float64 {
	if e.Party == nil {
		return e.Rating
	}
	return e.Party.Sum
}

// PlayerID returns the id of one of its players.
func (e *Entry) PlayerID(i int) string {
	if i == 0 {
		return e.FirstPlayer
	}
	return e.Party.Players[i].ID
}

// PlayerRating returns the rating of one of its players.
func (e *Entry) PlayerRating(i int) float64 {
	if e.Players == 1 {
		return e.Rating
	}
	return e.Party.Players[i].Rating
}

// Has reports whether a player is on the ticket.
func (e *Entry) Has(player string) bool {
	for i := range e.Size() {
		if e.PlayerID(i) == player {
			return true
		}
	}
	return false
}

// Plain reports whether the ticket is one player who has no terms of their own.
func (e *Entry) Plain() bool { return e.Players == 1 && !e.HasTerms && !e.NoFill }

// Likeness is that of its party, or 0.
func (e *Entry) Likeness() uint64 {
	if e.Party == nil {
		return 0
	}
	return e.Party.Likeness
}

// Kind is that of its party, or 0.
func (e *Entry) Kind() uint64 {
	if e.Party == nil {
		return 0
	}
	return e.Party.Kind
}

// Wait is the ticket's wait, with its head start.
func (e *Entry) Wait(now time.Duration) time.Duration { return max(0, now-e.Place.Joined) }

// Ticket returns the ticket as it was given, but for its head start.
func (e *Entry) Ticket() Ticket {
	t := Ticket{ID: e.ID, Tag: e.Tag, NoFill: e.NoFill, Elsewhere: e.Elsewhere, Yield: e.Yield}
	if p := e.Party; p != nil {
		t.Players, t.Attributes, t.Avoid, t.Require = p.Given, p.Attributes, p.Avoid.List(), p.Require
	} else {
		t.Players = []Player{{ID: e.FirstPlayer, Rating: e.Rating, NoRating: e.NoRating, NoTier: e.NoTier}}
	}
	return t
}

// ByAge orders tickets as they stand in line.
func ByAge(a, b *Entry) int {
	switch {
	case a.Place.Joined != b.Place.Joined:
		return cmp.Compare(a.Place.Joined, b.Place.Joined)
	case a.Place.Order != b.Place.Order:
		return cmp.Compare(a.Place.Order, b.Place.Order)
	}
	return cmp.Compare(a.ID, b.ID)
}

// Before reports whether e stands ahead of another ticket in line.
func (e *Entry) Before(other *Entry) bool { return ByAge(e, other) < 0 }
