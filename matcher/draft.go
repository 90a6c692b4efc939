package matcher

import (
	"cmp"
	"math"
	"slices"
)

// In a flood, tickets of every kind wait within a sliver of the rating gap, and going through
// choices of the nearest is slow and gains nothing. A draft instead builds each team from the
// tickets that suit its seats. It only proposes: its lineup is judged like any other.

// A draft is for matches of at most these roles and seats, and looks at this many candidates.
const draftRoles, draftSeats, draftPool = 8, 12, 64

// mostOffers bounds the offers of a ticket in a draft. Five roles of one seat each never make more.
const mostOffers = 32

// The search for one team ends after teamSteps, with the best so far.
const teamSteps, partsPerStep = 300, 16

// anchorBit stands for the anchor in a mask of candidates.
const anchorBit = 1

// What counts against a drafted team, in players who miss their first role.
// Ratings are measured in deviations of the candidates' players, so these suit any rating scale.
const (
	// distancePenalty is for each player, times the square of their ticket's distance from the anchor.
	distancePenalty = 10
	// scarcityPenalty is for a player who takes a role that hardly anyone does. Without it the
	// first matches use up those who could play support, and a quarter of the flood is left over.
	scarcityPenalty = 12
	// These scale the queue's weights of the team gap and the party gap.
	gapPenalty, lopsidedPenalty = 14, 8
	// loneGapShare is how much of gapPenalty a team pays for straying from the anchor before it has a rival.
	loneGapShare = 0.4
)

// squad is a team in the making, or one ticket's part in it.
type squad struct {
	// tickets has a bit for each candidate.
	tickets uint64
	seats   seatCounts
	// players counts them all, and largest those of the largest party.
	players, largest int32
	// rating is measured from the search's centre.
	rating float64
	// penalty leaves out, for each seat, that of the best solo player for it.
	penalty float64
}

func (t *squad) with(part *squad) squad {
	return squad{
		t.tickets | part.tickets, t.seats + part.seats, t.players + part.players, max(t.largest, part.largest),
		t.rating + part.rating, t.penalty + part.penalty,
	}
}

// drafter is the scratch space for a draft.
type drafter struct {
	rules      *ruleset
	candidates []candidate
	limits     gaps
	// perPoint is one over the deviation of the candidates' players.
	perPoint float64
	// scarcestFirst holds the roles, and worth the penalty for a player with each mask of them.
	scarcestFirst []int
	worth         [1 << draftRoles]float64

	// anchors holds the anchor's parts, and parties those of the other tickets of several players.
	anchors, parties []squad
	// bestParty is the least penalty among parties, or 0 if that is less.
	bestParty float64
	solos     [draftRoles]soloists
	// soloSeats counts the solo players who take each role.
	soloSeats seatCounts
	// bySize has a bit for each candidate of a size.
	bySize [2 * draftSeats]uint64

	// taken has a bit for each candidate in another team. rival, if it has players, is the team to equal.
	taken       uint64
	rival, best squad
	teams       []squad
	// roles holds those of the solo players in the teams and in best, and trial those in the squad being completed.
	roles, trial  [draftPool]uint8
	steps, stopAt int
}

// soloists are the solo players who take one role.
type soloists struct {
	tickets   uint64
	penalties [draftPool]float64
	least     float64
}

// Where a draft finds no teams, a full search seldom does, and takes ten times as long. Under tight limits it
// does better. So a tick keeps a trust in such searches, which each one draws on, and which grows when
// one finds a match or is skipped.
const (
	trustPerSearch = 16
	trustPerMatch  = 3 * trustPerSearch
	firstTrust     = 32 * trustPerSearch
)

// suitsDraft reports whether each candidate has few enough offers. A party that takes
// any of eight roles has hundreds, and the full search seats it far sooner than a draft lists them.
func (s *search) suitsDraft() bool {
	return s.rules.seatSets <= mostOffers || !slices.ContainsFunc(s.candidates, func(c candidate) bool {
		casts := 1
		for _, w := range c.wishes {
			casts = min(casts*len(w.roles), mostOffers+1)
		}
		return casts > mostOffers
	})
}

// searchFlood tries drafts, and then a full search if the tick trusts it. A ticket's last turn
// always gets one, and so does a turn whose draft broke a rule that it does not see, such as a script's.
func (s *search) searchFlood(more bool) {
	if s.draft() || more && s.gatherScarce() && s.suitsDraft() && s.draft() || s.found {
		return
	}
	p, owed := &s.queue.pass, s.draftRefused || s.candidates[0].lastChance
	if !owed && p.trust < trustPerSearch {
		p.trust++
		return
	}
	s.renewPatience()
	if s.chooseAmongCandidates(); !owed {
		p.trust += trustPerMatch*oneIf(s.found) - trustPerSearch
	}
}

