package bench

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
)

const (
	manyInFlight = 1024
	callers      = 100
	perSecond    = "/s"
	// mainQueue takes the rows that are not about one queue's rules.
	mainQueue = "royale"
)

// throughput counts a join only once its match is in the stream of events.
func throughput(queue string, format codec.Format) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		next, err := joins(queue, format)
		if err != nil {
			return err
		}
		echo, _, err := sustain(ctx, r.Duration, overNATS(r.nc, echoSubject(r.prefix), manyInFlight, next), repliesServed)
		if err != nil {
			return err
		}
		matches, counts, err := sustain(ctx, r.Duration, overNATS(r.nc, r.prefix.Request(queue, codec.OpJoin), manyInFlight, next), r.eventsStored)
		if err != nil {
			return err
		}
		stats, err := r.client.Stats(ctx, queue)
		if err != nil {
			return err
		}
		commits, err := r.commitNote(ctx, counts)
		if err != nil {
			return err
		}
		if stats.Expired > 0 {
			return errors.New("tickets expired, so the events are not all matches")
		}
		return r.report(Result{
			Name: fmt.Sprintf("NATS %s, %v, %d in flight", queue, format, manyInFlight), Unit: perSecond,
			Muster: matches * float64(stats.Matched) / float64(max(stats.Matches, 1)), Baseline: echo,
			Note: fmt.Sprintf("joins matched and published; %d of %d still wait%s%s", stats.Waiting, stats.Joined, commits, counts.note()),
		})
	}
}

func (r *rig) eventsStored(ctx context.Context, _ *tally) (float64, error) {
	stream, err := r.js.Stream(ctx, r.prefix.EventStream())
	if err != nil {
		return 0, err
	}
	return float64(stream.CachedInfo().State.LastSeq), nil
}

func goClient(ctx context.Context, r *rig) error {
	next, err := joins(mainQueue, codec.MessagePack)
	if err != nil {
		return err
	}
	tickets, err := sample(mainQueue)
	if err != nil {
		return err
	}
	call := func(loading context.Context, counts *tally) error {
		var sent atomic.Uint64
		var group errgroup.Group
		for range callers {
			group.Go(func() error {
				// A context of its own, as each request of a real backend has.
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				players := make([]codec.Player, 1)
				for loading.Err() == nil {
					n := sent.Add(1)
					players[0] = codec.Player{ID: strconv.FormatUint(n, 10), Rating: tickets[n%sampleSize].Players[0].Rating}
					if _, err := r.client.Join(ctx, mainQueue, codec.Join{Players: players}); err != nil {
						return err
					}
					counts.served.Add(1)
				}
				return nil
			})
		}
		return group.Wait()
	}
	return r.compare(ctx, fmt.Sprintf("Go client, %d callers", callers), "joins, beside a bare echo",
		call, overNATS(r.nc, echoSubject(r.prefix), callers, next))
}

func httpJoins(ctx context.Context, r *rig) error {
	tickets, err := sample(mainQueue)
	if err != nil {
		return err
	}
	var templates [][]byte
	for _, ticket := range tickets {
		templates = append(templates, r.httpRequest("GET", fmt.Sprintf("/join?id=%s&score=%.0f", idMark, *ticket.Players[0].Rating), nil))
	}
	next := stamped(templates)
	return r.compare(ctx, fmt.Sprintf("HTTP /join, %d connections", callers), "joins, beside a bare net/http handler",
		overHTTP(r.at.HTTP, next), overHTTP(r.at.BareHTTP, next))
}

func (r *rig) httpRequest(method, path string, body []byte) []byte {
	request := fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: localhost\r\n", method, path)
	if r.NATS.Token != "" {
		request = fmt.Appendf(request, "Authorization: Bearer %s\r\n", r.NATS.Token)
	}
	if body != nil {
		request = fmt.Appendf(request, "Content-Type: application/json\r\nContent-Length: %d\r\n", len(body))
	}
	return append(append(request, "\r\n"...), body...)
}

func (r *rig) compare(ctx context.Context, name, note string, muster, bare load) error {
	baseline, _, err := sustain(ctx, r.Duration, bare, repliesServed)
	if err != nil {
		return err
	}
	rate, counts, err := sustain(ctx, r.Duration, muster, repliesServed)
	if err != nil {
		return err
	}
	commits, err := r.commitNote(ctx, counts)
	if err != nil {
		return err
	}
	return r.report(Result{Name: name, Unit: perSecond, Muster: rate, Baseline: baseline, Note: note + commits + counts.note()})
}

// commitNote shows how much of a figure is the disk's doing.
func (r *rig) commitNote(ctx context.Context, counts *tally) (string, error) {
	commits, countErr := r.metric(ctx, "muster_commit_seconds_count")
	seconds, sumErr := r.metric(ctx, "muster_commit_seconds_sum")
	mean := time.Duration(seconds / commits * float64(time.Second)).Round(10 * time.Microsecond)
	return fmt.Sprintf("; %.0f to a commit of %v", float64(counts.served.Load())/commits, mean), errors.Join(countErr, sumErr)
}

func idle(ctx context.Context, r *rig) error {
	const cpuSeconds, percent = "process_cpu_seconds_total", 100
	rest := func(ctx context.Context, _ *tally) error { <-ctx.Done(); return nil }
	share, _, err := sustain(ctx, r.Duration, rest, func(ctx context.Context, _ *tally) (float64, error) { return r.metric(ctx, cpuSeconds) })
	if err != nil {
		return err
	}
	const clockTick = 10 * time.Millisecond
	return r.report(Result{
		Name: "Idle CPU", Unit: "%", Muster: percent * share, Baseline: percent,
		Note: fmt.Sprintf("of one core, in steps of %.2f%%", percent*clockTick.Seconds()/r.Duration.Seconds()),
	})
}
