package matcher

import (
	"fmt"
	"math"
	"time"
)

// never is later than any time that a caller passes, yet safe to add one to.
const never time.Duration = math.MaxInt64 / 2

// Curve is a limit that changes with waiting time: linear between its points,
// flat before the first and after the last. A nil Curve sets no limit.
// Points are in order of wait, and a limit never shrinks.
type Curve []Point

// Point is a curve's inclusive limit after a wait. +Inf lifts the limit from that wait on.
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

// reaches returns the wait from which the limit admits value, rounded down, or never.
func (c Curve) reaches(value float64) time.Duration {
	if len(c) == 0 || value <= c[0].Limit {
		return 0
	}
	for i, to := range c[1:] {
		switch from := c[i]; {
		case math.IsInf(to.Limit, 1):
			return to.Wait
		case value <= to.Limit:
			return from.Wait + time.Duration(float64(to.Wait-from.Wait)*(value-from.Limit)/(to.Limit-from.Limit))
		}
	}
	return never
}

// fault says what is wrong with the curve, or "".
func (c Curve) fault() string {
	for i, p := range c {
		switch {
		case p.Wait < 0 || p.Wait > longestWait:
			return fmt.Sprintf("the wait %v must be from 0 to ten years", p.Wait)
		case !(p.Limit >= 0):
			return fmt.Sprintf("the limit %v must be 0 or more", p.Limit)
		case i > 0 && p.Wait <= c[i-1].Wait:
			return fmt.Sprintf("waits must rise, but %v follows %v", p.Wait, c[i-1].Wait)
		case i > 0 && p.Limit < c[i-1].Limit:
			return fmt.Sprintf("a limit may not shrink with the wait, but %v at %v follows %v", p.Limit, p.Wait, c[i-1].Limit)
		}
	}
	return ""
}
