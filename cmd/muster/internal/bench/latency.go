package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

const (
	fixedRate = 10_000
	spacing   = time.Second / fixedRate
	snapshots = "muster_snapshots_total"
)

func latency(ctx context.Context, r *rig) error {
	next, err := joins(mainQueue, codec.MessagePack)
	if err != nil {
		return err
	}
	echo, _, err := r.paced(ctx, echoSubject(r.prefix), next)
	if err != nil {
		return err
	}
	if err := r.enqueue(ctx, mainQueue, r.loners(r.Waiting)); err != nil {
		return err
	}
	before, beforeErr := r.metric(ctx, snapshots)
	waits, counts, err := r.paced(ctx, r.prefix.Request(mainQueue, codec.OpJoin), next)
	after, afterErr := r.metric(ctx, snapshots)
	if err := errors.Join(beforeErr, err, afterErr); err != nil {
		return err
	}
	return r.report(Result{
		Name: fmt.Sprintf("Reply p99 at %d joins/s", fixedRate), Unit: "ms", Muster: waits.quantileMS(0.99), Baseline: echo.quantileMS(0.99),
		Note: fmt.Sprintf("median %.2f ms, longest %.2f ms; %d unmatchable tickets; %.0f snapshots%s",
			waits.quantileMS(0.5), waits.quantileMS(1), r.Waiting, after-before, counts.note()),
	})
}

// sortedWaits holds each request's time from when it was due to its reply.
type sortedWaits []time.Duration

func (w sortedWaits) quantileMS(share float64) float64 {
	return float64(w[int(share*float64(len(w)-1))]) / float64(time.Millisecond)
}

// paced sends at a fixed rate whatever the replies do, so a stall counts against every request that it delays.
func (r *rig) paced(ctx context.Context, subject string, next source) (sortedWaits, *tally, error) {
	total := max(1, int(r.Duration/spacing))
	waits, counts, done := make(sortedWaits, 0, total), new(tally), make(chan error, 1)
	inbox, started := r.nc.NewInbox()+".", time.Now()
	replies, err := r.nc.Subscribe(inbox+"*", func(reply *nats.Msg) {
		n, _ := strconv.Atoi(reply.Subject[len(inbox):])
		counts.count(reply)
		if waits = append(waits, time.Since(started)-time.Duration(n)*spacing); len(waits) == total {
			done <- nil
		}
	})
	if err != nil {
		return nil, nil, err
	}
	defer replies.Unsubscribe() //nolint:errcheck // fails only if it is gone already
	var request []byte
	for n := range total {
		time.Sleep(time.Duration(n)*spacing - time.Since(started))
		request = next(request[:0], uint64(n))
		if err := errors.Join(ctx.Err(), r.nc.PublishRequest(subject, inbox+strconv.Itoa(n), request)); err != nil {
			return nil, nil, err
		}
	}
	if err := awaitProgress(done, counts); err != nil {
		return nil, nil, err
	}
	slices.Sort(waits)
	return waits, counts, nil
}
