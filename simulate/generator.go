package simulate

import (
	"container/heap"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/muster/muster/codec"
)

const (
	// Friends' ratings differ: each is up to this share of the population from the party's centre.
	partySpread = 0.1
	// A player's latency to the home region is the least plus a random part with this mean.
	leastLatencyMS, meanLastMileMS = 10, 12
)

// generator draws one run of a [Traffic].
type generator struct {
	Traffic
	// queues are in alphabetical order, so that the traffic is the same whichever of them is measured.
	queues                             []string
	random                             *rand.Rand
	roles, regions, requireSame        namedShares
	countedAttributes                  []string
	ticketAttributes, playerAttributes []drawnAttribute
	lowest, highest                    float64
	tickets, players                   int
}

type namedShares struct {
	names  []string
	shares []float64
}

func inOrder(shares map[string]float64) namedShares {
	ordered := namedShares{names: slices.Sorted(maps.Keys(shares))}
	for _, name := range ordered.names {
		ordered.shares = append(ordered.shares, shares[name])
	}
	return ordered
}

func newGenerator(traffic Traffic, queue string) *generator {
	return &generator{
		Traffic:           traffic,
		queues:            slices.Compact(slices.Sorted(slices.Values(append([]string{queue}, traffic.Also...)))),
		random:            rand.New(rand.NewPCG(traffic.Seed, 0)),
		roles:             inOrder(traffic.Roles),
		regions:           inOrder(traffic.Regions),
		requireSame:       inOrder(traffic.RequireSame),
		countedAttributes: slices.Sorted(maps.Keys(traffic.Attributes)),
		ticketAttributes:  inDrawingOrder(traffic.TicketAttributes),
		playerAttributes:  inDrawingOrder(traffic.PlayerAttributes),
		lowest:            traffic.Ratings.quantile(0),
		highest:           traffic.Ratings.quantile(1),
	}
}

// run yields requests for twice Duration. The second half is there so that the last players
// of the first are not left to expire in an empty queue; a caller stops once they are done.
func (g *generator) run(yield func(timedRequest) bool) {
	var leaves leaveSchedule
	for atMS := range g.arrivals {
		for len(leaves) > 0 && leaves[0].atMS <= atMS {
			if !yield(heap.Pop(&leaves).(timedRequest)) {
				return
			}
		}
		join := g.ticket()
		queue := g.chooseQueues(join)
		if g.happens(g.Leavers) {
			patienceMS := int64(g.random.ExpFloat64() * float64(g.Patience.Milliseconds()))
			heap.Push(&leaves, timedRequest{atMS + patienceMS, codec.Request{Queue: queue, Body: &codec.Leave{Ticket: join.Ticket}}})
		}
		if !yield(timedRequest{atMS, codec.Request{Queue: queue, Body: join}}) {
			return
		}
	}
}

// arrivals yields the times of a Poisson process. It draws at the peak rate and thins that to the daily curve.
func (g *generator) arrivals(yield func(atMS int64) bool) {
	daily := g.Daily
	if len(daily) == 0 {
		daily = []float64{1}
	}
	meanPartySize := 0.0
	for i, share := range g.Parties {
		meanPartySize += float64(i+1) * share / sum(g.Parties)
	}
	peak, day := slices.Max(daily), g.Duration.Seconds()
	peakTicketRate := g.Rate / meanPartySize * peak / mean(daily)
	for second := g.random.ExpFloat64() / peakTicketRate; second < 2*day; second += g.random.ExpFloat64() / peakTicketRate {
		step, between := math.Modf(second / day * float64(len(daily)))
		before, after := daily[int(step)%len(daily)], daily[int(step+1)%len(daily)]
		if g.random.Float64()*peak < before+(after-before)*between && !yield(int64(second*1000)) {
			return
		}
	}
}

