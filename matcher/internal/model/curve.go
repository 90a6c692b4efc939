package model

import (
	"math"
	"time"
)

// Never is later than any time that a caller passes, yet safe to add one to.
const Never time.Duration = math.MaxInt64 / 2

// Curve is a limit that changes with waiting time: linear between its points,
// flat before the first and after the last. A nil Curve sets no limit.
// Points are in order of wait, and a limit never shrinks.
type Curve []Point

// Point is an inclusive limit after a wait. +Inf lifts the limit from that wait on.
type Point struct {
	Wait  time.Duration
	Limit float64
}

// At returns the limit after a wait.
func (c Curve) At(wait time.Duration) float64 {
	if len(c) == 0 {
		return math.Inf(1)
	}
	from := c[0]
	for _, to := range c[1:] {
		if wait < to.Wait {
			if wait <= from.Wait || math.IsInf(to.Limit, 1) {
				break
			}
			return from.Limit + (to.Limit-from.Limit)*float64(wait-from.Wait)/float64(to.Wait-from.Wait)
		}
		from = to
	}
	return from.Limit
}

// Reaches returns the wait from which the limit admits a value, or [Never].
func (c Curve) Reaches(value float64) time.Duration {
	if len(c) == 0 || value <= c[0].Limit {
		return 0
	}
	for i, to := range c[1:] {
		from := c[i]
		if math.IsInf(to.Limit, 1) {
			return to.Wait
		}
		if value <= to.Limit {
			return from.Wait + time.Duration(float64(to.Wait-from.Wait)*(value-from.Limit)/(to.Limit-from.Limit))
		}
	}
	return Never
}

// Limits reports whether the curve is ever less than +Inf.
func (c Curve) Limits() bool { return !math.IsInf(c.At(0), 1) }

// Steps is a value that changes with waiting time. Each point's holds from its wait on, with no slope.
type Steps []Point

// At returns the value after a wait. Before the first point it is initial.
func (s Steps) At(wait time.Duration, initial float64) float64 {
	for _, p := range s {
		if p.Wait <= wait {
			initial = p.Limit
		}
	}
	return initial
}
