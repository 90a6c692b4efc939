package service

import (
	"context"

	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/service/internal/journal"
	"github.com/muster/muster/service/state"
)

const (
	// A snapshot starts when the journal holds slackBytes more than growthFactor snapshots would.
	slackBytes   = 4 << 20
	growthFactor = 2
	// liveGrowthFactor is for the live tickets' share, which takes a restart longer to rebuild.
	liveGrowthFactor = 1.5
	// firstGuessBytes is the size of an item in a snapshot, until one has been measured.
	firstGuessBytes = 100
	minPartBytes    = 128 << 10
)

// compactor keeps the journal's size in step with the state's, by writing snapshots a part
// with each entry and then having all that came before trimmed.
type compactor struct {
	shard *state.Shard
	trim  func(sequence uint64)
	// slack returns slackBytes, or less under a small quota. isOverdue asks for a snapshot whatever the sizes.
	slack     func() int
	isOverdue bool
	// journalBytes is about what the journal holds, and itemBytes what one item takes in a snapshot.
	journalBytes, itemBytes int

	snapshot *state.Snapshot
	// These describe the snapshot being written: where it starts, the items in it and its bytes so far.
	firstSequence uint64
	items, bytes  int
	started       bool
}

func (s *Service) newCompactor(replica *journal.Replica) compactor {
	return compactor{shard: replica.Shard, slack: s.journalSlack, isOverdue: replica.NeedsSnapshot, journalBytes: replica.Bytes, itemBytes: firstGuessBytes}
}

func (c *compactor) writing() bool { return c.snapshot != nil }

// consider starts a snapshot if one is due. The shard must hold no change that is not yet in an entry.
func (c *compactor) consider() {
	live := c.shard.Live()
	items := growthFactor*(c.shard.Size()-live) + int(liveGrowthFactor*float64(live))
	if c.writing() || !c.isOverdue && c.journalBytes < c.slack()+items*c.itemBytes {
		return
	}
	c.isOverdue = false
	c.snapshot, c.items, c.bytes, c.started, c.journalBytes = c.shard.Snapshot(), c.shard.Size(), 0, false, 0
}

// extend adds the snapshot's next part to an entry, large enough that the snapshot outruns the traffic.
func (c *compactor) extend(entry *journal.Entry) {
	if c.writing() {
		entry.Snapshot, entry.SnapshotLast = c.snapshot.Next(max(minPartBytes, 2*entry.Bytes()))
		entry.SnapshotFirst, c.started = !c.started, true
		c.bytes += len(entry.Snapshot)
		if entry.SnapshotLast {
			c.snapshot, c.itemBytes = nil, c.bytes/max(c.items, 1)+1
		}
	}
	c.journalBytes += entry.Bytes()
}

func (c *compactor) stored(entry *journal.Entry, sequence uint64) {
	if entry.SnapshotFirst {
		c.firstSequence = sequence
	}
	if entry.SnapshotLast {
		c.trim(c.firstSequence)
	}
}

// trimJournal drops all before a snapshot, once its events are in the event stream.
func (t *term) trimJournal(ctx context.Context, sequence uint64) {
	t.metrics.snapshots.Inc()
	for t.outbox.Await(ctx, sequence-1) == nil && ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, appendTimeout)
		err := t.journal.Trim(attempt, sequence)
		cancel()
		if err == nil || ctx.Err() != nil {
			return
		}
		t.log.Warn("cannot trim the journal; trying again", "cause", err)
		sleep.For(ctx, apiTimeout)
	}
}
