package simulate

import (
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/state"
)

const (
	// term starts every generated id. It is fixed, so that runs repeat.
	term = "sim"
	// The clock jumps over a longer time in which nobody waits. All that its ticks could give is eta.updated.
	longGapMS = 60_000
)

// virtualShard is a shard's state on a clock that moves only when told to.
type virtualShard struct {
	*state.Leader
	queues        []string
	longestTickMS int64
	records       []byte
}

func newVirtualShard(cfg *config.Config, output state.Output) *virtualShard {
	shard := &virtualShard{Leader: state.New().Lead(cfg, term, 0, output), queues: slices.Sorted(maps.Keys(cfg.Queues))}
	for _, queue := range cfg.Queues {
		shard.longestTickMS = max(shard.longestTickMS, queue.Rules.Tick.Milliseconds())
	}
	return shard
}

// advance runs the ticks that fall before atMS.
func (s *virtualShard) advance(ctx context.Context, atMS int64) error {
	for next := s.NextTick(); next < atMS && ctx.Err() == nil; next = s.NextTick() {
		if atMS-next > longGapMS && s.idle() {
			next = max(next, (atMS-1)/s.longestTickMS*s.longestTickMS)
		}
		s.tick(next)
	}
	return ctx.Err()
}

// idle reports that no ticket waits and no backfill is open, so no deadline can pass unseen.
func (s *virtualShard) idle() bool {
	return s.Live() == 0 && !slices.ContainsFunc(s.queues, func(queue string) bool {
		reply, _ := s.Handle(codec.Request{Queue: queue, Body: new(codec.Stats)}, 0)
		return reply.(*codec.Counts).Backfills > 0
	})
}

// drain runs ticks until no ticket waits.
func (s *virtualShard) drain(ctx context.Context) error {
	for s.Live() > 0 && ctx.Err() == nil {
		s.tick(s.NextTick())
	}
	return ctx.Err()
}

func (s *virtualShard) tick(nowMS int64) {
	s.Tick(nowMS)
	s.records = s.TakeRecords(s.records[:0]) // there is no journal to give them to
}