// draft proposes a lineup of the candidates, and reports whether that is the new best.
func (s *search) draft() bool {
	d := &s.drafter
	if !s.promising() {
		return false
	}
	d.rules, d.candidates, d.limits = s.rules, s.candidates[:min(len(s.candidates), draftPool)], s.chooser.bar.legal
	d.measure(s.partyVariance)
	d.priceRoles(s.queue.shelves.takers)
	d.listParts()
	complete := d.pickTeams()
	s.steps, d.steps = s.steps+d.steps, 0
	return complete && s.judgeDraft()
}

func (s *search) judgeDraft() bool {
	d, c, sp, chosen := &s.drafter, &s.chooser, &s.splitter, nobody
	c.chosen, sp.pinned = c.chosen[:0], zeroed(sp.pinned, len(d.candidates))
	for team := range d.teams {
		for i := range eachBit(d.teams[team].tickets) {
			c.chosen, sp.pinned[i] = append(c.chosen, i), team
			chosen.add(&d.candidates[i])
		}
	}
	s.forgetTeammates()
	s.draftRefused = s.anyAvoided() || !s.split(&chosen)
	sp.pinned = sp.pinned[:0]
	return !s.draftRefused
}

// anyAvoided reports whether one of the chosen tickets avoids another.
func (s *search) anyAvoided() bool {
	chosen := s.chooser.chosen
	return slices.ContainsFunc(chosen, func(i int) bool {
		e := s.candidates[i].entry
		return len(e.avoids()) > 0 && slices.ContainsFunc(chosen, func(j int) bool { return s.candidates[j].entry.avoidedBy(e) })
	})
}

func (d *drafter) measure(partyVariance float64) {
	squares := 0.0
	for i := range d.candidates {
		squares += d.candidates[i].offset * d.candidates[i].offset
	}
	d.perPoint = 1 / (math.Sqrt(partyVariance+squares/float64(len(d.candidates))) + leastSpread)
}

// priceRoles works out what a player is worth to later matches: more, the fewer in the queue take their scarcest role.
func (d *drafter) priceRoles(takers []int) {
	var supply [draftRoles]float64
	most := 0.0
	d.scarcestFirst = d.scarcestFirst[:0]
	for role := range takers {
		supply[role] = float64(takers[role]) / float64(d.rules.roleSeats[role])
		most, d.scarcestFirst = greater(most, supply[role]), append(d.scarcestFirst, role)
	}
	slices.SortStableFunc(d.scarcestFirst, func(a, b int) int { return cmp.Compare(supply[a], supply[b]) })
	for role := range takers {
		price := scarcityPenalty * (1 - supply[role]/most)
		for others := range 1 << role {
			d.worth[1<<role|others] = max(price, d.worth[others])
		}
	}
}

// listParts sorts the candidates into solos and parties. It leaves out those that could stretch a match past the rating gap.
func (d *drafter) listParts() {
	d.bestParty, d.soloSeats, d.bySize = 0, 0, [len(d.bySize)]uint64{}
	for role := range d.rules.roles {
		d.solos[role].tickets, d.solos[role].least = 0, scarcityPenalty
	}
	low, high, parties := 0.0, 0.0, uint64(0)
	for i := range d.candidates {
		c := &d.candidates[i]
		if greater(high, c.offset)-lesser(low, c.offset) > d.limits.rating {
			continue
		}
		low, high = lesser(low, c.offset), greater(high, c.offset)
		if d.bySize[c.size] |= 1 << i; c.size > 1 {
			parties |= 1 << i
		} else if i > 0 {
			d.addSolo(i)
		}
	}
	d.anchors, d.parties = d.appendParts(d.anchors[:0], 0), d.parties[:0]
	for i := range eachBit(parties &^ anchorBit) {
		d.parties = d.appendParts(d.parties, i)
	}
	d.steps += len(d.candidates) + len(d.parties)
}

// penalty is what counts against a candidate in any role.
func (d *drafter) penalty(c *candidate) float64 {
	distance, sum := c.offset*d.perPoint, 0.0
	for _, w := range c.wishes {
		sum += d.worth[uint8(w.mask)] + distancePenalty*distance*distance
	}
	return sum
}

func (d *drafter) addSolo(i int) {
	c := &d.candidates[i]
	w, penalty := c.wishes[0], d.penalty(c)
	for rank, role := range w.roles {
		solos := &d.solos[role]
		solos.tickets, solos.penalties[i] = solos.tickets|1<<i, penalty+w.miss(rank)
		solos.least, d.soloSeats = min(solos.least, solos.penalties[i]), d.soloSeats+oneSeat(int(role))
	}
}

func (d *drafter) appendParts(parts []squad, i int) []squad {
	c := &d.candidates[i]
	penalty := d.penalty(c)
	for _, o := range d.rules.offersOf(c.entry) {
		part := squad{1 << i, o.seats, int32(c.size), int32(c.size), o.lean + o.share*c.offset, penalty + o.misses}
		for seats := o.seats; seats != 0; seats -= oneSeat(seats.firstRole()) {
			part.penalty -= d.solos[seats.firstRole()].least
		}
		parts, d.bestParty = append(parts, part), min(d.bestParty, part.penalty)
	}
	return parts
}

