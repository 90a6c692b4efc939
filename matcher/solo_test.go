package matcher_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

func solos(ratings ...float64) (tickets []matcher.Ticket) {
	for i, rating := range ratings {
		tickets = append(tickets, ticket(fmt.Sprint("p", i), rating))
	}
	return tickets
}

func equals(count int) []matcher.Ticket {
	return solos(make([]float64, count)...)
}

func TestCurve(t *testing.T) {
	curve := matcher.Curve{{Wait: 10 * second, Limit: 20}, {Wait: 20 * second, Limit: 40}, {Wait: 60 * second, Limit: math.Inf(1)}}
	for wait, want := range map[time.Duration]float64{0: 20, 10: 20, 15: 30, 20: 40, 59: 40, 60: math.Inf(1), 999: math.Inf(1)} {
		if got := curve.At(wait * second); got != want { //nolint:durationcheck // the keys count seconds
			t.Errorf("At(%d s) = %v, want %v", wait, got, want)
		}
	}
	if got := matcher.Curve(nil).At(0); !math.IsInf(got, 1) {
		t.Errorf("a nil curve gives %v", got)
	}
}

func TestAPlayerNeverMeetsThemself(t *testing.T) {
	q := newQueue(t, open(1, 1), ticket("ana", 0))
	again := ticket("ana", 0)
	_, err := q.Join(again, q.now)
	wantFieldError(t, err, "ticket")
	again.ID = "other"
	again.Players[0].Rating = 1
	_, err = q.Join(again, q.now)
	wantFieldError(t, err, "players[0].id")
	q.nothingUntil(10 * second)
	q.join(ticket("bob", 0))
	wantTickets(t, q.only(), "ana", "bob")
}

func TestARefusedPartyLeavesNoTrace(t *testing.T) {
	q := newQueue(t, open(2, 2), ticket("duo+1", 0))
	_, err := q.Join(ticket("duo", 0, 0), q.now)
	wantFieldError(t, err, "players[1].id")
	q.Leave("duo+1")
	q.join(ticket("duo", 0, 0))
}

func TestExactlyEnoughPlayersMatch(t *testing.T) {
	q := newQueue(t, open(10), equals(10)...)
	if seats := q.only().Teams[0].Seats; len(seats) != 10 || q.Len() != 0 {
		t.Errorf("%d are seated and %d wait", len(seats), q.Len())
	}
}

func TestTheOldestChoosesFirst(t *testing.T) {
	q := newQueue(t, gapped(flat(10), 1, 1), ticket("oldest", 1000), ticket("older", 1015))
	q.nothingUntil(second)
	q.join(ticket("new", 1009))
	wantTickets(t, q.only(), "oldest", "new")
}

func TestEarlierGoesFirstAmongEquals(t *testing.T) {
	q := newQueue(t, open(3), append([]matcher.Ticket{ticket("high0", 5)}, equals(400)...)...)
	wantTickets(t, q.tick().Matches[0], "high0", "p0", "p1")
}

func TestAReturningTicketKeepsItsPlaceWithAFreshDeadline(t *testing.T) {
	q := newQueue(t, gapped(rising(0, 100, 100*second), 1, 1))
	q.now = 1000 * second
	q.join(ticket("a", 50))
	if _, err := q.JoinAt(ticket("back", 0), matcher.Place{Joined: 0, Since: q.now}, q.now); err != nil {
		t.Fatal(err)
	}
	q.join(ticket("closer", 49))
	wantTickets(t, q.only(), "back", "closer")
}

func TestLimitsAreInclusiveOnAnyScale(t *testing.T) {
	for _, c := range [][3]float64{{0.9, 1.1, 0.2}, {-1500, -1400, 100}, {1e12, 1e12 + 8, 8}, {1e-9, 3e-9, 2e-9}, {7, 7, 0}} {
		newQueue(t, gapped(flat(c[2]), 1, 1), solos(c[0], c[1])...).only()
		newQueue(t, gapped(flat(c[2]), 1, 1), solos(c[0], c[1]+c[2]/2+1e-6)...).nothingUntil(second)
	}
}

