package flexmatch

import (
	"cmp"
	"math"
	"slices"
	"time"
)

var unlimited = math.Inf(1)

// schedule is a property and its expansions. Each value holds from its wait on; the first wait is 0.
type schedule []step

type step struct {
	wait  time.Duration
	value float64
}

func flat(value float64) schedule { return schedule{{0, value}} }

func (s schedule) at(wait time.Duration) (value float64) {
	for _, step := range s {
		if step.wait <= wait {
			value = step.value
		}
	}
	return value
}

// with returns the schedule with one more step.
func (s schedule) with(added step) schedule {
	others := slices.DeleteFunc(slices.Clone(s), func(old step) bool { return old.wait == added.wait })
	after := slices.IndexFunc(others, func(old step) bool { return old.wait > added.wait })
	if after < 0 {
		after = len(others)
	}
	return slices.Insert(others, after, added)
}

// waits lists when any of the schedules has a step.
func waits(schedules ...schedule) (all []time.Duration) {
	for _, step := range slices.Concat(schedules...) {
		all = append(all, step.wait)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// sampled returns a function of the wait as a schedule, without steps that change nothing.
func sampled(at []time.Duration, value func(time.Duration) float64) (s schedule) {
	for _, wait := range at {
		s = append(s, step{wait, value(wait)})
	}
	return slices.CompactFunc(s, func(a, b step) bool { return a.value == b.value })
}

func (s schedule) mapped(f func(float64) float64) schedule {
	return sampled(waits(s), func(wait time.Duration) float64 { return f(s.at(wait)) })
}

func lower(a, b schedule) schedule {
	return sampled(waits(a, b), func(wait time.Duration) float64 { return min(a.at(wait), b.at(wait)) })
}

// soFar returns, for each wait, the highest or lowest value up to then.
func (s schedule) soFar(extreme func(a, b float64) float64) schedule {
	best := s[0].value
	return s.mapped(func(value float64) float64 {
		best = extreme(best, value)
		return best
	})
}

func byValue(a, b step) int { return cmp.Compare(a.value, b.value) }

func (s schedule) highest() float64 { return slices.MaxFunc(s, byValue).value }
func (s schedule) lowest() float64  { return slices.MinFunc(s, byValue).value }

func (s schedule) isFlat() bool              { return s.highest() == s.lowest() }
func (s schedule) always(value float64) bool { return s.isFlat() && s[0].value == value }
func (s schedule) neverFalls() bool          { return slices.IsSortedFunc(s, byValue) }

func (s schedule) neverRises() bool {
	return slices.IsSortedFunc(s, func(a, b step) int { return byValue(b, a) })
}
