package state

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
	"github.com/muster/muster/service/internal/store"
)

// Version is the format of the records that a leader makes.
const Version = coder.Version

// Shard is a set of queues in which each player holds at most one live ticket.
type Shard struct{ store *store.Shard }

// Snapshot writes out a shard as it stood at one moment, a part at a time, while the shard goes on changing.
type Snapshot = store.Snapshot

// New returns an empty shard.
func New() *Shard { return &Shard{store.New()} }

// Size counts the things that a snapshot would hold.
func (s *Shard) Size() int {
	usage := s.store.Usage()
	return usage.Live + usage.Retained + usage.OpenGames
}

// Live counts the queued and proposed tickets.
func (s *Shard) Live() int { return s.store.Usage().Live }

// Snapshot starts a snapshot, in place of any unfinished one.
func (s *Shard) Snapshot() *Snapshot { return s.store.Snapshot() }

// Apply applies records from [Leader.TakeRecords] or a snapshot, and returns the durable
// events that their leader made with them. After an error the shard is of no use.
func (s *Shard) Apply(version int, records []byte) (events []codec.Event, err error) {
	var room views
	err = s.store.Apply(version, records, func(r store.Record) {
		if event := room.eventOf(r); event != nil {
			events = append(events, event)
		}
	})
	if err != nil {
		return nil, err
	}
	return events, nil
}

// eventOf returns the durable event, if any, of a record that has just been applied.
// Every such event has a record, so the journal need not hold it: any reader can make it again.
func (v *views) eventOf(r store.Record) codec.Event {
	switch r := r.(type) {
	case *store.Announced:
		event := v.events.New()
		event.Event, event.AtMS, event.Match = r.Name, r.At, v.match(r.Match, "")
		return event
	case *store.Dissolved:
		return &codec.MatchEvent{Event: codec.MatchDissolved, AtMS: r.Remains.At, Match: dissolvedView(&r.Remains)}
	case *store.Ended:
		return endEvent(r.Ticket, r.Ratings)
	case *store.Barred:
		return endEvent(r.Ticket, nil)
	}
	return nil
}