// pickTeams picks the anchor's team, and then the others to equal it.
func (d *drafter) pickTeams() bool {
	d.teams, d.taken, d.rival = d.teams[:0], 0, squad{}
	for range d.rules.Teams {
		if !d.pick() {
			return false
		}
		if d.taken |= d.best.tickets; len(d.teams) > 0 {
			d.exchangeSolos(&d.teams[0], &d.best)
		}
		d.teams = append(d.teams, d.best)
		d.rival = d.teams[0]
	}
	return true
}

// exchangeSolos lets solo players of one role change sides where that evens two teams.
func (d *drafter) exchangeSolos(a, b *squad) {
	solos := d.bySize[1] &^ anchorBit
	for i := range eachBit(a.tickets & solos) {
		for j := range eachBit(b.tickets & solos) {
			if d.roles[i] != d.roles[j] {
				continue
			}
			shift := d.rules.seatShares[d.roles[i]] * (d.candidates[i].offset - d.candidates[j].offset)
			if gap := a.rating - b.rating; math.Abs(gap-2*shift) < math.Abs(gap) {
				both := uint64(1)<<i | 1<<j
				a.tickets, a.rating, b.tickets, b.rating = a.tickets^both, a.rating-shift, b.tickets^both, b.rating+shift
				break
			}
		}
	}
}

// pick finds the best team of the candidates that are not taken, with the anchor if it is among them.
func (d *drafter) pick() bool {
	d.best, d.stopAt = squad{penalty: math.Inf(1)}, d.steps+teamSteps
	if d.taken&anchorBit != 0 {
		d.extend(&squad{}, d.parties)
	} else {
		for i := range d.anchors {
			d.extend(&d.anchors[i], d.parties)
		}
	}
	return d.best.players > 0
}

// extend tries a squad with solo players in its open seats, and with each of the parts.
func (d *drafter) extend(t *squad, parts []squad) {
	seats := d.rules.teamSeats - t.seats
	if t.penalty < d.best.penalty && d.soloSeats.holds(seats) {
		d.complete(*t)
	}
	open := int32(d.rules.largestTeam) - t.players
	if open < 2 || d.steps > d.stopAt {
		return
	}
	d.steps += 1 + len(parts)/partsPerStep
	taken := d.taken | t.tickets
	for i := range parts {
		part := &parts[i]
		if !seats.holds(part.seats) || part.tickets&taken != 0 {
			continue
		}
		if furtherParties := (open - part.players) / 2; t.penalty+part.penalty+float64(furtherParties)*d.bestParty < d.best.penalty {
			next := t.with(part)
			d.extend(&next, parts[i+1:])
		}
	}
}

// complete gives a squad's open seats to solo players, and keeps it if it is the best team so far.
func (d *drafter) complete(t squad) {
	t.largest = max(t.largest, 1)
	partyGap, perPoint := d.partyGap(&t), gapPenalty*d.rules.teamWeight*d.perPoint
	if t.penalty += lopsidedPenalty * d.rules.partyWeight * partyGap * partyGap; d.rival.players == 0 {
		perPoint *= loneGapShare
	}
	// The solo players are taken to be as good as at the centre.
	if partyGap > d.limits.party || t.penalty+perPoint*math.Abs(t.rating-d.rival.rating) >= d.best.penalty {
		return
	}
	d.steps++
	for _, role := range d.scarcestFirst {
		for d.rules.teamSeats.holds(t.seats + oneSeat(role)) {
			if !d.seatSolo(&t, role) {
				return
			}
		}
	}
	gap := math.Abs(t.rating - d.rival.rating)
	if t.penalty += perPoint * gap; t.penalty < d.best.penalty && (gap <= d.limits.team || d.rival.players == 0) {
		d.best = t
		for i := range eachBit(t.tickets) {
			d.roles[i] = d.trial[i]
		}
	}
}

// partyGap compares a squad's largest party with its rival's, or with the likest that a rival could have.
func (d *drafter) partyGap(t *squad) float64 {
	if d.rival.players > 0 {
		return math.Abs(float64(t.largest - d.rival.largest))
	}
	gap := int32(0)
	for len(d.rules.Teams) > 1 && t.largest-gap > 1 && (d.bySize[t.largest-gap]|d.bySize[t.largest+gap])&^t.tickets == 0 {
		gap++
	}
	return float64(gap)
}

// seatSolo adds the best solo player for a role, if any is left.
func (d *drafter) seatSolo(t *squad, role int) bool {
	solos, best, least := &d.solos[role], 0, math.Inf(1)
	for i := range eachBit(solos.tickets &^ (d.taken | t.tickets)) {
		if solos.penalties[i] < least {
			best, least = i, solos.penalties[i]
		}
	}
	*t = t.with(&squad{1 << best, oneSeat(role), 1, 1, d.rules.seatShares[role] * d.candidates[best].offset, least - solos.least})
	d.trial[best] = uint8(role)
	return best > 0
}
