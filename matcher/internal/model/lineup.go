package model

import (
	"iter"
	"time"
)

// AnyTeam seats a ticket in no team yet. The rules then test only what holds whatever the teams.
const AnyTeam = -1

// Lineup is a match in the making. Tickets come and go as on a stack.
type Lineup struct {
	Now   time.Duration
	Sides []Side
	Picks []Pick
	// Roles holds each player's role, in the order of Picks, as an index into the queue's roles.
	Roles []uint8
	// Region is set once the lineup has been judged whole.
	Region string
	// Players counts those seated, and Filled the seats that they close.
	Players, Filled int

	Forced bool
	// Game, if it is set, is being filled. Its parties are the first picks.
	Game *RunningGame
	// Roster counts those picks. While they are being seated, InRoster is set.
	Roster   int
	InRoster bool
	// OldestToCome is when the oldest ticket that may yet be added joined, or Never.
	OldestToCome time.Duration
	// ByNewest says that the lineup's wait is that of its newest ticket, not its oldest.
	ByNewest bool
	// AsOneTeam says that all picks have AnyTeam, and will fill every seat. A rule may prune by what all the teams need together.
	AsOneTeam bool
	// AnyRating sets the rating gap aside, to tell whom the other rules would let a ticket meet.
	AnyRating bool
	// RolesGiven says that the search has set Roles. RolesMayChange says that it may do so later.
	RolesGiven, RolesMayChange bool

	// Steps counts work. One takes about 50 ns.
	Steps int
}

// NoRole is the role of a player in a team without roles.
const NoRole = 0xff

// Side is one team of a lineup.
type Side struct {
	Size int
	// Players counts those seated. Filled is the same, or Size once a ticket has the team to itself.
	Players, Filled int
	// Largest is the size of its largest party, and Sum adds up its players' ratings.
	Largest int
	Sum     float64
	// Last is the index of its latest pick, or -1.
	Last int
	// Rating and WinChance are set once the lineup has been judged whole.
	Rating, WinChance float64
}

// Free counts the open seats.
func (s *Side) Free() int { return max(0, s.Size-s.Filled) }

// closed counts the others. A running game's team may have more players than seats.
func (s *Side) closed() int { return min(s.Filled, s.Size) }

// Mean is the plain mean of its players' ratings.
func (s *Side) Mean() float64 { return s.Sum / float64(max(1, s.Players)) }

// Pick is a ticket in a lineup.
type Pick struct {
	Entry *Entry
	Team  int
	// Previous is the index of the team's pick before this one, or -1.
	Previous int
	// First is the index of the ticket's first player in Lineup.Roles.
	First int
	// Joined starts the wait of the lineup up to this pick.
	Joined time.Duration
	// What the side and the lineup were before.
	sum             float64
	filled, largest int32
}

// RunningGame is a [Game] as the rules see it.
type RunningGame struct {
	Game
	// Opened is when its seats were first offered. Its members' waits are as of WaitsAt.
	Opened, WaitsAt time.Duration
	// Parties holds its players, team by team.
	Parties []RosterParty
	// Barred refuses its own players and those whom it avoids.
	Barred Condition
}

// RosterParty is a party in a running game.
type RosterParty struct {
	Entry *Entry
	Team  int
	Roles []uint8
}

// Clear unseats every ticket.
func (l *Lineup) Clear() {
	for i := range l.Sides {
		l.Sides[i] = Side{Size: l.Sides[i].Size, Last: -1}
	}
	l.Picks, l.Players, l.Filled, l.Roster = l.Picks[:0], 0, 0, 0
}

// Push seats a ticket.
func (l *Lineup) Push(e *Entry, team int) {
	n := len(l.Picks)
	l.Picks = append(l.Picks, Pick{})
	p := &l.Picks[n]
	p.Entry, p.Team, p.Previous, p.First, p.Joined = e, team, -1, l.Players, e.Place.Joined
	switch {
	case l.InRoster:
		p.Joined = l.Game.Opened
	case n > 0:
		p.Joined = l.counting(p.Joined, l.Picks[n-1].Joined)
	case l.Game != nil:
		p.Joined = l.counting(p.Joined, l.Game.Opened)
	}
	size := e.Size()
	l.Players += size
	if team == AnyTeam {
		return
	}
	s := &l.Sides[team]
	p.Previous, p.sum, p.filled, p.largest = s.Last, s.Sum, int32(s.Filled), int32(s.Largest)
	s.Last, s.Players, s.Filled, s.Largest, s.Sum = n, s.Players+size, s.Filled+size, max(s.Largest, size), s.Sum+e.Sum()
	if e.NoFill {
		s.Filled = max(s.Filled, s.Size)
	}
	l.Filled += s.closed() - min(int(p.filled), s.Size)
}

// counting returns that of two times of joining which counts for the lineup's wait.
func (l *Lineup) counting(a, b time.Duration) time.Duration {
	if l.ByNewest {
		return max(a, b)
	}
	return min(a, b)
}

// Pop undoes the last Push.
func (l *Lineup) Pop() {
	p := l.Top()
	l.Picks, l.Players = l.Picks[:len(l.Picks)-1], p.First
	if p.Team != AnyTeam {
		s := &l.Sides[p.Team]
		l.Filled -= s.closed() - min(int(p.filled), s.Size)
		s.Last, s.Players, s.Filled, s.Largest, s.Sum = p.Previous, s.Players-p.Entry.Size(), int(p.filled), int(p.largest), p.sum
	}
}

// FilledIn counts the closed seats of a team, or of all the teams for AnyTeam.
func (l *Lineup) FilledIn(team int) int {
	if team == AnyTeam {
		return l.Players
	}
	return l.Sides[team].Filled
}

// Top returns the last pick.
func (l *Lineup) Top() *Pick { return &l.Picks[len(l.Picks)-1] }

// Wait is the wait at which the lineup's curves and steps are read.
func (l *Lineup) Wait() time.Duration { return max(0, l.Now-l.Top().Joined) }

// LongestWait is the most that Wait can become as tickets are added.
func (l *Lineup) LongestWait() time.Duration {
	if l.ByNewest {
		return l.Wait()
	}
	return max(l.Wait(), l.Now-l.OldestToCome)
}

// Team yields the picks of one team, latest first.
func (l *Lineup) Team(team int) iter.Seq[*Pick] {
	return func(yield func(*Pick) bool) {
		for i := l.Sides[team].Last; i >= 0; i = l.Picks[i].Previous {
			if !yield(&l.Picks[i]) {
				return
			}
		}
	}
}

// Gained reports whether a team has a ticket that is not from a running game's roster.
func (l *Lineup) Gained(team int) bool { return l.Sides[team].Last >= l.Roster }
