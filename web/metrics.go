package web

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/muster/muster/web/internal/longpoll"
)

type metrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) metrics {
	factory := promauto.With(registry)
	return metrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "muster_http_requests_total", Help: "HTTP requests, by route and status.",
		}, []string{"route", "code"}),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "muster_http_request_duration_seconds", Help: "Time to answer an HTTP request, by route.",
			Buckets: []float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5},
		}, []string{"route"}),
	}
}

// observe labels requests with the route's pattern, never their own path, so that callers cannot add series.
func (m metrics) observe(pattern string, serve endpoint) http.HandlerFunc {
	route := strings.TrimSuffix(pattern, "{$}")
	succeeded := m.requests.WithLabelValues(route, strconv.Itoa(http.StatusOK))
	duration := m.durations.WithLabelValues(route)
	return func(w http.ResponseWriter, r *http.Request) {
		started := time.Now()
		if status := serve(w, r); status == http.StatusOK {
			succeeded.Inc()
		} else {
			m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
		}
		if !longpoll.IsAsked(r) { // its time is the player's wait
			duration.Observe(time.Since(started).Seconds())
		}
	}
}

// scrape serves what it could gather even if one collector fails.
func scrape(registry *prometheus.Registry) endpoint {
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, Registry: registry})
	return func(w http.ResponseWriter, r *http.Request) int {
		handler.ServeHTTP(w, r)
		return http.StatusOK
	}
}
