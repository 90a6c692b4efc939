package store

import (
	"iter"
	"math"
	"slices"

	"github.com/muster/muster/codec"
)

// Match is a proposed or formed match. Its slices are replaced and never changed, since views share them.
type Match struct {
	ID    string
	Queue *Queue
	State codec.MatchState
	// At is when the match was proposed, and then when it formed.
	At int64
	Details

	// held counts the players not yet released.
	held int
}

// Details are what can be revised while a match stands.
type Details struct {
	Teams      []Team
	Region     string
	Attributes codec.Attributes
	Forced     bool
	// Game is set on a fill.
	Game       string
	Connection string
	// Deadline and Accepted are those of the ready check.
	Deadline int64
	Accepted []string
	// Swaps holds the ids of the latest swaps, to absorb their retries.
	Swaps []string
}

// Team is one side of a match.
type Team struct {
	Name              string
	Rating, WinChance float64
	OpenSeats         int
	Attributes        codec.Attributes
	Tickets           []*Ticket
	// Ratings has one for each seat, or is nil if all are the ratings that the players gave.
	Ratings []float64
	// Roles has one for each seat, or is nil in a queue without roles.
	Roles []string
}

// Seat is one player's place in a team.
type Seat struct {
	Ticket *Ticket
	// Player is an index into the ticket's Players.
	Player int
	ID     string
	Role   string
	Rating *float64
}

// Seats numbers the team's players from zero.
func (t *Team) Seats() iter.Seq2[int, Seat] {
	return func(yield func(int, Seat) bool) {
		number := 0
		for _, ticket := range t.Tickets {
			for i := range ticket.Players {
				if !yield(number, t.seat(number, ticket, i)) {
					return
				}
				number++
			}
		}
	}
}

func (t *Team) seat(number int, ticket *Ticket, player int) Seat {
	seat := Seat{Ticket: ticket, Player: player, ID: ticket.Players[player].ID, Rating: ticket.Players[player].Rating()}
	if t.Roles != nil {
		seat.Role = t.Roles[number]
	}
	if t.Ratings != nil {
		seat.Rating = &t.Ratings[number]
	}
	return seat
}

// Size counts the players.
func (t *Team) Size() (players int) {
	for _, ticket := range t.Tickets {
		players += len(ticket.Players)
	}
	return players
}

// Tickets lists them team by team.
func (d *Details) Tickets() iter.Seq[*Ticket] {
	return func(yield func(*Ticket) bool) {
		for i := range d.Teams {
			for _, t := range d.Teams[i].Tickets {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// Size counts the players.
func (d *Details) Size() (players int) {
	for i := range d.Teams {
		players += d.Teams[i].Size()
	}
	return players
}

// SeatOf returns the indexes of a player's team and seat, or -1 for both.
func (d *Details) SeatOf(player string) (team, seat int) {
	for i := range d.Teams {
		for number, s := range d.Teams[i].Seats() {
			if s.ID == player {
				return i, number
			}
		}
	}
	return -1, -1
}

// TicketOf returns nil for a player who is not in the match.
func (d *Details) TicketOf(player string) *Ticket {
	for t := range d.Tickets() {
		if t.Has(player) {
			return t
		}
	}
	return nil
}

func (m *Match) addHeld(players int) {
	gauges := &m.Queue.Gauges
	gauges.HeldPlayers += players
	gauges.HeldMatches += min(m.held+players, 1) - min(m.held, 1)
	m.held += players
}

// spread returns the standard deviation of the players' ratings, and the highest minus the lowest team rating.
func (m *Match) spread() (deviation, teamGap float64) {
	const usualSeats = 32
	ratings, sum, squares := make([]float64, 0, usualSeats), 0.0, 0.0
	low, high := math.Inf(1), math.Inf(-1)
	for i := range m.Teams {
		team := &m.Teams[i]
		for _, s := range team.Seats() {
			rating := 0.0
			if s.Rating != nil {
				rating = *s.Rating
			}
			ratings, sum = append(ratings, rating), sum+rating
			low, high = min(low, team.Rating), max(high, team.Rating)
		}
	}
	count := float64(len(ratings))
	for _, rating := range ratings {
		distance := rating - sum/count
		squares += distance * distance
	}
	return math.Sqrt(squares / count), high - low
}

// DissolvedMatch is what is kept of a match after it is dissolved, and the record that restores it. It never changes.
type DissolvedMatch struct {
	ID     string
	Queue  *Queue
	At     int64
	Game   string
	Reason string

	Declined, Silent, Requeued, Dropped codec.PlayerIDs
}

// Lists hold each of the match's players once.
func (d *DissolvedMatch) Lists() []*codec.PlayerIDs {
	return []*codec.PlayerIDs{&d.Declined, &d.Silent, &d.Requeued, &d.Dropped}
}

// Has reports whether a player was in the match.
func (d *DissolvedMatch) Has(player string) bool {
	return slices.ContainsFunc(d.Lists(), func(list *codec.PlayerIDs) bool { return slices.Contains(*list, player) })
}

// DissolvedMatch returns nil unless the match was dissolved, and is still retained.
func (s *Shard) DissolvedMatch(id string) *DissolvedMatch { return s.dissolved[id] }
