package rule

import (
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// This file seats a team's players one at a time, so that their misfits add up to the least.
// A newcomer takes the cheapest chain of moves that ends in a free seat: a shortest augmenting path.

// How badly a role fits a player. Each further step down their list adds one to secondChoice.
const (
	secondChoice = 10
	unasked      = 1000
	// tooEarly, plus the milliseconds to wait, is an unasked role before autofill.
	tooEarly   = 1 << 20
	impossible = math.MaxInt64 / 4
)

// sitter is a player who needs a role.
type sitter struct {
	wish string
	// index is the player's in [model.Lineup.Roles].
	index      int
	autofillIn time.Duration
	// fixed is set for one who has a role in a running game.
	fixed bool
}

func (p *sitter) misfit(role uint8) int64 {
	if p.wish == "" || p.fixed {
		return 0
	}
	for rank := range len(p.wish) {
		if p.wish[rank] == role {
			return misfitAt(rank)
		}
	}
	switch p.autofillIn {
	case 0:
		return unasked
	case model.Never:
		return impossible
	}
	return tooEarly + p.autofillIn.Milliseconds()
}

func misfitAt(rank int) int64 {
	if rank == 0 {
		return 0
	}
	return secondChoice + int64(rank-1)
}

// seating is the roles of a team's players.
type seating struct {
	roles []uint8
	// free counts the open seats of each role.
	free    []int16
	penalty float64
	delay   time.Duration
	// hasFlexible says that one of them takes any role, and so gives theirs up at no cost.
	hasFlexible bool
}

// start copies the seating before, or empties the team.
func (s *seating) start(before *seating, seats []int16, empty bool) {
	if empty {
		before = &seating{free: seats}
	}
	s.roles, s.free = append(s.roles[:0], before.roles...), append(s.free[:0], before.free...)
	s.penalty, s.delay, s.hasFlexible = before.penalty, before.delay, before.hasFlexible
}

// takeFirstChoice gives the next player a free role that fits them best, and reports whether there was one.
func (s *seating) takeFirstChoice(wish string) bool {
	role := -1
	if wish == "" {
		role = slices.IndexFunc(s.free, func(free int16) bool { return free > 0 })
	} else if s.free[wish[0]] > 0 {
		role = int(wish[0])
	}
	if role >= 0 {
		s.take(uint8(role))
	}
	return role >= 0
}

// take gives the next player a role.
func (s *seating) take(role uint8) {
	s.roles = append(s.roles, role)
	s.free[role]--
}

// paths is the scratch space for seating a newcomer.
type paths struct {
	// cost holds the least misfit with which one more player gets each role, and mover which player that is.
	cost  [model.MaxRoles]int64
	mover [model.MaxRoles]int
}

// seat gives the last of the players a role, moving others if that is better. It reports whether it could.
func (p *paths) seat(s *seating, players []sitter, steps *int) bool {
	last, roles := len(players)-1, uint8(len(s.free))
	newcomer := &players[last]
	for role := range roles {
		p.cost[role], p.mover[role] = newcomer.misfit(role), last
	}
	for changed := ^uint64(0); changed != 0; changed = p.shorten(s, players[:last], changed) {
		*steps++
	}
	end := uint8(0)
	for role := range roles {
		if s.free[end] <= 0 || s.free[role] > 0 && p.cost[role] < p.cost[end] {
			end = role
		}
	}
	if s.free[end] <= 0 || p.cost[end] == impossible {
		return false
	}
	s.take(end)
	for role := end; p.mover[role] != last; role = s.roles[last] {
		mover := p.mover[role]
		s.roles[mover], s.roles[last] = role, s.roles[mover]
	}
	return true
}

// shorten lets each player in one of some roles make room by moving. It returns the roles whose chains got cheaper.
func (p *paths) shorten(s *seating, seated []sitter, roles uint64) (changed uint64) {
	for i, from := range s.roles {
		player := &seated[i]
		if roles&(1<<from) == 0 || player.fixed || p.cost[from] == impossible {
			continue
		}
		vacated := p.cost[from] - player.misfit(from)
		move := func(to uint8, misfit int64) {
			if vacated+misfit < p.cost[to] {
				p.cost[to], p.mover[to], changed = vacated+misfit, i, changed|1<<to
			}
		}
		if player.wish != "" && player.autofillIn == model.Never {
			for rank := range len(player.wish) {
				move(player.wish[rank], misfitAt(rank))
			}
			continue
		}
		for to := range uint8(len(s.free)) {
			move(to, player.misfit(to))
		}
	}
	return changed
}
