package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/domain"
	"github.com/muster/muster/service/internal/registry"
)

// served returns all the claims, and the config in force less the queues that other shards have taken. On a standby it is its own config.
func (s *Service) served() (*config.Config, registry.Claims) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.withoutForeign(cmp.Or(s.inForce, s.config)), s.claims
}

// withoutForeign needs s.mu.
func (s *Service) withoutForeign(whole *config.Config) *config.Config {
	cfg := *whole
	cfg.Queues = maps.Clone(cfg.Queues)
	maps.DeleteFunc(cfg.Queues, func(name string, _ config.Queue) bool { return s.isForeign(s.claims, name) })
	return &cfg
}

func (s *Service) currentClaims() registry.Claims {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.claims
}

func (s *Service) isForeign(claims registry.Claims, queue string) bool {
	owner, isClaimed := claims[queue]
	return isClaimed && owner != s.options.Shard
}

// hasOtherShards reports whether another shard shares the NATS system.
func (s *Service) hasOtherShards(claims registry.Claims) bool {
	for queue := range claims {
		if s.isForeign(claims, queue) {
			return true
		}
	}
	return false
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

// checkClaims refuses a config that lists another shard's queue. It claims nothing, as a standby must not.
func (s *Service) checkClaims(ctx context.Context, cfg *config.Config) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	known := s.currentClaims()
	claims, err := s.registry.Read(ctx)
	if err != nil {
		return err
	}
	if len(claims) >= len(known) { // else the stream has lost some, which watchSystem puts back
		s.setClaims(claims)
	}
	return claims.Check(s.options.Shard, queueNames(cfg))
}

// configureAtStart lets a process that starts as the leader fail at once, if NATS refuses what its config asks for.
func (s *Service) configureAtStart(ctx context.Context) error {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if err := s.configureSystem(ctx, s.options.Config); !isTransient(err) {
		return err
	}
	return nil // watchSystem tries again
}

// configureSystem claims a new leader's queues, and raises the streams' limits to its config's. The caller holds s.reloading.
func (s *Service) configureSystem(ctx context.Context, cfg *config.Config) error {
	s.mu.Lock()
	isDue := s.role == Leader && !s.systemConfigured
	s.mu.Unlock()
	if !isDue {
		return nil
	}
	if err := s.claim(ctx, cfg); err != nil {
		return err
	}
	if err := s.adjustStreams(ctx, cfg); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.systemConfigured = true
	return nil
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
	var reported string
	for sleep.For(ctx, registry.ReadInterval) {
		// A read that overlapped a reload's claim could put older claims in its place.
		if !s.reloading.TryLock() {
			continue
		}
		attempt, cancel := context.WithTimeout(ctx, registry.ReadInterval/2)
		known := s.currentClaims()
		claims, err := s.registry.Refresh(attempt, known)
		if err == nil {
			s.setClaims(claims)
		}
		if errors.Is(err, jetstream.ErrStreamNotFound) || s.Ready() != nil && s.Info().Role == Leader {
			_, _ = s.ensureStreams(attempt) // the next round tries again, and Ready tells of the fault
		}
		cancel()
		cfg, _ := s.served()
		if err := s.configureSystem(ctx, cfg); err != nil && !isTransient(err) && ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			s.log.Error("cannot give NATS this config's queues and limits; trying again", "cause", err)
		}
		s.reloading.Unlock()
	}
}

// System is the Muster under a prefix, for requests about all of its shards.
type System struct {
	Conn   *nats.Conn
	Prefix codec.Prefix
	// JetStreamDomain is as in [Options].
	JetStreamDomain string
}

// MoveQueue gives a queue to another shard, whose config can then list it. It returns once the
// old shard has had time to let go. That expires any ticket that still waits there, so drain the queue first.
func (s System) MoveQueue(ctx context.Context, queue, shard string) error {
	if !codec.IsName(shard) {
		return fmt.Errorf("the shard %q must match %s", shard, codec.NamePattern)
	}
	js, err := domain.Open(s.Conn, s.JetStreamDomain)
	if err != nil {
		return err
	}
	return registry.New(js, s.Prefix).Move(ctx, queue, shard)
}

// Queues gives the shard of each queue.
func (s System) Queues(ctx context.Context) (map[string]string, error) {
	js, err := domain.Open(s.Conn, s.JetStreamDomain)
	if err != nil {
		return nil, err
	}
	return registry.New(js, s.Prefix).Read(ctx)
}

// MoveQueue is [System.MoveQueue] in the connection's own JetStream domain.
func MoveQueue(ctx context.Context, nc *nats.Conn, prefix codec.Prefix, queue, shard string) error {
	return System{Conn: nc, Prefix: prefix}.MoveQueue(ctx, queue, shard)
}

// Queues is [System.Queues] in the connection's own JetStream domain.
func Queues(ctx context.Context, nc *nats.Conn, prefix codec.Prefix) (map[string]string, error) {
	return System{Conn: nc, Prefix: prefix}.Queues(ctx)
}
