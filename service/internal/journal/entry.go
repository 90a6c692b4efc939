package journal

import (
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Entry is one group commit. It counts whole or not at all.
type Entry struct {
	// Term names the leader that wrote it.
	Term string
	// Follows is set in a term's first entry, to the term of the entry before.
	Follows string
	AtMS    int64
	// Published is the sequence up to which every entry's events are in the event stream.
	Published uint64
	Records   []byte
	// EventFormat is the encoding of the events that the records stand for, so that a later leader sends them alike.
	EventFormat codec.Format

	// Snapshot is a part of the state as it stood just before the entry with the first part.
	Snapshot                    []byte
	SnapshotFirst, SnapshotLast bool

	// HasEvents says that the records stand for durable events. It is not stored.
	HasEvents bool
	// generation counts the recoveries so far. recovery is set in the entry that makes one.
	generation uint64
	recovery   *recovery
}

// recovery carries on from a journal that has lost entries.
type recovery struct {
	// after is the sequence of the last entry that counts, and zero if none does. Readers pass over those between.
	after uint64
	// corrections are records for what the lost entries are known to have done. Their events have been sent already.
	corrections []byte
}

// Announcement is the durable events of a stored entry.
type Announcement struct {
	Term     string
	Sequence uint64
	Format   codec.Format
	// Events are the entry's from the one with the index First.
	First  int
	Events []codec.Event
	// Stored is when NATS stored the entry.
	Stored time.Time
}

func (e *Entry) code(c *coder.Coder) {
	coder.Text(c, &e.Term)
	coder.Text(c, &e.Follows)
	coder.Number(c, &e.AtMS)
	coder.Number(c, &e.Published)
	coder.Bytes(c, &e.Records)
	coder.Number(c, &e.EventFormat)
	coder.Bytes(c, &e.Snapshot)
	coder.Bool(c, &e.SnapshotFirst)
	coder.Bool(c, &e.SnapshotLast)
	f := c.Fields()
	if f.Has(1, e.generation > 0) {
		coder.Number(c, &e.generation)
	}
	if f.Has(2, e.recovery != nil) {
		if c.Reading() {
			e.recovery = new(recovery)
		}
		coder.Number(c, &e.recovery.after)
		coder.Bytes(c, &e.recovery.corrections)
	}
	f.End()
}
