package matcher

import (
	"math"
	"time"
)

// This file is the policy: what makes a match legal, good, and worth forming
// now. The search only looks for the lineups that it describes.

// What counts against a match, beside the deviation of its ratings.
// The weights were fitted to simulated traffic, where cost is flat around them.
const (
	// teamGapWeight is how much deviation one point of team gap is worth.
	teamGapWeight = 0.8
	// unlimitedTeamGapWeight takes its place in a queue that cares too little to set a team gap.
	unlimitedTeamGapWeight = 0.45
	// lopsidedWeight raises the cost by this share for each squared step of party gap.
	lopsidedWeight = 0.11
	// unlimitedLopsidedWeight takes its place in a queue that cares too little to set a party gap.
	unlimitedLopsidedWeight = 0.015
	// missWeight raises the cost by this share if nobody gets their first role.
	missWeight = 0.48
	// bulkDiscount is the most that is taken off for seating large parties. They are
	// the hardest to fit, and the solo players whom they leave behind the easiest.
	bulkDiscount = 0.7
)

// ripeness says when a legal match is good enough not to be held: once its cost,
// as a span of ratings and times strictness, fits the rating curve read at waits
// times its players' mean wait.
type ripeness struct{ waits, strictness float64 }

// The mean wait of many players tells how soon a closer match would come, so it
// counts for much. That of a few parties is mostly chance.
var (
	windowRipeness = ripeness{waits: 3, strictness: 1.07}
	largeRipeness  = ripeness{waits: 6, strictness: 1.15}
	smallRipeness  = ripeness{waits: 1.5, strictness: 0.56}
)

const (
	// usualChoice is the players in range, per seat, at which ripeness applies as it stands.
	// With more, a newcomer is likelier to complete a closer match, so holding pays better.
	usualChoice = 1.5
	// inwardPenalty is how fast a lineup gets less ripe as its mean lies further from the
	// anchor towards the queue's usual rating, in rating gaps. Players there soon have closer matches.
	inwardPenalty = 1.2
)

// largeMatch is the fewest seats to which largeRipeness applies.
const largeMatch = 24

const (
	// leastSpread lets parties and roles count among players of one rating.
	leastSpread = 1e-9
	// laterChoice is what each further step down a player's roles adds to a miss.
	laterChoice = 0.1
	// roundingSlack keeps limits inclusive for ratings such as 0.9 and 1.1.
	roundingSlack = 1e-12
)

// gaps holds the four measures that curves limit, or the limits themselves.
type gaps struct{ rating, team, tier, party float64 }

var unlimited = gaps{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)}

func (g *gaps) within(limit *gaps) bool {
	return g.rating <= limit.rating && g.team <= limit.team && g.tier <= limit.tier && g.party <= limit.party
}

// merit is how good a lineup is. For a lineup in the making it is the best that it could become.
type merit struct {
	gaps
	// deviation is that of the tickets' ratings. partyVariance is what parties usually add to its square.
	deviation, partyVariance float64
	// misses is the share of players who are not in their first role.
	misses float64
	// bulk is the share of players who are not the first of their ticket.
	bulk float64
	weights
}

// weights are what a queue's team and party gaps count for.
type weights struct{ teamWeight, partyWeight float64 }

func weightsOf(r *Rules) weights {
	// The gap between the extremes grows with the number of teams.
	share := 1 / math.Sqrt(float64(max(1, len(r.Teams)-1)))
	team, party := teamGapWeight, lopsidedWeight
	if len(r.TeamGap) == 0 {
		team = unlimitedTeamGapWeight
	}
	if len(r.PartyGap) == 0 {
		party = unlimitedLopsidedWeight
	}
	return weights{share * team, share * party}
}

// cost is in rating points; lower is better. Parties and roles count as a share
// of the rest, so that the weights suit any rating scale.
func (m *merit) cost() float64 {
	spread := m.avoidableDeviation() + m.teamWeight*m.team + leastSpread
	return spread * (1 - bulkDiscount*m.bulk) * (1 + m.partyWeight*m.party*m.party + missWeight*m.misses)
}

// avoidableDeviation is the tickets' share of the players' deviation. Little is
// gained by closer tickets once the players within a party differ by more than they do.
func (m *merit) avoidableDeviation() float64 {
	if m.partyVariance == 0 {
		return m.deviation
	}
	variance := m.deviation * m.deviation
	return variance / math.Sqrt(variance+m.partyVariance)
}

// miss is what it costs to give a player the role at this rank among their wishes.
func (w *wish) miss(rank int) float64 {
	if rank == 0 || w.indifferent() {
		return 0
	}
	return 1 + laterChoice*float64(rank-1)
}

// bar is what a lineup must clear to be formed now. A legal lineup is held, in
// the hope of a closer one, until it is ripe or overdue.
type bar struct {
	legal, overdue gaps
	ripe           float64
}

