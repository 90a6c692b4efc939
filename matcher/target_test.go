package matcher_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

func TestATargetWaitHoldsAtAnyPaceAndScale(t *testing.T) {
	const target = 20 * second
	for _, c := range []struct {
		teams            string
		perSecond, scale float64
	}{{"[1, 1]", 0.3, 200}, {"[1, 1]", 5, 0.01}, {"[8]", 2, 1e6}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			q := newETAQueue(t, configured(t, "{teams: "+c.teams+", target_wait: 20s, max_wait: 600s, tick: 500ms}"))
			joins := q.play(2000+int(1000*c.perSecond), c.perSecond, func(random *rand.Rand) matcher.Ticket { return ratedAt(c.scale * random.NormFloat64()) })
			var total time.Duration
			for _, j := range joins {
				total += j.wait
			}
			mean := total / time.Duration(len(joins))
			if recent, missed := q.RecentWait(); missed || (mean-target).Abs() > target/4 {
				t.Errorf("the mean wait is %v, and lately %v; missed: %v", mean, recent, missed)
			}
		})
	}
}

func TestATargetThatTheTrafficCannotMeetIsReportedAsMissed(t *testing.T) {
	q := newETAQueue(t, configured(t, "{teams: [10], target_wait: 5s, max_wait: 600s, tick: 1s}"))
	q.play(200, 0.2, bellRated)
	if mean, missed := q.RecentWait(); !missed || mean < 15*second {
		t.Errorf("the mean wait is %v; missed: %v", mean, missed)
	}
}
