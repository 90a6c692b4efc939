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

// stream is the joins and leaves of one queue, and of the others that share its tickets. Only the joins from fromMS to before untilMS are measured.
// Nothing is known of the time after endMS.
type stream struct {
	description            string
	fromMS, untilMS, endMS int64
	// dayMS is the length of a day, which starts at 0.
	dayMS     int64
	others    []string
	requests  iter.Seq[timedRequest]
	malformed Faults
}

// Experiment is one queue of a config, and the players to try it on. Queues that share
// its tickets through also are played too, but only those who wait in this one are measured.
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
	if _, err := queueOf(e.Config, e.Queue); err != nil {
		return nil, err
	}
	source, err := e.Source.open(e.Queue)
	if err != nil {
		return nil, err
	}
	cfg, err := isolate(e.Config, append([]string{e.Queue}, source.others...))
	if err != nil {
		return nil, err
	}
	observed := newObserver(e.Queue, cfg.Queues[e.Queue].Rules, source.malformed)
	shard, count := newVirtualShard(cfg, observed), 0
	shard.SkipBands = true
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
			observed.joined(request, join, ticket, refusal)
		}
		count++
		if count%progressEvery == 0 && e.Progress != nil {
			e.Progress(min(1, float64(max(0, request.atMS-source.fromMS))/float64(source.untilMS-source.fromMS)))
		}
	}
	// To play on in a queue that nobody joins would give the last players waits that they never had.
	if len(observed.waiting) > 0 {
		if err := shard.advance(ctx, source.endMS+shard.longestTickMS); err != nil {
			return nil, err
		}
	}
	return observed.report(source), nil
}

func queueOf(cfg *config.Config, name string) (config.Queue, error) {
	queue, ok := cfg.Queues[name]
	if !ok {
		return queue, fmt.Errorf("the config has no queue %q, only %q", name, slices.Sorted(maps.Keys(cfg.Queues)))
	}
	return queue, nil
}

// isolate returns a config that holds only the named queues, open and asking nothing of their clients.
func isolate(whole *config.Config, names []string) (*config.Config, error) {
	cfg := *whole
	cfg.DefaultQueue, cfg.Queues = names[0], map[string]config.Queue{}
	for _, name := range names {
		queue, err := queueOf(whole, name)
		if err != nil {
			return nil, err
		}
		queue.AcceptWithin, queue.TicketTTL, queue.State = 0, 0, config.Open
		cfg.Queues[name] = queue
	}
	return &cfg, nil
}
