package matcher

import (
	"hash/maphash"
	"maps"
	"math"
	"slices"
)

const (
	// Filing a ticket among its twins takes about as long as passing, sorting and comparing this many.
	rungsPerFiling = 4
	// The index is dropped after this many arrivals for each ticket that it started with.
	arrivalsPerFiling = 2
)

// twins indexes the waiting tickets by all that the rules read of them but rating. A crowd that cannot
// be matched, such as the damage dealers of a queue without ratings, may lie in the range of every match,
// and each would have to pass all of it to find who came earlier. Most queues have no such crowd, so
// the index is built only once passing has cost as much as building it, and is kept only for a while.
type twins struct {
	// byLikeness is nil, or holds every waiting ticket.
	byLikeness map[uint64]*twinLadder
	seed       maphash.Seed
	// passed counts the rungs that the index would have saved, and arrivalsLeft how long it is kept.
	passed, arrivalsLeft int
}

// twinLadder holds tickets that are alike.
type twinLadder struct {
	ladder
	// latestSeated is scratch space for passedOver.
	latestSeated *entry
}

// notePassed builds the index when enough rungs have been passed for want of it.
func (m *Matcher) notePassed(rungs int) {
	if m.twins.passed += rungs; m.twins.passed <= rungsPerFiling*m.Len() {
		return
	}
	m.twins = twins{byLikeness: map[uint64]*twinLadder{}, seed: maphash.MakeSeed(), arrivalsLeft: arrivalsPerFiling * m.Len()}
	for r := range m.everyone.up(position{}) {
		m.twinsOf(r.entry).insert(r.entry, true)
	}
}

func (m *Matcher) twinsOf(e *entry) *twinLadder {
	key := m.rules.likeness(e, m.twins.seed)
	l := m.twins.byLikeness[key]
	if l == nil {
		l = new(twinLadder)
		m.twins.byLikeness[key] = l
	}
	return l
}

func (m *Matcher) joinTwins(e *entry, latest bool) {
	if m.twins.arrivalsLeft--; m.twins.arrivalsLeft < 0 {
		m.twins = twins{}
		return
	}
	m.twinsOf(e).insert(e, latest)
}

func (m *Matcher) leaveTwins(e *entry) {
	key := m.rules.likeness(e, m.twins.seed)
	l := m.twins.byLikeness[key]
	if l.remove(e); l.players == 0 {
		delete(m.twins.byLikeness, key)
	}
}

// reading says which of a ticket's fields the rules read, beside its size, ratings, avoid list and shared attributes.
type reading struct{ tiers, roles, latency, allAttributes bool }

// reading holds that a script may read anything.
func (r *ruleset) reading() reading {
	scripted := r.hooks != Hooks{}
	return reading{scripted || len(r.TierGap) > 0, scripted || len(r.roles) > 0, scripted || len(r.LatencyMS) > 0, scripted}
}

// resembles is true of all tickets that are alike, and takes only a glance.
func (e *entry) resembles(other *entry) bool {
	return e.players == other.players && e.roles == other.roles
}

// alike reports whether two tickets differ in nothing but rating that the rules read.
func (r *ruleset) alike(x, y *entry) bool {
	if !x.resembles(y) {
		return false
	}
	a, b, reads := x.ticket(), y.ticket(), r.reading()
	samePlayer := func(p, q Player) bool {
		return (!reads.tiers || p.Tier == q.Tier) && (!reads.roles || slices.Equal(p.Roles, q.Roles)) &&
			(!reads.latency || maps.Equal(p.LatencyMS, q.LatencyMS))
	}
	differIn := func(name string) bool { return !sameSet(a.Attributes[name], b.Attributes[name]) }
	return slices.EqualFunc(a.Players, b.Players, samePlayer) && sameSet(a.Avoid, b.Avoid) &&
		!slices.ContainsFunc(r.Shared, differIn) && (!reads.allAttributes || maps.EqualFunc(a.Attributes, b.Attributes, sameSet))
}

func sameSet(a, b []string) bool {
	return slices.Equal(a, b) || len(a) == len(b) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// likeness hashes what alike compares. It adds up a hash of each fact, so their order does not count.
func (r *ruleset) likeness(e *entry, seed maphash.Seed) (sum uint64) {
	type fact struct {
		field, text, value string
		player             int
		number             uint64
	}
	t, reads := e.ticket(), r.reading()
	add := func(f fact) { sum += maphash.Comparable(seed, f) }
	for i, p := range t.Players {
		add(fact{field: "tier", player: i, number: uint64(p.Tier * oneIf(reads.tiers))})
		for rank := 0; reads.roles && rank < len(p.Roles); rank++ {
			add(fact{field: "role", player: i, text: p.Roles[rank], number: uint64(rank)})
		}
		if reads.latency {
			for region, ms := range p.LatencyMS {
				add(fact{field: "latency", player: i, text: region, number: math.Float64bits(math.Abs(ms))})
			}
		}
	}
	for _, id := range t.Avoid {
		add(fact{field: "avoid", text: id})
	}
	for name, values := range t.Attributes {
		for i := 0; i < len(values) && (reads.allAttributes || slices.Contains(r.Shared, name)); i++ {
			add(fact{field: "attribute", text: name, value: values[i]})
		}
	}
	return sum
}
