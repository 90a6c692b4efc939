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

// ErrIncomplete means that entries are missing from what was read.
var ErrIncomplete = errors.New("the journal is incomplete")

// errOtherHistory is what a reader meets if the stream was made anew, or lost its end, while it was not looking.
var errOtherHistory = errors.New("it does not follow the entry before it")

// Replica is the state that a journal's entries add up to. It reads by direct gets, which
// need no consumer and so work on a full disk and while a cluster elects its leaders.
type Replica struct {
	journal *Journal
	// Shard is nil while the replica looks for, or loads, the snapshot to start from.
	Shard *state.Shard
	// Term, AtMS and Version are those of the last entry.
	Term    string
	AtMS    int64
	Version int
	// Unpublished holds the events that may not be in the event stream yet, and LastPublished the last that should be.
	Unpublished   []Announcement
	LastPublished Announcement
	// KeepPublished keeps all events in Unpublished.
	KeepPublished bool
	// Bytes is about what the stream holds, and bytesToTrim what came before its latest snapshot.
	Bytes, bytesToTrim int
	// NeedsSnapshot is set from a recovery until a snapshot replaces the damaged part.
	NeedsSnapshot bool

	// applied is the last entry that Shard has.
	applied struct {
		generation, sequence uint64
		stored               time.Time
	}
	// beforeGap is the replica as it stood at a gap, for as long as nothing bridges that.
	beforeGap *Replica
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
	stored   time.Time
}

// NewReplica starts to read the journal from its beginning. It ends the use of any earlier replica.
func (j *Journal) NewReplica() *Replica {
	j.last, j.generation = 0, 0
	return &Replica{journal: j, Shard: state.New()}
}

// Sequence is that of the last message read.
func (r *Replica) Sequence() uint64 { return r.journal.last }

// Generation counts the journal's recoveries from damage.
func (r *Replica) Generation() uint64 { return r.journal.generation }

// CatchUp reads to the journal's end. Without an error, Shard is then set and has all up to the watermark.
// An [ErrIncomplete] may also come from a node of a cluster that lags.
func (r *Replica) CatchUp(ctx context.Context) error {
	for {
		switch atEnd, err := r.readSome(ctx); {
		case err != nil:
			return fmt.Errorf("read %s: %w", r.journal.name, err)
		case atEnd:
			r.journal.watermark.save(nil)
			return r.checkWhole()
		}
	}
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
			r.Restart()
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
	if msg.Sequence != r.journal.last+1 { // a trim has outrun this reader, or messages are lost
		r.meetGap()
	}
	r.journal.last = msg.Sequence
	if isStray(msg) {
		return nil
	}
	format := msg.Header.Get(coder.FormatHeader)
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
	entry := numbered{sequence: r.partialSequence, version: version, stored: msg.Time}
	c := coder.Reader(version, r.partial)
	r.partial = nil
	entry.code(&c)
	if c.Err() != nil {
		return c.Err()
	}
	return r.apply(&entry)
}

func (r *Replica) apply(entry *numbered) error {
	if entry.recovery != nil {
		if err := r.applyRecovery(entry); err != nil {
			return err
		}
	} else if r.Term != "" && cmp.Or(entry.Follows, entry.Term) != r.Term {
		return errOtherHistory
	}
	r.Term, r.AtMS, r.Version, r.Bytes = entry.Term, entry.AtMS, entry.version, r.Bytes+entry.Bytes()
	r.journal.generation = entry.generation
	if entry.SnapshotFirst {
		r.bytesToTrim = r.Bytes - entry.Bytes()
	}
	if entry.SnapshotLast && r.Shard != nil {
		r.Bytes, r.NeedsSnapshot = r.Bytes-r.bytesToTrim, false
	}
	if r.Shard != nil {
		return r.applyRecords(r.Shard, entry)
	}
	return r.load(entry)
}

func (r *Replica) applyRecords(shard *state.Shard, entry *numbered) error {
	for len(r.Unpublished) > 0 && r.Unpublished[0].Sequence <= entry.Published && !r.KeepPublished {
		r.LastPublished, r.Unpublished[0] = r.Unpublished[0], Announcement{}
		r.Unpublished = r.Unpublished[1:]
	}
	events, err := shard.Apply(entry.version, entry.Records)
	if len(events) > 0 {
		entry.HasEvents = true
		r.Unpublished = append(r.Unpublished, Announcement{
			Term: entry.Term, Sequence: entry.sequence, Format: entry.EventFormat, Events: events, Stored: entry.stored,
		})
	}
	r.applied.generation, r.applied.sequence, r.applied.stored = entry.generation, entry.sequence, entry.stored
	r.journal.watermark.note(&entry.Entry, entry.sequence)
	return err
}

// load builds the state from the first whole snapshot and the records made while it was written.
func (r *Replica) load(entry *numbered) error {
	if entry.SnapshotFirst {
		r.loading, r.deferred = state.New(), nil
	}
	if r.loading == nil {
		r.journal.watermark.note(&entry.Entry, entry.sequence)
		return nil
	}
	_, err := r.loading.Apply(entry.version, entry.Snapshot)
	entry.Records, entry.Snapshot = slices.Clone(entry.Records), nil // lets the message go
	r.deferred = append(r.deferred, *entry)
	if err != nil || !entry.SnapshotLast {
		return err
	}
	for i := range r.deferred {
		if err := r.applyRecords(r.loading, &r.deferred[i]); err != nil {
			return err
		}
	}
	r.Shard, r.loading, r.deferred, r.beforeGap = r.loading, nil, nil, nil
	return nil
}

// Restart has the replica read the journal from its beginning again.
func (r *Replica) Restart() {
	keep := r.KeepPublished
	*r = *r.journal.NewReplica()
	r.KeepPublished = keep
}
