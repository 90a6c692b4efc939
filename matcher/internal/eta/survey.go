package eta

import (
	"math"
	"slices"
	"time"

	"github.com/muster/muster/internal/indicator"
	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/pool"
	"github.com/muster/muster/matcher/internal/rule"
)

const (
	// gridSize is the number of times, from now to the longest wait, at which the survey looks.
	gridSize = 24
	// A survey passes at most surveyLimit tickets each way, and surveyFactor more for each seat.
	surveyLimit, surveyFactor = 16, 4
	// evidence is how many recent ratings must lie in a range for more to be expected there.
	evidence = 3
)

// survey is the scratch space for one ticket's outlook.
type survey struct {
	// grid starts at 0 and then grows by a constant factor.
	grid [gridSize]time.Duration
	// For the first known times of the grid, reach is how far from the ticket's rating its match
	// can be expected to lie, and rate how many players come within that in a second.
	reach, rate [gridSize]float64
	known       int
	// overall is the players a second that each of the recent ratings stands for.
	overall float64

	// asks says that more than rating decides whom the ticket can meet.
	asks bool
	// team is the ticket's, or AnyTeam if teams are not told apart.
	team       int
	otherTeams []int
	needs      []need
	wanted     []int
	sizes      rule.Sizes
	// sampled counts the players of the sample of arrivals.
	sampled int
	// mostRate bounds the players a second, so that a burst of one kind does not promise more of the others.
	mostRate float64
	sample   []*model.Entry
	newcomer model.Entry
	sources  []*pool.Index
}

func (v *survey) layGrid(tick, maxWait time.Duration) {
	const finest = 2048
	first := min(max(tick, maxWait/finest), maxWait)
	for i := 1; i < gridSize; i++ {
		v.grid[i] = time.Duration(float64(first) * math.Pow(float64(maxWait)/float64(first), float64(i-1)/(gridSize-2)))
	}
}

// step returns the index of the first time of the grid by which a time has passed, or gridSize.
func (v *survey) step(in time.Duration) int {
	if in == 0 {
		return 0
	}
	i, _ := slices.BinarySearch(v.grid[:], in)
	return i
}

// outlook is what the traffic and the neighbours say of a ticket's remaining wait. Its times are in seconds.
type outlook struct {
	waited float64
	// alone is how long arrivals would take to bring a whole match, and arrivals how long to bring those who are missing.
	alone, arrivals float64
	// least bounds that whatever is learned: it is when the missing players could first be met, or the length of a drought.
	least float64

	// The rest describes the neighbours, up to width away: the span of a match once alone has passed.
	width, seats float64
	// flanks counts, each way, the players within a quarter, a half and the whole of the width.
	flanks [2][3]float64
	oldest float64
	// rivals are those who came earlier and want the same seats. backlog is how much longer the first of them has waited.
	players, rivals, backlog float64
}

func (s *Estimator) outlook(e *model.Entry, now time.Duration) outlook {
	o := outlook{waited: e.Wait(now).Seconds(), alone: math.Inf(1), arrivals: math.Inf(1), seats: float64(s.judge.Seats)}
	if s.traffic.Arrivals() < evidence || !s.seatTicket(e, now) {
		return o
	}
	s.survey.known = 0
	s.listNeeds(e, now)
	s.countArrivals(e, now)
	o.alone, _ = s.timeToGather(e, e.Wait(now), now)
	o.alone = min(o.alone, s.judge.Config.MaxWait.Seconds())
	o.width = s.policy.Span(e, e.Wait(now)+fromSeconds(o.alone))
	s.countNeighbours(e, &o, now)
	wait := e.Wait(now)
	if !s.judge.Lineup.ByNewest {
		wait = max(wait, fromSeconds(o.oldest))
	}
	o.arrivals, o.least = s.timeToGather(e, wait, now)
	return o
}

// rough is the wait for the missing players.
func (o *outlook) rough() float64 {
	// A ticket that has far outstayed its outlook is held up by something that will last.
	const outstayed = 3
	rough := max(o.arrivals, o.waited-outstayed*o.alone)
	if o.rivals >= o.seats {
		// The oldest rival is the unluckiest, and has waited about twice the median.
		rough = max(rough, o.backlog/2)
	}
	return rough
}

// timeToGather returns the seconds until enough players will have come for every need, given the lineup's present wait.
// least is the time before which that is not to be expected at all.
func (s *Estimator) timeToGather(e *model.Entry, wait, now time.Duration) (gathered, least float64) {
	v := &s.survey
	crowd, crowdUntil := s.policy.Crowd(e, now)
	least = math.Inf(1)
	for i, at := range v.grid {
		if i == 0 || v.asks {
			s.wanted(e, wait+at)
		}
		v.wanted[anyPlayers] = v.sizes.Players
		if now+at < crowdUntil {
			v.wanted[anyPlayers] = max(crowd, v.sizes.Players)
		}
		slowest, drought := s.slowestNeed(e, i, now)
		if math.IsInf(least, 1) && !math.IsInf(slowest, 1) {
			least = max(v.grid[max(0, i-1)], drought).Seconds()
		}
		if i == gridSize-1 || slowest <= v.grid[i+1].Seconds() {
			return max(slowest, at.Seconds(), least), least
		}
	}
	return math.Inf(1), least
}

