package simulate

import (
	"fmt"
	"math"
)

const maxRating = 1e14

// Ratings is how players' ratings are distributed: a [Normal], a [*Histogram] or a [*Sample].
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