func TestWidenBy(t *testing.T) {
	for by, legal := range map[matcher.WidenBy]time.Duration{matcher.Oldest: 20 * second, matcher.Newest: 30 * second} {
		rules := gapped(rising(0, 100, 100*second), 1, 1)
		rules.WidenBy = by
		q := newQueue(t, rules, ticket("a", 0))
		q.nothingUntil(10 * second)
		q.join(ticket("b", 20))
		q.nothingUntil(legal - tick)
		q.first()
		if q.now > legal+20*second {
			t.Errorf("widen_by %d matched at %v", by, q.now)
		}
	}
}

func TestTeamsOfSolosAreBalanced(t *testing.T) {
	inEveryOrder(solos(1000, 1000, 1400, 1400), func(tickets []matcher.Ticket) {
		for _, team := range newQueue(t, open(2, 2), tickets...).only().Teams {
			if team.Rating != 1200 || team.WinChance != 0.5 {
				t.Fatalf("got %+v", team)
			}
		}
	})
	for _, teams := range [][]int{{50, 50}, {10, 30}, slices.Repeat([]int{4}, 25)} {
		var ratings []float64
		for _, team := range newQueue(t, open(teams...), makeTickets(100, "p", soloTicket)...).tick().Matches[0].Teams {
			ratings = append(ratings, team.Rating)
		}
		if gap := width(ratings); gap > 5 {
			t.Errorf("teams of %v differ by %v, among players who deviate by 50", teams, gap)
		}
	}
}

func starting(rules matcher.Rules, minPlayers int) matcher.Rules {
	rules.MaxWait, rules.OnTimeout, rules.MinPlayers = 20*second, matcher.Start, minPlayers
	return rules
}

func TestASlowRoomFillsBeforeItIsForced(t *testing.T) {
	q := newQueue(t, starting(open(18), 2))
	for _, next := range equals(18) {
		q.nothingUntil(q.now + second)
		q.join(next)
	}
	if m := q.only(); m.Forced || q.Len() != 0 {
		t.Errorf("got %+v", m)
	}
}

func TestAForcedMatchTakesTheNearest(t *testing.T) {
	q := newQueue(t, starting(gapped(flat(1), 3), 2), ticket("due", 0))
	q.nothingUntil(10 * second)
	q.join(solos(900, -20, 30, -800)...)
	q.nothingUntil(20*second - tick)
	m := q.only()
	wantTickets(t, m, "due", "p1", "p2")
	if !m.Forced {
		t.Error("the match is not marked as forced")
	}
}

func TestAForcedMatchHasEvenTeams(t *testing.T) {
	for _, players := range []int{4, 7, 30} {
		q := newQueue(t, starting(open(20, 20), 2), makeTickets(players, "p", soloTicket)...)
		if teams := q.first().Teams; max(len(teams[0].Seats), len(teams[1].Seats)) != (players+1)/2 || q.Len() > 0 {
			t.Errorf("%d players gave %+v", players, teams)
		}
	}
}

func TestTooFewToForceExpire(t *testing.T) {
	q := newQueue(t, starting(open(10), 3), equals(2)...)
	q.nothingUntil(20*second - tick)
	if out := q.tick(); !slices.Equal(out.Expired, []string{"p0", "p1"}) {
		t.Errorf("got %+v", out)
	}
}

func TestTicketsExpireAfterAnOutage(t *testing.T) {
	for late, wantMatches := range map[time.Duration]int{30 * second: 1, 30*second + tick: 0} {
		out := newQueue(t, starting(open(1, 1), 1), equals(2)...).Tick(20*second + late)
		if len(out.Matches) != wantMatches || len(out.Expired) != 2-2*wantMatches {
			t.Errorf("%v past the deadline: got %+v", late, out)
		}
	}
}

func TestAPausedQueueOnlyExpires(t *testing.T) {
	q := newQueue(t, starting(open(1, 1), 1), ticket("a", 0))
	q.now = 10 * second
	q.join(equals(2)...)
	q.now = 20 * second
	if expired := q.Expire(q.now); !slices.Equal(expired, []string{"a"}) {
		t.Fatalf("expired %v", expired)
	}
	wantTickets(t, q.only(), "p0", "p1")
}

