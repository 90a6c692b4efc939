package eta

import (
	"iter"
	"math"
)

const (
	// wantedBands is the most bands in a new Scale's main range, but for the rounding of its ends.
	wantedBands = 32
	// trimmed is the part of ratings at each end that may lie outside the main range.
	trimmed = 0.005
)

// Scale cuts ratings into bands of one round width. The first and the last
// band also take every rating beyond them. The zero Scale has no bands.
type Scale struct {
	// A band's width is digit times ten to the power of exponent.
	digit    float64
	exponent int
	// first is where the first band starts, in widths.
	first float64
	count int
	// perRating is one over the width.
	perRating float64
}

// Len counts the bands.
func (s Scale) Len() int { return s.count }

// Index returns the band of a rating.
func (s *Scale) Index(rating float64) int {
	// Rounding must not put a band's own start in the one before.
	const nudge = 1e-6
	switch band := rating*s.perRating - s.first + nudge; {
	case band < 0:
		return 0
	case band < float64(s.count):
		return int(band)
	}
	return s.count - 1
}

// Bound returns where a band starts, which is where the one before it ends.
func (s Scale) Bound(band int) float64 { return s.rating(s.first + float64(band)) }

// Middle returns the rating in the middle of a band.
func (s Scale) Middle(band int) float64 { return s.rating(s.first + float64(band) + 0.5) }

// Cover returns the outer bounds, moved out by whole widths until they hold low and high.
func (s Scale) Cover(low, high float64) (from, to float64) {
	// Far from 0 a width may be too small to change a float64.
	return min(s.Bound(0), s.rating(s.widths(low)), low), max(s.Bound(s.count), s.rating(s.widths(high)+1), math.Nextafter(high, math.Inf(1)))
}

// widths counts the whole widths from 0 to a rating.
func (s Scale) widths(rating float64) float64 {
	n := math.Round(rating / s.rating(1))
	if s.rating(n) > rating {
		return n - 1
	}
	return n
}

// rating divides by powers of ten, as 3/10 is 0.3 and 3*0.1 is not.
func (s Scale) rating(widths float64) float64 {
	if s.exponent < 0 {
		return widths * s.digit / math.Pow10(-s.exponent)
	}
	return widths * s.digit * math.Pow10(s.exponent)
}

// Fit returns a scale for some sorted ratings: s itself for as long as it will do.
func (s Scale) Fit(ratings []float64) Scale {
	cut := int(trimmed * float64(len(ratings)))
	low, high := ratings[cut], ratings[len(ratings)-1-cut]
	fresh := spanning(low, high)
	if s.count == 0 {
		return fresh
	}
	const slack, coarsest = 2, 2.5
	if low >= s.Bound(-slack) && high < s.Bound(s.count+slack) && s.rating(1) <= coarsest*fresh.rating(1) && low < high {
		return s
	}
	return fresh
}

func spanning(low, high float64) Scale {
	// Narrower bands than these would have bounds that a float64 cannot tell apart.
	const finestShare, finest = 1e-9, 1e-100
	size := max(math.Abs(low), math.Abs(high))
	least := max((high-low)/wantedBands, size*finestShare, finest)
	if low == high {
		least = max(size/wantedBands, 1)
	}
	s := Scale{exponent: int(math.Floor(math.Log10(least)))}
	for _, s.digit = range [...]float64{1, 2, 5, 10} {
		if s.rating(1) >= least {
			break
		}
	}
	s.first, s.perRating = s.widths(low), 1/s.rating(1)
	s.count = int(s.widths(high)-s.first) + 1
	return s
}

// Neighbours yields a band and the two on each side with the weights 1-4-6-4-1,
// which add up to 1. The outer bands stand in for those past the ends.
func (s Scale) Neighbours(band int) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for i, sixteenths := range [...]float64{1, 4, 6, 4, 1} {
			if !yield(max(0, min(band+i-2, s.count-1)), sixteenths/16) {
				return
			}
		}
	}
}
