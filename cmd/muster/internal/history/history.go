// Package history reads past matches and ended tickets from the event stream, in memory that does not grow with it.
package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
)

const (
	bufferedEvents, bufferedBytes = 4000, 8 << 20
	resetAttempts                 = 5
	// Events go to the visits in batches, since waking a goroutine for each costs as much as decoding it.
	batchEvents, batchBytes = 500, 1 << 20
	// A new leader repeats only its predecessor's last batches, so a repeat follows its original closely.
	rememberedIDs = 50_000
)

// Outcomes are the events that say what became of each match and ticket. Without
// match.dissolved, a match that was requeued would pass for one that was played.
var Outcomes = []codec.EventName{codec.MatchFormed, codec.MatchFilled, codec.MatchDissolved, codec.TicketLeft, codec.TicketExpired}

// Query says which events are wanted. An empty Queue, Player or Since leaves none out.
type Query struct {
	Events        []codec.EventName
	Queue, Player string
	Since         time.Time
}

// Stream is a service's stored events, as they stood when it was opened.
type Stream struct {
	stream   jetstream.Stream
	state    jetstream.StreamState
	patience time.Duration
}

// Open finds the stream. Patience bounds each wait for NATS, here and in [Stream.Scan].
func Open(ctx context.Context, js jetstream.JetStream, prefix codec.Prefix, patience time.Duration) (*Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stream, err := js.Stream(ctx, prefix.EventStream())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, fmt.Errorf("there is no stream %s: no service has run here with --prefix %s", prefix.EventStream(), prefix)
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", prefix.EventStream(), errors.Join(err, js.Conn().LastError()))
	}
	return &Stream{stream, stream.CachedInfo().State, patience}, nil
}

// DroppedBefore returns the time before which the stream's limits have dropped events, or zero if they have dropped none.
func (s *Stream) DroppedBefore() time.Time {
	switch {
	case s.state.FirstSeq <= 1:
		return time.Time{}
	case s.state.Msgs == 0:
		return time.Now()
	}
	return s.state.FirstTime
}

// Scan visits each wanted event once, oldest first. It tells progress what share of the scan is done.
func (s *Stream) Scan(ctx context.Context, query Query, progress func(done float64), visit func(codec.Event) error) error {
	// Reading and decoding cost about as much as printing, so they run beside the visits.
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan batch, 1)
	group.Go(func() error {
		defer close(batches)
		return s.read(ctx, query, func(next batch) {
			select {
			case batches <- next:
			case <-ctx.Done():
			}
		})
	})
	group.Go(func() error {
		for next := range batches {
			for _, event := range next.events {
				if err := visit(event); err != nil {
					return err
				}
			}
			progress(next.done)
		}
		return nil
	})
	return group.Wait()
}

// batch is the wanted events of a stretch of the stream, and the share of the scan that is then done.
type batch struct {
	events []codec.Event
	bytes  int
	done   float64
}

func (s *Stream) read(ctx context.Context, query Query, send func(batch)) error {
	config := jetstream.OrderedConsumerConfig{MaxResetAttempts: resetAttempts}
	if !query.Since.IsZero() {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &query.Since
	}
	consumer, err := s.stream.OrderedConsumer(ctx, config)
	if err != nil {
		return err
	}
	total := consumer.CachedInfo().NumPending
	if total == 0 {
		return nil
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(bufferedEvents, bufferedBytes))
	if err != nil {
		return err
	}
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Stop)()

	seen, next := newRecentIDs(), batch{}
	defer func() { send(next) }() // what was read before an error is wanted too
	for read := uint64(1); ; read++ {
		msg, err := messages.Next(jetstream.NextMaxWait(s.patience))
		if err != nil {
			return fmt.Errorf("the scan stopped after %d of %d events: %w", read-1, total, errors.Join(ctx.Err(), err))
		}
		place, err := msg.Metadata()
		if err != nil {
			return err
		}
		event, err := query.decode(msg, seen)
		if err != nil {
			return fmt.Errorf("event %d of the stream: %w", place.Sequence.Stream, err)
		}
		if event != nil {
			next.events, next.bytes = append(next.events, event), next.bytes+len(msg.Data())
		}
		next.done = float64(read) / float64(total)
		if place.NumPending == 0 || place.Sequence.Stream >= s.state.LastSeq {
			return nil
		}
		if read%batchEvents == 0 || next.bytes >= batchBytes {
			send(next)
			next = batch{}
		}
	}
}

// decode returns nil for a message that is not wanted, and spares the work where it can tell beforehand.
func (q Query) decode(msg jetstream.Msg, seen *recentIDs) (codec.Event, error) {
	_, topic, _ := strings.Cut(msg.Subject(), ".")
	cut := strings.LastIndexByte(topic, '.')
	if !slices.Contains(q.Events, codec.EventName(topic[:max(cut, 0)])) || q.Queue != "" && topic[cut+1:] != q.Queue {
		return nil, nil
	}
	// A name is spelled the same in both encodings; JSON may escape other ids.
	if codec.IsName(q.Player) && !bytes.Contains(msg.Data(), []byte(q.Player)) {
		return nil, nil
	}
	// Only the service gives a message an id. One without is a reply that somebody aimed at the stream.
	if id := msg.Headers().Get(jetstream.MsgIDHeader); id == "" || !seen.add(id) {
		return nil, nil
	}
	event, err := codec.DecodeEvent(msg.Subject(), msg.Data())
	if err != nil || !q.wants(event) {
		return nil, err
	}
	return event, nil
}

// wants checks the time again, since an event may be stored long after it happened.
func (q Query) wants(event codec.Event) bool {
	switch event := event.(type) {
	case *codec.TicketEvent:
		return event.AtMS >= q.Since.UnixMilli() && (q.Player == "" || slices.Contains(event.Players, q.Player))
	case *codec.MatchEvent:
		return event.AtMS >= q.Since.UnixMilli() && (q.Player == "" || involves(&event.Match, q.Player))
	}
	return false
}

func involves(match *codec.Match, player string) bool {
	for _, team := range match.Teams {
		if slices.ContainsFunc(team.Players, func(seat codec.Seat) bool { return seat.ID == player }) {
			return true
		}
	}
	return slices.Contains(slices.Concat(match.Declined, match.Silent, match.Requeued, match.Dropped), player)
}

// recentIDs remembers at least the last rememberedIDs message ids.
type recentIDs struct {
	seed         maphash.Seed
	newer, older map[uint64]bool
}

func newRecentIDs() *recentIDs {
	return &recentIDs{maphash.MakeSeed(), map[uint64]bool{}, map[uint64]bool{}}
}

// add reports whether the id is new.
func (r *recentIDs) add(id string) bool {
	hash := maphash.String(r.seed, id)
	if r.newer[hash] || r.older[hash] {
		return false
	}
	if len(r.newer) == rememberedIDs {
		r.newer, r.older = r.older, r.newer
		clear(r.newer)
	}
	r.newer[hash] = true
	return true
}
