package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/muster/muster/service/internal/coder"
	"github.com/muster/muster/service/state"
)

const (
	readMessages = 4096
	readBytes    = 4 << 20
	readTimeout  = time.Second
)

// ErrUnreadable means that no retry will get this build to read the journal.
var ErrUnreadable = errors.New("the journal cannot be read")

// errOtherHistory is what a reader meets if the stream was made anew, or lost its end, while it was not looking.
var errOtherHistory = errors.New("it does not follow the entry before it")

// Replica is the state that a journal's entries add up to. It reads by direct gets, which
// need no consumer and so work on a full disk and while a cluster elects its leaders.
type Replica struct {
	journal *Journal
	// Shard is nil while the replica looks for, or loads, the snapshot to start from.
	Shard *state.Shard
	// Term and AtMS are those of the last entry.
	Term string
	AtMS int64
	// Unpublished holds the events that may not be in the event stream yet.
	Unpublished []Announcement
	// Bytes is about what the stream holds, and bytesToTrim what came before its latest snapshot.
	Bytes, bytesToTrim int

	// loading is the snapshot so far; deferred holds the entries to apply once it is whole.
	loading  *state.Shard
	deferred []numbered
	// partial is the entry so far, which began at partialSequence.
	partial         []byte
	partialSequence uint64
}

type numbered struct {
	Entry
	sequence uint64
	version  int
}

// NewReplica starts to read the journal from its beginning.
func (j *Journal) NewReplica() *Replica {
	j.last = 0
	return &Replica{journal: j, Shard: state.New()}
}

// Sequence is that of the last message read.
func (r *Replica) Sequence() uint64 { return r.journal.last }

// CatchUp reads to the journal's end. Without an error, Shard is then set.
func (r *Replica) CatchUp(ctx context.Context) error {
	for {
		switch atEnd, err := r.readSome(ctx); {
		case err != nil:
			return fmt.Errorf("read %s: %w", r.journal.name, err)
		case atEnd && r.Shard == nil:
			return r.errNoSnapshot()
		case atEnd:
			return nil
		}
	}
}

func (r *Replica) errNoSnapshot() error {
	return fmt.Errorf("%s has lost its start and holds no whole snapshot; restore it from a backup, or delete it to start empty", r.journal.name)
}

func (r *Replica) readSome(ctx context.Context) (atEnd bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	j, before := r.journal, r.journal.last
	messages, err := jetstreamext.GetBatch(ctx, j.js, j.name, readMessages, jetstreamext.GetBatchSeq(j.last+1), jetstreamext.GetBatchMaxBytes(readBytes))
	if err != nil {
		return false, err
	}
	for msg, err := range messages {
		if errors.Is(err, jetstreamext.ErrNoMessages) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
		// Only before the first message of an answer is a gap the stream's own. A later one may be a message lost on its way.
		if msg.Sequence != j.last+1 && msg.Header.Get(jetstream.LastSequenceHeader) != "0" {
			return false, nil
		}
		if err := r.take(msg); errors.Is(err, errOtherHistory) && before > 0 {
			*r = *j.NewReplica()
			return false, nil
		} else if err != nil {
			return false, fmt.Errorf("%w: message %d: %w", ErrUnreadable, msg.Sequence, err)
		}
		atEnd = msg.Header.Get("Nats-Num-Pending") == "0"
	}
	if j.last == before {
		return false, context.DeadlineExceeded
	}
	return atEnd, nil
}

func (r *Replica) take(msg *jetstream.RawStreamMsg) error {
	if msg.Sequence != r.journal.last+1 { // a trim has outrun this reader
		*r = Replica{journal: r.journal}
	}
	r.journal.last = msg.Sequence
	if isStray(msg) {
		return nil
	}
	format := msg.Header.Get(formatHeader)
	version, err := strconv.Atoi(format)
	if err != nil || version < coder.OldestVersion || version > coder.Version {
		return fmt.Errorf("it has format %.20q, and this muster reads formats %d to %d; run the muster that wrote it, or a newer one", format, coder.OldestVersion, coder.Version)
	}

	marks, data := msg.Data[0], msg.Data[1:]
	switch {
	case marks&starts != 0: // drops any entry that a dying leader left unfinished
		r.partial, r.partialSequence = slices.Clip(data), msg.Sequence
	case r.partial == nil:
		return nil
	default:
		r.partial = append(r.partial, data...)
	}
	if marks&finishes == 0 {
		return nil
	}
	entry := numbered{sequence: r.partialSequence, version: version}
	c := coder.Reader(version, r.partial)
	r.partial = nil
	if entry.code(&c); c.Err() != nil {
		return c.Err()
	}
	return r.apply(&entry)
}

func (r *Replica) apply(entry *numbered) error {
	if r.Term != "" && cmp.Or(entry.Follows, entry.Term) != r.Term {
		return errOtherHistory
	}
	r.Term, r.AtMS, r.Bytes = entry.Term, entry.AtMS, r.Bytes+entry.Bytes()
	if entry.SnapshotFirst {
		r.bytesToTrim = r.Bytes - entry.Bytes()
	}
	if entry.SnapshotLast && r.Shard != nil {
		r.Bytes -= r.bytesToTrim
	}
	if r.Shard != nil {
		return r.applyRecords(r.Shard, entry)
	}
	return r.load(entry)
}

func (r *Replica) applyRecords(shard *state.Shard, entry *numbered) error {
	for len(r.Unpublished) > 0 && r.Unpublished[0].Sequence <= entry.Published {
		r.Unpublished[0] = Announcement{}
		r.Unpublished = r.Unpublished[1:]
	}
	events, err := shard.Apply(entry.version, entry.Records)
	if len(events) > 0 {
		r.Unpublished = append(r.Unpublished, Announcement{entry.Term, entry.sequence, entry.EventFormat, events})
	}
	return err
}

// load builds the state from the first whole snapshot and the records made while it was written.
func (r *Replica) load(entry *numbered) error {
	if entry.SnapshotFirst {
		r.loading, r.deferred = state.New(), nil
	}
	if r.loading == nil {
		return nil
	}
	_, err := r.loading.Apply(entry.version, entry.Snapshot)
	entry.Records, entry.Snapshot = slices.Clone(entry.Records), nil // lets the message go
	if r.deferred = append(r.deferred, *entry); err != nil || !entry.SnapshotLast {
		return err
	}
	for i := range r.deferred {
		if err := r.applyRecords(r.loading, &r.deferred[i]); err != nil {
			return err
		}
	}
	r.Shard, r.loading, r.deferred = r.loading, nil, nil
	return nil
}

// Reconcile compares the replica with the stream as its leader sees it, for when appends are refused
// though there is nothing more to read. If the stream has been made anew, the replica starts over.
func (r *Replica) Reconcile(stream jetstream.StreamState) error {
	if stream.LastSeq < r.journal.last {
		*r = *r.journal.NewReplica()
	}
	if stream.Msgs == 0 && stream.LastSeq > 0 || r.Shard == nil && stream.LastSeq == r.journal.last {
		return fmt.Errorf("%w: %w", ErrUnreadable, r.errNoSnapshot())
	}
	return nil
}
