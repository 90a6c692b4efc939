package journal

import (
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
}

// Announcement is the durable events of a stored entry.
type Announcement struct {
	Term     string
	Sequence uint64
	Format   codec.Format
	Events   []codec.Event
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
}
