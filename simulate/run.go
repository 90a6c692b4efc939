package simulate

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

// progressEvery is the number of requests between reports of progress.
const progressEvery = 512

// Source is where a run's players come from: a [Traffic] or a [*Trace].
type Source interface {
	open(queue string) (stream, error)
}

// stream is one queue's joins and leaves. Only the joins from fromMS to before untilMS are measured.
// Nothing is known of the time after endMS.
type stream struct {
	description            string
	fromMS, untilMS, endMS int64
	requests               iter.Seq[timedRequest]
	malformed              Faults
}

// Experiment is one queue of a config, and the players to try it on.
type Experiment struct {
	Config *config.Config
	Queue  string
	Source Source
	// Progress, if set, is told now and then what share of the run is done.
	Progress func(done float64)
}

// Run plays the experiment and measures it. It takes every client to be alive and
// willing, so it turns off ticket_ttl and the ready check. It opens a paused or draining queue.
func Run(ctx context.Context, e Experiment) (*Report, error) {
	cfg, err := e.isolate()
	if err != nil {
		return nil, err
	}
	source, err := e.Source.open(e.Queue)
	if err != nil {
		return nil, err
	}
	observed := newObserver(source.malformed)
	shard, count := newVirtualShard(cfg, observed), 0
	for request := range source.requests {
		if err := shard.advance(ctx, request.atMS); err != nil {
			return nil, err
		}
		measured := request.atMS < source.untilMS
		if !measured && len(observed.waiting) == 0 {
			break
		}
		reply, refusal := shard.Handle(request.Request, request.atMS)
		if join, ok := request.Body.(*codec.Join); ok && measured {
			ticket, _ := reply.(*codec.TicketState)
			observed.joined(join, request.atMS, ticket, refusal)
		}
		if count++; count%progressEvery == 0 && e.Progress != nil {
			e.Progress(min(1, float64(max(0, request.atMS-source.fromMS))/float64(source.untilMS-source.fromMS)))
		}
	}
	// To play on in a queue that nobody joins would give the last players waits that they never had.
	if len(observed.waiting) > 0 {
		if err := shard.advance(ctx, source.endMS+shard.longestTickMS); err != nil {
			return nil, err
		}
	}
	return observed.report(e.Queue, cfg.Queues[e.Queue].Rules, source), nil
}

// isolate returns a config that holds only the experiment's queue.
func (e Experiment) isolate() (*config.Config, error) {
	queue, ok := e.Config.Queues[e.Queue]
	if !ok {
		return nil, fmt.Errorf("the config has no queue %q, only %q", e.Queue, slices.Sorted(maps.Keys(e.Config.Queues)))
	}
	queue.AcceptWithin, queue.TicketTTL, queue.State = 0, 0, config.Open
	cfg := *e.Config
	cfg.DefaultQueue, cfg.Queues = e.Queue, map[string]config.Queue{e.Queue: queue}
	return &cfg, nil
}
