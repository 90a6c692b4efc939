package service

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/service/config"
)

// Only a leader changes a stream that exists. A start or a takeover only raises its limits,
// since that may be done with the wrong config; lowering them takes a reload.

// eventLimits bound the event stream. As in JetStream, a limit of zero or less is none.
type eventLimits struct {
	age   time.Duration
	bytes int64
}

func eventLimitsOf(cfg *config.Config) eventLimits {
	return eventLimits{cfg.EventRetention, cfg.EventMaxBytes}
}

func (l eventLimits) raisedTo(other eventLimits) eventLimits {
	return eventLimits{higherLimit(l.age, other.age), higherLimit(l.bytes, other.bytes)}
}

func higherLimit[N ~int64](a, b N) N {
	if min(a, b) <= 0 {
		return min(a, b)
	}
	return max(a, b)
}

// adjustStreams gives every stream its replicas, and raises the event stream's limits to the config's.
func (s *Service) adjustStreams(ctx context.Context, cfg *config.Config) error {
	for _, name := range []string{s.registry.StreamConfig().Name, s.journal.StreamConfig().Name} {
		if _, err := s.updateStream(ctx, name, func(*jetstream.StreamConfig) {}); err != nil {
			return err
		}
	}
	return s.updateEventStream(ctx, cfg, false)
}

// setEventLimits puts a reloaded config's limits in force. Lower ones would drop events that another shard was promised.
func (s *Service) setEventLimits(ctx context.Context, cfg *config.Config) error {
	mayLower := !s.hasOtherShards(s.currentClaims())
	s.mu.Lock()
	have, want := s.eventLimits, eventLimitsOf(cfg)
	isKnown := s.systemConfigured
	s.mu.Unlock()
	if !mayLower {
		want = want.raisedTo(have)
	}
	if isKnown && want == have {
		return nil
	}
	return s.updateEventStream(ctx, cfg, mayLower)
}

func (s *Service) updateEventStream(ctx context.Context, cfg *config.Config, mayLower bool) error {
	stream, err := s.updateStream(ctx, s.options.Prefix.EventStream(), func(stream *jetstream.StreamConfig) {
		limits := eventLimitsOf(cfg)
		if !mayLower {
			limits = limits.raisedTo(eventLimits{stream.MaxAge, stream.MaxBytes})
		}
		if limits.age != stream.MaxAge {
			stream.Duplicates = s.eventStream(cfg).Duplicates // it may not be longer than MaxAge
		}
		stream.MaxAge, stream.MaxBytes = limits.age, limits.bytes
	})
	if err != nil {
		return adviseOnStorage(err, cfg)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eventLimits = eventLimits{stream.MaxAge, stream.MaxBytes}
	return nil
}

// updateStream raises a stream's replicas, sets its limits, and returns its config. It leaves an operator's other settings alone.
func (s *Service) updateStream(ctx context.Context, name string, setLimits func(*jetstream.StreamConfig)) (jetstream.StreamConfig, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	stream, err := s.js.Stream(ctx, name)
	if err != nil {
		return jetstream.StreamConfig{}, fmt.Errorf("stream %s: %w", name, err)
	}
	have := stream.CachedInfo().Config
	next := have
	next.Replicas = max(have.Replicas, s.options.Replicas)
	setLimits(&next)
	if next.Replicas != have.Replicas || next.MaxAge != have.MaxAge || next.MaxBytes != have.MaxBytes {
		if _, err := s.js.UpdateStream(ctx, next); err != nil {
			return have, fmt.Errorf("stream %s: %w", name, err)
		}
	}
	return next, nil
}
