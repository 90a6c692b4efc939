package matcher

import "slices"

// canSeat reports whether one team has seats for all of a party's wishes.
func (r *ruleset) canSeat(players []Player) bool {
	s := &r.audition
	s.roles, s.free, s.sitters = len(r.roles), append(s.free[:0], r.roleSeats...), s.sitters[:0]
	return !slices.ContainsFunc(players, func(p Player) bool { return !s.add(r.wishFor(p.Roles), 0, 1) })
}

// seating gives each player a role that they asked for, moving others to make
// room: a bipartite matching that grows and shrinks like a stack.
// A slot is one role in one team, numbered team*roles + role.
type seating struct {
	roles int
	// free counts the open seats of each slot.
	free    []int
	sitters []sitter
	// tried marks, team by team, the roles that the present search for room has been through.
	tried []uint64
	steps int
}

// sitter is a player who may sit in any team from first up to end.
type sitter struct {
	wish       *wish
	first, end int
	slot       int
}

// addAll seats all the players or none.
func (s *seating) addAll(wishes []*wish, first, end int) bool {
	for i := range wishes {
		if !s.add(wishes[i], first, end) {
			s.drop(i)
			return false
		}
	}
	return true
}

func (s *seating) add(w *wish, first, end int) bool {
	s.sitters = append(s.sitters, sitter{wish: w, first: first, end: end})
	last := len(s.sitters) - 1
	if s.takeFree(&s.sitters[last]) {
		return true
	}
	s.tried = zeroed(s.tried, len(s.free)/s.roles)
	if s.displace(&s.sitters[last], s.sitters[:last]) {
		return true
	}
	s.sitters = s.sitters[:last]
	return false
}

// drop removes the players added last.
func (s *seating) drop(players int) {
	keep := len(s.sitters) - players
	for i := keep; i < len(s.sitters); i++ {
		s.free[s.sitters[i].slot]++
	}
	s.sitters = s.sitters[:keep]
}

func (s *seating) takeFree(p *sitter) bool {
	s.steps++
	for _, role := range p.wish.roles {
		for team := p.first; team < p.end; team++ {
			if slot := team*s.roles + int(role); s.free[slot] > 0 {
				s.free[slot]--
				p.slot = slot
				return true
			}
		}
	}
	return false
}

// displace gives p the seat of someone who can move elsewhere.
func (s *seating) displace(p *sitter, seated []sitter) bool {
	for _, role := range p.wish.roles {
		for team := p.first; team < p.end; team++ {
			if s.tried[team]&(1<<role) != 0 {
				continue
			}
			s.tried[team] |= 1 << role
			slot := team*s.roles + int(role)
			for i := range seated {
				if other := &seated[i]; other.slot == slot && (s.takeFree(other) || s.displace(other, seated)) {
					p.slot = slot
					return true
				}
			}
		}
	}
	return false
}

// zeroed returns n zeros, in the memory of s if that is large enough.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
