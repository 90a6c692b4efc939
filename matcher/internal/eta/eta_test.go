package eta

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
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
			traffic.Add(0, 2, now)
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

func TestShareForgetsOldRatings(t *testing.T) {
	var traffic Traffic
	for i := range 3 * remembered {
		now := time.Duration(i) * tick
		traffic.Add(float64(i/remembered*100+i%4), 1, now)
		traffic.Resort(now)
	}
	assertNear(t, "the share of two ratings in four", traffic.Share(201, 202), 0.5, 1.15)
	if share := traffic.Share(0, 99); share <= 0 || share > 0.001 {
		t.Errorf("ratings that no longer come have the share %v", share)
	}
}

func TestShareCountsBothEnds(t *testing.T) {
	for n := 1; n < 40; n++ {
		var traffic Traffic
		for i := range n {
			traffic.Add(float64(i), 1, 0)
		}
		traffic.Resort(0)
		for low := -1; low <= n; low++ {
			for high := low; high <= n; high++ {
				within := max(0, min(high, n-1)-max(low, 0)+1)
				if got := traffic.Share(float64(low), float64(high)); got != share(float64(within), float64(n)) {
					t.Fatalf("of ratings 0 to %d, those from %d to %d have the share %v", n-1, low, high, got)
				}
			}
		}
	}
}

func TestTallyForgetsKindsThatNoLongerCome(t *testing.T) {
	var tally Tally[int]
	for i := range 100 * halfLife {
		tally.Arrive(1)
		tally.Add(i, 1)
		tally.Add(-1-i%4, 1)
	}
	assertNear(t, "the share of one kind in four", tally.Share(-1), 0.25, 1.01)
	if len(tally.kinds) > 5*halfLife || tally.Kind(0) != nil || tally.Share(0) <= 0 {
		t.Errorf("%d kinds are kept, and the first has the share %v", len(tally.kinds), tally.Share(0))
	}
}

func TestModelFindsTheMedianFromVerdicts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var model Model
	for range 20_000 {
		signs := Signs{1, random.Float64()}
		wait := random.ExpFloat64() * math.Exp(2*signs[1])
		forecast, verdict := model.Correction(&signs), Later
		if wait < math.Exp(forecast) {
			verdict = Sooner
		}
		model.Learn(&signs, forecast+float64(verdict), 1)
	}
	for _, x := range []float64{0, 1} {
		assertNear(t, "the wait", math.Exp(model.Correction(&Signs{1, x})), math.Ln2*math.Exp(2*x), 1.1)
	}
}

func TestScaleHasRoundBoundsOnAnyRatings(t *testing.T) {
	for _, c := range []struct {
		ratings          []float64
		from, second, to float64
	}{
		{[]float64{3, 297}, 0, 10, 300},
		{[]float64{612, 2388}, 600, 700, 2400},
		{[]float64{0.21, 2.3}, 0.2, 0.3, 2.4},
		{[]float64{-0.0042, -0.0013}, -0.0042, -0.0041, -0.0012},
		{[]float64{-1e15, 1e15}, -1e15, -9e14, 1.1e15},
		{[]float64{1512}, 1500, 1550, 1550},
		{[]float64{0, 0}, 0, 1, 1},
		{slices.Concat([]float64{-1e9}, slices.Repeat([]float64{3}, 200), slices.Repeat([]float64{297}, 200), []float64{1e9}), 0, 10, 300},
	} {
		s := Scale{}.Fit(c.ratings)
		if got, want := [...]float64{s.Bound(0), s.Bound(1), s.Bound(s.Len())}, [...]float64{c.from, c.second, c.to}; got != want {
			t.Errorf("ratings from %v: the first, second and last bounds are %v, want %v", c.ratings[0], got, want)
		}
		for band := range s.Len() {
			if s.Index(s.Bound(band)) != band || s.Index(s.Middle(band)) != band {
				t.Errorf("ratings from %v: band %d does not hold its own start and middle", c.ratings[0], band)
			}
		}
	}
}

func TestScaleChangesOnlyWhenItMust(t *testing.T) {
	s := Scale{}.Fit([]float64{3, 297})
	for high, kept := range map[float64]bool{250: true, 315: true, 400: false, 40: false} {
		if (s.Fit([]float64{3, high}) == s) != kept {
			t.Errorf("for ratings up to %v, kept should be %v", high, kept)
		}
	}
}

func TestNeighboursWeighOneFourSixFourOne(t *testing.T) {
	s := Scale{}.Fit([]float64{0, 31})
	for band, want := range map[int][6]float64{3: {0, 1, 4, 6, 4, 1}, 0: {11, 4, 1}} {
		var sixteenths [6]float64
		for i, weight := range s.Neighbours(band) {
			sixteenths[i] += 16 * weight
		}
		if sixteenths != want {
			t.Errorf("band %d has the weights %v, want %v", band, sixteenths, want)
		}
	}
}
