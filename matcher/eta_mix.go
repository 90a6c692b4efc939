package matcher

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/eta"
)

// mix is what kinds of tickets have lately arrived.
type mix struct {
	// rules are those of the last arrival. Roles and facets are counted by their place in them.
	rules *ruleset
	// roles counts the players who accept each role, and parties the tickets of at least each size.
	roles, parties eta.Tally[int]
	// lanes counts the players who can play in each lane at once, or first.
	lanes eta.Tally[laneKey]
	// commonest holds each facet's busiest lane.
	commonest []laneKey
	profiles  eta.Tally[profile]
}

// keepFor forgets everything if new rules have other roles or facets.
func (x *mix) keepFor(r *ruleset) {
	if was := x.rules; was == nil || was.facets != r.facets || !slices.Equal(was.Shared, r.Shared) || !slices.Equal(was.roles, r.roles) {
		*x = mix{}
	}
}

// profile is what, beside its rating, most decides a ticket's wait.
type profile struct {
	size int
	// roles is that of a solo player.
	roles  uint64
	region string
}

func (m *Matcher) profileOf(e *entry) profile {
	p := profile{size: e.size()}
	if e.party != nil && p.size == 1 {
		p.roles = e.party.roles
	}
	for _, in := range e.lanes() {
		if in.lane.key.facet == len(m.rules.Shared) {
			p.region = in.lane.key.value
			break
		}
	}
	return p
}

func (m *Matcher) addToMix(e *entry) {
	x, size := &m.eta.mix, e.size()
	x.rules = m.rules
	x.roles.Arrive(size)
	x.parties.Arrive(size)
	x.lanes.Arrive(size)
	x.profiles.Arrive(size)
	x.profiles.Add(m.profileOf(e), size)
	for least := 2; least <= size; least++ {
		x.parties.Add(least, 1)
	}
	if e.party == nil {
		return
	}
	for _, w := range e.party.wishes {
		for _, role := range w.roles {
			x.roles.Add(int(role), 1)
		}
	}
	for i, in := range e.party.lanes {
		key := in.lane.key
		if in.opens > 0 && i > 0 && e.party.lanes[i-1].lane.key.facet == key.facet {
			continue
		}
		x.lanes.Add(key, size)
		if key.facet == len(x.commonest) {
			x.commonest = append(x.commonest, key)
		} else if x.lanes.Share(key) > x.lanes.Share(x.commonest[key.facet]) {
			x.commonest[key.facet] = key
		}
	}
}

// probe returns an entry for a ticket that does not join. Where the ticket
// names no region or attribute, it is taken to have the commonest.
func (m *Matcher) probe(t *Ticket, now time.Duration) *entry {
	e := new(entry)
	m.rules.fill(e, t, Place{Joined: now, Since: now})
	if m.rules.facets == 0 {
		return e
	}
	if e.party == nil {
		e.party = &party{players: t.Players}
	}
	named := make([]bool, m.rules.facets)
	add := func(key laneKey, opens time.Duration, ms float64) {
		l := m.lanes[key]
		if l == nil {
			l = &lane{key: key}
		}
		e.party.lanes, named[key.facet] = append(e.party.lanes, membership{l, opens, ms}), true
	}
	m.rules.eachLane(e.party, add)
	for facet, key := range m.eta.mix.commonest {
		if !named[facet] {
			add(key, 0, 0)
		}
	}
	slices.SortStableFunc(e.party.lanes, func(a, b membership) int { return a.lane.key.facet - b.lane.key.facet })
	return e
}
