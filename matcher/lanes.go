package matcher

import (
	"math"
	"slices"
	"time"
)

// lane holds the tickets that accept one value of a facet: a region, or a value
// of a shared attribute. Groups that cannot meet thus never look at each other.
type lane struct {
	ladder
	key laneKey
}

type laneKey struct {
	// facet is an index into Rules.Shared, or one past its end for the region.
	facet int
	value string
}

// membership is a ticket's part in a lane.
type membership struct {
	lane *lane
	// opens is the wait from which the ticket may play there.
	opens time.Duration
	// ms is the party's worst latency, in a region's lane.
	ms float64
}

// joinLanes puts a ticket in its lanes, facet by facet.
func (m *Matcher) joinLanes(e *entry, latest bool) {
	p := e.party
	m.rules.eachLane(p, func(key laneKey, opens time.Duration, ms float64) {
		l := m.lanes[key]
		if l == nil {
			l = &lane{key: key}
			m.lanes[key] = l
		}
		if p.in(l) == nil {
			l.insert(e, latest)
			p.lanes = append(p.lanes, membership{l, opens, ms})
		}
	})
}

// eachLane visits the lanes that a party accepts, in the order of party.lanes.
func (r *ruleset) eachLane(p *party, visit func(key laneKey, opens time.Duration, ms float64)) {
	for facet, name := range r.Shared {
		for _, value := range p.attributes[name] {
			visit(laneKey{facet, value}, 0, 0)
		}
	}
	if len(r.LatencyMS) > 0 {
		for _, region := range r.regions(p.players) {
			visit(laneKey{len(r.Shared), region.name}, region.opens, region.ms)
		}
	}
}

func (m *Matcher) leaveLanes(e *entry) {
	for _, in := range e.lanes() {
		if in.lane.remove(e); in.lane.players == 0 {
			delete(m.lanes, in.lane.key)
		}
	}
}

func (e *entry) lanes() []membership {
	if e.party == nil {
		return nil
	}
	return e.party.lanes
}

// in returns the party's membership of a lane, or nil.
func (p *party) in(l *lane) *membership {
	for i := range p.lanes {
		if p.lanes[i].lane == l {
			return &p.lanes[i]
		}
	}
	return nil
}

// playsIn reports whether the ticket may now play in all the lanes.
func (e *entry) playsIn(lanes []*lane, now time.Duration) bool {
	for _, l := range lanes {
		if in := e.party.in(l); in == nil || in.opens > e.wait(now) {
			return false
		}
	}
	return true
}

// nextOpening returns when the ticket may next play in a new region, or never.
func (e *entry) nextOpening(now time.Duration) time.Duration {
	for _, in := range e.lanes() {
		if in.opens > e.wait(now) {
			return e.place.Joined + in.opens
		}
	}
	return never
}

// hasNewRegion reports whether a region has opened to the ticket since its last turn.
func (e *entry) hasNewRegion(now time.Duration) bool {
	return e.party != nil && e.party.nextOpening <= now
}

// eachVenue calls visit for each way to choose one lane a facet, leaving out
// lanes with too few players. It sets s.venue, and s.ladder to the shortest
// ladder that holds all who play there. It stops when the steps run out.
func (s *search) eachVenue(lanes []membership, wait time.Duration, players int, visit func()) {
	facet := len(s.venue)
	if facet == s.rules.facets {
		s.ladder = &s.queue.everyone
		for _, l := range s.venue {
			if l.players <= s.ladder.players {
				s.ladder = &l.ladder
			}
		}
		visit()
		return
	}
	for _, in := range lanes {
		s.steps++
		if in.lane.key.facet == facet && in.opens <= wait && in.lane.players >= players && !s.exhausted() {
			s.venue = append(s.venue, in.lane)
			s.eachVenue(lanes, wait, players, visit)
			s.venue = s.venue[:facet]
		}
	}
}

// bestRegion returns the region, open to all the tickets, where the worst latency is least.
func (s *search) bestRegion(tickets []*entry) (name string) {
	least := math.Inf(1)
	for _, in := range tickets[0].lanes() {
		if in.lane.key.facet != len(s.rules.Shared) {
			continue
		}
		worst := 0.0
		for _, e := range tickets {
			if !e.playsIn([]*lane{in.lane}, s.now) {
				worst = math.Inf(1)
				break
			}
			worst = max(worst, e.party.in(in.lane).ms)
		}
		if worst < least {
			name, least = in.lane.key.value, worst
		}
	}
	return name
}

// commonValues returns, sorted, those of the values that all the tickets have for an attribute.
func commonValues(name string, values []string, tickets []*entry) []string {
	common := slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return slices.ContainsFunc(tickets, func(e *entry) bool { return !slices.Contains(e.party.attributes[name], value) })
	})
	slices.Sort(common)
	return slices.Compact(common)
}