func (g *generator) ticket() *codec.Join {
	g.tickets++
	join := &codec.Join{Ticket: "t" + strconv.Itoa(g.tickets), Players: make([]codec.Player, 1+g.pick(g.Parties))}
	centre := g.random.Float64()
	for i := range join.Players {
		g.players++
		rank := centre
		if len(join.Players) > 1 {
			rank = reflectInto01(centre + partySpread*(2*g.random.Float64()-1))
		}
		rating := g.Ratings.quantile(rank)
		join.Players[i] = codec.Player{ID: "p" + strconv.Itoa(g.players), Rating: &rating, Tier: g.tier(rating)}
	}
	g.chooseRoles(join.Players)
	g.locate(join.Players)
	g.addAttributes(join)
	g.addTerms(join)
	return join
}

// chooseQueues returns the queue that a ticket joins, and may add all the others as its also.
func (g *generator) chooseQueues(join *codec.Join) string {
	if len(g.queues) == 1 {
		return g.queues[0]
	}
	own := g.random.IntN(len(g.queues))
	if g.happens(g.AlsoShare) {
		join.Also = slices.Concat(g.queues[:own], g.queues[own+1:])
	}
	return g.queues[own]
}

// happens draws no number for a share of zero, so that a feature which is off leaves the rest of the traffic as it is.
func (g *generator) happens(share float64) bool { return share > 0 && g.random.Float64() < share }

// reflectInto01 folds a value back at 0 and 1, which keeps an even spread even.
func reflectInto01(value float64) float64 { return 1 - math.Abs(1-math.Abs(value)) }

func (g *generator) tier(rating float64) *codec.Whole {
	tier := 0
	if rating > g.lowest {
		tier = min(g.Tiers-1, int(float64(g.Tiers)*(rating-g.lowest)/(g.highest-g.lowest)))
	}
	return new(codec.Whole(tier))
}

// chooseRoles gives friends different first choices, as they would agree among themselves.
func (g *generator) chooseRoles(party []codec.Player) {
	if len(g.roles.names) == 0 {
		return
	}
	unclaimed := slices.Clone(g.roles.shares)
	for i := range party {
		if sum(unclaimed) == 0 {
			copy(unclaimed, g.roles.shares)
		}
		choice, unlisted := g.pick(unclaimed), slices.Clone(g.roles.shares)
		unclaimed[choice] = 0
		for {
			party[i].Roles = append(party[i].Roles, g.roles.names[choice])
			unlisted[choice] = 0
			if len(party[i].Roles) == g.RoleChoices || sum(unlisted) == 0 {
				break
			}
			choice = g.pick(unlisted)
		}
	}
}

func (g *generator) locate(party []codec.Player) {
	if len(g.regions.names) == 0 {
		return
	}
	home := g.regions.names[g.pick(g.regions.shares)]
	for i := range party {
		lastMileMS := math.Round(leastLatencyMS + meanLastMileMS*g.random.ExpFloat64())
		party[i].LatencyMS = make(map[string]float64, len(g.regions.names))
		for _, region := range g.regions.names {
			party[i].LatencyMS[region] = lastMileMS + float64(g.Distance.Milliseconds())
		}
		party[i].LatencyMS[home] = lastMileMS
	}
}

// pick draws an index, each as often as its share.
func (g *generator) pick(shares []float64) (chosen int) {
	left := g.random.Float64() * sum(shares)
	for i, share := range shares {
		if share > 0 && left >= 0 {
			chosen = i
		}
		left -= share
	}
	return chosen
}

// leaveSchedule is a heap of the leaves to come, earliest first.
type leaveSchedule []timedRequest

func (s leaveSchedule) Len() int           { return len(s) }
func (s leaveSchedule) Less(i, j int) bool { return s[i].atMS < s[j].atMS }
func (s leaveSchedule) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *leaveSchedule) Push(leave any)    { *s = append(*s, leave.(timedRequest)) }

func (s *leaveSchedule) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}
