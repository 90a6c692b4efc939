// Package webhook POSTs a shard's stored events to the HTTP endpoints of its config, at least once,
// signed as Standard Webhooks specifies.
//
// Each endpoint has its own durable consumer and its own senders, so a dead one delays no other. Only
// the leader sends. What it has not acknowledged stays in the consumer for the next leader.
package webhook

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

// Options connect a [Dispatcher] to its shard.
type Options struct {
	JetStream jetstream.JetStream
	Prefix    codec.Prefix
	Shard     string
	// IsForeign reports whether a queue is another shard's. It decides for an event of format 2, which does not name its shard.
	IsForeign func(queue string) bool
	Logger    *slog.Logger
	Metrics   prometheus.Registerer
}

// Status says how a webhook is doing on this process.
type Status struct {
	Name string `json:"name"`
	// Backlog counts the events that have had no 2xx reply. Only the leader knows it.
	Backlog uint64 `json:"backlog"`
	// Failures counts the failed attempts, and Error is the cause if the latest attempt was one.
	Failures uint64 `json:"failures"`
	Error    string `json:"error,omitzero"`
}

// Dispatcher runs the webhooks of a config. Its methods are safe to call from any goroutine.
type Dispatcher struct {
	options  Options
	attempts *prometheus.CounterVec
	backlog  *prometheus.GaugeVec
	changed  chan struct{}

	mu        sync.Mutex
	endpoints map[string]*endpoint
}

// New makes a dispatcher with no webhooks.
func New(options Options) *Dispatcher {
	with := promauto.With(options.Metrics)
	return &Dispatcher{
		options: options, changed: make(chan struct{}, 1),
		attempts: with.NewCounterVec(prometheus.CounterOpts{
			Name: "muster_webhook_attempts_total", Help: "POSTs to a webhook, by result: ok or failed.",
		}, []string{"webhook", "result"}),
		backlog: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "muster_webhook_backlog", Help: "Events that a webhook has yet to take. Only the leader reports them.",
		}, []string{"webhook"}),
	}
}

// Configure puts a config's webhooks in force. If a secret is missing or wrong, nothing changes.
func (d *Dispatcher) Configure(cfg *config.Config) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	next := map[string]*endpoint{}
	for _, name := range slices.Sorted(maps.Keys(cfg.Webhooks)) {
		wanted := settings{cfg.Webhooks[name], cfg.EventRetention}
		if old := d.endpoints[name]; old != nil && reflect.DeepEqual(old.settings, wanted) {
			next[name] = old
			continue
		}
		made, err := d.newEndpoint(name, wanted)
		if err != nil {
			return fmt.Errorf("webhooks.%s: %w", name, err)
		}
		next[name] = made
	}
	d.endpoints = next
	select {
	case d.changed <- struct{}{}:
	default:
	}
	return nil
}

func (d *Dispatcher) configured() map[string]*endpoint {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.endpoints
}

// Statuses describes the webhooks in force, by name.
func (d *Dispatcher) Statuses() []Status {
	endpoints := d.configured()
	var all []Status
	for _, name := range slices.Sorted(maps.Keys(endpoints)) {
		all = append(all, endpoints[name].health.status())
	}
	return all
}

// Start sends events until the returned function is called. Call it when the process starts to lead.
func (d *Dispatcher) Start() (stop func()) { return spawn(d.run) }

func (d *Dispatcher) run(ctx context.Context) {
	running := map[*endpoint]func(){}
	for {
		var wanted []*endpoint
		if ctx.Err() == nil {
			wanted = slices.Collect(maps.Values(d.configured()))
		}
		for e, stop := range running {
			if !slices.Contains(wanted, e) {
				stop()
				delete(running, e)
			}
		}
		for _, e := range wanted {
			if running[e] == nil {
				running[e] = spawn(e.run)
			}
		}
		if ctx.Err() != nil && len(running) == 0 {
			return
		}
		select {
		case <-ctx.Done():
		case <-d.changed:
		}
	}
}

// spawn runs work in a goroutine. stop cancels it and waits for its end.
func spawn(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() { work(ctx) })
	return func() {
		cancel()
		group.Wait()
	}
}
