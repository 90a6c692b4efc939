package matcher_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
)

const (
	second = time.Second
	tick   = 100 * time.Millisecond
)

var (
	anyGap    = flat(math.Inf(1))
	mobaRoles = []string{"top", "bot", "mid", "jungle", "support"}
	weights   = map[string]float64{"top": 0.3, "bot": 0.2, "mid": 0.2, "jungle": 0.2, "support": 0.1}
)

func flat(limit float64) matcher.Curve { return matcher.Curve{{Limit: limit}} }

func rising(from, to float64, over time.Duration) matcher.Curve {
	return matcher.Curve{{Limit: from}, {Wait: over, Limit: to}}
}

// open returns rules that set no limits.
func open(teams ...int) matcher.Rules {
	return matcher.Rules{Teams: teams, RatingGap: anyGap, Tick: tick, MaxWait: 180 * second}
}

func gapped(gap matcher.Curve, teams ...int) matcher.Rules {
	r := open(teams...)
	r.RatingGap = gap
	return r
}

func mobaRules() matcher.Rules {
	r := gapped(rising(60, 660, 120*second), 5, 5)
	r.Roles, r.TeamGap, r.TierGap, r.PartyGap = mobaRoles, rising(25, 145, 120*second), flat(2), rising(1, 4, 180*second)
	return r
}

// ticket returns a ticket whose players are named id, id+1, id+2 and so on.
func ticket(id string, ratings ...float64) matcher.Ticket {
	t := matcher.Ticket{ID: id}
	for i, rating := range ratings {
		p := matcher.Player{ID: id, Rating: rating}
		if i > 0 {
			p.ID = fmt.Sprintf("%s+%d", id, i)
		}
		t.Players = append(t.Players, p)
	}
	return t
}

func partyOf(id string, size int, rating float64) matcher.Ticket {
	return ticket(id, slices.Repeat([]float64{rating}, size)...)
}

func playing(id string, rating float64, roles ...string) matcher.Ticket {
	t := ticket(id, rating)
	t.Players[0].Roles = roles
	return t
}

func weighted(random *rand.Rand, shares ...int) int {
	n := random.IntN(100)
	for i, share := range shares {
		n -= share
		if n < 0 {
			return i
		}
	}
	return len(shares) - 1
}

// mobaTicket is mostly a solo player, who mostly takes two roles and seldom support.
func mobaTicket(random *rand.Rand, id string) matcher.Ticket {
	t := partyOf(id, 1+weighted(random, 60, 22, 10, 3, 5), 1500+300*random.NormFloat64())
	var taken []int
	for i := range t.Players {
		first := weighted(random, 20, 22, 28, 17, 13)
		for slices.Contains(taken, first) {
			first = random.IntN(len(mobaRoles))
		}
		taken = append(taken, first)
		p := &t.Players[i]
		p.Rating = math.Round(p.Rating + 60*random.NormFloat64())
		p.Tier, p.Roles = min(5, max(0, int(p.Rating-600)/300)), []string{mobaRoles[first]}
		for _, step := range random.Perm(4)[:[]int{0, 1, 4}[weighted(random, 20, 65, 15)]] {
			p.Roles = append(p.Roles, mobaRoles[(first+1+step)%len(mobaRoles)])
		}
	}
	return t
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// queue is a matcher with a clock.
type queue struct {
	*matcher.Matcher
	tb  testing.TB
	now time.Duration
}

func newQueue(tb testing.TB, rules matcher.Rules, tickets ...matcher.Ticket) *queue {
	tb.Helper()
	m, err := matcher.New(rules)
	if err != nil {
		tb.Fatal(err)
	}
	q := &queue{Matcher: m, tb: tb}
	q.join(tickets...)
	return q
}

func (q *queue) join(tickets ...matcher.Ticket) {
	for _, t := range tickets {
		if _, err := q.Join(t, q.now); err != nil {
			q.tb.Fatal(err)
		}
	}
}

func (q *queue) tick() matcher.Outcome {
	q.now += tick
	return q.Tick(q.now)
}

// only ticks once and returns the one match that forms.
func (q *queue) only() matcher.Match {
	q.tb.Helper()
	matches := q.tick().Matches
	if len(matches) != 1 {
		q.tb.Fatalf("at %v got %d matches, want 1: %+v", q.now, len(matches), matches)
	}
	return matches[0]
}

// nothingUntil ticks up to a time, and wants nothing to happen.
func (q *queue) nothingUntil(end time.Duration) {
	q.tb.Helper()
	for q.now < end {
		if out := q.tick(); len(out.Matches)+len(out.Expired) > 0 {
			q.tb.Fatalf("at %v got %+v, want nothing until %v", q.now, out, end)
		}
	}
}

// first ticks until a match forms.
func (q *queue) first() matcher.Match {
	q.tb.Helper()
	for {
		if out := q.tick(); len(out.Matches) > 0 {
			return out.Matches[0]
		} else if q.Len() == 0 {
			q.tb.Fatal("everybody expired")
		}
	}
}

// ticketsOf returns the sorted ids of the teams' tickets.
func ticketsOf(teams ...matcher.Team) []string {
	var ids []string
	for _, team := range teams {
		for _, seat := range team.Seats {
			ids = append(ids, seat.Ticket)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func wantTickets(tb testing.TB, m matcher.Match, want ...string) {
	tb.Helper()
	if got := ticketsOf(m.Teams...); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		tb.Fatalf("the match holds %v, want %v", got, want)
	}
}

// inEveryOrder calls try with each permutation of the tickets.
func inEveryOrder(tickets []matcher.Ticket, try func([]matcher.Ticket)) {
	var permute func(n int)
	permute = func(n int) {
		if n == len(tickets) {
			try(tickets)
		}
		for i := n; i < len(tickets); i++ {
			tickets[n], tickets[i] = tickets[i], tickets[n]
			permute(n + 1)
			tickets[n], tickets[i] = tickets[i], tickets[n]
		}
	}
	permute(0)
}

// configured returns the rules of a queue as a config file has it.
func configured(tb testing.TB, queue string) matcher.Rules {
	tb.Helper()
	cfg, err := config.Parse([]byte("queues: {q: " + queue + "}"))
	if err != nil {
		tb.Fatal(err)
	}
	return cfg.Queues["q"].Rules
}

// having returns the ticket with one more attribute.
func having(t matcher.Ticket, name string, values ...string) matcher.Ticket {
	attributes := map[string][]string{name: values}
	maps.Copy(attributes, t.Attributes)
	t.Attributes = attributes
	return t
}

// expireAll ticks until nobody waits, and wants no match to form.
func (q *queue) expireAll() {
	q.tb.Helper()
	for q.Len() > 0 {
		if matches := q.tick().Matches; len(matches) > 0 {
			q.tb.Fatalf("at %v got %s, want no match", q.now, describeMatch(matches[0]))
		}
	}
}
