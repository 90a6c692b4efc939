package matcher

import "time"

// Curve is a limit that changes with waiting time: linear between its points,
// flat before the first and after the last. A nil Curve sets no limit.
type Curve []Point

// Point is a curve's inclusive limit after a wait. +Inf lifts the limit from that wait on.
type Point struct {
	Wait  time.Duration
	Limit float64
}
