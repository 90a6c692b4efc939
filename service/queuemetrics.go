package service

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/indicator"
	"github.com/muster/muster/service/config"
)

func describeQueueMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("muster_"+name, help+" Only the leader reports it.", append([]string{"queue"}, labels...), nil)
}

var (
	ticketsMetric      = describeQueueMetric("tickets", "Live tickets, by state: queued or proposed.", "state")
	backfillsMetric    = describeQueueMetric("backfills", "Open backfill requests.")
	endedMetric        = describeQueueMetric("tickets_ended_total", "Ended tickets, by outcome: matched, matched_elsewhere, left or expired.", "outcome")
	stateMetric        = describeQueueMetric("queue_state", "1 for the queue's state: open, paused or draining.", "state")
	targetWaitMetric   = describeQueueMetric("target_wait_seconds", "The queue's target_wait, or 0.")
	recentWaitMetric   = describeQueueMetric("recent_wait_seconds", "The mean wait of recently matched players.")
	targetMissedMetric = describeQueueMetric("target_wait_missed", "1 while the queue cannot keep its target_wait.")
)

// queueMetrics is a [prometheus.Collector] of the leader's latest counts. A queue that is no longer among them has no series.
type queueMetrics struct {
	latest atomic.Pointer[[]codec.Counts]
}

func (*queueMetrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{ticketsMetric, backfillsMetric, endedMetric, stateMetric, targetWaitMetric, recentWaitMetric, targetMissedMetric} {
		out <- desc
	}
}

func (m *queueMetrics) Collect(out chan<- prometheus.Metric) {
	queues := m.latest.Load()
	if queues == nil {
		return
	}
	for _, q := range *queues {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{q.Queue}, labels...)...)
		}
		gauge(ticketsMetric, float64(q.Waiting), string(codec.Queued))
		gauge(ticketsMetric, float64(q.Proposed), string(codec.Proposed))
		gauge(backfillsMetric, float64(q.Backfills))
		gauge(targetWaitMetric, float64(q.TargetWaitMS)/1000)
		gauge(recentWaitMetric, float64(q.RecentWaitMS)/1000)
		gauge(targetMissedMetric, indicator.Of[float64](q.MissesTarget))
		for _, state := range []config.State{config.Open, config.Paused, config.Draining} {
			gauge(stateMetric, indicator.Of[float64](q.State == string(state)), string(state))
		}
		for outcome, count := range map[string]int64{"matched": q.Matched, "matched_elsewhere": q.MatchedElsewhere, "left": q.Left, "expired": q.Expired} {
			out <- prometheus.MustNewConstMetric(endedMetric, prometheus.CounterValue, float64(count), q.Queue, outcome)
		}
	}
}
