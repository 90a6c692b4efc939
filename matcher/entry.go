package matcher

import (
	"cmp"
	"slices"
	"time"
)

// entry is a waiting ticket. It is small because a million may wait.
type entry struct {
	id string
	// player is the id of the first player.
	player string
	rating float64
	place  Place
	// party is nil for a solo player of whom there is nothing more to know.
	party *party
	// slots holds the entry's index in each timetable, plus one; 0 means absent.
	slots [timetables]int32
	// turn numbers the tick in which the ticket last looked for a match.
	turn uint32
	// The hashes of id and player save fetching their text when the ticket leaves.
	idHash, playerHash uint32
	tag                uint32
	shelved            bool
	gone               bool
	eta                etaNote
}

// party is the rest of a ticket, and what the rules make of it.
type party struct {
	players    []Player
	attributes map[string][]string
	avoid      []string

	sum               float64
	lowTier, highTier float64
	// wishes follows players, and roles has a bit for each role in any of them.
	wishes []wish
	roles  uint64
	// lanes goes facet by facet, regions best first.
	lanes []membership
	// nextOpening is when, as of its last turn, the ticket gains a region.
	nextOpening time.Duration
	// spent says that the last turn proved the ticket to be in no ready match.
	spent bool
}

func (p *party) sumUp() {
	var tiers spread
	for i := range p.players {
		p.sum += p.players[i].Rating
		tiers.add(float64(p.players[i].Tier))
	}
	p.lowTier, p.highTier = tiers.low, tiers.high
}

// mostSpare bounds the memory that is kept after a rush.
const mostSpare = 1 << 14

func (m *Matcher) newEntry() *entry {
	last := len(m.spare) - 1
	if last < 0 {
		return new(entry)
	}
	e := m.spare[last]
	m.spare[last], m.spare = nil, m.spare[:last]
	*e = entry{}
	return e
}

// recycle keeps matched tickets' entries. No join comes during a tick, so they stay intact until its end.
func (m *Matcher) recycle(matched []*entry) {
	if len(m.spare) < mostSpare {
		m.spare = append(m.spare, matched...)
	}
}

// fill sets what the entry holds of the ticket.
func (m *Matcher) fill(e *entry, t *Ticket) {
	first := &t.Players[0]
	e.id, e.tag, e.player, e.rating, e.party = t.ID, t.Tag, first.ID, m.rules.partyRating(t.Players), nil
	bare := len(t.Players) == 1 && first.Tier == 0 && len(first.Roles)+len(first.LatencyMS)+len(t.Attributes)+len(t.Avoid) == 0
	if bare && m.rules.byRatingAlone {
		return
	}
	e.party = &party{players: slices.Clone(t.Players), attributes: t.Attributes, avoid: t.Avoid, nextOpening: never}
	for i := range e.party.players {
		e.party.players[i].Roles = slices.Clone(t.Players[i].Roles)
	}
	e.party.sumUp()
	if len(m.rules.roles) > 0 {
		e.party.wishes = m.rules.wishes(t.Players)
	}
	for _, w := range e.party.wishes {
		for _, role := range w.roles {
			e.party.roles |= 1 << role
		}
	}
}

// ticket is the inverse of fill.
func (e *entry) ticket() Ticket {
	if e.party == nil {
		return Ticket{ID: e.id, Tag: e.tag, Players: []Player{{ID: e.player, Rating: e.rating}}}
	}
	return Ticket{ID: e.id, Tag: e.tag, Players: e.party.players, Attributes: e.party.attributes, Avoid: e.party.avoid}
}

// size counts the ticket's players.
func (e *entry) size() int {
	if e.party == nil {
		return 1
	}
	return len(e.party.players)
}

func (e *entry) playerID(i int) string {
	if i == 0 {
		return e.player
	}
	return e.party.players[i].ID
}

// has reports whether a player is on the ticket.
func (e *entry) has(player string) bool {
	for i := range e.size() {
		if e.playerID(i) == player {
			return true
		}
	}
	return false
}

func (e *entry) avoids() []string {
	if e.party == nil {
		return nil
	}
	return e.party.avoid
}

func (e *entry) avoidedBy(other *entry) bool { return slices.ContainsFunc(other.avoids(), e.has) }

// easy reports whether the ticket is a solo player who avoids nobody.
func (e *entry) easy() bool {
	return e.party == nil || len(e.party.players) == 1 && len(e.party.avoid) == 0
}

func (e *entry) wait(now time.Duration) time.Duration { return max(0, now-e.place.Joined) }

// byAge orders tickets as they stand in line.
func byAge(a, b *entry) int {
	if a.place.Joined != b.place.Joined {
		return cmp.Compare(a.place.Joined, b.place.Joined)
	}
	if a.place.Order != b.place.Order {
		return cmp.Compare(a.place.Order, b.place.Order)
	}
	return cmp.Compare(a.id, b.id)
}
