package web

import (
	"testing"
	"time"
)

func TestRatesAreSinceAnEarlierCall(t *testing.T) {
	start := time.Now()
	calls := newTally(start)
	for _, step := range []struct {
		at    time.Duration
		joins int64
		qps   float64
	}{
		{0, 3, 3},
		{10 * time.Second, 97, 10},
		{10 * time.Second, 0, 10}, // a second caller does not see zero
		{12 * time.Second, 50, 25},
		{20 * time.Second, 0, 0},
	} {
		calls.counts[joinRequest].Add(step.joins)
		if got := calls.figures(start.Add(step.at))["join_request_qps"]; got != step.qps {
			t.Errorf("at %v: %v a second, want %v", step.at, got, step.qps)
		}
	}
}
