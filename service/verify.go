package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/service/internal/journal"
	"github.com/muster/muster/service/internal/outbox"
	"github.com/muster/muster/service/internal/registry"
)

// A stream that has lost its end looks whole, so the journal and the event stream are checked against
// each other, and the journal against its watermark. recover.go deals with a journal that fails.

// clockSkew allows for the clocks of the nodes that lead the two streams.
const clockSkew = time.Minute

// LocalStore is the store of a NATS server in the same process. [embedded.Server] is one.
type LocalStore interface {
	// DataDir is a folder that lives and dies with the store. The service keeps its journal's watermark there.
	DataDir() string
	// Damage says what was wrong with a stream's files when they were opened, if anything.
	Damage(stream string) string
	// Replicated returns an error while the service should not count as ready, since the store is catching up with its cluster.
	Replicated() error
	// SyncFolders is called between an append and its replies.
	SyncFolders()
	// StoreLimit returns max_file_store, or zero, and the bytes that count against it.
	StoreLimit() (limit, used int64)
}

// remoteStore stands in for a store whose files are out of reach.
type remoteStore struct{}

func (remoteStore) DataDir() string            { return "" }
func (remoteStore) Damage(string) string       { return "" }
func (remoteStore) Replicated() error          { return nil }
func (remoteStore) SyncFolders()               {}
func (remoteStore) StoreLimit() (int64, int64) { return 0, 0 }

// openWatermark keeps the journal's watermark beside a local store, until the returned function is called.
func (s *Service) openWatermark() (closeFile func(), err error) {
	dir := s.options.Store.DataDir()
	if dir == "" {
		return func() {}, nil
	}
	file, err := s.journal.OpenWatermark(filepath.Join(dir, s.journal.Name()+".watermark"))
	if err != nil {
		return nil, fmt.Errorf("cannot open the journal's watermark: %w", err)
	}
	return func() { _ = file.Close() }, nil // its writes are not buffered
}

// verification is what a process knows of its streams' soundness. It belongs to the goroutine that follows or leads.
type verification struct {
	// server is the id of the NATS server under which the watermarks were gathered, and empty until they were.
	server string
	// isReplicated is set if the journal outlives the restart of one server.
	isReplicated bool
	// lastEvent is this shard's latest in the event stream at that time.
	lastEvent outbox.Origin
	// eventsUnchecked holds until this process has compared the events with the journal, or has seen another lead.
	// eventsSuspect asks for each to be compared, and not only the last.
	eventsUnchecked, eventsSuspect bool
}

// isStale reports whether the store may have lost something since it was verified, which takes a restart of its server.
func (v verification) isStale(server string) bool {
	return v.server == "" || !v.isReplicated && server != "" && server != v.server
}

// gatherWatermarks raises the journal's watermark to those in the other streams. It must come before
// the journal is read to its end, or a leader's newest entries would seem to be lost.
func (f *follower) gatherWatermarks(ctx context.Context) error {
	server := f.nc.ConnectedServerId()
	if !f.verified.isStale(server) {
		return nil
	}
	stream, err := f.ensureStreams(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	mark, err := f.registry.Watermark(ctx, f.options.Shard)
	if err != nil {
		return err
	}
	events, err := f.js.Stream(ctx, f.options.Prefix.EventStream())
	if err != nil {
		return err
	}
	last, err := f.lastStoredEvent(ctx, events, stream)
	if err != nil {
		return err
	}
	f.journal.RaiseWatermark(mark)
	f.journal.RaiseWatermark(journal.Watermark{Generation: last.Generation, Sequence: last.Sequence, Events: last.Sequence})
	f.verified = verification{
		server: server, isReplicated: stream.Config.Replicas > 1, lastEvent: last, eventsUnchecked: true,
		eventsSuspect: f.verified.server != "" || f.isDamaged(events.CachedInfo()),
	}
	return nil
}

// isDamaged needs no access to the files to see a gap: retention drops only the oldest events.
func (s *Service) isDamaged(events *jetstream.StreamInfo) bool {
	return events.State.NumDeleted > 0 || s.options.Store.Damage(events.Config.Name) != ""
}

// reportGaps logs the events that are missing from the middle of the stream, if they are more than at the last look.
func (s *Service) reportGaps(events *jetstream.StreamInfo) {
	missing := int64(events.State.NumDeleted)
	if missing > s.missingEvents.Swap(missing) {
		s.log.Error("the event stream has a gap: events were deleted, or its files are damaged", "stream", events.Config.Name, "events", missing)
	}
}

func compareOrigins(a, b outbox.Origin) int {
	return cmp.Or(cmp.Compare(a.Generation, b.Generation), cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Index, b.Index))
}

