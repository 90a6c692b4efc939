package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/journal"
	"github.com/muster/muster/service/internal/outbox"
	"github.com/muster/muster/service/state"
)

// ErrDamaged means that the journal has lost entries that were acknowledged. The error
// says which, and gives the number for [Options.Recover].
var ErrDamaged = errors.New("the store has lost acknowledged data")

// checkJournal finds out whether a journal that seems incomplete, or that refuses appends with
// nothing more to read, is damaged. It mends what needs no decision, or what the operator has decided.
func (f *follower) checkJournal(ctx context.Context, cause error) error {
	// The streams may have been deleted, or the store emptied, under a running service.
	stream, err := f.ensureStreams(ctx)
	if err != nil {
		return err
	}
	end, isEmptied := stream.State.LastSeq, stream.State.Msgs == 0 && stream.State.LastSeq > 0
	if end < f.replica.Sequence() || isEmptied || f.replica.Shard == nil {
		f.replica.Restart()
	} else if stream.Config.Replicas > 1 && !errors.Is(cause, journal.ErrIncomplete) {
		return nil
	}

	_, loss := f.catchUp(ctx)
	switch isShort := f.replica.Sequence() < end; {
	case loss != nil && !errors.Is(loss, journal.ErrIncomplete):
		return loss
	case isShort && stream.Config.Replicas > 1 && !isEmptied: // the node that answered lags
		return nil
	case isEmptied:
		loss = fmt.Errorf("%s has lost its start, and all else up to message %d", f.journal.Name(), end)
	case isShort && loss == nil:
		loss = fmt.Errorf("%s cannot be read from message %d to its end at %d", f.journal.Name(), f.replica.Sequence()+1, end)
	case loss == nil:
		return nil
	}
	if f.leaderLives(ctx) {
		return fmt.Errorf("%w; waiting for the leader, which still has the whole state, to write a snapshot", loss)
	}
	if restored, err := f.replica.RestoreLastEntry(ctx, appendTimeout); restored || err != nil {
		f.log.Warn("the journal had lost its last entry, which is restored from the copy beside it", "error", err)
		return nil
	}
	if uint64(f.options.Recover) == f.replica.NextGeneration() {
		return f.recoverJournal(ctx, max(end, f.replica.Sequence()))
	}

	_ = f.shareWatermark(ctx) // for processes that know less; this one stops either way
	if files := f.options.Store.Damage(f.journal.Name()); files != "" {
		loss = fmt.Errorf("%w (%s)", loss, files)
	}
	return fmt.Errorf("%w: %w. Put back a whole copy of the store, or restore it from a backup; or else accept the loss, "+
		"and carry on from what is left with nobody seated twice, by starting once with the usual flags and --recover %d",
		ErrDamaged, loss, f.replica.NextGeneration())
}

// recoverJournal carries on from the state before the damage, and from what the event stream tells of the entries after it.
func (f *follower) recoverJournal(ctx context.Context, streamEnd uint64) error {
	defer f.replica.Restart()
	remains, term := f.replica.Remains(), newTermName()
	events, areAllKnown, err := f.eventsAfter(ctx, remains)
	if err != nil {
		return fmt.Errorf("cannot recover: %w", err)
	}
	cfg, err := f.checkTakeover(remains.Shard)
	if err != nil {
		return fmt.Errorf("cannot recover: %w", err)
	}
	// The leader starts with no time passed, so that nothing expires among the corrections, whose events are not sent.
	leader, now := remains.Shard.Lead(cfg, term, remains.AtMS, unheard{}), max(f.clock.ms(), remains.AtMS)
	leader.Restore(events)
	corrections := leader.TakeRecords(nil)
	if !areAllKnown {
		leader.RemoveAll(now)
	}

	entry := &journal.Entry{Term: term, AtMS: now, Records: leader.TakeRecords(nil), EventFormat: f.options.Events}
	if len(events) > 0 {
		entry.Published = remains.Sequence // events are stored in order
	}
	if err := f.replica.AppendRecovery(ctx, entry, corrections, streamEnd, appendTimeout); err != nil {
		return fmt.Errorf("cannot recover: %w", err)
	}
	f.verified.eventsUnchecked, f.verified.eventsSuspect = true, true
	f.log.Warn("recovered from a damaged journal; tickets that joined after its last whole entry and were not matched are unknown, and must join again",
		"last_whole_entry", remains.Sequence, "events_restored", len(events), "tickets_waiting", leader.Live(), "events_complete", areAllKnown)
	return nil
}

// eventsAfter reads the events of the entries that are lost, and reports whether the event stream still has them all.
func (f *follower) eventsAfter(ctx context.Context, remains journal.Remains) (events []codec.Event, areAll bool, err error) {
	opening, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	stream, err := f.js.Stream(opening, f.options.Prefix.EventStream())
	if err != nil {
		return nil, false, err
	}
	since := remains.Stored
	if remains.Sequence == 0 { // what is older would be forgotten at once
		cfg, _ := f.served()
		var longest time.Duration
		for _, queue := range cfg.Queues {
			longest = max(longest, queue.Retain)
		}
		since = time.Now().Add(-longest)
	}
	firstLost := outbox.Origin{Generation: remains.Generation, Sequence: remains.Sequence + 1}
	latest := remains.Sequence
	err = outbox.Read(ctx, stream, since.Add(-clockSkew), false, func(msg jetstream.Msg) {
		origin, isEvent := outbox.OriginOf(msg.Headers())
		if !isEvent || !f.isOwn(origin) || compareOrigins(origin, firstLost) < 0 {
			return
		}
		if event, err := codec.DecodeEvent(msg.Subject(), msg.Data()); err == nil {
			events, latest = append(events, event), max(latest, origin.Sequence)
		}
	})
	info := stream.CachedInfo()
	reachesBack := info.State.FirstSeq <= 1 && info.Created.Before(remains.Stored) || info.State.Msgs > 0 && info.State.FirstTime.Before(remains.Stored)
	return events, reachesBack && !f.isDamaged(info) && latest >= f.journal.Watermark().Events, err
}

// unheard is the output of a leader whose records alone count.
type unheard struct{}

func (unheard) Event(codec.Event)                 {}
func (unheard) Notify(string, *codec.TicketState) {}
func (unheard) Matched(state.Quality)             {}
