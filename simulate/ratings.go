package simulate

import (
	"fmt"
	"math"
	"slices"
)

// Ratings is how players' ratings are distributed: a [Normal] or a [*Histogram].
type Ratings interface {
	// quantile is the rating that a share of the players, from 0 to 1, is below.
	quantile(share float64) float64
	fmt.Stringer
}

// Normal is a bell curve, cut off three deviations from its mean.
type Normal struct{ Mean, Deviation float64 }

func (n Normal) quantile(share float64) float64 {
	const withinThreeDeviations = 0.9973002039367398
	return n.Mean + n.Deviation*math.Sqrt2*math.Erfinv((2*share-1)*withinThreeDeviations)
}

func (n Normal) String() string {
	return fmt.Sprintf("ratings normal around %g with deviation %g", n.Mean, n.Deviation)
}

// Histogram is ratings in bins, spread evenly within each.
type Histogram struct {
	bins []bin
	// upTo holds the share of the players in each bin and those before it.
	upTo []float64
}

type bin struct {
	from, to float64
	count    uint64
	line     int
}

func (h *Histogram) quantile(share float64) float64 {
	i, _ := slices.BinarySearch(h.upTo, share)
	i = min(i, len(h.bins)-1)
	below := 0.0
	if i > 0 {
		below = h.upTo[i-1]
	}
	return h.bins[i].from + (h.bins[i].to-h.bins[i].from)*(share-below)/(h.upTo[i]-below)
}

func (h *Histogram) String() string {
	return fmt.Sprintf("ratings from a histogram of %d bins, %g to %g", len(h.bins), h.bins[0].from, h.bins[len(h.bins)-1].to)
}
