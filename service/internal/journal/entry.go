package journal

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/stored"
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
	// Events are kept as they will be sent, so that any later leader sends the same bytes.
	Events []Event

	// Snapshot is a part of the state as it stood just before the entry with the first part.
	Snapshot                    []byte
	SnapshotFirst, SnapshotLast bool
}

// Event is an encoded event for durable consumers.
type Event struct {
	Name  codec.EventName
	Queue string
	Body  []byte
}

// Committed is the events of a stored entry.
type Committed struct {
	Term     string
	Sequence uint64
	Events   []Event
}

func (e *Entry) code(c *stored.Coder) {
	stored.Text(c, &e.Term)
	stored.Text(c, &e.Follows)
	stored.Number(c, &e.AtMS)
	stored.Number(c, &e.Published)
	stored.Bytes(c, &e.Records)
	stored.List(c, &e.Events, func(c *stored.Coder, event *Event) {
		stored.Text(c, &event.Name)
		stored.Text(c, &event.Queue)
		stored.Bytes(c, &event.Body)
	})
	stored.Bytes(c, &e.Snapshot)
	stored.Bool(c, &e.SnapshotFirst)
	stored.Bool(c, &e.SnapshotLast)
}
