package service

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/service/internal/journal"
	"github.com/muster/muster/service/internal/outbox"
)

const appendTimeout = 3 * time.Second

// batch is all that a leader decided while the last batch was being stored.
type batch struct {
	entry journal.Entry
	// events, outgoing and trace wait for the entry to be stored.
	events   []outbox.Event
	outgoing outgoing
	trace    []byte
	// midTick is set if it was cut off in the middle of a tick.
	midTick bool
	// callers are told busy if it is not. requests counts them, and each item of a batch request.
	callers  []caller
	requests int

	// sequence and err are the outcome of the append.
	sequence uint64
	err      error
}

// commit stores a batch and only then lets out what it has to say.
// Replies wait even for an empty entry, or a deposed leader would answer from stale state.
func (t *term) commit(ctx context.Context, b *batch) {
	started := time.Now()
	b.sequence, b.err = t.journal.Append(ctx, &b.entry, appendTimeout)
	if b.err != nil {
		return
	}
	t.options.Store.SyncFolders()
	t.metrics.commitSeconds.Observe(time.Since(started).Seconds())
	t.recorder.write(b.trace) // first, so that the trace has every request that was answered
	b.outgoing.send()
	t.outbox.Add(outbox.Committed{Term: t.id, Sequence: b.sequence, Format: b.entry.EventFormat, Events: b.events, MidTick: b.midTick})
}

// startCommit hands the open batch to the committer, which must be idle, and opens the next.
func (t *term) startCommit() {
	b, next := t.open, t.spare
	b.entry.Term, b.entry.AtMS, b.entry.Published = t.id, t.now, t.outbox.Published()
	b.entry.EventFormat, b.entry.HasEvents, b.midTick = t.options.Events, len(b.events) > 0, t.leader.Ticking()
	b.entry.Records = t.leader.TakeRecords(next.entry.Records)
	t.compactor.extend(&b.entry)
	t.markedPublished, t.lastCommit = b.entry.Published, time.Now()
	t.open, t.spare, t.inFlight = next, nil, b.requests

	clear(next.callers)
	*next = batch{outgoing: next.outgoing, trace: next.trace[:0], callers: next.callers[:0]}
	t.commits <- b
	t.compactor.consider()
}

// finishCommit takes a batch back from the committer.
func (t *term) finishCommit(b *batch) error {
	t.spare, t.inFlight = b, 0
	if b.err != nil {
		return b.err
	}
	t.confirmed.Store(int64(t.lastCommit.Sub(t.started)))
	if len(b.events) > 0 {
		t.lastEvents = b.sequence
	}
	t.compactor.stored(&b.entry, b.sequence)
	if t.joinRefusal == nil { // a flood can use up a quota between two upkeeps
		t.setJoinRefusal(t.quotaRefusal())
	}
	return nil
}

// commitNow stores the batch in flight, if any, and then the open one.
func (t *term) commitNow() error {
	if t.spare == nil {
		if err := t.finishCommit(<-t.committed); err != nil {
			return err
		}
	}
	t.startCommit()
	return t.finishCommit(<-t.committed)
}

func (t *term) commitIsDue() bool {
	return len(t.open.outgoing.messages) > 0 || t.recordsAreDue() || t.compactor.writing() || t.probe
}

// refuseUncommitted tells the callers of the batches that were not stored to try again. Their requests
// may yet turn out to be in the journal, which is why a retry must be the same request.
func (t *term) refuseUncommitted(cause error) {
	out, busy := t.newOutgoing(), busyBecause(cause)
	for _, c := range slices.Concat(t.spare.callers, t.open.callers) {
		out.addReply(c, nil, busy)
	}
	out.send()
}
