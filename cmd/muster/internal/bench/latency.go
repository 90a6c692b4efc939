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
	fixedRate    = 10_000
	fixedSpacing = time.Second / fixedRate
	snapshots    = "muster_snapshots_total"
	// retainedShare gives the row one retained ticket for this many that wait.
	retainedShare = 10
)

func latency(ctx context.Context, r *rig) error {
	next, err := joins(mainQueue, codec.MessagePack)
	if err != nil {
		return err
	}
	echo, err := r.paced(ctx, echoSubject(r.prefix), next, 0, fixedSpacing, new(tally))
	if err != nil {
		return err
	}
	if err := r.enqueue(ctx, mainQueue, r.loners(r.Waiting)); err != nil {
		return err
	}
	return r.profiled(r.row, func() error { return r.pacedJoins(ctx, next, echo) })
}

func (r *rig) pacedJoins(ctx context.Context, next source, echo replyTimes) error {
	before, err := r.metric(ctx, snapshots)
	var waits replyTimes
	counts, after := new(tally), before
	// The load goes on until it has met a snapshot.
	for started := time.Now(); err == nil && after == before && time.Since(started)+r.Duration <= maxDuration+time.Second; {
		more, loadErr := r.paced(ctx, r.prefix.Request(mainQueue, codec.OpJoin), next, len(waits), fixedSpacing, counts)
		waits = append(waits, more...)
		after, err = r.metric(ctx, snapshots)
		err = errors.Join(loadErr, err)
	}
	if err != nil {
		return err
	}
	return r.report(Result{
		Name: fmt.Sprintf("Reply p99 at %d joins/s", fixedRate), Unit: "ms", Muster: waits.quantileMS(0.99), Baseline: echo.quantileMS(0.99),
		Note: fmt.Sprintf("median %.2f ms, longest %.2f ms; %d unmatchable tickets; %.0f snapshots in %v%s",
			waits.quantileMS(0.5), waits.quantileMS(1), r.Waiting, after-before, time.Duration(len(waits))*fixedSpacing, counts.note()),
	})
}

// replyTimes holds each request's time from when it was due to its reply.
type replyTimes []time.Duration

func (w replyTimes) quantileMS(share float64) float64 {
	slices.Sort(w)
	return float64(w[int(share*float64(len(w)-1))]) / float64(time.Millisecond)
}

// paced sends at a fixed rate whatever the replies do, so a stall counts against every request that it delays.
func (r *rig) paced(ctx context.Context, subject string, next source, first int, spacing time.Duration, counts *tally) (replyTimes, error) {
	total := max(1, int(r.Duration/spacing))
	waits, done := make(replyTimes, 0, total), make(chan error, 1)
	inbox, started := r.nc.NewInbox()+".", time.Now()
	replies, err := r.nc.Subscribe(inbox+"*", func(reply *nats.Msg) {
		n, _ := strconv.Atoi(reply.Subject[len(inbox):])
		counts.count(reply)
		waits = append(waits, time.Since(started)-time.Duration(n)*spacing)
		if len(waits) == total {
			done <- nil
		}
	})
	if err != nil {
		return nil, err
	}
	defer replies.Unsubscribe() //nolint:errcheck // fails only if it is gone already
	var request []byte
	for n := range total {
		time.Sleep(time.Duration(n)*spacing - time.Since(started))
		request = next(request[:0], uint64(first+n))
		if err := errors.Join(ctx.Err(), r.nc.PublishRequest(subject, inbox+strconv.Itoa(n), request)); err != nil {
			return nil, err
		}
	}
	if err := awaitProgress(done, counts); err != nil {
		return nil, err
	}
	return waits, nil
}
