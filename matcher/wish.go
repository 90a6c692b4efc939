package matcher

import "slices"

// mostWishes bounds the different wishes that a queue remembers. Five roles can be listed in 326 ways.
const mostWishes = 4096

// wish is the roles that a player will take. It never changes, and players who list the same roles share one.
type wish struct {
	// roles holds indexes into ruleset.roles, best first, and mask has a bit for each.
	roles []uint8
	mask  uint64
	// names is the list as the player gave it, less repeats.
	names []string
}

// indifferent players named no role, and like all equally.
func (w *wish) indifferent() bool { return len(w.names) == 0 }

// wishFor translates a list of roles, all of which the queue has.
func (r *ruleset) wishFor(names []string) *wish {
	roles := make([]uint8, 0, MaxRoles)
	for _, name := range names {
		if role := uint8(slices.Index(r.roles, name)); !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	w := r.wishes[string(roles)]
	if w == nil {
		if w = r.newWish(roles); len(r.wishes) < mostWishes {
			r.wishes[string(roles)] = w
		}
	}
	return w
}

func (r *ruleset) newWish(listed []uint8) *wish {
	w := &wish{}
	for _, role := range listed {
		w.roles, w.names = append(w.roles, role), append(w.names, r.roles[role])
	}
	for role := 0; w.indifferent() && role < len(r.roles); role++ {
		w.roles = append(w.roles, uint8(role))
	}
	for _, role := range w.roles {
		w.mask |= 1 << role
	}
	return w
}

// takersAmong counts the wishes that hold a role.
func takersAmong(wishes []*wish, role int) (players int) {
	for _, w := range wishes {
		players += int(w.mask >> role & 1)
	}
	return players
}
