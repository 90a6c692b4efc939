package matcher_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// lineups yields each legal way to add some waiting tickets to a lineup. It holds the anchor, if there is one.
// What it yields is valid until the next.
func (l lineup) lineups(anchor *waiter) iter.Seq[*lineup] {
	return func(yield func(*lineup) bool) {
		l.eachSet(anchor, func() bool {
			return !l.mayBeEnough() || !l.keeps(setClauses) || l.eachSplit(func() bool {
				return !l.keeps(teamClauses) || l.eachSeating(func() bool { return !l.keeps(roleClauses) || yield(&l) })
			})
		})
	}
}

// find returns the first of them, or nil.
func (l lineup) find(anchor *waiter) *lineup {
	for found := range l.lineups(anchor) {
		return found.clone()
	}
	return nil
}

func (l *lineup) clone() *lineup {
	c := *l
	c.seats = slices.Clone(l.seats)
	for i := range c.seats {
		c.seats[i].roles = slices.Clone(c.seats[i].roles)
	}
	return &c
}

// The two that follow try every choice of one kind, for as long as visit returns true.

func (l *lineup) eachSet(anchor *waiter, visit func() bool) bool {
	l.seats = slices.Clone(l.roster())
	room := l.allOpenSeats()
	if anchor != nil {
		l.seats, room = append(l.seats, seat{waiter: anchor}), room-len(anchor.people)
	}
	var choose func(rest []*waiter, room int) bool
	choose = func(rest []*waiter, room int) bool {
		if room >= 0 && len(l.newcomers()) > 0 && !visit() {
			return false
		}
		for i := 0; i < len(rest) && room > 0; i++ {
			l.seats = append(l.seats, seat{waiter: rest[i]})
			more := choose(rest[i+1:], room-len(rest[i].people))
			l.seats = l.seats[:len(l.seats)-1]
			if !more {
				return false
			}
		}
		return true
	}
	return choose(slices.DeleteFunc(l.line(), func(w *waiter) bool { return w == anchor }), room)
}

// mayBeEnough spares the splits of a set that leaves seats open where none may be.
func (l *lineup) mayBeEnough() bool {
	if l.forced || l.game != nil || slices.ContainsFunc(l.seats, func(s seat) bool { return s.NoFill }) {
		return true
	}
	wait, least := l.wait(), 0
	for i := range l.shapes {
		shape := &l.shapes[i]
		least += stepAt(shape.MinSize, wait, shape.Size) * stepAt(shape.MinCount, wait, shape.Count)
	}
	return playersIn(l.seats) >= least
}

func (l *lineup) eachSplit(visit func() bool) bool {
	var place func(n int) bool
	place = func(n int) bool {
		if n == len(l.seats) {
			return visit()
		}
		for team := range l.teams {
			l.seats[n].team = team
			if l.filled(l.seats[:n], team)+len(l.seats[n].people) <= l.teams[team].Size && !place(n+1) {
				return false
			}
		}
		return true
	}
	return place(len(l.roster()))
}

// isFullerThan reports whether a lineup has more players than another, or as many in fewer teams, or in a fill more evenly.
func (l *lineup) isFullerThan(other *lineup) bool {
	open, otherOpen := l.allOpenSeats(), other.allOpenSeats()
	switch {
	case open != otherOpen:
		return open < otherOpen
	case l.game != nil:
		return l.unevenness() < other.unevenness()
	}
	return l.playing() < other.playing()
}

// unevenness is least when the smaller teams have been filled first.
func (l *lineup) unevenness() (total int) {
	for team := range l.teams {
		total += l.openSeats(team) * l.openSeats(team)
	}
	return total
}

// playing counts the teams that play. Of two sides, an empty one is no team saved.
func (l *lineup) playing() (teams int) {
	for team := range l.teams {
		if len(l.teams) == 2 || l.filled(l.seats, team) > 0 || !l.forced && stepAt(l.teams[team].MinSize, l.wait(), 1) == 0 {
			teams++
		}
	}
	return teams
}

func (l *lineup) String() string {
	var text strings.Builder
	for _, s := range l.seats {
		fmt.Fprintf(&text, "\n\tteam %d %v %v", s.team, s.roles, s.waiter)
	}
	return text.String()
}
