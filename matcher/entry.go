package matcher

import (
	"cmp"
	"slices"
	"time"
)

// entry is a waiting ticket. It is small because a million may wait.
type entry struct {
	// What a search reads of each ticket that it passes comes first, to share a cache line.
	place  Place
	rating float64
	// party is nil for a solo player of whom there is nothing more to know.
	party *party
	// slots holds the entry's index in each timetable, plus one; 0 means absent.
	slots [timetables]int32
	// turn numbers the tick in which the ticket last looked for a match.
	turn    uint32
	players uint8
	// roles has the first eight bits of party.roles, for a glance.
	roles uint8
	// awkward is false for a solo player who avoids nobody.
	awkward bool
	gone    bool
	// shelved says that the ticket is on its size's shelf.
	shelved bool
	// claimed says that the indexes hold the ticket's ids.
	claimed bool
	eta     etaNote
	tag     uint32

	id string
	// player is the id of the first player.
	player string
}

// party is the rest of a ticket, and what the rules make of it.
type party struct {
	players []Player
	// wishes follows players, and roles has a bit for each role in any of them.
	wishes []*wish
	roles  uint64
	// shelvedRoles has a bit for each role on whose shelf the ticket is.
	shelvedRoles      uint64
	sum               float64
	lowTier, highTier float64

	// offers is empty until a draft asks for them.
	offers     []offer
	attributes map[string][]string
	avoid      []string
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

// fill makes e the entry of a ticket that is not in line yet. It uses the memory of e's party again.
func (r *ruleset) fill(e *entry, t *Ticket, place Place) {
	first, p := &t.Players[0], e.party
	*e = entry{}
	e.place, e.rating, e.players, e.id, e.player, e.tag = place, r.partyRating(t.Players), uint8(len(t.Players)), t.ID, first.ID, t.Tag
	bare := len(t.Players) == 1 && first.Tier == 0 && len(first.Roles)+len(first.LatencyMS)+len(t.Attributes)+len(t.Avoid) == 0
	if bare && r.byRatingAlone {
		return
	}
	if p == nil {
		p = new(party)
	}
	*p = party{
		players: append(p.players[:0], t.Players...), wishes: p.wishes[:0], lanes: p.lanes[:0], offers: p.offers[:0],
		attributes: t.Attributes, avoid: t.Avoid, nextOpening: never,
	}
	p.sumUp()
	r.takeRoles(p)
	e.party, e.roles, e.awkward = p, uint8(p.roles), len(p.players) > 1 || len(p.avoid) > 0
}

// takeRoles sets a party's wishes, and lets go of the caller's lists of roles.
func (r *ruleset) takeRoles(p *party) {
	for i := range p.players {
		player := &p.players[i]
		if len(r.roles) == 0 {
			player.Roles = slices.Clone(player.Roles)
			continue
		}
		w := r.wishFor(player.Roles)
		player.Roles, p.wishes, p.roles = w.names, append(p.wishes, w), p.roles|w.mask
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
func (e *entry) size() int { return int(e.players) }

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

func (e *entry) wait(now time.Duration) time.Duration { return max(0, now-e.place.Joined) }

// before reports whether e stands ahead of another ticket in line.
func (e *entry) before(other *entry) bool {
	if e.place.Joined != other.place.Joined {
		return e.place.Joined < other.place.Joined
	}
	return e.place.Order < other.place.Order || e.place.Order == other.place.Order && e.id < other.id
}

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
