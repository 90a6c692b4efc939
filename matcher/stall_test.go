package matcher_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/muster/muster/matcher"
)

// Other queues are answered between two slices or two joins, so neither may do much. These tests count steps,
// of about 50 ns each, and the stall benchmark in package integration measures the time.
const (
	mostPerSlice = 100_000
	mostPerJoin  = 40_000
	// In a flood, most joins get their ETA with no search at all.
	meanPerJoin = 200
)

// joinCheaply joins tickets, and bounds the work of each and of all.
func (q *queue) joinCheaply(tickets []matcher.Ticket) {
	q.tb.Helper()
	for _, t := range tickets {
		before := q.JoinWork()
		q.join(t)
		if steps := q.JoinWork() - before; steps > mostPerJoin {
			q.tb.Fatalf("%s took %d steps to join", t.ID, steps)
		}
	}
	if q.JoinWork() > meanPerJoin*len(tickets) {
		q.tb.Fatalf("%d joins took %d steps", len(tickets), q.JoinWork())
	}
}

// tickCheaply plays up to so many slices of a tick, bounds the work of each, and wants some matches of them.
func (q *queue) tickCheaply(wantMatches, slices int, afterSlice func()) {
	q.tb.Helper()
	q.now += tick
	q.StartTick(q.now)
	matches := 0
	for slice := 0; slice < slices && q.Ticking(); slice++ {
		matches += len(q.Continue().Matches)
		if q.SliceWork() > mostPerSlice {
			q.tb.Fatalf("slice %d took %d steps", slice, q.SliceWork())
		}
		afterSlice()
	}
	if matches < wantMatches {
		q.tb.Fatalf("%d slices gave %d matches, want %d", slices, matches, wantMatches)
	}
}

// slowScript allows everything, and says that each call took so many of its own steps, of about 10 ns each.
type slowScript struct {
	ownRules
	steps *int
}

func (s slowScript) Steps() int { return *s.steps }

func TestAScriptTooSlowToAskPromisesNoMatch(t *testing.T) {
	steps, rules := 0, open(1, 1)
	rules.Script = slowScript{steps: &steps, ownRules: ownRules{allows: func(_, _ *matcher.Group, _ matcher.Relation) (bool, error) {
		steps += 200_000
		return false, nil
	}}}
	q := newQueue(t, rules, equals(3)...)
	if got, _ := q.WaitingOn("p0", q.now); got.Code != matcher.NeedsScript {
		t.Errorf("before its first turn a ticket is told %+v", got)
	}
}

func TestASlowScriptStallsNobody(t *testing.T) {
	const scriptStepsPerStep = 5
	for _, perCall := range []int{1000, 25_000, 200_000} {
		t.Run(fmt.Sprint(perCall), func(t *testing.T) {
			steps, rules := 0, open(5, 5)
			rules.Script = slowScript{steps: &steps, ownRules: ownRules{allows: func(_, _ *matcher.Group, _ matcher.Relation) (bool, error) {
				steps += perCall
				return true, nil
			}}}
			q := newQueue(t, rules)
			// The script's own count is the check here, in case the matcher has overlooked a call.
			wantAtMost := func(most int) {
				if steps > most*scriptStepsPerStep+perCall {
					t.Fatalf("at %v the script took %d steps at a stretch", q.now, steps)
				}
				steps = 0
			}
			for _, solo := range makeTickets(100, "p", soloTicket) {
				q.join(solo)
				wantAtMost(mostPerJoin)
				q.WaitingOn(solo.ID, q.now)
				wantAtMost(mostPerJoin)
			}
			q.tickCheaply(10, 1000, func() { wantAtMost(mostPerSlice) })
		})
	}
}

func TestLongAvoidListsStallNobody(t *testing.T) {
	// Among 2,000 there is hardly a hundred who all get on, so it is the work that is in question there.
	for players, matches := range map[int]int{2000: 0, 5000: 10} {
		t.Run(fmt.Sprint(players), func(t *testing.T) {
			q := newQueue(t, open(100))
			q.joinCheaply(makeTickets(players, "p", func(random *rand.Rand, id string) matcher.Ticket {
				solo := soloTicket(random, id)
				for len(solo.Avoid) < 50 {
					if other := fmt.Sprint("p", random.IntN(players)); other != id {
						solo.Avoid = append(solo.Avoid, other)
					}
				}
				return solo
			}))
			q.tickCheaply(matches, 80, func() {})
		})
	}
}

func TestTriosWhoAllTimeOutStallNobody(t *testing.T) {
	q := newQueue(t, configured(t, "{teams: [{count: 25, size: 4}], rating_gap: .inf, max_wait: 60s, on_timeout: start, min_players: 10}"))
	q.joinCheaply(makeTickets(10_000, "p", func(random *rand.Rand, id string) matcher.Ticket { return partyOf(id, 3, random.Float64()) }))
	q.now += 60 * second
	q.tickCheaply(400, 4000, func() {})
}

func TestManyMapsModesAndRegionsStallNobody(t *testing.T) {
	names := func(count int) (all []string) {
		for i := range count {
			all = append(all, fmt.Sprint(i))
		}
		return all
	}
	q := newQueue(t, configured(t, "{teams: [5, 5], rating_gap: .inf, latency_ms: 100, shared: [maps, modes]}"))
	q.joinCheaply(makeTickets(500, "p", func(random *rand.Rand, id string) matcher.Ticket {
		solo := having(having(soloTicket(random, id), "maps", names(30)...), "modes", names(8)...)
		solo.Players[0].LatencyMS = map[string]float64{}
		for _, region := range names(15) {
			solo.Players[0].LatencyMS[region] = 100 * random.Float64()
		}
		return solo
	}))
	q.tickCheaply(50, 50, func() {})
}

// Each new start must not give the sleeping tickets more steps, ahead of the newcomers.
func TestATickThatOverrunsStillEnds(t *testing.T) {
	q := newQueue(t, configured(t, "{teams: [2, 2], roles: [a, b], rating_gap: 100}"), makeTickets(5000, "p", func(_ *rand.Rand, id string) matcher.Ticket {
		return playing(id, 1500, "a")
	})...)
	q.tick()
	q.now += second
	q.StartTick(q.now)
	for slice := 0; q.Ticking(); slice++ {
		if slice == 50 {
			t.Fatal("the tick has not ended")
		}
		if slice%5 == 0 {
			q.now += tick
			q.StartTick(q.now)
		}
		q.Continue()
	}
}
