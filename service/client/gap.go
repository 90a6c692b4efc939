package client

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/sleep"
)

const (
	gapInterval = time.Second
	// checkedKey is in a consumer's metadata. NATS does not count the events that a filter passes over as delivered,
	// so without it a group whose queue is quiet would seem to have missed all that has expired since its last match.
	checkedKey = "muster.checked_through"
)

// Gap is a run of the event stream's sequences that was dropped, by event_retention or event_max_bytes,
// before a group had handled it. The group's matches among those events are lost.
type Gap struct {
	First, Last uint64
}

// gapWatch compares a group's position with the start of the stream. It is for one goroutine at a time, but for failed.
type gapWatch struct {
	js     jetstream.JetStream
	stream string
	config jetstream.ConsumerConfig
	report func(Gap)
	// checked is the sequence up to which the group has nothing to get, or has been told of its loss.
	checked uint64
	// isForbidden is set if the NATS user may not ask.
	isForbidden bool
	failed      oldestFailure
	// reported is the end of the last gap.
	reported uint64
	// ackFloor is the group's at the last look.
	ackFloor uint64
}

// oldestFailure is the lowest sequence whose handler has lately failed in this process, or zero.
// NATS counts such an event as delivered, and once it is dropped as done.
type oldestFailure struct{ atomic.Uint64 }

func (f *oldestFailure) note(sequence uint64) {
	for old := f.Load(); old == 0 || sequence < old; old = f.Load() {
		f.CompareAndSwap(old, sequence)
	}
}

// forget leaves the place to the next failure.
func (f *oldestFailure) forget(sequence uint64) { f.CompareAndSwap(sequence, 0) }

// checkBeforePulling must come before the first pull, which would move the group past any gap.
func (w *gapWatch) checkBeforePulling(ctx context.Context) error {
	err := w.check(ctx)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		w.checked, w.config.Metadata = 0, nil
		return nil
	}
	return err
}

func (w *gapWatch) run(ctx context.Context) {
	for sleep.For(ctx, gapInterval) {
		_ = w.check(ctx) // the workers report an outage
	}
}

func (w *gapWatch) check(ctx context.Context) error {
	if w.isForbidden {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	err := w.compare(ctx)
	if errors.Is(err, context.DeadlineExceeded) && errors.Is(w.js.Conn().LastError(), nats.ErrPermissionViolation) {
		w.isForbidden = true
		return errors.New("this NATS user may not ask for the stream's or the consumer's info, so no gap can be reported")
	}
	return err
}

func (w *gapWatch) compare(ctx context.Context) error {
	// The stream comes first: a group that is behind its start even later has truly been passed.
	stream, err := w.js.Stream(ctx, w.stream)
	if err != nil {
		return err
	}
	consumer, err := stream.Consumer(ctx, w.config.Durable)
	if err != nil {
		return err
	}
	events, group := stream.CachedInfo().State, consumer.CachedInfo()
	saved, _ := strconv.ParseUint(group.Config.Metadata[checkedKey], 10, 64) // none counts as zero
	w.checked = max(w.checked, saved, group.Delivered.Stream)
	first, failed := w.checked+1, w.failed.Load()
	if failed > w.reported {
		first = min(first, failed)
	}
	hasGap := first < events.FirstSeq
	if hasGap {
		w.reported = events.FirstSeq - 1
		w.checked = max(w.checked, w.reported)
		w.report(Gap{First: first, Last: w.reported})
	}
	// A drop raises the ack floor too, so only a floor from before this look at the stream shows that another process has handled it.
	if failed <= max(w.reported, w.ackFloor) {
		w.failed.forget(failed)
	}
	w.ackFloor = group.AckFloor.Stream
	if group.NumPending == 0 {
		w.checked = events.LastSeq
	}
	w.config.Metadata = map[string]string{checkedKey: strconv.FormatUint(w.checked, 10)}
	// A restarted group knows only what NATS does, which must stay well clear of the stream's start.
	if known := max(saved, group.Delivered.Stream); known < w.checked && (hasGap || known <= (events.FirstSeq+events.LastSeq)/2) {
		_, err = stream.UpdateConsumer(ctx, w.config)
	}
	return err
}