// lastStoredEvent finds this shard's latest event among the last of each of its queues.
func (s *Service) lastStoredEvent(ctx context.Context, events jetstream.Stream, journalStream *jetstream.StreamInfo) (last outbox.Origin, err error) {
	filters := []string{anyQueue}
	if s.hasOtherShards(s.currentClaims()) {
		_, claims := s.served()
		filters = claims.Of(s.options.Shard)
	}
	for _, queue := range filters {
		msg, err := events.GetLastMsgForSubject(ctx, s.options.Prefix.Event(codec.EventName("*.*"), queue))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			continue
		}
		if err != nil {
			return last, err
		}
		origin, isEvent := outbox.OriginOf(msg.Header)
		// An event that names no shard may be of a queue that has moved, or of a journal that was deleted.
		isNewer := msg.Time.After(journalStream.Created) && msg.Time.After(journalStream.State.LastTime)
		if isEvent && s.isOwn(origin) && (origin.Shard != "" || isNewer) && compareOrigins(origin, last) > 0 {
			last = origin
		}
	}
	return last, nil
}

func (s *Service) isOwn(origin outbox.Origin) bool {
	return origin.Shard == s.options.Shard || origin.Shard == "" && !s.hasOtherShards(s.currentClaims())
}

// lostEvents returns the events that the journal counts as stored, and that the event stream has lost.
func (f *follower) lostEvents(ctx context.Context) ([]journal.Announcement, error) {
	published, stored := f.replica.LastPublished, f.verified.lastEvent
	stored.Generation = 0 // a later one may have sent older events again
	endIsLost := compareOrigins(stored, outbox.Origin{Sequence: published.Sequence, Index: len(published.Events) - 1}) < 0
	// With no event since its snapshot, the journal cannot tell which came last.
	trimmedEndIsLost := len(published.Events)+len(f.replica.Unpublished) == 0 && stored.Sequence < f.journal.Watermark().Events
	if !f.verified.eventsUnchecked || !endIsLost && !trimmedEndIsLost && !f.verified.eventsSuspect {
		return nil, nil
	}
	opening, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	stream, err := f.js.Stream(opening, f.options.Prefix.EventStream())
	if err != nil {
		return nil, err
	}
	if trimmedEndIsLost && (stored.Sequence > 0 || stream.CachedInfo().State.FirstSeq <= 1) { // else all have expired
		f.log.Error("the event stream has lost events, which the journal no longer holds", "stream", stream.CachedInfo().Config.Name)
	}
	due := f.retainedBy(stream.CachedInfo())
	if len(published.Events) == 0 || !due(published) {
		return nil, nil
	}

	history := journal.New(f.js, f.options.Prefix, f.options.Shard).NewReplica()
	history.KeepPublished = true
	if err := history.CatchUp(ctx); err != nil || len(history.Unpublished) == 0 {
		return nil, err
	}
	ids := map[string]bool{}
	err = outbox.Read(ctx, stream, history.Unpublished[0].Stored.Add(-clockSkew), true, func(msg jetstream.Msg) {
		ids[msg.Headers().Get(jetstream.MsgIDHeader)] = true
	})
	if err != nil {
		return nil, err
	}
	var lost []journal.Announcement
	for _, entry := range history.Unpublished {
		for i := range entry.Events {
			if entry.Sequence <= published.Sequence && due(entry) && !ids[outbox.ID(entry.Term, entry.Sequence, i)] {
				one := entry
				one.First, one.Events = i, entry.Events[i:i+1]
				lost = append(lost, one)
			}
		}
	}
	return lost, nil
}

// retainedBy returns a test of whether a stream should still have an entry's events: they have not expired or been purged.
func (s *Service) retainedBy(stream *jetstream.StreamInfo) func(journal.Announcement) bool {
	isDamaged := s.options.Store.Damage(stream.Config.Name) != ""
	return func(entry journal.Announcement) bool {
		if age := stream.Config.MaxAge; age > 0 && time.Since(entry.Stored) > age {
			return false
		}
		return isDamaged || stream.State.FirstSeq <= 1 || stream.State.Msgs > 0 && entry.Stored.After(stream.State.FirstTime)
	}
}

var errServerRestarted = errors.New("the NATS server has restarted, so its store must be checked again")

// guardStore runs beside a term. It copies the watermark to the registry, which other machines
// can read, and ends the term once the store needs verifying.
func (s *Service) guardStore(ctx context.Context, verified verification, resign context.CancelCauseFunc) {
	var shared journal.Watermark
	for sleep.For(ctx, registry.ReadInterval) {
		if verified.isStale(s.nc.ConnectedServerId()) {
			resign(errServerRestarted)
			return
		}
		if mark := s.journal.Watermark(); mark != shared && s.shareWatermark(ctx) == nil {
			shared = mark
		}
	}
}

func (s *Service) shareWatermark(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	return s.registry.RaiseWatermark(ctx, s.options.Shard, s.journal.Watermark())
}
