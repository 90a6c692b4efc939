package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/registry"
)

// reloadPatience outlasts a cluster's election.
const reloadPatience = 20 * time.Second

// Reload puts a config in force without losing a ticket. Given an error, or a config that cannot
// be used, it keeps the old config and reports why in the log and in [Service.Info].
// It fits [config.Watch]'s callback.
func (s *Service) Reload(cfg *config.Config, err error) {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if err == nil {
		err = s.admitConfig(cfg)
	}
	s.mu.Lock()
	if s.reloadedAt, s.reloadErr = time.Now(), err; err == nil {
		s.config = withDraining(cfg, s.config)
	}
	s.mu.Unlock()
	s.metrics.reloaded(err)
	if err != nil {
		s.log.Error("config not reloaded; the old one stays in force", "cause", err)
		return
	}
	s.announceChange()
	s.log.Info("config reloaded", "queues", queueNames(cfg))
}

// admitConfig asks NATS for only what is new, so that a change of rules works while NATS does not.
func (s *Service) admitConfig(cfg *config.Config) error {
	if err := checkConfig(cfg); err != nil {
		return err
	}
	old, _ := s.served()
	ctx, cancel := context.WithTimeout(context.Background(), reloadPatience)
	defer cancel()
	for {
		var err error
		if cfg.EventRetention != old.EventRetention || cfg.EventMaxBytes != old.EventMaxBytes {
			err = s.ensureEventStream(ctx, cfg)
		}
		for name := range cfg.Queues {
			if _, isServed := old.Queues[name]; err == nil && !isServed {
				err = s.claim(ctx, cfg)
				break
			}
		}
		if !passing(err) || ctx.Err() != nil {
			return err
		}
		pause(ctx, retryPause)
	}
}

// checkConfig guards against a config that a program has built or changed itself.
func checkConfig(cfg *config.Config) error {
	if min(cfg.MaxWaiting, cfg.MaxPending) <= 0 || cfg.MaxRetained < 0 || cfg.EventRetention <= 0 {
		return errors.New("the config lacks its limits: get it from config.Load, Parse or Builtin")
	}
	for _, name := range queueNames(cfg) {
		rules := cfg.Queues[name].Rules
		if !codec.IsName(name) || rules.Tick < time.Millisecond {
			return fmt.Errorf("queue %q: it needs a name that matches %s and a tick of 1ms or more", name, codec.NamePattern)
		}
		if err := rules.Validate(); err != nil {
			return fmt.Errorf("queue %s: %w", name, err)
		}
	}
	return nil
}

// withDraining adds the old config's queues that the new one lacks, to drain under their last rules.
func withDraining(cfg, old *config.Config) *config.Config {
	merged := *cfg
	merged.Queues = maps.Clone(old.Queues)
	for name, queue := range merged.Queues {
		queue.State = config.Draining
		merged.Queues[name] = queue
	}
	maps.Copy(merged.Queues, cfg.Queues)
	return &merged
}

// served returns the config, less the queues that other shards have taken, and all the claims.
func (s *Service) served() (*config.Config, registry.Claims) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cfg := *s.config
	cfg.Queues = maps.Clone(cfg.Queues)
	maps.DeleteFunc(cfg.Queues, func(name string, _ config.Queue) bool { return s.isForeign(s.claims, name) })
	return &cfg, s.claims
}

func (s *Service) isForeign(claims registry.Claims, queue string) bool {
	owner, isClaimed := claims[queue]
	return isClaimed && owner != s.options.Shard
}

func (s *Service) announceChange() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *Service) claim(ctx context.Context, cfg *config.Config) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout+2*registry.ReadInterval)
	defer cancel()
	claims, err := s.registry.Claim(ctx, s.options.Shard, queueNames(cfg))
	if err == nil {
		s.setClaims(claims)
	}
	return err
}

func (s *Service) setClaims(claims registry.Claims) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if maps.Equal(claims, s.claims) {
		return
	}
	for queue, owner := range s.claims {
		if owner == s.options.Shard && s.isForeign(claims, queue) {
			s.log.Warn("queue moved to another shard", "queue", queue, "to", claims[queue])
		}
	}
	s.claims = claims
	s.announceChange()
}

// watchSystem follows the claims, and makes again a stream that has been deleted. It keeps the last claims while the registry is out of reach.
func (s *Service) watchSystem(ctx context.Context) {
	for pause(ctx, registry.ReadInterval); ctx.Err() == nil; pause(ctx, registry.ReadInterval) {
		// A read that overlapped a reload's claim could put older claims in its place.
		if !s.reloading.TryLock() {
			continue
		}
		attempt, cancel := context.WithTimeout(ctx, registry.ReadInterval/2)
		_, known := s.served()
		claims, err := s.registry.Refresh(attempt, known)
		if err == nil {
			s.setClaims(claims)
		}
		if errors.Is(err, jetstream.ErrStreamNotFound) || s.Ready() != nil && s.Info().Role == Leader {
			_, _ = s.ensureStreams(attempt) // the next round tries again, and Ready tells of the trouble
		}
		cancel()
		s.reloading.Unlock()
	}
}

// MoveQueue gives a queue to another shard, whose config can then list it. It returns once the
// old shard has had time to let go. That expires any ticket that still waits there, so drain the queue first.
func MoveQueue(ctx context.Context, nc *nats.Conn, prefix codec.Prefix, queue, shard string) error {
	if !codec.IsName(shard) {
		return fmt.Errorf("the shard %q must match %s", shard, codec.NamePattern)
	}
	js, err := jetstream.New(nc)
	if err != nil {
		return err
	}
	return registry.New(js, prefix).Move(ctx, queue, shard)
}

// Queues gives the shard of each queue on a NATS system.
func Queues(ctx context.Context, nc *nats.Conn, prefix codec.Prefix) (map[string]string, error) {
	js, err := jetstream.New(nc)
	if err != nil {
		return nil, err
	}
	return registry.New(js, prefix).Read(ctx)
}
