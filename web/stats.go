package web

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/codec"
)

// A counter is one of the figures that /stats keeps about this process's calls.
type counter int

const (
	joinRequest counter = iota
	statusRequest
	leaveRequest
	removeRequest
	badRequest
	failure
	joinOK
	statusOK
	counters
)

var counterNames = [counters]string{
	joinRequest: "join_request", statusRequest: "status_request", leaveRequest: "leave_request", removeRequest: "remove_request",
	badRequest: "bad_request", failure: "error", joinOK: "join_ok", statusOK: "get_status_ok",
}

// shortestRateSpan keeps a rate steady when several callers poll /stats.
const shortestRateSpan = time.Second

type reading struct {
	at     time.Time
	counts [counters]int64
}

type tally struct {
	counts [counters]atomic.Int64

	mu              sync.Mutex
	earlier, latest reading
}

func newTally(now time.Time) *tally {
	return &tally{earlier: reading{at: now}, latest: reading{at: now}}
}

func (t *tally) add(c counter) { t.counts[c].Add(1) }

func (t *tally) counting(c counter, call queryCall) queryCall {
	return func(q query) (any, error) {
		t.add(c)
		return call(q)
	}
}

func (t *tally) countingSuccess(c counter, call queryCall) queryCall {
	return func(q query) (any, error) {
		data, err := call(q)
		if err == nil {
			t.add(c)
		}
		return data, err
	}
}

// figures gives each counter, and its rate since an earlier call.
func (t *tally) figures(now time.Time) map[string]float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	current := reading{at: now}
	for c := range counters {
		current.counts[c] = t.counts[c].Load()
	}
	if now.Sub(t.latest.at) >= shortestRateSpan {
		t.earlier, t.latest = t.latest, current
	}
	span := max(now.Sub(t.earlier.at), shortestRateSpan)
	figures := map[string]float64{}
	for c, name := range counterNames {
		figures[name+"_count"] = float64(current.counts[c])
		figures[name+"_qps"] = float64(current.counts[c]-t.earlier.counts[c]) / span.Seconds()
	}
	return figures
}

func (t *tally) stats(q query) (any, error) {
	counts, err := ask[*codec.Counts](q, &codec.Stats{})
	if err != nil {
		return nil, err
	}
	figures := t.figures(time.Now())
	figures["player_count"] = float64(counts.LivePlayers + counts.HeldPlayers)
	figures["player_in_queue_count"] = float64(counts.LivePlayers)
	figures["player_not_removed_count"] = float64(counts.HeldPlayers)
	figures["group_count"] = float64(counts.HeldMatches)
	figures["group_standard_deviation"] = counts.MeanDeviation
	figures["average_wait_time"] = seconds(counts.MeanWaitMS)
	figures["server_running_time"] = time.Since(q.backend.Info().Started).Seconds()
	return figures, nil
}
