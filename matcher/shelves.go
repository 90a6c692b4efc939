package matcher

import (
	"iter"
	"math/bits"
)

// shelves index tickets by role and by party size, so that a search finds a scarce kind of ticket
// behind a crowd of others. Most tickets of a busy queue are matched before anyone looks there. So a
// newcomer goes on a role's shelf only when that is read or it misses a match, and on its size's shelf
// only when it misses a match in a queue with parties.
type shelves struct {
	byRole, bySize []ladder
	// takers counts, for each role, the players of the tickets that belong on its shelf.
	takers []int
	// sized counts the players by the size of their ticket, less one.
	sized []int
}

func newShelves(r *ruleset) shelves {
	return shelves{make([]ladder, len(r.roles)), make([]ladder, r.largestTeam), make([]int, len(r.roles)), make([]int, r.largestTeam)}
}

// eachBit yields the numbers of a mask's bits, lowest first.
func eachBit(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for mask != 0 && yield(bits.TrailingZeros64(mask)) {
			mask &= mask - 1
		}
	}
}

// count adds a ticket to the counts, or with a sign of -1 takes it off.
func (s *shelves) count(e *entry, sign int) {
	s.sized[e.size()-1] += sign * e.size()
	if len(s.byRole) > 0 {
		for role := range eachBit(e.party.roles) {
			s.takers[role] += sign * e.size()
		}
	}
}

// addByRole puts a ticket on those of some roles' shelves where it belongs and is missing.
func (s *shelves) addByRole(e *entry, roles uint64) {
	if len(s.byRole) == 0 {
		return
	}
	roles &= e.party.roles &^ e.party.shelvedRoles
	e.party.shelvedRoles |= roles
	for role := range eachBit(roles) {
		s.byRole[role].insert(e, false)
	}
}

func (s *shelves) addBySize(e *entry) {
	if !e.shelved {
		e.shelved = true
		s.bySize[e.size()-1].insert(e, false)
	}
}

func (s *shelves) remove(e *entry) {
	if s.count(e, -1); len(s.byRole) > 0 {
		for role := range eachBit(e.party.shelvedRoles) {
			s.byRole[role].remove(e)
		}
	}
	if e.shelved {
		s.bySize[e.size()-1].remove(e)
	}
}

// shelf returns the tickets that take a role: all of them, unless they abound.
func (s *search) shelf(role int) *ladder {
	m := s.queue
	shelf := &m.shelves.byRole[role]
	for i := len(m.newcomers) - 1; shelf.players < m.shelves.takers[role] && !s.abounds(role); i-- {
		if e := m.newcomers[i]; !e.gone {
			m.shelves.addByRole(e, 1<<role)
		}
	}
	return shelf
}

// abounds reports whether a flood has so many takers of a role that a draft finds them among the nearest tickets.
func (s *search) abounds(role int) bool {
	return s.drafting && s.queue.shelves.takers[role]*s.rules.largestTeam >= s.queue.everyone.players*s.rules.roleSeats[role]
}

// hopeless reports, at a glance, whether a full match lacks some kind of ticket within a distance.
func (s *search) hopeless(distance float64) bool {
	if s.least < s.rules.seats {
		return false
	}
	return s.anchor != nil && s.lacksFillers() || s.lacksRole(distance)
}

// lacksFillers reports whether parties of the anchor's size leave more seats open than the rest of the queue could take.
func (s *search) lacksFillers() bool {
	size, open := s.anchor.size(), 0
	for i := 0; size > 1 && i < len(s.rules.Teams); i++ {
		open += s.rules.Teams[i] % size
	}
	return open > s.queue.everyone.players-s.queue.shelves.sized[size-1]
}

// lacksRole reports whether the queue's scarcest role has too few takers within a distance.
func (s *search) lacksRole(distance float64) bool {
	takers, seats := s.queue.shelves.takers, s.rules.roleSeats
	if len(takers) == 0 {
		return false
	}
	scarcest := 0
	for role := range takers {
		if takers[role]*seats[scarcest] < takers[scarcest]*seats[role] {
			scarcest = role
		}
	}
	if s.abounds(scarcest) {
		return false
	}
	shelf, wanted := s.shelf(scarcest), seats[scarcest]*len(s.rules.Teams)
	for p := shelf.seek(s.centre - distance); wanted > 0 && shelf.holds(p) && shelf.at(p).rating <= s.centre+distance; p = shelf.above(p) {
		wanted -= takersAmong(shelf.at(p).entry.party.wishes, scarcest)
	}
	return wanted > 0
}
