// Package outbox owns the way from committed events to the event stream: in order, at least
// once, and each with an id that is the same whichever leader sends it.
package outbox

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
)

// duplicateWindow covers a failover. The server holds each id in memory for this long.
const duplicateWindow = 30 * time.Second

// StreamConfig describes the event stream. Events enter on private subjects, and the stream
// republishes what it has stored, so plain subscribers see no event twice and none that was refused.
func StreamConfig(prefix codec.Prefix, maxAge time.Duration, maxBytes int64) jetstream.StreamConfig {
	// The private subjects have one token more than the public ones, or the server would see a cycle.
	private, public := privatePrefix(prefix)+"*.*.*", string(prefix)+".{{wildcard(1)}}.{{wildcard(2)}}.{{wildcard(3)}}"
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

func privatePrefix(prefix codec.Prefix) string { return string(prefix) + ".outbox." }

// Committed is the events of a stored journal entry.
type Committed struct {
	Term     string
	Sequence uint64
	Format   codec.Format
	// Events are the entry's from the one with the index First.
	First  int
	Events []Event
	// MidTick says that the rest of a tick's events will follow in later entries.
	MidTick bool
}

// Event is an encoded event for durable consumers.
type Event struct {
	Name  codec.EventName
	Queue string
	Body  []byte
}

// Options configure an [Outbox].
type Options struct {
	Prefix codec.Prefix
	// Shard and Generation name the journal that the events come from.
	Shard      string
	Generation uint64
	// MaxBatch is the NATS servers' limit on an atomic batch.
	MaxBatch int
	// AvoidBatches is asked before each batch. BatchFailed hears of one whose events must be sent one at a time.
	AvoidBatches func(context.Context) bool
	BatchFailed  func(events int, cause error)
}

// Outbox holds committed events until the event stream has them.
type Outbox struct {
	js      jetstream.JetStream
	options Options
	wake    chan struct{}

	mu       sync.Mutex
	maxBatch int
	pending  []Committed
	// sent counts the events of the first pending entry that are already stored.
	sent int
	// added is the sequence of the last entry that Add was told of.
	added uint64
	// events and bytes count what is pending.
	events, bytes int
	// midTick is that of the last entry.
	midTick bool
	err     error
	// progress is closed, and replaced, each time events are stored.
	progress chan struct{}
}

// New returns an outbox with the events that earlier leaders left, of entries up to a sequence.
func New(js jetstream.JetStream, options Options, inherited []Committed, sequence uint64) *Outbox {
	o := &Outbox{js: js, options: options, maxBatch: options.MaxBatch, wake: make(chan struct{}, 1), progress: make(chan struct{})}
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
	wasIdle, wasMidTick := o.events == 0, o.midTick
	o.added, o.midTick = entry.Sequence, entry.MidTick
	if len(entry.Events) > 0 {
		o.pending, o.events = append(o.pending, entry), o.events+len(entry.Events)
	}
	for i := range entry.Events {
		o.bytes += len(entry.Events[i].Body)
	}
	if o.events > 0 && (wasIdle || wasMidTick != o.midTick || o.isFull()) {
		select {
		case o.wake <- struct{}{}:
		default:
		}
	}
}

func (o *Outbox) limitBatches(events int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.maxBatch = events
}

func (o *Outbox) isEmpty() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.events == 0
}

func (o *Outbox) isFull() bool { return o.events >= o.maxBatch || o.bytes >= maxBatchBytes }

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

// next returns as many of the pending events as one batch may hold.
func (o *Outbox) next() batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	b, bytes, from := batch{entries: o.pending, sent: o.sent}, 0, o.sent
	for _, entry := range o.pending {
		for _, event := range entry.Events[from:] {
			if b.count == o.maxBatch || bytes >= maxBatchBytes {
				return b
			}
			b.count, bytes = b.count+1, bytes+len(event.Body)
		}
		from = 0
	}
	return b
}

func (o *Outbox) markStored(count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for range count {
		events := o.pending[0].Events
		o.bytes -= len(events[o.sent].Body)
		o.sent++
		if o.sent == len(events) {
			o.pending[0] = Committed{}
			o.pending, o.sent = o.pending[1:], 0
		}
	}
	o.err, o.events = nil, o.events-count
	close(o.progress)
	o.progress = make(chan struct{})
}
