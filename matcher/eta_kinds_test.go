package matcher_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

// assertShorter compares the ETAs given to two kinds of ticket, after checking that their real waits differ that way.
func assertShorter(t *testing.T, joins []etaJoin, quick func(matcher.Ticket) bool) {
	t.Helper()
	fast := slices.DeleteFunc(slices.Clone(joins), func(j etaJoin) bool { return !quick(j.ticket) })
	slow := slices.DeleteFunc(slices.Clone(joins), func(j etaJoin) bool { return quick(j.ticket) })
	for name, of := range map[string]func(etaJoin) time.Duration{"wait": actualWait, "ETA": givenETA} {
		if short, long := medianOf(fast, of), medianOf(slow, of); 3*short > 2*long {
			t.Errorf("the median %s is %v for the quick kind and %v for the rest", name, short, long)
		}
	}
}

func inRole(role string) matcher.Ticket {
	return matcher.Ticket{Players: []matcher.Player{{Rating: 1500, Roles: []string{role}}}}
}

func dungeonRules() matcher.Rules {
	rules := etaRules(3)
	rules.Roles, rules.MaxWait = []string{"tank", "dps", "dps"}, 20*time.Second
	return rules
}

func fewTanks(random *rand.Rand) matcher.Ticket {
	if random.IntN(4) == 0 {
		return inRole("tank")
	}
	return inRole("dps")
}

func TestAScarceRoleSeesAShorterWait(t *testing.T) {
	joins := newETAQueue(t, dungeonRules()).play(1000, 3, fewTanks)
	assertShorter(t, joins, func(t matcher.Ticket) bool { return t.Players[0].Roles[0] == "tank" })
	assertTrueETAs(t, joins, 0.6)
}

func TestAScarceRoleSeesAShorterWaitFromCold(t *testing.T) {
	q := newETAQueue(t, dungeonRules())
	for range 6 {
		q.join(inRole("dps"))
		q.pass(time.Second)
	}
	if tank, dps := q.Estimate(inRole("tank"), q.now), q.Estimate(inRole("dps"), q.now); tank > q.rules.Tick || dps < 5*time.Second {
		t.Errorf("with only dps waiting, a tank has the ETA %v and a dps %v", tank, dps)
	}
}

func TestAFloodOfJoinsStillTellsRolesApart(t *testing.T) {
	q := newETAQueue(t, dungeonRules())
	q.play(1000, 3, fewTanks)
	for range 300 {
		q.join(inRole("dps"))
	}
	if tank, dps := q.join(inRole("tank")), q.join(inRole("dps")); 3*tank > dps {
		t.Errorf("a tank has the ETA %v and a dps %v", tank, dps)
	}
}

func TestARarePartySizeSeesALongerWait(t *testing.T) {
	rules := etaRules(3, 3)
	rules.PartyGap = matcher.Curve{{Limit: 0}}
	joins := newETAQueue(t, rules).play(2000, 5, func(random *rand.Rand) matcher.Ticket {
		ticket := bellRated(random)
		if random.IntN(30) == 0 {
			ticket.Players = slices.Repeat(ticket.Players, 3)
		}
		return ticket
	})
	assertShorter(t, joins, func(t matcher.Ticket) bool { return len(t.Players) == 1 })
}

func inRegions(latency map[string]float64) matcher.Ticket {
	return matcher.Ticket{Players: []matcher.Player{{Rating: 1500, LatencyMS: latency}}}
}

func TestAQuietRegionOrAttributeSeesALongerWait(t *testing.T) {
	regions, builds := etaRules(4), etaRules(4)
	regions.LatencyMS, builds.Shared = matcher.Curve{{Limit: 50}}, []string{"build"}
	for _, rules := range []matcher.Rules{regions, builds} {
		q := newETAQueue(t, rules)
		joins := q.play(2000, 5, func(random *rand.Rand) matcher.Ticket {
			group := strconv.FormatBool(random.IntN(10) > 0)
			ticket := inRegions(map[string]float64{group: 20})
			ticket.Attributes = map[string][]string{"build": {group}}
			return ticket
		})
		assertShorter(t, joins, func(t matcher.Ticket) bool { return t.Attributes["build"][0] == "true" })
		assertTrueETAs(t, joins, 0.8)
		before := q.Estimate(joins[0].ticket, q.now)
		if _, err := q.SetRules(rules, q.now); err != nil || q.Estimate(joins[0].ticket, q.now) != before {
			t.Errorf("the same rules again changed the ETA from %v, with the error %v", before, err)
		}
		if eta := q.Estimate(ratedAt(1500), q.now); eta > time.Second {
			t.Errorf("a bare rating has the ETA %v, want that of the busy group", eta)
		}
	}
}

