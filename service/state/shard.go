// Package state owns what a shard knows: its tickets, matches, proposals and backfills.
// It has no I/O and no clock; time is an argument, in milliseconds.
//
// A [Shard] changes only by applying a record. A [Leader] decides, applies each decision
// as a record, and hands the records to its caller, who must store them before passing on
// any reply or event. A standby or a restart applies the same records and so needs no
// config and no script.
//
// Each of ticket.go, match.go, remains.go, game.go and retention.go holds one kind of state
// and its records. The leader's side of them starts in handle.go and tick.go.
package state

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Version is the format of the records that a leader makes.
const Version = coder.Version

// Shard is a set of queues in which each player holds at most one live ticket.
type Shard struct {
	queues    map[string]*queue
	directory directory
	dissolved map[string]*dissolvedMatch
	shelf     shelf

	// lastPlace numbers tickets and games in order of arrival.
	lastPlace uint64
	// live and retained count tickets; openGames counts backfill requests.
	live, retained, openGames int
	// liveBulk adds up the live tickets' bulk.
	liveBulk int

	snapshot *Snapshot
	// epoch counts snapshots. A ticket that carries it needs no saving before it changes.
	epoch uint32
}

// New returns an empty shard.
func New() *Shard {
	return &Shard{
		queues:    map[string]*queue{},
		directory: directory{table: newHashTable(), seed: maphash.MakeSeed()},
		dissolved: map[string]*dissolvedMatch{},
		shelf:     shelf{warmLimit: defaultWarmLimit},
	}
}

// Size counts the things that a snapshot would hold.
func (s *Shard) Size() int { return s.live + s.retained + s.openGames }

// Live counts the queued and proposed tickets.
func (s *Shard) Live() int { return s.live }

// Apply applies records from [Leader.TakeRecords] or [Snapshot.Next], and returns the durable
// events that their leader made with them. After an error the shard is of no use.
func (s *Shard) Apply(version int, records []byte) (events []codec.Event, err error) {
	c, views := coder.Reader(version, records), new(canvas)
	for len(c.Data) > 0 {
		r := s.read(&c)
		if c.Err() != nil {
			return nil, fmt.Errorf("bad record: %w", c.Err())
		}
		r.apply(s)
		if a, announces := r.(announcer); announces {
			events = append(events, a.event(views))
		}
		if r.kind() != kindFormed { // its announcement would thaw it again
			s.cool(s.shelf.warmLimit)
		}
	}
	return events, nil
}

// queue is one queue's part of the shard.
type queue struct {
	name string
	// live holds the queued and proposed tickets, in no order.
	live      []*ticket
	proposals map[string]*match
	games     map[string]*game
	// retained holds what has ended, oldest first.
	retained []retention

	totals totals
	gauges gauges
	// duty is set while a leader has rules for the queue. It is not part of the state.
	duty *duty
}

// totals only grow.
type totals struct {
	joined, requeued, matched, left, expired, matches int64
	waitedMS, deviation, teamGap                      float64
}

// gauges follow from the tickets and games, so they are not stored.
type gauges struct {
	waiting, proposed, livePlayers, heldPlayers, heldMatches, notifying, openGames int
}

func (s *Shard) queue(name string) *queue {
	q := s.queues[name]
	if q == nil {
		q = &queue{name: name, proposals: map[string]*match{}, games: map[string]*game{}}
		s.queues[name] = q
	}
	return q
}

// byKey lists a map's values in an order that is the same on every run.
func byKey[V any](entries map[string]V) []V {
	values := make([]V, 0, len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		values = append(values, entries[key])
	}
	return values
}
