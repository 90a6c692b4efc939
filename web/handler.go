// Package web owns Muster's HTTP side: go-game-matching's API, the JSON API under /v1, the dashboard,
// the metrics and the health checks, and the guards in front of them.
//
// It reaches the queues as a NATS client, so it holds no rule of its own and works on a standby.
package web

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/web/internal/longpoll"
	"github.com/muster/muster/web/internal/respond"
)

// Options configure a [Handler].
type Options struct {
	// Token, if set, is required of every request but the health checks.
	Token string
	// Hosts are the names, besides localhost and IP addresses, that are served when there is no token.
	Hosts []string
	// MaxLongPolls bounds the status calls that are held, by default to 20,000.
	MaxLongPolls int
	// Metrics is served at /metrics, and gets the handler's own. If nil, only those are served.
	Metrics *prometheus.Registry
}

// Service is the process's own [*service.Service].
type Service interface {
	Ready() error
	Serving() error
	Info() service.Info
}

// Handler serves all of Muster's paths. Until [Handler.Attach] it is healthy but not ready.
type Handler struct {
	guard        guard
	maxLongPolls int
	mux          *http.ServeMux
	metrics      metrics
	tally        *tally
	backend      atomic.Pointer[backend]
}

// New makes a handler, which can serve while the service is still recovering.
func New(options Options) *Handler {
	registry := options.Metrics
	if registry == nil {
		registry = prometheus.NewRegistry()
	}
	h := &Handler{
		guard: newGuard(options), maxLongPolls: options.MaxLongPolls,
		mux: http.NewServeMux(), metrics: newMetrics(registry), tally: newTally(time.Now()),
	}
	longpoll.Measure(registry, "backends", h.heldPolls)

	h.route("/healthz", health, http.MethodGet, http.MethodHead)
	h.route("/readyz", h.healthCheck(Service.Ready), http.MethodGet, http.MethodHead)
	h.route("/servingz", h.healthCheck(Service.Serving), http.MethodGet, http.MethodHead)
	h.route("/{$}", h.page, http.MethodGet, http.MethodHead)
	h.route("/metrics", h.guard.protect(scrape(registry)), http.MethodGet)
	h.route("/v1/info", h.guard.protect(h.info), http.MethodGet)
	h.route("/v1/queues/{queue}/{op}", h.guard.protect(h.relay), http.MethodPost)
	for path, call := range h.queryCalls() {
		h.route(path, h.guard.protect(h.query(call)), http.MethodGet, http.MethodPost)
	}
	h.mux.Handle("/", h.metrics.observe("other", h.guard.protect(respond.UnknownPath)))
	return h
}

// Attach gives the handler a started service, and a client with the same prefix.
func (h *Handler) Attach(c *client.Client, s Service) {
	h.backend.Store(&backend{
		Service: s, client: c, viewers: viewers{turn: make(chan struct{}, 1)},
		polls: longpoll.NewHub(c, s.Info().Prefix, h.maxLongPolls),
	})
}

func (h *Handler) heldPolls() int {
	if b := h.backend.Load(); b != nil {
		return b.polls.Held()
	}
	return 0
}

// Server returns a server for the handler, with time-outs and a limit on headers.
func (h *Handler) Server() *http.Server { return respond.NewServer(h) }

// Close answers the long polls, which a server's shutdown does not wait for.
func (h *Handler) Close() {
	if b := h.backend.Load(); b != nil {
		b.polls.Close()
	}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.mux.ServeHTTP(w, r) }

// An endpoint writes a response and returns its status, which spares a wrapper around every writer.
type endpoint func(http.ResponseWriter, *http.Request) (status int)

// route checks methods itself: the mux would let HEAD stand for GET, and a link checker's HEAD must not join.
func (h *Handler) route(pattern string, serve endpoint, methods ...string) {
	h.mux.Handle(pattern, h.metrics.observe(pattern, func(w http.ResponseWriter, r *http.Request) int {
		if !slices.Contains(methods, r.Method) {
			w.Header()["Allow"] = methods
			return respond.Refuse(w, http.StatusMethodNotAllowed, codec.Errorf(codec.Invalid, "the method must be one of %v", methods))
		}
		return serve(w, r)
	}))
}

// backend is the service and the way to its queues.
type backend struct {
	Service
	client  *client.Client
	viewers viewers
	polls   *longpoll.Hub
	recent  atomic.Pointer[recentInfo]
}

type recentInfo struct {
	service.Info
	at time.Time
}

// infoLife is how soon a reload's new default queue takes effect.
const infoLife = 100 * time.Millisecond

// defaultQueue spares each call the locks and copies of [Service.Info].
func (b *backend) defaultQueue() string {
	recent := b.recent.Load()
	if recent == nil || time.Since(recent.at) > infoLife {
		recent = &recentInfo{b.Info(), time.Now()}
		b.recent.Store(recent)
	}
	return recent.DefaultQueue
}

var errStarting = codec.Errorf(codec.Busy, "the service is starting")

// do sends a request to a queue and waits for its reply.
func (b *backend) do(ctx context.Context, queue string, body codec.Body) (codec.Reply, error) {
	reply, err := b.client.Do(ctx, queue, body)
	if err != nil {
		return nil, respond.RefusalFrom(b, queue, err)
	}
	return reply, nil
}
