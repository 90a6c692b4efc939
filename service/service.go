// Package service runs one shard of Muster on a NATS connection, as its leader or a standby.
//
// A join is decoded in term.go, changes the state in package state, and is stored and
// answered in commit.go. follow.go is the life of a standby, up to its takeover.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/playertoken"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/domain"
	"github.com/muster/muster/service/internal/journal"
	"github.com/muster/muster/service/internal/outbox"
	"github.com/muster/muster/service/internal/registry"
	"github.com/muster/muster/service/internal/storedconfig"
	"github.com/muster/muster/service/internal/webhook"
)

// Options configure a service. The zero value serves the built-in queues.
type Options struct {
	Config *config.Config
	// Shard defaults to "main". Services with the same name are one leader and its standbys.
	Shard string
	// Prefix defaults to [codec.DefaultPrefix].
	Prefix codec.Prefix
	// Events is the encoding of events.
	Events codec.Format
	// Replicas of each stream, by default 1, or 3 on a cluster. A stream that has more keeps them.
	Replicas int
	// MaxEventBatch is the NATS servers' limit on the messages of an atomic batch, by default 1000.
	// Larger batches store events faster.
	MaxEventBatch int
	// JetStreamDomain is needed if JetStream runs in another domain than nc's server, as on the hub of a leaf node.
	JetStreamDomain string
	// Store is the embedded server, if the process has one.
	Store LocalStore
	// Recover accepts the loss of acknowledged data, if it is the number that an [ErrDamaged] gave. It never applies to a later loss.
	Recover int
	// PlayerTokens, if set, verifies the token that each join on a player's subject must then carry.
	PlayerTokens *playertoken.Verifier
	// Version is what `nats service ls` shows.
	Version string

	Logger  *slog.Logger
	Metrics prometheus.Registerer
	// Record gets each committed request as a line of a trace.
	Record io.Writer
	// RecordAfterMS is the last at_ms of a trace that Record continues. No line is given an earlier one.
	RecordAfterMS int64
	// Now replaces the clock, for tests. Deadlines then fire as soon as it has passed them, and no stall is made up for.
	Now func() time.Time
	// Admit is asked many times a second, from several goroutines. While it returns an error the service
	// is not ready, and a leader hands over to a standby that has none or, failing that, answers joins with busy.
	Admit func() error
	// OnShed is called, from several goroutines, for each request that finds the queue of unread requests full. It must not block.
	OnShed func()
}

// Role is a service's part in its shard.
type Role string

// A service is recovering while it neither leads nor has caught up with a living leader.
const (
	Leader     Role = "leader"
	Standby    Role = "standby"
	Recovering Role = "recovering"
	Stopped    Role = "stopped"
)

// Info describes a service.
type Info struct {
	Shard   string
	Prefix  codec.Prefix
	Version string
	Role    Role
	Started time.Time

	DefaultQueue string
	Queues       []string
	// ReloadedAt is when a reload was last tried, and ReloadError why it failed, if it did.
	ReloadedAt  time.Time
	ReloadError string
	// ConfigDifferences says, a line for each, how this process's config differs from the one in force.
	ConfigDifferences []string
	// ScriptErrors counts the failed calls of each queue's present script.
	ScriptErrors map[string]uint64
	// Consumers are the event stream's durable ones, by name.
	Consumers []ConsumerLag
	Webhooks  []WebhookStatus
}

// Service is a running shard. Its methods are safe to call from any goroutine.
type Service struct {
	options  Options
	nc       *nats.Conn
	js       jetstream.JetStream
	log      *slog.Logger
	metrics  *metrics
	journal  *journal.Journal
	registry *registry.Registry
	webhooks *webhook.Dispatcher
	started  time.Time
	// quotas and hasListeningStream are what NATS last said.
	quotas             atomic.Pointer[quotas]
	hasListeningStream atomic.Bool
	// missingEvents is the size of the gaps in the event stream at the last look.
	missingEvents atomic.Int64
	// verified, clock, recorder and compared belong to the goroutine that follows or leads.
	verified verification
	clock    clock
	recorder *recorder
	compared comparison

	stop context.CancelFunc
	// hasRole is closed once the service first leads or is a standby, and done once it has stopped, with err.
	hasRole, done chan struct{}
	announceRole  func()
	err           error

	// reloading lets one reload through at a time; changed tells a leader of new rules or claims.
	reloading sync.Mutex
	changed   chan struct{}

	mu   sync.Mutex
	role Role
	// notReady is why the service is not ready, if it is not.
	notReady error
	// config is this process's own. inForce is set while it leads, and takeover until its first reload then. See inforce.go.
	config, inForce *config.Config
	takeover        *storedconfig.Takeover
	differences     []string
	claims          registry.Claims
	// systemConfigured is set once the present term has claimed its queues and adjusted the streams.
	systemConfigured bool
	// eventLimits are those of the event stream, as this process last saw them while it led.
	eventLimits  eventLimits
	reloadedAt   time.Time
	reloadErr    error
	scriptErrors map[string]uint64
	consumers    []ConsumerLag
}