func TestETAWaitsForARegionToOpen(t *testing.T) {
	rules := etaRules(1, 1)
	rules.LatencyMS = matcher.Curve{{Limit: 50}, {Wait: 100 * time.Second, Limit: 150}}
	q := newETAQueue(t, rules)
	q.play(300, 1, func(*rand.Rand) matcher.Ticket { return inRegions(map[string]float64{"eu": 20}) })
	for _, latency := range []map[string]float64{{"eu": 80}, {"deserted": 10, "eu": 80}} {
		if eta := q.Estimate(inRegions(latency), q.now); eta < 25*time.Second || eta > 45*time.Second {
			t.Errorf("%v has the ETA %v, want about the 30s until eu opens", latency, eta)
		}
	}
}

func TestETAGrowsForTicketsThatCannotMeet(t *testing.T) {
	q := newETAQueue(t, etaRules(1, 1))
	avoiding := ratedAt(1500)
	avoiding.Avoid = []string{"1-0"}
	q.join(avoiding)
	q.join(ratedAt(1500))
	q.pass(30 * time.Second)
	if eta, _ := q.ETA("0", q.now); eta < 10*time.Second {
		t.Errorf("the ETA is %v after 30s beside the only other player", eta)
	}
}

func TestEstimateOfWhatCouldNeverBeSeated(t *testing.T) {
	q := newETAQueue(t, dungeonRules())
	q.play(100, 3, fewTanks)
	crowd := matcher.Ticket{Players: make([]matcher.Player, 4)}
	for _, ticket := range []matcher.Ticket{{}, inRole("bard"), ratedAt(math.NaN()), crowd} {
		if eta := q.Estimate(ticket, q.now); eta != q.rules.MaxWait {
			t.Errorf("%+v has the ETA %v", ticket, eta)
		}
	}
}

// Rules change under way, and times and ratings go to extremes.
func TestETAsStayWithinDeadlines(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		q := newETAQueue(t, oddRules(random))
		for range 300 {
			ticket := inRegions(map[string]float64{"a": 20, strconv.Itoa(random.IntN(3)): 90})
			ticket.Attributes = map[string][]string{"map": []string{strconv.Itoa(random.IntN(3)), "3"}[:1+random.IntN(2)]}
			ticket.Players[0].Rating = oneOfThese(random, 0, 1e-300, -1e15, 1e15, 1500, 1500*random.Float64())
			q.join(ticket)
			q.pass(oneOfThese(random, 0, 0, time.Millisecond, q.rules.Tick, 10*q.rules.Tick))
			switch id := random.IntN(len(q.joins)); random.IntN(50) {
			case 0:
				q.rules = oddRules(random)
				if _, err := q.SetRules(q.rules, q.now); err != nil {
					t.Fatal(err)
				}
			case 1, 2, 3:
				q.Leave(strconv.Itoa(id))
			case 4, 5:
				for _, b := range q.Bands(q.now) {
					if b.ETA <= 0 || b.ETA > q.rules.MaxWait || !(b.From < b.To) || math.IsInf(b.To-b.From, 0) {
						t.Fatalf("seed %d: band %+v", seed, b)
					}
				}
			default:
				if eta, _ := q.ETA(strconv.Itoa(id), q.now); eta < 0 || eta > max(0, q.joins[id].at+q.rules.MaxWait-q.now) {
					t.Fatalf("seed %d: ticket %d has the ETA %v", seed, id, eta)
				}
			}
		}
	}
}

func oneOfThese[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func oddRules(random *rand.Rand) matcher.Rules {
	const decade = 10 * 365 * 24 * time.Hour
	unlimited := math.Inf(1)
	rules := matcher.Rules{
		Teams:      oneOfThese(random, []int{1}, []int{1, 1}, []int{2, 2}, []int{30}),
		RatingGap:  oneOfThese(random, matcher.Curve{{}}, matcher.Curve{{Limit: unlimited}}, matcher.Curve{{Limit: 1}, {Wait: time.Second, Limit: unlimited}}, matcher.Curve{{}, {Wait: decade, Limit: 1e15}}),
		LatencyMS:  oneOfThese(random, nil, matcher.Curve{{Limit: 10}, {Wait: time.Second, Limit: 100}}),
		Shared:     oneOfThese(random, nil, []string{"map"}),
		LoadFactor: oneOfThese(random, 0, 0, 5, 1e12),
		Tick:       oneOfThese(random, time.Millisecond, time.Second),
		MaxWait:    oneOfThese(random, time.Millisecond, 1234*time.Millisecond, time.Minute, decade),
	}
	if random.IntN(3) == 0 {
		rules.Roles = slices.Repeat([]string{"any"}, rules.Teams[0])
	}
	if random.IntN(3) == 0 {
		rules.OnTimeout, rules.MinPlayers = matcher.Start, len(rules.Teams)
	}
	return rules
}