func (b *bar) clearedBy(m *merit) bool {
	return m.within(&b.legal) && (m.within(&b.overdue) || m.cost() <= b.ripe)
}

// barFor returns the bar of lineups whose curves are read at wait.
// With lastChance, a ticket of theirs is about to expire.
func (s *search) barFor(wait, meanWait time.Duration, lastChance bool) bar {
	b := bar{legal: s.limits(wait), ripe: math.Inf(1)}
	b.overdue = b.legal
	if s.holds && !lastChance {
		// What would fall overdue before the next turn is overdue now.
		b.overdue, b.ripe = s.limits((wait+s.nap)/2), s.ripeCost(meanWait)
	}
	return b
}

func (s *search) ripeCost(meanWait time.Duration) float64 {
	r := smallRipeness
	if s.byWindows {
		r = windowRipeness
	} else if s.rules.seats >= largeMatch {
		r = largeRipeness
	}
	if !s.byWindows {
		r.strictness *= math.Sqrt(float64(s.chooser.supply[0]) / (usualChoice * float64(s.most)))
	}
	wait := time.Duration(min(r.waits*float64(meanWait), float64(never)))
	return s.rules.RatingGap.At(wait) / (r.strictness * s.rules.spanPerDeviation)
}

// limits reads the four curves. A forced match has no limits, and a running
// game may stay as uneven as it already is.
func (s *search) limits(wait time.Duration) gaps {
	if s.forced {
		return unlimited
	}
	r := s.rules
	g := gaps{r.RatingGap.At(wait), r.TeamGap.At(wait), r.TierGap.At(wait), r.PartyGap.At(wait)}
	if s.game != nil {
		has := &s.game.gaps
		g = gaps{max(g.rating, has.rating), max(g.team, has.team), max(g.tier, has.tier), max(g.party, has.party)}
	}
	g.rating += s.slack(g.rating)
	g.team += s.slack(g.team)
	return g
}

func (s *search) slack(gap float64) float64 { return roundingSlack * (gap + math.Abs(s.centre)) }

// tally sums up the tickets of a lineup, whatever their teams.
type tally struct {
	tickets, players int
	// sum and squares are of ticket ratings, once for each player, measured from the search's centre.
	sum, squares      float64
	low, high         float64
	lowTier, highTier float64
	tierGap           float64
	// waits is in nanoseconds, once for each player.
	waits          float64
	oldest, newest time.Duration
	lastChance     bool
}

var nobody = tally{low: math.Inf(1), high: math.Inf(-1), lowTier: math.Inf(1), highTier: math.Inf(-1), newest: never}

func (t *tally) add(c *candidate) {
	n := float64(c.size)
	t.tickets, t.players = t.tickets+1, t.players+c.size
	t.sum, t.squares, t.waits = t.sum+n*c.offset, t.squares+n*c.offset*c.offset, t.waits+n*float64(c.wait)
	t.low, t.high = lesser(t.low, c.offset), greater(t.high, c.offset)
	// Tiers may differ within a ticket by any amount.
	t.tierGap = greater(t.tierGap, greater(c.highTier-t.lowTier, t.highTier-c.lowTier))
	t.lowTier, t.highTier = lesser(t.lowTier, c.lowTier), greater(t.highTier, c.highTier)
	t.oldest, t.newest = max(t.oldest, c.wait), min(t.newest, c.wait)
	t.lastChance = t.lastChance || c.lastChance
}

// meritOf is the best that the tickets could have as part of a match of this many players.
func (s *search) meritOf(t *tally, players int) merit {
	return merit{
		gaps:          gaps{rating: t.high - t.low, tier: t.tierGap},
		deviation:     deviation(t.sum, t.squares, t.players, players),
		partyVariance: s.partyVariance,
		bulk:          1 - float64(t.tickets)/float64(players),
	}
}

// deviation is the least standard deviation of a number of players, given the sums for some of them.
func deviation(sum, squares float64, some, players int) float64 {
	return math.Sqrt(greater(0, squares-sum*sum/float64(some)) / float64(players))
}

// barOf returns the bar of a complete set of tickets.
func (s *search) barOf(t *tally) bar {
	wait := t.oldest
	if s.rules.WidenBy == Newest {
		wait = t.newest
	}
	b := s.barFor(wait, time.Duration(t.waits/float64(t.players)), t.lastChance)
	if inward := s.inward(t); inward > 0 && !s.byWindows {
		b.ripe /= 1 + inwardPenalty*inward/greater(b.legal.rating, inward)
	}
	return b
}

// inward is how far the tickets' mean lies from the search's centre towards the queue's usual rating.
func (s *search) inward(t *tally) float64 {
	offset := t.sum / float64(t.players)
	if s.centre > s.queue.usual.rating {
		return -offset
	}
	return offset
}

// lesser and greater are faster than min and max, which must mind NaN.
func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

func greater(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}