// Start runs a shard on nc, which should reconnect without limit and must stay open until Stop returns.
// It returns once the service leads or is a caught-up standby. ctx bounds only that wait.
func Start(ctx context.Context, nc *nats.Conn, options Options) (*Service, error) {
	s, err := newService(nc, options)
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	closeWatermark, err := s.openWatermark()
	if err != nil {
		return nil, err
	}
	listing, err := s.advertise()
	if err != nil {
		closeWatermark()
		return nil, err
	}

	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	go func() {
		defer close(s.done)
		defer closeWatermark()
		var watcher sync.WaitGroup
		watcher.Go(func() { s.watchSystem(life) })
		watcher.Go(func() { s.watchQuotas(life) })
		watcher.Go(func() { s.watchConsumers(life) })
		s.err = s.run(life)
		stop()
		watcher.Wait()
		s.setRole(Stopped, cmp.Or(s.err, errors.New("the service has stopped")))
		_ = listing.Stop() // fails only on a closed connection, which has dropped the listing anyway
	}()
	select {
	case <-s.hasRole:
		if err := s.configureAtStart(ctx); err != nil {
			return nil, errors.Join(err, s.Stop())
		}
		return s, nil
	case <-s.done:
		return nil, s.err
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), s.Ready(), s.Stop())
	}
}

func newService(nc *nats.Conn, o Options) (*Service, error) {
	o.Shard, o.Prefix = cmp.Or(o.Shard, "main"), cmp.Or(o.Prefix, codec.DefaultPrefix)
	if !codec.IsName(o.Shard) || !codec.IsName(string(o.Prefix)) {
		return nil, fmt.Errorf("the shard %q and the prefix %q must match %s", o.Shard, o.Prefix, codec.NamePattern)
	}
	if o.MaxEventBatch <= 0 {
		o.MaxEventBatch = outbox.DefaultMaxBatch
	}
	if o.Config == nil {
		o.Config = config.Builtin()
	}
	if o.Store == nil {
		o.Store = remoteStore{}
	}
	if o.Admit == nil {
		o.Admit = func() error { return nil }
	}
	if err := checkConfig(o.Config); err != nil {
		return nil, err
	}
	js, err := domain.Open(nc, o.JetStreamDomain)
	if err != nil {
		return nil, err
	}
	s := &Service{
		options: o, nc: nc, js: js,
		log:      cmp.Or(o.Logger, slog.Default()).With("shard", o.Shard),
		metrics:  newMetrics(o.Metrics),
		journal:  journal.New(js, o.Prefix, o.Shard),
		registry: registry.New(js, o.Prefix),
		started:  time.Now(),
		clock:    newClock(o.Now),
		hasRole:  make(chan struct{}), done: make(chan struct{}), changed: make(chan struct{}, 1),
		role: Recovering, notReady: errors.New("the service is reading its journal"), config: o.Config,
	}
	s.announceRole = sync.OnceFunc(func() { close(s.hasRole) })
	if o.Metrics != nil {
		o.Metrics.MustRegister(lagCollector{s})
	}
	s.recorder = newRecorder(o.Record, o.RecordAfterMS, s.log)
	s.webhooks = s.newDispatcher()
	return s, s.webhooks.Configure(o.Config)
}

// run follows and leads by turns. Each turn starts from the journal, so nothing uncommitted outlives a term.
func (s *Service) run(ctx context.Context) error {
	for {
		won, err := s.follow(ctx)
		if won == nil {
			return err
		}
		stopWebhooks := s.webhooks.Start()
		err = cmp.Or(s.lead(won.leading, won), context.Cause(won.leading))
		won.resign(err)
		stopWebhooks()
		select {
		case <-ctx.Done(): // a handover that failed has lost nothing
			return nil
		default:
		}
		s.log.Warn("stopped leading; reading the journal again", "cause", err)
		s.setRole(Recovering, err)
		if !errors.Is(err, journal.ErrFenced) {
			sleep.For(ctx, retryPause)
		}
	}
}

func (s *Service) setRole(role Role, notReady error) {
	s.mu.Lock()
	changed := role != s.role
	s.role, s.notReady = role, notReady
	s.systemConfigured = s.systemConfigured && !changed
	s.mu.Unlock()
	if role == Leader || role == Standby {
		s.announceRole()
	}
	if changed {
		s.metrics.setRole(role)
		s.log.Info("role changed", "role", role)
	}
}

// Stop answers the requests already received, hands over to any standby, and returns what [Service.Err] does.
func (s *Service) Stop() error {
	s.stop()
	<-s.done
	return s.err
}

// Done is closed once the service has stopped, by [Service.Stop] or because it cannot go on.
func (s *Service) Done() <-chan struct{} { return s.done }

// Err says why the service could not go on. It is nil while it runs and after a plain stop.
func (s *Service) Err() error {
	select {
	case <-s.done:
		return s.err
	default:
		return nil
	}
}

// Ready returns nil while the service leads and takes joins or is a caught-up standby, and the reason otherwise.
func (s *Service) Ready() error {
	if !s.nc.IsConnected() {
		return errors.New("not connected to NATS")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.notReady, s.options.Store.Replicated())
}

// Info describes the service as it stands.
func (s *Service) Info() Info {
	cfg, _ := s.served()
	s.mu.Lock()
	defer s.mu.Unlock()
	info := Info{
		Shard: s.options.Shard, Prefix: s.options.Prefix, Version: s.options.Version, Role: s.role, Started: s.started,
		DefaultQueue: cfg.DefaultQueue, Queues: queueNames(cfg), ReloadedAt: s.reloadedAt, ScriptErrors: maps.Clone(s.scriptErrors),
		ConfigDifferences: slices.Clone(s.differences), Webhooks: s.webhooks.Statuses(),
	}
	info.Consumers = slices.Clone(s.consumers)
	if s.reloadErr != nil {
		info.ReloadError = s.reloadErr.Error()
	}
	return info
}

func queueNames(cfg *config.Config) []string { return slices.Sorted(maps.Keys(cfg.Queues)) }
