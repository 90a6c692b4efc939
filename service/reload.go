package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/service/config"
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
	if err == nil {
		err = s.webhooks.Configure(cfg)
	}
	s.mu.Lock()
	s.reloadedAt, s.reloadErr = time.Now(), err
	if err == nil {
		s.config, s.takeover = new(*cfg), nil
		if s.inForce != nil {
			s.inForce = withDraining(cfg, s.inForce)
		}
		s.announceChange()
	}
	s.mu.Unlock()
	s.metrics.reloaded(err)
	if err != nil {
		s.log.Error("config not reloaded; the old one stays in force", "cause", err)
		return
	}
	s.log.Info("config reloaded", "queues", queueNames(cfg))
}

// admitConfig asks NATS for only what is new, so that a change of rules works while NATS does not.
func (s *Service) admitConfig(cfg *config.Config) error {
	if err := checkConfig(cfg); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), reloadPatience)
	defer cancel()
	for {
		err := s.applyToSystem(ctx, cfg)
		if !isTransient(err) || ctx.Err() != nil {
			return err
		}
		sleep.For(ctx, retryPause)
	}
}

// applyToSystem claims a reloaded config's new queues and sets the event stream's limits. A standby only checks the claims.
func (s *Service) applyToSystem(ctx context.Context, cfg *config.Config) error {
	s.mu.Lock()
	leads, claims := s.role == Leader, s.claims
	s.mu.Unlock()
	hasUnclaimed := slices.ContainsFunc(queueNames(cfg), func(queue string) bool { return claims[queue] != s.options.Shard })
	switch {
	case !leads && hasUnclaimed:
		return s.checkClaims(ctx, cfg)
	case !leads:
		return nil
	case hasUnclaimed:
		if err := s.claim(ctx, cfg); err != nil {
			return err
		}
	}
	return s.setEventLimits(ctx, cfg)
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
		queue.Removed = true
		merged.Queues[name] = queue
	}
	maps.Copy(merged.Queues, cfg.Queues)
	return &merged
}
