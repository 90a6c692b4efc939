package store

import (
	"maps"
	"slices"

	"github.com/muster/muster/service/internal/coder"
)

// Shard is a set of queues in which each player holds at most one live ticket.
type Shard struct {
	queues    map[string]*Queue
	dissolved map[string]*DissolvedMatch
	index     index
	archive   archive
	config    string

	// lastOrder numbers tickets and games in order of arrival.
	lastOrder uint64
	usage     Usage
	// unseated counts the tickets of dissolved matches that have yet to end or return.
	unseated int

	snapshot *Snapshot
	// epoch counts snapshots. A ticket that carries it needs no saving before it changes.
	epoch uint32

	// Reused, to spare an allocation for each ticket.
	packer, unpacker coder.Coder
}

// Usage is what a shard holds.
type Usage struct {
	// Live counts queued and proposed tickets, and Retained all that has ended.
	Live, Retained, OpenGames int
	// LiveBytes is about what the live tickets take beyond as many plain ones.
	LiveBytes, ArchiveBytes int
}

// New returns an empty shard.
func New() *Shard {
	return &Shard{queues: map[string]*Queue{}, dissolved: map[string]*DissolvedMatch{}, index: newIndex()}
}

// Usage counts what the shard holds.
func (s *Shard) Usage() Usage { return s.usage }

// NextOrder is the place in line of the next ticket or game.
func (s *Shard) NextOrder() uint64 { return s.lastOrder + 1 }

// Queue is one queue's part of the shard.
type Queue struct {
	Name string
	// Live holds the queued and proposed tickets, in no order.
	Live      []*Ticket
	Proposals map[string]*Match
	Games     map[string]*Game
	Totals    Totals
	Gauges    Gauges
	Override  Override

	// retained holds what has ended, oldest first.
	retained []retention
}

// Totals only grow. A ticket counts in each queue that it waits in.
type Totals struct {
	Joined, Requeued, Matched, MatchedElsewhere, Left, Expired, Matches int64
	// These are sums, over matched tickets and over matches.
	WaitedMS, Deviation, TeamGap float64
}

// Gauges follow from the tickets and games, so they are not stored.
type Gauges struct {
	Waiting, Proposed, LivePlayers, HeldPlayers, HeldMatches, OpenGames int
	// Notifying counts the live tickets with notify, and Shared those that joined several queues.
	Notifying, Shared int
}

// Queue returns nil for a queue that the shard has never had.
func (s *Shard) Queue(name string) *Queue { return s.queues[name] }

// EnsureQueue adds the queue if it is new. An empty queue needs no record.
func (s *Shard) EnsureQueue(name string) *Queue {
	q := s.queues[name]
	if q == nil {
		q = &Queue{Name: name, Proposals: map[string]*Match{}, Games: map[string]*Game{}}
		s.queues[name] = q
	}
	return q
}

// Queues lists the queues by name.
func (s *Shard) Queues() []*Queue { return byKey(s.queues) }

// ReadyChecks lists the proposed matches by id.
func (q *Queue) ReadyChecks() []*Match { return byKey(q.Proposals) }

// byKey lists a map's values in an order that is the same on every run.
func byKey[V any](entries map[string]V) []V {
	values := make([]V, 0, len(entries))
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		values = append(values, entries[key])
	}
	return values
}
