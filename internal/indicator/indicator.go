// Package indicator turns a condition into a number, for sums and gauges.
package indicator

// Of is 1 if the condition holds, and otherwise 0.
func Of[T int | float64](holds bool) T {
	if holds {
		return 1
	}
	return 0
}
