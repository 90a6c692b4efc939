// Package outbox owns the way from committed events to the event stream: in order, at least
// once, and each with an id that is the same whichever leader sends it.
package outbox

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/muster/muster/codec"
)

const (
	// An atomic batch shares one fsync, but costs more than a few single publishes.
	minBatch      = 8
	maxBatch      = 1000 // the server's limit
	maxBatchBytes = 4 << 20
	// batchPause lets the next batch fill. The server makes and removes a file store for each one, which slows the journal's fsyncs.
	batchPause = 40 * time.Millisecond

	// duplicateWindow covers a failover. The server holds each id in memory for this long.
	duplicateWindow = 30 * time.Second
	publishTimeout  = 2 * time.Second
	retryPause      = 100 * time.Millisecond
)

// StreamConfig describes the event stream. Events enter on private subjects, and the stream
// republishes what it has stored, so plain subscribers see no event twice and none that was refused.
func StreamConfig(prefix codec.Prefix, maxAge time.Duration, maxBytes int64) jetstream.StreamConfig {
	// The private subjects have one token more than the public ones, or the server would see a cycle.
	private, public := inlet(prefix)+"*.*.*", string(prefix)+".{{wildcard(1)}}.{{wildcard(2)}}.{{wildcard(3)}}"
	return jetstream.StreamConfig{
		Name:               prefix.EventStream(),
		Description:        "Muster's match.*, ticket.left and ticket.expired events, for durable consumers.",
		Subjects:           []string{private},
		SubjectTransform:   &jetstream.SubjectTransformConfig{Source: private, Destination: public},
		RePublish:          &jetstream.RePublish{Source: string(prefix) + ".*.*.*", Destination: public},
		Storage:            jetstream.FileStorage,
		MaxAge:             maxAge,
		MaxBytes:           maxBytes,
		Duplicates:         min(duplicateWindow, maxAge),
		AllowAtomicPublish: true,
	}
}

func inlet(prefix codec.Prefix) string { return string(prefix) + ".outbox." }

// Committed is the events of a stored journal entry.
type Committed struct {
	Term     string
	Sequence uint64
	Events   []Event
}

// Event is an encoded event for durable consumers.
type Event struct {
	Name  codec.EventName
	Queue string
	Body  []byte
}

// Outbox holds committed events until the event stream has them.
type Outbox struct {
	js     jetstream.JetStream
	prefix codec.Prefix
	wake   chan struct{}

	mu      sync.Mutex
	pending []Committed
	// sent counts the events of the first pending entry that are already stored.
	sent int
	// added is the sequence of the last entry that Add was told of.
	added uint64
	// events and bytes count what is pending.
	events, bytes int
	err           error
	// progress is closed, and replaced, each time events are stored.
	progress chan struct{}
}

// New returns an outbox with the events that earlier leaders left, of entries up to a sequence.
func New(js jetstream.JetStream, prefix codec.Prefix, inherited []Committed, sequence uint64) *Outbox {
	o := &Outbox{js: js, prefix: prefix, wake: make(chan struct{}, 1), progress: make(chan struct{})}
	for _, entry := range inherited {
		o.Add(entry)
	}
	o.added = sequence
	return o
}

// Add takes the next stored entry's events, if it has any. It does not block.
func (o *Outbox) Add(entry Committed) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.added = entry.Sequence; len(entry.Events) == 0 {
		return
	}
	o.pending, o.events = append(o.pending, entry), o.events+len(entry.Events)
	for i := range entry.Events {
		o.bytes += len(entry.Events[i].Body)
	}
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// Published is the sequence up to which every entry's events are stored.
func (o *Outbox) Published() uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.published()
}

func (o *Outbox) published() uint64 {
	if len(o.pending) > 0 {
		return o.pending[0].Sequence - 1
	}
	return o.added
}

// Backlog returns the bytes of the events that wait, and why they do if the last try failed.
func (o *Outbox) Backlog() (bytes int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.bytes, o.err
}

// Await returns once the events of all entries up to a sequence are stored.
func (o *Outbox) Await(ctx context.Context, sequence uint64) error {
	for {
		o.mu.Lock()
		done, progress := len(o.pending) == 0 || o.published() >= sequence, o.progress
		o.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Run sends events until ctx ends.
func (o *Outbox) Run(ctx context.Context) {
	for ctx.Err() == nil {
		messages := o.next()
		if len(messages) == 0 {
			select {
			case <-o.wake:
			case <-ctx.Done():
			}
			continue
		}
		if len(messages) >= minBatch && o.publishBatch(ctx, messages) == nil {
			o.markStored(len(messages))
			o.awaitFullBatch(ctx)
			continue
		}
		// One id that the stream has seen fails a whole batch, so after any failure each event goes alone.
		for _, msg := range messages {
			if !o.publishAlone(ctx, msg) {
				return
			}
			o.markStored(1)
		}
	}
}

// awaitFullBatch waits for up to batchPause.
func (o *Outbox) awaitFullBatch(ctx context.Context) {
	over := time.After(batchPause)
	for {
		o.mu.Lock()
		isDue := o.events >= maxBatch || o.bytes >= maxBatchBytes
		o.mu.Unlock()
		if isDue {
			return
		}
		select {
		case <-o.wake:
		case <-over:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (o *Outbox) next() (messages []*nats.Msg) {
	o.mu.Lock()
	pending, from := o.pending, o.sent
	o.mu.Unlock()
	bytes := 0
	for _, entry := range pending {
		id := entry.Term + "-" + strconv.FormatUint(entry.Sequence, 10) + "-"
		for i := from; i < len(entry.Events); i++ {
			if len(messages) == maxBatch || bytes >= maxBatchBytes {
				return messages
			}
			event := &entry.Events[i]
			bytes += len(event.Body)
			messages = append(messages, &nats.Msg{
				Subject: inlet(o.prefix) + string(event.Name) + "." + event.Queue,
				Data:    event.Body,
				Header: nats.Header{
					jetstream.MsgIDHeader: {id + strconv.Itoa(i)},
					"Content-Type":        {codec.FormatOf(event.Body).ContentType()},
				},
			})
		}
		from = 0
	}
	return messages
}

func (o *Outbox) publishBatch(ctx context.Context, messages []*nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	_, err := jetstreamext.PublishMsgBatch(ctx, o.js, messages, jetstreamext.BatchFlowControl{AckTimeout: publishTimeout})
	return err
}

// publishAlone tries until the event is stored or ctx ends.
func (o *Outbox) publishAlone(ctx context.Context, msg *nats.Msg) (isStored bool) {
	for {
		attempt, cancel := context.WithTimeout(ctx, publishTimeout)
		_, err := o.js.PublishMsg(attempt, msg)
		if cancel(); err == nil {
			return true
		}
		o.mu.Lock()
		o.err = fmt.Errorf("cannot store events in %s: %w", o.prefix.EventStream(), err)
		o.mu.Unlock()
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return false
		}
	}
}

func (o *Outbox) markStored(count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for range count {
		events := o.pending[0].Events
		o.bytes -= len(events[o.sent].Body)
		if o.sent++; o.sent == len(events) {
			o.pending[0] = Committed{}
			o.pending, o.sent = o.pending[1:], 0
		}
	}
	o.err, o.events = nil, o.events-count
	close(o.progress)
	o.progress = make(chan struct{})
}
