package service

import (
	"cmp"
	"math"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/registry"
	"github.com/muster/muster/service/state"
)

// unknownLabel stands for a queue or op that does not exist, so that callers cannot make up series.
const unknownLabel = "unknown"

type metrics struct {
	requests, refusals, matches, scriptErrors, reloads *prometheus.CounterVec
	terms, snapshots, failedBatches, stallSeconds      prometheus.Counter
	queues                                             queueMetrics
	leader, backlogBytes, reloadOK, configDiffers      prometheus.Gauge
	waitSeconds, etaErrorSeconds, deviation, teamGap   *prometheus.HistogramVec
	tickSeconds, commitSeconds                         prometheus.Histogram

	// byRequest and byQueue spare each request and match the library's look-up of its labels.
	byRequest map[requestLabels]prometheus.Counter
	byQueue   map[string]*matchMetrics
}

type requestLabels struct {
	queue string
	op    codec.Op
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	with := promauto.With(registerer)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "muster", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Namespace: "muster", Name: name, Help: help})
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Namespace: "muster", Name: name, Help: help, Buckets: buckets}, labels)
	}
	waits := []float64{0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600}
	ratings := []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000}
	work := prometheus.ExponentialBuckets(0.000125, 2, 15)
	m := &metrics{
		requests:      counter("requests_total", "Requests taken, each item of a batch as one.", "queue", "op"),
		refusals:      counter("request_errors_total", "Requests refused.", "queue", "op", "code"),
		matches:       counter("matches_total", "Matches formed, of kind match or fill.", "queue", "kind"),
		scriptErrors:  counter("script_errors_total", "Failed calls of a queue's script.", "queue"),
		reloads:       counter("config_reloads_total", "Reloads of the config, by result: ok or failed.", "result"),
		terms:         counter("leader_terms_total", "Times that this process became its shard's leader.").WithLabelValues(),
		failedBatches: counter("event_batch_failures_total", "Batches of events that NATS did not store, and that were then sent one at a time.").WithLabelValues(),
		stallSeconds:  counter("stall_seconds_total", "Time in which the leader could hear nobody, which it gave back to deadlines.").WithLabelValues(),
		snapshots:     counter("snapshots_total", "Snapshots written to the journal.").WithLabelValues(),

		leader:        gauge("leader", "1 while this process leads its shard."),
		backlogBytes:  gauge("event_backlog_bytes", "Committed events that are not yet in the event stream."),
		configDiffers: gauge("config_differs", "1 while this process's config is not the one in force."),
		reloadOK:      gauge("config_last_reload_successful", "0 while the config on disk is not the one in force."),

		waitSeconds:     histogram("wait_seconds", "Time from a ticket's join to its match.", waits, "queue"),
		etaErrorSeconds: histogram("eta_error_seconds", "Distance between a ticket's wait and the ETA given at its join.", waits, "queue"),
		deviation:       histogram("match_rating_deviation", "Standard deviation of the ratings in a match.", ratings, "queue"),
		teamGap:         histogram("match_team_gap", "Highest minus lowest team rating in a match.", ratings, "queue"),
		tickSeconds:     histogram("tick_seconds", "Time taken by a tick.", work).WithLabelValues().(prometheus.Histogram),
		commitSeconds:   histogram("commit_seconds", "Time taken by an append to the journal.", work).WithLabelValues().(prometheus.Histogram),

		byRequest: map[requestLabels]prometheus.Counter{},
		byQueue:   map[string]*matchMetrics{},
	}
	m.reloadOK.Set(1)
	if registerer != nil {
		registerer.MustRegister(&m.queues)
	}
	return m
}

func labelsOf(claims registry.Claims, queue string, op codec.Op) requestLabels {
	if _, exists := claims[queue]; !exists {
		queue = unknownLabel
	}
	return requestLabels{queue, cmp.Or(op, unknownLabel)}
}

// count notes a request and, if it has a reply, its outcome.
func (m *metrics) count(claims registry.Claims, r codec.Request, reply codec.Reply, refusal *codec.Error) {
	if batch, isBatch := r.Body.(*codec.Batch); isBatch && refusal == nil {
		results, _ := reply.(*codec.BatchReply)
		for i, item := range batch.Requests {
			r.Body = item.Body()
			if results != nil {
				refusal = results.Replies[i].Error
			}
			m.count(claims, r, nil, refusal)
		}
		return
	}
	var op codec.Op
	if r.Body != nil {
		op = r.Body.Op()
	}
	labels := labelsOf(claims, r.Queue, op)
	counter := m.byRequest[labels]
	if counter == nil {
		counter = m.requests.WithLabelValues(labels.queue, string(labels.op))
		m.byRequest[labels] = counter
	}
	counter.Inc()
	if refusal != nil {
		m.countRefusal(labels, refusal)
	}
}

// countUnread notes a request that was refused unread. Unlike count, it is safe from any goroutine.
func (m *metrics) countUnread(claims registry.Claims, route codec.Route, refusal *codec.Error) {
	if route.Op.NewBody() == nil {
		route.Op = ""
	}
	labels := labelsOf(claims, route.Queue, route.Op)
	m.requests.WithLabelValues(labels.queue, string(labels.op)).Inc()
	m.countRefusal(labels, refusal)
}

func (m *metrics) countRefusal(labels requestLabels, refusal *codec.Error) {
	m.refusals.WithLabelValues(labels.queue, string(labels.op), string(refusal.Code)).Inc()
}

// matchMetrics are one queue's.
type matchMetrics struct {
	matches, fills                       prometheus.Counter
	waits, etaErrors, deviation, teamGap prometheus.Observer
}

func (m *metrics) ofQueue(name string) *matchMetrics {
	q := m.byQueue[name]
	if q == nil {
		q = &matchMetrics{
			m.matches.WithLabelValues(name, "match"), m.matches.WithLabelValues(name, "fill"),
			m.waitSeconds.WithLabelValues(name), m.etaErrorSeconds.WithLabelValues(name),
			m.deviation.WithLabelValues(name), m.teamGap.WithLabelValues(name),
		}
		m.byQueue[name] = q
	}
	return q
}

func (m *metrics) matched(quality state.Quality) {
	q := m.ofQueue(quality.Queue)
	for _, w := range quality.Waits {
		q.waits.Observe(float64(w.WaitedMS) / 1000)
		if w.PromisedMS > 0 {
			q.etaErrors.Observe(math.Abs(float64(w.WaitedMS-w.PromisedMS)) / 1000)
		}
	}
	if quality.Fill {
		q.fills.Inc()
		return
	}
	q.matches.Inc()
	q.deviation.Observe(quality.Deviation)
	q.teamGap.Observe(quality.TeamGap)
}

func (m *metrics) setDepths(queues []codec.Counts, backlogBytes int) {
	m.queues.latest.Store(&queues)
	m.backlogBytes.Set(float64(backlogBytes))
}

func (m *metrics) setRole(role Role) {
	if role == Leader {
		m.leader.Set(1)
		m.terms.Inc()
		return
	}
	m.leader.Set(0)
	m.setDepths(nil, 0)
}

func (m *metrics) reloaded(err error) {
	result, ok := "ok", 1.0
	if err != nil {
		result, ok = "failed", 0
	}
	m.reloads.WithLabelValues(result).Inc()
	m.reloadOK.Set(ok)
}
