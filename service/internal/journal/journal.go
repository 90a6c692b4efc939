// Package journal owns a shard's stream of entries: fenced appends, reading back, and trimming.
//
// The journal is also the lease. An append names the sequence that it expects to follow, so
// once a new leader has appended, every append of the old one fails.
package journal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// An entry takes one message or several. Each has the format's version in a header,
// and a first byte that says whether it starts or finishes its entry.
const (
	starts   byte = 1
	finishes byte = 2

	headerBytes = 512 // room for the headers in a message
	// messageBytes is about what the stream stores for a message besides its body.
	messageBytes = 128

	// A stream has no leader for a moment when its NATS node stops. The library would look again only after 250 ms.
	leaderlessPause, leaderlessTries = 10 * time.Millisecond, 50
	firstResend                      = 125 * time.Millisecond
)

// ErrFenced means that another leader has appended.
var ErrFenced = errors.New("another process has written to the journal")

// Journal is one shard's stream. It is for one goroutine, apart from Trim, Watermark and Written.
type Journal struct {
	js      jetstream.JetStream
	name    string
	subject string
	// last is the sequence of the last message read or appended.
	last    uint64
	encoded []byte
	// generation is that of the last entry read or appended.
	generation uint64
	watermark  watermarkKeeper
	written    atomic.Int64
}

// New names a shard's journal. It touches nothing.
func New(js jetstream.JetStream, prefix codec.Prefix, shard string) *Journal {
	return &Journal{js: js, name: prefix.Stream("JOURNAL_" + shard), subject: string(prefix) + ".journal." + shard}
}

// Name is that of the journal's stream.
func (j *Journal) Name() string { return j.name }

// StreamConfig describes the stream that the journal needs.
func (j *Journal) StreamConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:        j.name,
		Description: "A Muster shard's state. Only Muster may write to it.",
		Subjects:    []string{j.subject},
		Storage:     jetstream.FileStorage,
		Discard:     jetstream.DiscardNew,
		AllowDirect: true,
	}
}

// Append stores an entry, one message in flight at a time, and returns its sequence. After
// an error it may be stored or not: the caller must drop its state and read the journal again.
func (j *Journal) Append(ctx context.Context, entry *Entry, timeout time.Duration) (uint64, error) {
	entry.generation = max(entry.generation, j.generation)
	c := coder.Coder{Data: append(j.encoded[:0], 0)}
	entry.code(&c)
	j.encoded = c.Data
	j.written.Add(int64(entry.Bytes()))
	sequence, limit := uint64(0), int(j.js.Conn().MaxPayload())-headerBytes
	// Each message's marks overwrite the last byte of the one before, which has been sent.
	for rest, marks := c.Data, starts; marks&finishes == 0; {
		size := min(len(rest), limit)
		if size == len(rest) {
			marks |= finishes
		}
		rest[0] = marks
		if err := j.publish(ctx, j.message(entry, rest[:size]), timeout); err != nil {
			return 0, err
		}
		sequence, rest, marks = cmp.Or(sequence, j.last), rest[size-1:], marks&^starts
	}
	j.generation = entry.generation
	if j.watermark.note(entry, sequence) {
		j.watermark.save(c.Data)
	}
	return sequence, nil
}

// Written counts the bytes that this process has appended.
func (j *Journal) Written() int64 { return j.written.Load() }

// message makes one of an entry's messages, whose data starts with its marks.
func (j *Journal) message(entry *Entry, data []byte) *nats.Msg {
	msg := &nats.Msg{Subject: j.subject, Data: data, Header: nats.Header{coder.FormatHeader: {strconv.Itoa(coder.Version)}}}
	if entry.SnapshotFirst && data[0]&starts != 0 {
		msg.Header.Set(coder.SnapshotFirstHeader, "1")
	}
	if entry.SnapshotLast && data[0]&finishes != 0 {
		msg.Header.Set(coder.SnapshotLastHeader, "1")
	}
	return msg
}

