package outbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/journal"
)

const (
	// An atomic batch shares one fsync, but costs more than a few single publishes.
	minBatch = 8
	// DefaultMaxBatch is a NATS server's limit on a batch, unless its config raises it.
	DefaultMaxBatch = 1000
	maxBatchBytes   = 4 << 20
	// The server makes and removes a file store for each batch, which slows the journal's fsyncs. So the next
	// batch fills for batchPause, and for up to longestHold while a tick's events are still coming.
	batchPause  = 40 * time.Millisecond
	longestHold = 100 * time.Millisecond

	publishTimeout = 2 * time.Second
	retryPause     = 100 * time.Millisecond
)

// Run sends events until ctx ends.
func (o *Outbox) Run(ctx context.Context) {
	for pausedUntil := time.Now(); o.awaitDue(ctx, pausedUntil); {
		b := o.next()
		if b.count >= minBatch && !o.options.AvoidBatches(ctx) {
			err := o.publishBatch(ctx, b)
			if err == nil {
				o.markStored(b.count)
				pausedUntil = time.Now().Add(batchPause)
				continue
			}
			if ctx.Err() == nil && !isRepeat(err) {
				o.options.BatchFailed(b.count, err)
			}
		}
		o.publishSingly(ctx, b)
	}
}

// isRepeat reports whether a batch was refused for an event that an earlier leader had sent, as is usual after a crash.
func isRepeat(err error) bool {
	const duplicateInBatch = 10201
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == duplicateInBatch
}

// publishSingly is for a few events, and for those of a failed batch, since one id that the stream has seen fails them all.
// It leaves the rest to another batch once enough are new that trying one costs little beside them.
func (o *Outbox) publishSingly(ctx context.Context, b batch) {
	const enoughNew = 100
	stored := 0
	for n, msg := range b.messages(o.options) {
		ack := o.publishAlone(ctx, msg)
		if ack == nil {
			return
		}
		o.markStored(1)
		if ack.Duplicate {
			continue
		}
		if n == 1 && b.count > DefaultMaxBatch {
			o.limitBatches(DefaultMaxBatch) // no repeat explains the failure, and the server does not say if the size does
		}
		stored++
		if stored == enoughNew {
			return
		}
	}
}

// awaitDue waits until there are events to send and no more are worth waiting for. It returns false once ctx ends.
func (o *Outbox) awaitDue(ctx context.Context, pausedUntil time.Time) bool {
	for o.isEmpty() {
		select {
		case <-o.wake:
		case <-ctx.Done():
			return false
		}
	}
	for first := time.Now(); ctx.Err() == nil; {
		wait := o.wait(pausedUntil, time.Since(first))
		if wait <= 0 {
			return true
		}
		select {
		case <-o.wake:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return false
}

// wait says how much longer the pending events should wait for more.
func (o *Outbox) wait(pausedUntil time.Time, waited time.Duration) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case o.isFull():
		return 0
	case o.midTick:
		return longestHold - waited
	}
	return time.Until(pausedUntil)
}

// batch is the next count events of some entries, of which the first has had some sent.
type batch struct {
	entries     []Committed
	sent, count int
}

// messages numbers a batch's events from 1. It uses one message, and its header, for all.
func (b batch) messages(options Options) iter.Seq2[int, *nats.Msg] {
	return func(yield func(int, *nats.Msg) bool) {
		id, contentType := []string{""}, []string{""}
		msg := &nats.Msg{Header: nats.Header{jetstream.MsgIDHeader: id, "Content-Type": contentType, journalHeader: {options.journalName()}}}
		var last Event
		for n, from := 0, b.sent; n < b.count; b.entries, from = b.entries[1:], 0 {
			entry := b.entries[0] // a copy, as the outbox clears it once its last event is stored
			stem := fmt.Appendf(make([]byte, 0, codec.MaxNameBytes), "%s-%d-", entry.Term, entry.Sequence)
			contentType[0] = entry.Format.ContentType()
			for i := from; i < len(entry.Events) && n < b.count; i++ {
				event := entry.Events[i]
				if event.Name != last.Name || event.Queue != last.Queue {
					last, msg.Subject = event, privatePrefix(options.Prefix)+string(event.Name)+"."+event.Queue
				}
				id[0], msg.Data = string(strconv.AppendInt(stem, int64(entry.First+i), 10)), event.Body
				n++
				if !yield(n, msg) {
					return
				}
			}
		}
	}
}

var errNotStored = errors.New("the batch was not stored")

// publishBatch speaks JetStream's atomic batch protocol. The library's version copies each event's header, which costs more than encoding the event.
func (o *Outbox) publishBatch(ctx context.Context, b batch) error {
	const idLength = 12 // the server searches every header many times
	id, sequence := []string{rand.Text()[:idLength]}, []string{""}
	for n, msg := range b.messages(o.options) {
		sequence[0] = strconv.Itoa(n)
		if n == 1 {
			msg.Header[jetstreamext.BatchIDHeader], msg.Header[jetstreamext.BatchSeqHeader] = id, sequence
		}
		if n == b.count {
			return o.commitBatch(ctx, msg, n)
		}
		if err := o.js.Conn().PublishMsg(msg); err != nil {
			return err
		}
	}
	return errNotStored
}

func (o *Outbox) commitBatch(ctx context.Context, last *nats.Msg, count int) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	last.Header.Set(jetstreamext.BatchCommitHeader, "1")
	reply, err := o.js.Conn().RequestMsgWithContext(ctx, last)
	if err != nil {
		return err
	}
	var ack struct {
		Count   int                 `json:"count"`
		Refusal *jetstream.APIError `json:"error"`
	}
	switch err := json.Unmarshal(reply.Data, &ack); {
	case ack.Refusal != nil:
		return ack.Refusal
	case err != nil || ack.Count != count:
		return errNotStored
	}
	return nil
}

// publishAlone tries until the event is stored, and returns nil if ctx ends first.
func (o *Outbox) publishAlone(ctx context.Context, msg *nats.Msg) *jetstream.PubAck {
	for {
		attempt, cancel := context.WithTimeout(ctx, publishTimeout)
		ack, err := o.js.PublishMsg(attempt, msg)
		cancel()
		if err == nil {
			return ack
		}
		o.mu.Lock()
		o.err = fmt.Errorf("cannot store events in %s: %w", o.options.Prefix.EventStream(), journal.NameLimit(err))
		o.mu.Unlock()
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return nil
		}
	}
}
