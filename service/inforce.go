package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/storedconfig"
	"github.com/muster/muster/service/state"
)

// A process has its own config, from its options or its last reload. The one in force is the leader's, and is
// stored in the journal. A reload on the leader makes them the same. A takeover does so only where nothing is lost.

// errWrongConfig keeps a process from leading a shard whose last config was not stored, and is clearly not its own.
var errWrongConfig = errors.New("this config would lose what the journal holds")

// planTakeover works out the config in force if this process were to lead from a time on. The caller holds s.mu.
func (s *Service) planTakeover(shard *state.Shard, atMS int64) (*storedconfig.Takeover, error) {
	plan, err := storedconfig.TakeOver(shard, s.config, func(queue string) bool { return s.isForeign(s.claims, queue) }, atMS)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errWrongConfig, err)
	}
	if shard.Config() != "" || shard.Size() == 0 {
		return plan, nil
	}
	// A leader that stored no config claimed all of its queues, so it did not serve a built-in one that has no claim.
	for name, queue := range s.config.Queues {
		if queue.IsBuiltin && len(s.claims) > 0 && s.claims[name] == "" {
			return nil, fmt.Errorf("%w: no config was given, but the queues %v had one; start with their --config, or on another store",
				errWrongConfig, slices.Sorted(maps.Keys(shard.Holdings())))
		}
	}
	return plan, nil
}

// checkTakeover returns the config that this process would put in force.
// It comes before a term's first append, so that a refusal leaves the journal as it was.
func (s *Service) checkTakeover(shard *state.Shard) (*config.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	plan, err := s.planTakeover(shard, s.clock.ms())
	if err != nil {
		return nil, err
	}
	return s.withoutForeign(plan.InForce), nil
}

// standAside ends a process that is starting. One that has been a standby waits for another leader, or for a reload.
func (f *follower) standAside(ctx context.Context, cause error) error {
	select {
	case <-f.hasRole:
	default:
		return cause
	}
	f.reportTrouble(ctx, slog.LevelError, "not taking over", cause)
	return nil
}

// takeConfig is a new term's first step.
func (t *term) takeConfig() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	plan, err := t.planTakeover(t.shard, t.now)
	if err == nil {
		t.takeover, t.inForce = plan, plan.InForce
	}
	return err
}

func (s *Service) dropConfigInForce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.takeover, s.inForce = nil, nil
}

// storeConfig journals the config that the leader has just been given.
func (t *term) storeConfig() error {
	encoded, err := storedconfig.Of(t.rules).Encode()
	if err == nil {
		t.leader.StoreConfig(encoded)
	}
	return err
}

// advanceTakeover lets go of the last leader's rules once no ticket needs them.
func (t *term) advanceTakeover() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.takeover == nil {
		return
	}
	if queues := t.takeover.Advance(t.shard); len(queues) > 0 {
		t.inForce = t.takeover.InForce
		t.log.Info("no ticket needs the last leader's rules any more; this config's are in force", "queues", queues)
		t.announceChange()
	}
}

// comparison is what the differences were last worked out from.
type comparison struct {
	own         *config.Config
	stored      string
	leads       bool
	eventLimits eventLimits
}

// compareConfigs shows how this process's config differs from the one in force.
func (s *Service) compareConfigs(shard *state.Shard) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := comparison{own: s.config, stored: shard.Config(), leads: s.inForce != nil}
	if s.role == Leader && s.systemConfigured {
		now.eventLimits = s.eventLimits
	}
	isBehindReload := now.leads && len(s.changed) > 0
	if now == s.compared || now.stored == "" || isBehindReload {
		return
	}
	s.compared = now
	differences := s.findDifferences(now)
	if slices.Equal(differences, s.differences) {
		return
	}
	s.differences = differences
	s.metrics.configDiffers.Set(float64(min(len(differences), 1)))
	switch {
	case len(differences) == 0:
		s.log.Info("this process's config is the one in force")
	case now.leads:
		s.log.Warn("this process's config differs from the last leader's, of which it keeps all that it could lose; "+
			"start it with the right --config, or send SIGHUP to put all of its own in force", "differences", differences)
	default:
		s.log.Warn("this process's config differs from the leader's, which stays in force", "differences", differences)
	}
}

func (s *Service) findDifferences(c comparison) []string {
	inForce, err := storedconfig.Decode(c.stored)
	if err != nil {
		return []string{err.Error()}
	}
	var differences []string
	if s.takeover != nil {
		differences = slices.Clone(s.takeover.Missing)
	}
	// A takeover does not lower the event stream's limits, and another shard may have raised them.
	if c.eventLimits != (eventLimits{}) && !s.hasOtherShards(s.claims) {
		inForce.EventRetentionMS, inForce.EventMaxBytes = c.eventLimits.age.Milliseconds(), c.eventLimits.bytes
	}
	return append(differences, inForce.Differences(s.withoutForeign(c.own))...)
}
