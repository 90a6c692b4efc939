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
	// alone is the wait if nobody were there yet.
	alone float64
	// least and most bound the wait whatever has been learned.
	least, most float64
	signs       eta.Signs
}

// prospects are the times, in seconds, and the range of ratings that an outlook is made from.
type prospects struct {
	waited, tick float64
	// alone is how long new arrivals would take to bring a whole match, and width the rating gap by then.
	alone, width float64
	// filled is how long they will take to bring the players who are still missing.
	filled float64
	// legal and unheld are as in [survey.ripens].
	legal, unheld float64
}

func (m *Matcher) outlook(e *entry, now time.Duration) outlook {
	r, near := m.rules, m.surveyAround(e, now)
	legal, unheld := near.ripens(r.RatingGap, m.tick())
	p := prospects{waited: e.wait(now).Seconds(), tick: m.tick().Seconds(), legal: legal.Seconds(), unheld: unheld.Seconds()}

	// The drift is nothing in the gaps of ordinary traffic, and MaxWait after that long a silence.
	silence, maxWait := m.eta.traffic.Silence(now).Seconds(), r.MaxWait.Seconds()
	o := outlook{least: min(p.legal, silence*silence/maxWait), most: (near.forcedAt(r) - now).Seconds()}
	if o.least >= maxWait {
		o.rough, o.alone = o.least, o.least
		return o
	}

	// A match need not be centred on the ticket: in a duel the whole gap counts on both sides.
	rate, reach := m.eta.traffic.Rate(now, m.tick()), 0.5+1/float64(r.seats)
	p.alone = m.gather(e, near.missing, reach, rate, now)
	p.width = m.gapAfter(p.waited + p.alone)
	p.filled = p.alone * medianArrivals(near.missing-near.fullest(p.width)) / medianArrivals(near.missing)

	// A ticket that has far outstayed its prospects is held up by something that will last.
	const outstayed = 3
	o.rough = min(p.legal, max(p.filled, p.waited-outstayed*p.alone))
	if held := (e.place.Since + r.MaxWait/2 - now).Seconds(); r.crowd > r.seats && held > 0 {
		// Those ahead in the crowd go first, so a ticket stays about as long as a crowd takes to come.
		o.rough = max(o.rough, min(held, m.gather(e, r.crowd-e.size(), 1, rate, now)-p.waited))
	}
	o.alone, o.signs = p.alone+p.tick, p.signs(o.rough, near, reach)
	return o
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
func (p *prospects) signs(rough float64, near *survey, reach float64) eta.Signs {
	// Beyond these, more makes no difference.
	const shortest, longest, stalest = 0.01, 3, 10
	unit := p.alone + p.tick
	span := func(seconds float64) float64 { return math.Log(max(shortest, min((seconds+p.tick)/unit, longest))) }
	age := func(seconds float64) float64 { return math.Log1p(min(seconds/unit, stalest)) }
	oldest := max(near.below[near.below.within(reach*p.width)].oldest, near.above[near.above.within(reach*p.width)].oldest)

	var signs eta.Signs
	list := append(signs[:0], 1, p.tick/(p.tick+rough),
		span(rough), span(p.filled), span(p.legal), span(p.unheld), age(p.waited), age(oldest.Seconds()))
	for _, part := range [...]float64{0.25, 0.5, 1} {
		seats := part * float64(near.missing+1)
		below, above := float64(near.below.within(part*p.width)), float64(near.above.within(part*p.width))
		list = append(list, max(below, above)/seats, min(below, above)/seats)
	}
	return eta.Signs(list)
}
