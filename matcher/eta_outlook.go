package matcher

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/eta"
)

// outlook is what the rules, the traffic and the neighbours say of a ticket's
// remaining wait, before anything learned. Its times are in seconds.
type outlook struct {
	rough float64
	// least and most bound the wait whatever has been learned.
	least, most float64
	// plain is the wait at this rating if nobody were there yet and every arrival would do.
	plain float64
	signs eta.Signs
}

// prospects are what an outlook is made from. Times are in seconds from now.
type prospects struct {
	waited, tick float64
	// rate counts the players a second who could meet the ticket but for their
	// rating, which must be within reach times the rating gap.
	rate, reach float64
	// alone is how long they would take to bring a whole match, and width the rating gap by then.
	alone, width float64
	// filled is how long they will take to bring the players who are still missing.
	filled float64
	// legal and unheld are as in [survey.ripens]; claims and backlog as in [Matcher.rivalry].
	legal, unheld, claims, backlog float64
}

func (m *Matcher) outlook(e *entry, now time.Duration) outlook {
	r, near := m.rules, &m.eta.survey
	p, plain := m.prospects(e, now)

	// A ticket that has far outstayed its prospects is held up by something that will last.
	const outstayed = 3
	rough := min(p.legal, max(p.filled, p.waited-outstayed*p.alone))
	// The oldest rival is the unluckiest, and has waited about twice the median.
	rough = max(rough, p.backlog/2)
	if held := (e.place.Since + r.MaxWait/2 - now).Seconds(); r.crowd > r.seats && held > 0 {
		// Those ahead in the crowd go first, so a ticket stays about as long as a crowd takes to come.
		rough = max(rough, min(held, m.gather(e, r.crowd-e.size(), 1, p.rate, now)-p.waited))
	}

	// The drift is next to nothing in the gaps of ordinary traffic, and MaxWait after that long a silence.
	silence := m.eta.traffic.Silence(now).Seconds()
	drift := silence * silence / r.MaxWait.Seconds()
	return outlook{
		rough: rough,
		least: max(near.venue.opens.Seconds(), min(drift, p.legal)),
		most:  (near.forcedAt(r) - now).Seconds(),
		plain: plain + p.tick,
		signs: p.signs(rough, near),
	}
}

// prospects also leaves e's survey in the estimator. plain is as in [outlook].
func (m *Matcher) prospects(e *entry, now time.Duration) (p prospects, plain float64) {
	r, near := m.rules, &m.eta.survey
	p.waited, p.tick = e.wait(now).Seconds(), m.tick().Seconds()
	// A match need not be centred on the ticket: in a duel the whole gap counts on both sides.
	p.rate, p.reach = m.eta.traffic.Rate(now, m.tick()), 0.5+1/float64(r.seats)
	near.missing = max(0, r.seats-e.size())
	plain = m.gather(e, near.missing, p.reach, p.rate, now)
	near.venue, p.alone = m.chooseVenue(e, now, func(share float64) float64 {
		if share == 1 {
			return plain
		}
		return m.gather(e, near.missing, p.reach, p.rate*share, now)
	})
	p.rate, p.width = p.rate*near.venue.share, m.gapAfter(p.waited+p.alone)

	m.surveyAround(e, max(near.venue.opens, m.plausible(soon*p.alone)), now)
	legal, unheld := near.ripens(r.RatingGap, m.tick())
	p.legal, p.unheld = legal.Seconds(), unheld.Seconds()
	p.filled = p.alone * medianArrivals(near.missing-near.fullest(p.width)) / medianArrivals(near.missing)

	if len(r.roles) > 0 {
		claims, backlog := m.rivalry(e, near.demand)
		p.claims, p.backlog = claims, max(0, backlog.Seconds()-p.waited)
		if players, share := m.scarcestRole(e, near.demand); players > 0 {
			p.await(m.gather(e, players, p.reach, p.rate*share, now))
		}
	}
	if parties := len(r.Teams) - 1 - near.counterparts; near.counterpart > 1 && parties > 0 {
		opposed := m.gather(e, parties, p.reach, p.rate*m.eta.mix.parties.Share(near.counterpart), now)
		lifted := r.PartyGap.reaches(float64(e.size()-1)) - e.wait(now)
		p.await(min(opposed, lifted.Seconds()))
	}
	return p, plain
}

// await puts off every way to a match until a scarce role or an opposing party has come.
func (p *prospects) await(seconds float64) {
	p.filled, p.legal, p.unheld = max(p.filled, seconds), max(p.legal, seconds), max(p.unheld, seconds)
}

// medianArrivals is the median time for some players, or at least one, to arrive at a rate of 1.
func medianArrivals(players int) float64 { return float64(max(1, players)) - 1.0/3 }

// gapAfter is the rating gap after a wait in seconds.
func (m *Matcher) gapAfter(wait float64) float64 {
	return m.rules.RatingGap.At(fromSeconds(min(wait, m.rules.MaxWait.Seconds())))
}

func fromSeconds(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// gather returns the seconds that some players will take to arrive near e, while
// the gap widens. Near is within reach times the gap; rate counts players of any rating.
func (m *Matcher) gather(e *entry, players int, reach, rate float64, now time.Duration) float64 {
	const precision = 1.1
	waited := e.wait(now).Seconds()
	atGapAfter := func(wait float64) float64 {
		distance := reach * m.gapAfter(waited+wait)
		return min(never.Seconds(), medianArrivals(players)/(rate*m.eta.traffic.Share(e.rating-distance, e.rating+distance)))
	}
	// A later gap gives a shorter time, so the answer lies between any wait and the time at its gap.
	low, high := atGapAfter(math.Inf(1)), atGapAfter(0)
	for high > precision*low {
		wait := math.Sqrt(low * high)
		time := atGapAfter(wait)
		low, high = max(low, min(wait, time)), min(high, max(wait, time))
	}
	return math.Sqrt(low * high)
}

// signs describes the prospects to the model, in units of alone and width.
func (p *prospects) signs(rough float64, near *survey) eta.Signs {
	// Beyond these, more makes no difference.
	const shortest, longest, stalest = 0.01, 3, 10
	unit := p.alone + p.tick
	span := func(seconds float64) float64 { return math.Log(max(shortest, min((seconds+p.tick)/unit, longest))) }
	age := func(seconds float64) float64 { return math.Log1p(min(seconds/unit, stalest)) }
	reach, seats := p.reach*p.width, float64(near.missing+1)
	oldest := max(near.below[near.below.within(reach)].oldest, near.above[near.above.within(reach)].oldest)

	signs := append(make([]float64, 0, eta.SignCount), 1, p.tick/(p.tick+rough),
		span(rough), span(p.filled), span(p.legal), span(p.unheld),
		age(p.waited), age(oldest.Seconds()), age(p.backlog),
		math.Log1p(p.claims), math.Log1p(float64(near.players)/seats), math.Log(near.venue.choice))
	for _, part := range [...]float64{0.25, 0.5, 1} {
		below, above := float64(near.below.within(part*p.width)), float64(near.above.within(part*p.width))
		signs = append(signs, max(below, above)/(part*seats), min(below, above)/(part*seats))
	}
	return eta.Signs(signs)
}
