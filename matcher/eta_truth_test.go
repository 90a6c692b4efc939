package matcher_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

// These are about ETAs where the traffic so far is a poor guide.

const builtInDuel = "teams: [1, 1], rating_gap: {0s: 50, 60s: 650}"

func wantNear(t *testing.T, what string, got, want time.Duration) {
	t.Helper()
	if (got - want).Abs() > want/5+tick {
		t.Errorf("%s is %v, want near %v", what, got, want)
	}
}

func TestAFreshQueueTellsWhenItsGapWillHaveWidened(t *testing.T) {
	q := newETAQueue(t, configured(t, "{"+builtInDuel+"}"))
	for _, rating := range []float64{1200, 1400, 1600, 1800} {
		q.join(ratedAt(rating))
		q.pass(tick)
	}
	q.pass(time.Minute)
	for i, j := range q.joins[1:] {
		if j.eta < 14*second { // the gap admits 200 after 15 s
			t.Errorf("join %d was told %v", i+1, j.eta)
		}
		wantNear(t, fmt.Sprint("the ETA of join ", i+1), j.eta, j.wait)
	}
}

func TestOneQuickMatchPromisesNothingToAnOutlier(t *testing.T) {
	q := newETAQueue(t, configured(t, "{"+builtInDuel+"}"))
	for _, rating := range []float64{1500, 1520} {
		q.join(ratedAt(rating))
		q.pass(2 * second)
	}
	if eta := q.join(ratedAt(9000)); eta != q.rules.MaxWait || !q.joins[0].matched {
		t.Errorf("the ETA is %v, after a match: %v", eta, q.joins[0].matched)
	}
}

func TestAnETAReadsTheGapAtTheWaitThatCounts(t *testing.T) {
	for widenBy, least := range map[string]time.Duration{"oldest": 0, "newest": 45 * second} {
		q := newETAQueue(t, configured(t, "{"+builtInDuel+", max_wait: 600s, widen_by: "+widenBy+"}"))
		q.join(ratedAt(1500))
		q.pass(100 * second)
		eta := q.join(ratedAt(2000))
		q.pass(100 * second)
		if eta < least {
			t.Errorf("by the %s the ETA is %v", widenBy, eta)
		}
		wantNear(t, "the ETA by the "+widenBy, eta, q.joins[1].wait)
	}
}

func TestAnETAGrowsThroughADrought(t *testing.T) {
	const drought = 8 * time.Minute
	for name, rules := range map[string]string{
		"role":  "teams: [3], roles: [tank, dps, dps]",
		"count": "teams: [3], rules: [{count: {attribute: class, in: [tank]}, min: 1, max: 1}]",
		"team":  "teams: [{size: 1, require: [{attribute: class, in: [tank]}]}, {size: 2, require: [{attribute: class, in: [dps]}]}]",
	} {
		t.Run(name, func(t *testing.T) {
			q := newETAQueue(t, configured(t, "{"+rules+", rating_gap: 500, max_wait: 1h, tick: 1s}"))
			player := func(role string) matcher.Ticket { return having(inRole(role), "class", role) }
			play := func(span time.Duration, roles ...string) {
				for end := q.now + span; q.now < end; q.pass(25 * second) {
					for _, role := range roles {
						q.join(player(role))
					}
				}
			}
			play(20*time.Minute, "dps", "dps", "tank")
			before := q.Estimate(player("dps"), q.now)
			play(drought, "dps", "dps")
			if eta := q.join(player("dps")); eta < drought || before > time.Minute {
				t.Errorf("the ETA went from %v to %v", before, eta)
			}
			if eta := q.join(player("tank")); eta > q.rules.Tick {
				t.Errorf("a tank is told %v", eta)
			}
		})
	}
}

const horror = `{rating_gap: 500, max_wait: 30s, tick: 500ms, teams: [
	{name: killer, size: 1, require: [{attribute: side, in: [killer]}]},
	{name: survivors, size: 4, require: [{attribute: side, in: [survivor]}]}]}`

func TestAKillerAndASurvivorAreToldDifferentWaits(t *testing.T) {
	// A match needs one killer in five. Whichever side has more than its share waits.
	for scarce, killersPercent := range map[string]int{"killer": 12, "survivor": 35} {
		t.Run(scarce, func(t *testing.T) {
			q := newETAQueue(t, configured(t, horror))
			joins := q.play(400, 1, func(random *rand.Rand) matcher.Ticket {
				return having(ratedAt(1500), "side", []string{"killer", "survivor"}[weighted(random, killersPercent, 100)])
			})
			assertShorter(t, joins, func(t matcher.Ticket) bool { return t.Attributes["side"][0] == scarce })
		})
	}
}

