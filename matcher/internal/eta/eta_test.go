package eta

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func assertNear(t *testing.T, what string, got, want, factor float64) {
	t.Helper()
	if !(got >= want/factor && got <= want*factor) {
		t.Errorf("%s is %.4g, want %.4g within a factor of %g", what, got, want, factor)
	}
}

func TestModelFindsTheMedianFromVerdicts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var model Model
	for range 20_000 {
		signs := Signs{1, random.Float64()}
		wait := random.ExpFloat64() * math.Exp(2*signs[1])
		forecast, verdict := model.Correction(&signs), 1.0
		if wait < math.Exp(forecast) {
			verdict = -1
		}
		model.Learn(&signs, forecast+verdict, 1)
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
