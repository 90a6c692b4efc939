package traffic

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

const tick = 100 * time.Millisecond

func assertNear(t *testing.T, what string, got, want, factor float64) {
	t.Helper()
	if !(got >= want/factor && got <= want*factor) {
		t.Errorf("%s is %.4g, want %.4g within a factor of %g", what, got, want, factor)
	}
}

func TestRateIsPreciseWhenSteadyAndQuickToChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var traffic Traffic
	now := time.Duration(0)
	duos := func(count int, perSecond float64) float64 {
		for range count {
			now += time.Duration(random.ExpFloat64() / perSecond * float64(time.Second))
			traffic.Add(&model.Entry{Players: 2, Place: model.Place{Since: now}})
		}
		return traffic.Rate(now, tick)
	}
	if rate := duos(1, 5); rate != 0 {
		t.Errorf("one arrival gives the rate %v", rate)
	}
	assertNear(t, "a steady rate", duos(5000, 5), 10, 1.08)
	assertNear(t, "the rate soon after a surge", duos(40, 50), 100, 2)
	assertNear(t, "a rate of many arrivals a tick", duos(5000, 900), 1800, 1.08)
	assertNear(t, "the rate soon after a slump", duos(20, 5), 10, 2)
	if rate := traffic.Rate(now+time.Minute, tick); rate > 2.0/60 {
		t.Errorf("a minute's silence gives the rate %v", rate)
	}
}

func TestOldRatingsAreForgotten(t *testing.T) {
	var ratings Ratings
	for i := range 3 * remembered {
		ratings.Add(&model.Entry{Rating: float64(i/remembered*100 + i%4), Players: 1})
		ratings.Sort(time.Duration(i) * tick)
	}
	assertNear(t, "the count of two ratings in four", float64(ratings.Between(201, 202)), remembered/2, 1.15)
	if count := ratings.Between(0, 99); count > 0 {
		t.Errorf("%d ratings that no longer come are remembered", count)
	}
}

func upTo(n int) (ratings Ratings) {
	for i := range n {
		ratings.Add(&model.Entry{Rating: float64(i), Players: 1})
	}
	ratings.Sort(0)
	return ratings
}

func TestBetweenCountsBothEnds(t *testing.T) {
	for n := 1; n < 40; n++ {
		ratings := upTo(n)
		for low := -1; low <= n; low++ {
			for high := low; high <= n; high++ {
				if got, want := ratings.Between(float64(low), float64(high)), max(0, min(high, n-1)-max(low, 0)+1); got != want {
					t.Fatalf("of ratings 0 to %d, %d lie from %d to %d; want %d", n-1, got, low, high, want)
				}
			}
		}
	}
}

func TestRadiusIsWiderAtTheEdges(t *testing.T) {
	ratings := upTo(100)
	for rating, want := range map[float64]float64{50: 5, 0: 10, 99: 10, 200: 111} {
		if got := ratings.Radius(rating, 11); got != want {
			t.Errorf("11 ratings lie within %v of %v; want %v", got, rating, want)
		}
	}
}