// slowestNeed returns the seconds that the slowest need takes under the limits at a time of the grid, and the longest drought.
func (s *Estimator) slowestNeed(e *model.Entry, step int, now time.Duration) (slowest float64, drought time.Duration) {
	v := &s.survey
	drought = s.silence(now)
	for n := range v.needs {
		need, missing, arrived := &v.needs[n], v.wanted[n]-v.needs[n].own, 0
		for i := range step + 1 {
			missing, arrived = missing-need.waiting[i], arrived+need.arrived[i]
		}
		if n == anyPlayers { // the search has found no match among those who wait
			missing = max(missing, 1)
		}
		if missing > 0 {
			// The median time for n arrivals is about that of n - 1/3 at their mean pace.
			rate := s.rateAt(e, step, now) * float64(arrived) / float64(max(1, v.sampled))
			slowest, drought = max(slowest, (float64(missing)-1.0/3)/rate), max(drought, need.drought(now))
		}
	}
	return slowest, drought
}

// rateAt returns how many players a second come near enough to a ticket's rating, at a time of the grid.
func (s *Estimator) rateAt(e *model.Entry, step int, now time.Duration) float64 {
	v, ratings := &s.survey, &s.traffic.Ratings
	if v.known == 0 {
		v.overall = min(s.traffic.Rate(now, s.shortestStretch()), v.mostRate) / float64(max(1, len(ratings.Sorted())))
	}
	for ; v.known <= step; v.known++ {
		// A match need not be centred on the ticket: in a duel the whole span counts on both sides.
		reach := (0.5 + 1/float64(s.judge.Seats)) * s.policy.Span(e, e.Wait(now)+v.grid[v.known])
		near := ratings.Between(e.Rating-reach, e.Rating+reach)
		v.reach[v.known], v.rate[v.known] = reach, 0
		if near >= evidence+indicator.Of[int](e.Place.Since < now) { // one that has waited is among them itself
			v.rate[v.known] = v.overall * float64(near)
		}
	}
	return v.rate[step]
}

// shortestStretch is the least time over which a rate is measured. A handful who come together are no rush.
func (s *Estimator) shortestStretch() time.Duration {
	const handful = 16
	if s.traffic.Arrivals() < handful {
		return max(s.tick(), time.Second)
	}
	return s.tick()
}

// countNeighbours asks how those who wait nearby serve the needs.
func (s *Estimator) countNeighbours(e *model.Entry, o *outlook, now time.Duration) {
	v := &s.survey
	v.sources, _ = s.pool.Partitions(e, v.sources[:0])
	if len(v.sources) == 0 {
		return
	}
	x := slices.MaxFunc(v.sources, func(a, b *pool.Index) int { return a.Players - b.Players })
	below, above := x.Around(e)
	for side, p := range [...]pool.Position{below, above} {
		step := 0
		for left := surveyLimit + surveyFactor*s.judge.Seats; left > 0 && x.Holds(p); left-- {
			other := x.At(p).Entry
			distance := math.Abs(other.Rating - e.Rating)
			if distance > o.width || !v.asks && o.flanks[side][2] >= o.seats {
				break
			}
			for step < v.known && distance > v.reach[step] {
				step++
			}
			s.countNeighbour(e, other, o, side, step, now)
			p = x.Next(p, side == 1)
		}
	}
}

// countNeighbour counts one who is near enough in rating from a step of the grid on.
func (s *Estimator) countNeighbour(e, other *model.Entry, o *outlook, side, step int, now time.Duration) {
	v, c := &s.survey, s.contactWith(other)
	for n := 0; n < len(v.needs) && c.opensIn[anyPlayers] < model.Never; n++ {
		players, in := s.serves(other, &c, n, now)
		v.needs[n].waiting[max(step, v.step(in))] += players
	}
	if seconds(c.opensIn[anyPlayers]) > o.alone {
		return
	}
	size, wait, distance := float64(other.Size()), other.Wait(now).Seconds(), math.Abs(other.Rating-e.Rating)
	for i, part := range flankParts {
		if distance <= part*o.width {
			o.flanks[side][i] += size
		}
	}
	if step == v.known {
		return
	}
	o.players, o.oldest = o.players+size, max(o.oldest, wait)
	if v.asks && other.Kind() == e.Kind() && other.Before(e) {
		o.rivals, o.backlog = o.rivals+size, max(o.backlog, wait-o.waited)
	}
}

var flankParts = [...]float64{0.25, 0.5, 1}

// signs describes the outlook to the model, in units of alone and width.
func (o *outlook) signs(e *model.Entry, p Prospect, rough, tick float64) Signs {
	// Beyond these, more makes no difference.
	const shortest, longest, stalest = 0.01, 3, 10
	unit := o.alone + tick
	span := func(seconds float64) float64 { return math.Log(max(shortest, min((seconds+tick)/unit, longest))) }
	age := func(seconds float64) float64 { return math.Log1p(min(seconds/unit, stalest)) }
	signs := append(make([]float64, 0, SignCount), 1, tick/(tick+rough),
		span(rough), span(o.arrivals), span(seconds(p.LegalIn)), span(seconds(p.DueIn)),
		age(o.waited), age(o.oldest), age(o.backlog),
		math.Log1p(o.rivals/o.seats), math.Log1p(o.players/o.seats), math.Log(float64(e.Price)),
		indicator.Of[float64](p.Short), indicator.Of[float64](p.LegalIn == 0), indicator.Of[float64](e.Elsewhere))
	for i, part := range flankParts {
		below, above := min(o.flanks[0][i], o.seats), min(o.flanks[1][i], o.seats)
		signs = append(signs, max(below, above)/(part*o.seats), min(below, above)/(part*o.seats))
	}
	return Signs(signs)
}