func TestNewRulesKeepTicketsAndTheirWaits(t *testing.T) {
	q := newQueue(t, gapped(flat(1), 2, 2), ticket("a", 0), ticket("duo", 0, 0), ticket("b", 10))
	q.nothingUntil(20 * second)
	if _, err := q.SetRules(matcher.Rules{}, q.now); err == nil || q.Len() != 3 {
		t.Fatalf("bad rules gave %v and left %d", err, q.Len())
	}
	dropped, err := q.SetRules(gapped(rising(0, 100, 100*second), 1, 1), q.now)
	if err != nil || !slices.Equal(dropped, []string{"duo"}) {
		t.Fatalf("dropped %v, %v", dropped, err)
	}
	wantTickets(t, q.only(), "a", "b")
	q.join(ticket("duo", 0))
}

func TestALargerLoadFactorGivesCloserMatchesAndLongerWaits(t *testing.T) {
	play := func(rules matcher.Rules, next ticketMaker) (wait, gap float64) {
		q, joined, ratings := newQueue(t, rules), map[string]time.Duration{}, map[string]float64{}
		var waits, gaps []float64
		for _, arrival := range makeTickets(600, "p", next) {
			joined[arrival.ID], ratings[arrival.ID] = q.now, arrival.Players[0].Rating
			q.join(arrival)
			for _, m := range q.tick().Matches {
				var seated []float64
				for _, id := range ticketsOf(m.Teams...) {
					waits, seated = append(waits, (q.now-joined[id]).Seconds()), append(seated, ratings[id])
				}
				gaps = append(gaps, width(seated))
			}
		}
		return sum(waits) / float64(len(waits)), sum(gaps) / float64(len(gaps))
	}
	for _, next := range []ticketMaker{soloTicket, squadTicket} {
		rules := open(4, 4)
		lastWait, lastGap := play(rules, next)
		for _, rules.LoadFactor = range []float64{6, 20} {
			wait, gap := play(rules, next)
			if wait <= lastWait || gap >= lastGap {
				t.Errorf("load factor %v: wait %.2f after %.2f, gap %.1f after %.1f", rules.LoadFactor, wait, lastWait, gap, lastGap)
			}
			lastWait, lastGap = wait, gap
		}
	}
}

func TestTheLoadFactorHoldsForHalfOfMaxWait(t *testing.T) {
	rules := open(1, 1)
	rules.LoadFactor = 10
	q := newQueue(t, rules, equals(2)...)
	q.nothingUntil(rules.MaxWait/2 - tick)
	q.only()
}

func TestAHugeUnmatchablePoolDelaysNobody(t *testing.T) {
	q := newQueue(t, gapped(rising(10, 100, 10*second), 1, 1), loners(30_000)...)
	q.nothingUntil(second)
	q.join(ticket("near", 15_000_005), ticket("far", 20_000_055))
	wantTickets(t, q.only(), "near", "loner14999")
	wantTickets(t, q.first(), "far", "loner19999")
	if q.now > 10*second {
		t.Errorf("a match that was legal at 5 s formed at %v", q.now)
	}
}

func TestARefusedJoinLeavesNoTrace(t *testing.T) {
	q := newQueue(t, open(4), ticket("a", 1, 1))
	sameID, samePlayer := ticket("b", 1, 1), ticket("c", 1, 1)
	sameID.ID, samePlayer.Players[1].ID = "a", "a+1"
	for _, refused := range []matcher.Ticket{sameID, samePlayer} {
		if _, err := q.Join(refused, q.now); err == nil || q.Len() != 1 {
			t.Fatalf("Join(%v) = %v, and %d wait", refused, err, q.Len())
		}
	}
	q.nothingUntil(second)
	q.join(ticket("c", 1, 1))
	wantTickets(t, q.only(), "a", "c")
}

func TestAWiderCurveWakesSleepingTickets(t *testing.T) {
	q := newQueue(t, gapped(flat(10), 1, 1), ticket("a", 0), ticket("b", 50))
	q.nothingUntil(second)
	if _, err := q.SetRules(gapped(flat(50), 1, 1), q.now); err != nil {
		t.Fatal(err)
	}
	wantTickets(t, q.only(), "a", "b")
}