func TestATicketWhoseTermsNobodyMeetsIsNotToldTheUsualWait(t *testing.T) {
	q := newETAQueue(t, etaRules(1, 1))
	q.play(300, 5, bellRated)
	picky := ratedAt(1500)
	picky.Require = []matcher.Requirement{{Condition: matcher.Condition{Attribute: "platform", In: []string{"handheld"}}}}
	if eta := q.Estimate(picky, q.now); eta != q.rules.MaxWait {
		t.Errorf("the ETA is %v", eta)
	}
	picky.Require[0].Until = 30 * second
	eta := q.join(picky)
	q.play(300, 5, bellRated)
	if wait := q.joins[300].wait; eta < wait-second || eta > 3*wait/2 {
		t.Errorf("with terms that lapse the ETA is %v and the wait %v", eta, wait)
	}
}

// A new leader gets the waiting tickets all at once, which says nothing about how often players come.
func TestETAsAreSoundAfterAFailover(t *testing.T) {
	q := newQueue(t, configured(t, "{"+builtInDuel+"}"))
	q.now = time.Hour
	waited := 10 * second
	for i := range 40 {
		// They lie in pairs 400 apart, which the gap admits after 35 s. The pairs are out of each other's reach.
		place := matcher.Place{Joined: q.now - waited, Order: uint64(i), Since: q.now - waited}
		if _, err := q.JoinAt(ticket(fmt.Sprint("p", i), float64(i/2*2000+i%2*400)), place, q.now); err != nil {
			t.Fatal(err)
		}
	}
	q.nothingUntil(q.now + tick)
	if eta := q.Estimate(ticket("between", 11_200), q.now); eta != 180*second {
		t.Errorf("a player whom nobody can reach is told %v", eta)
	}
	asked := q.now
	eta, _ := q.ETA("p20", q.now)
	for !slices.ContainsFunc(q.tick().Matches, func(m matcher.Match) bool { return slices.Contains(ticketsOf(m.Teams...), "p20") }) {
		if q.Len() == 0 {
			t.Fatal("p20 expired")
		}
	}
	wantNear(t, "a recovered ticket's ETA", eta, q.now-asked)
}

func TestARefusedTicketIsToldMaxWaitInABusyQueue(t *testing.T) {
	q := newETAQueue(t, etaRules(1, 1))
	q.play(300, 5, bellRated)
	selfish := ticket("ana", 1500)
	selfish.Avoid = []string{"ana"}
	for _, refused := range []matcher.Ticket{partyOf("duo", 2, 1500), selfish} {
		if eta := q.Estimate(refused, q.now); q.Check(refused) == nil || eta != q.rules.MaxWait {
			t.Errorf("%s is told %v", refused.ID, eta)
		}
	}
}

func TestANewcomerInAnOldTicketsRangeIsToldOfTheNextTick(t *testing.T) {
	q := newQueue(t, configured(t, "{"+builtInDuel+"}"), ticket("old", 1500))
	q.skipTo(100 * second)
	q.join(ticket("new", 1800))
	if got, _ := q.WaitingOn("new", q.now); got.Code != matcher.NeedsTick {
		t.Errorf("it waits on %+v", got)
	}
	q.only()
}

func TestAFreshQueueTellsWhenAShortMatchWillForm(t *testing.T) {
	rules := configured(t, `{teams: [{count: 2, size: 4, min_size: {45s: 3, 90s: 0}}], size_gap: {90s: .inf}, rating_gap: 100}`)
	for _, c := range []struct {
		tickets []matcher.Ticket
		want    time.Duration
	}{
		{[]matcher.Ticket{ticket("alone", 0)}, 90 * second},
		{[]matcher.Ticket{partyOf("a", 3, 0), partyOf("b", 3, 0)}, 45 * second},
	} {
		q := newQueue(t, rules, c.tickets...)
		if eta, _ := q.ETA(c.tickets[0].ID, q.now); (eta - c.want).Abs() > second {
			t.Errorf("%s is told %v, want %v", c.tickets[0].ID, eta, c.want)
		}
	}
}