// publish sends a message again if it is not acknowledged soon, as happens when its NATS node stops.
// All copies expect the same sequence, so at most one is stored.
func (j *Journal) publish(ctx context.Context, msg *nats.Msg, timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	for wait, resent := firstResend, false; ; wait, resent = 2*wait, true {
		attempt, cancel := context.WithTimeout(ctx, min(wait, time.Until(deadline)))
		err := j.publishOnce(attempt, msg)
		for errors.Is(err, ErrFenced) && j.passStrays(attempt) {
			err = j.publishOnce(attempt, msg)
		}
		if resent && errors.Is(err, ErrFenced) {
			err = j.awaitOwn(attempt, msg.Data)
		}
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (j *Journal) publishOnce(ctx context.Context, msg *nats.Msg) error {
	ack, err := j.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequence(j.last),
		jetstream.WithRetryWait(leaderlessPause), jetstream.WithRetryAttempts(leaderlessTries))
	if IsFenced(err) {
		return ErrFenced
	}
	if err != nil {
		return fmt.Errorf("append to %s: %w", j.name, NameLimit(err))
	}
	j.last = ack.Sequence
	return nil
}

// isStray tells a reply that someone aimed at the journal's subject from a leader's append.
func isStray(msg *jetstream.RawStreamMsg) bool {
	return msg.Header.Get(coder.FormatHeader) == "" || len(msg.Data) == 0
}

// passStrays moves past any strays that come next, which must not end a leader's term, and reports whether there were any.
func (j *Journal) passStrays(ctx context.Context) bool {
	const strays = 256
	before := j.last
	messages, err := jetstreamext.GetBatch(ctx, j.js, j.name, strays, jetstreamext.GetBatchSeq(j.last+1), jetstreamext.GetBatchMaxBytes(readBytes))
	if err != nil {
		return false
	}
	for msg, err := range messages {
		if err != nil || msg.Sequence != j.last+1 || !isStray(msg) {
			break
		}
		j.last++
	}
	return j.last > before
}

// awaitOwn finds out whether what came before a refused copy was an earlier copy. Another leader's
// message cannot have the same bytes, since its first one names its term.
func (j *Journal) awaitOwn(ctx context.Context, data []byte) error {
	for ; ctx.Err() == nil; time.Sleep(leaderlessPause) {
		messages, err := jetstreamext.GetBatch(ctx, j.js, j.name, 1, jetstreamext.GetBatchSeq(j.last+1))
		if err != nil {
			continue
		}
		for msg, err := range messages {
			switch {
			case err != nil: // it is not stored yet, or not on the replica that answered
			case msg.Sequence == j.last+1 && bytes.Equal(msg.Data, data):
				j.last++
				return nil
			default:
				return ErrFenced
			}
		}
	}
	return fmt.Errorf("append to %s: %w", j.name, ctx.Err())
}

// IsFenced reports whether a stream refused a publish because another came first.
func IsFenced(err error) bool {
	const anotherIsInFlight = 10164
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == anotherIsInFlight)
}

// NameLimit adds the setting behind a refusal for want of room, which NATS's own message leaves out.
func NameLimit(err error) error {
	const accountIsFull, serverIsFull, storeFailed = 10002, 10023, 10077
	switch refusal, ok := errors.AsType[*jetstream.APIError](err); {
	case !ok:
	case refusal.ErrorCode == accountIsFull:
		return fmt.Errorf("%w; raise max_file in the JetStream limits of the NATS account", err)
	case refusal.ErrorCode == serverIsFull:
		return fmt.Errorf("%w; raise jetstream { max_file_store } in the NATS server's config, or free its disk", err)
	case refusal.ErrorCode == storeFailed && strings.Contains(refusal.Description, "maximum bytes"):
		return fmt.Errorf("%w; raise the stream's max_bytes", err)
	}
	return err
}

// Bytes is about what an entry takes in the stream.
func (e *Entry) Bytes() int { return messageBytes + len(e.Records) + len(e.Snapshot) }

// Trim drops all before a sequence, which must be that of a complete snapshot's first entry.
// The events of the dropped entries must be in the event stream.
func (j *Journal) Trim(ctx context.Context, sequence uint64) error {
	stream, err := j.js.Stream(ctx, j.name)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(sequence))
}
