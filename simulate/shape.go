package simulate

import (
	"math"
	"strings"
	"time"

	"github.com/muster/muster/matcher"
)

// shape is a family of curves that differ only in width. Each is a straight line up to the
// knee, where most players match, and then opens to the ceiling for those who are left.
type shape struct {
	// start is the limit at no wait, as a share of the limit at the wanted wait.
	start             float64
	wanted, knee, end time.Duration
	// ceiling is the curve's last limit, at first the config's own. A curve goes above it only if its width does.
	ceiling float64
}

// latestEnd is the share of max_wait by which a curve is fully open, so that outliers have time to meet.
const latestEnd = 0.9

// lastPoint has no limit for a queue without a rating_gap, as one with target_wait may be.
func lastPoint(curve matcher.Curve) matcher.Point {
	if len(curve) == 0 {
		return matcher.Point{Limit: math.Inf(1)}
	}
	return curve[len(curve)-1]
}

func shapesFor(goal Goal, rules matcher.Rules) (shapes []shape) {
	knees := []float64{2, 6} // wanted waits
	if goal.P95 {
		knees = []float64{0.85, 2}
	}
	last := lastPoint(rules.RatingGap)
	s := shape{wanted: goal.Wait, ceiling: last.Limit}
	for _, multiple := range knees {
		const latestKnee, earliestEnd = 0.6, 1.5 // of max_wait; knees
		knee := roundWait(min(multiple*goal.Wait.Seconds(), latestKnee*rules.MaxWait.Seconds()))
		if knee == s.knee {
			break
		}
		s.knee, s.end = knee, max(min(last.Wait, roundWait(latestEnd*rules.MaxWait.Seconds())), roundWait(earliestEnd*knee.Seconds()), knee+time.Millisecond)
		for _, start := range []float64{0, 0.35, 0.7} {
			s.start = start
			shapes = append(shapes, s)
		}
	}
	return shapes
}

func roundWait(seconds float64) time.Duration {
	return time.Duration(max(1, math.Round(significant(seconds, 2)*1000))) * time.Millisecond
}

// curve has the limit width at the wanted wait. Its numbers are rounded, so the curve that is tried is the one printed.
func (s shape) curve(width float64) matcher.Curve {
	limit := func(wait time.Duration) float64 {
		return significant(width*(s.start+(1-s.start)*wait.Seconds()/s.wanted.Seconds()), 3)
	}
	curve := matcher.Curve{{Limit: limit(0)}, {Wait: s.knee, Limit: limit(s.knee)}}
	switch ceiling := s.ceiling; {
	case ceiling > limit(s.knee):
		return append(curve, matcher.Point{Wait: s.end, Limit: ceiling})
	case ceiling > limit(s.wanted):
		curve[1] = matcher.Point{Wait: roundWait(s.knee.Seconds() * (ceiling - limit(0)) / (limit(s.knee) - limit(0))), Limit: ceiling}
	default:
		curve[1] = matcher.Point{Wait: s.wanted, Limit: limit(s.wanted)}
	}
	return curve
}

// formatCurve writes a curve as the config takes it.
func formatCurve(curve matcher.Curve) string {
	points := make([]string, len(curve))
	for i, point := range curve {
		points[i] = formatExact(point.Wait.Seconds()) + "s: " + formatLimit(point.Limit)
	}
	return "{" + strings.Join(points, ", ") + "}"
}

func formatLimit(limit float64) string { return strings.Replace(formatExact(limit), "+Inf", ".inf", 1) }
