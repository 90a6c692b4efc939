package matcher_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

func TestATargetWaitHoldsAtAnyPaceAndScale(t *testing.T) {
	const target = 20 * second
	for _, c := range []struct {
		teams            string
		perSecond, scale float64
	}{{"[1, 1]", 0.3, 200}, {"[1, 1]", 5, 0.01}, {"[8]", 2, 1e6}, {"[{size: 40, min_size: 8}]", 0.6, 200}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			q := newETAQueue(t, configured(t, "{teams: "+c.teams+", target_wait: 20s, max_wait: 600s, tick: 500ms}"))
			joins := q.play(2000+int(1000*c.perSecond), c.perSecond, func(random *rand.Rand) matcher.Ticket { return ratedAt(c.scale * random.NormFloat64()) })
			wantMeanWait(t, joins, target, 0.25)
			if recent, missed := q.RecentWait(); missed {
				t.Errorf("the target counts as missed, with a recent wait of %v", recent)
			}
		})
	}
}

// In each game the traffic doubles halfway. Every fifth of the ratings must stay within 30% of the target, and the whole within 17%.
func TestATargetWaitHoldsForEveryRatingInAnyGame(t *testing.T) {
	twoPeaks := func(random *rand.Rand) matcher.Ticket {
		return ratedAt([]float64{800, 2600}[weighted(random, 35, 65)] + 150*random.NormFloat64())
	}
	for _, c := range []struct {
		name, keys string
		tickets    int
		perSecond  float64
		next       func(*rand.Rand) matcher.Ticket
	}{
		{"roles", "teams: [5, 5], roles: [top, jungle, mid, bot, support], target_wait: 45s", 5000, 0.6,
			func(random *rand.Rand) matcher.Ticket { return mobaTicket(random, "") }},
		{"rooms", "teams: [25], target_wait: 12s", 6000, 7, bellRated},
		{"two peaks", "teams: [2, 2], target_wait: 18s", 3000, 0.9, twoPeaks},
		{"one a minute", "teams: [1, 1], target_wait: 150s", 6000, 1.0 / 60, bellRated},
		{"about one for each target", "teams: [1, 1], target_wait: 7s", 5000, 1.0 / 6, bellRated},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			q := newETAQueue(t, configured(t, "{"+c.keys+", max_wait: 1h, tick: 500ms}"))
			for _, pace := range []float64{1, 2} {
				joins := q.play(c.tickets, pace*c.perSecond, c.next)
				if len(joins) < c.tickets/2*9/10 { // play returns the matched ones of the second half
					t.Fatalf("only %d were matched", len(joins))
				}
				wantMeanWait(t, joins, q.rules.TargetWait, 0.17)
				slices.SortFunc(joins, func(a, b etaJoin) int { return cmp.Compare(a.ticket.Players[0].Rating, b.ticket.Players[0].Rating) })
				for fifth := range slices.Chunk(joins, len(joins)/5+1) {
					wantMeanWait(t, fifth, q.rules.TargetWait, 0.3)
				}
			}
		})
	}
}

func wantMeanWait(t *testing.T, joins []etaJoin, target time.Duration, leeway float64) {
	t.Helper()
	var total, players float64
	for _, j := range joins {
		size := float64(len(j.ticket.Players))
		total, players = total+size*float64(j.wait), players+size
	}
	off := total/players/float64(target) - 1
	t.Logf("%.0f players are %+.2f off target", players, off)
	if players == 0 || math.Abs(off) > leeway {
		t.Errorf("that is over %.2f", leeway)
	}
}

func TestATargetThatTheTrafficCannotMeetIsReportedAsMissed(t *testing.T) {
	q := newETAQueue(t, configured(t, "{teams: [10], target_wait: 5s, max_wait: 600s, tick: 1s}"))
	q.play(200, 0.2, bellRated)
	if mean, missed := q.RecentWait(); !missed || mean < 15*second {
		t.Errorf("the mean wait is %v; missed: %v", mean, missed)
	}
}

func TestANightThatMissesTheTargetDoesNotSpoilTheMorning(t *testing.T) {
	q := newETAQueue(t, configured(t, "{teams: [4, 4], target_wait: 10s, max_wait: 600s, tick: 500ms}"))
	q.play(2000, 0.2, bellRated)
	if mean, missed := q.RecentWait(); !missed {
		t.Fatalf("the night met the target, with %v", mean)
	}
	q.play(150, 2, bellRated) // the rate is measured over the last 120 arrivals
	wantMeanWait(t, q.play(800, 2, bellRated), q.rules.TargetWait, 0.17)
}
