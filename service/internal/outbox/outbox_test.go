package outbox

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/embedded"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStream(t *testing.T) (jetstream.JetStream, jetstream.Stream) {
	t.Helper()
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: t.TempDir()}))
	t.Cleanup(server.Close)
	nc := must(server.Connect())
	t.Cleanup(nc.Close)
	js := must(jetstream.New(nc))
	return js, must(js.CreateStream(t.Context(), StreamConfig("mm", time.Hour, -1)))
}

// entries have seven events each, for two queues, and take turns in their formats.
func entries(count int) (all []Committed) {
	for i := range count {
		entry := Committed{Term: "t", Sequence: uint64(i + 1), Format: codec.Format(i % 2)}
		for j := range 7 {
			entry.Events = append(entry.Events, Event{codec.MatchFormed, fmt.Sprint("q", j/4), fmt.Append(nil, i, j)})
		}
		all = append(all, entry)
	}
	return all
}

// send runs an outbox until it has stored all that it inherits.
func send(t *testing.T, js jetstream.JetStream, maxBatch int, inherited []Committed) (failedBatches int) {
	t.Helper()
	var failed atomic.Int32
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	last := inherited[len(inherited)-1].Sequence
	o := New(js, Options{
		Prefix: "mm", Shard: "main", MaxBatch: maxBatch,
		AvoidBatches: func(context.Context) bool { return false }, BatchFailed: func(int, error) { failed.Add(1) },
	}, inherited, last)
	running.Go(func() { o.Run(ctx) })
	if err := o.Await(ctx, last); err != nil {
		t.Fatal(err)
	}
	return int(failed.Load())
}

// serverLimit is the embedded server's on a batch.
const serverLimit = 5000

func TestEachEventIsStoredOnceAndInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		entries, maxBatch, sentBefore, wantBatches, wantFailed int
	}{
		"in one batch":                        {6, DefaultMaxBatch, 0, 1, 0},
		"in batches that split entries":       {6, 10, 0, 4, 0},
		"after another leader has sent one":   {30, DefaultMaxBatch, 1, 1, 0},
		"if the server takes smaller batches": {730, 2 * serverLimit, 0, 6, 1},
	} {
		t.Run(name, func(t *testing.T) {
			all := entries(c.entries)
			js, stream := newStream(t)
			if c.sentBefore > 0 {
				send(t, js, c.maxBatch, all[:c.sentBefore])
			}
			if failed := send(t, js, c.maxBatch, all); failed != c.wantFailed {
				t.Errorf("%d batches are reported as failed, want %d", failed, c.wantFailed)
			}

			stored, batches := uint64(0), 0
			for _, entry := range all {
				for i, event := range entry.Events {
					stored++
					msg := must(stream.GetMsg(t.Context(), stored))
					got := fmt.Sprint(msg.Subject, msg.Header[jetstream.MsgIDHeader], msg.Header["Content-Type"], string(msg.Data))
					want := fmt.Sprintf("mm.match.formed.%s[t-%d-%d] [%s]%s", event.Queue, entry.Sequence, i, entry.Format.ContentType(), event.Body)
					batches += len(msg.Header[jetstreamext.BatchCommitHeader])
					if got != want {
						t.Fatalf("got %q, want %q", got, want)
					}
				}
			}
			if have := must(stream.Info(t.Context())).State.Msgs; have != stored || batches != c.wantBatches {
				t.Errorf("%d events in %d batches, want %d in %d", have, batches, stored, c.wantBatches)
			}
		})
	}
}

func TestATicksEventsWaitForTheRest(t *testing.T) {
	tick, o := entries(2), New(nil, Options{MaxBatch: DefaultMaxBatch}, nil, 0)
	tick[0].MidTick = true
	o.Add(tick[0])
	if wait := o.wait(time.Time{}, 0); wait != longestHold {
		t.Errorf("in the middle of a tick they wait %v", wait)
	}
	o.Add(tick[1])
	if wait := o.wait(time.Time{}, 0); wait > 0 || o.next().count != len(tick[0].Events)+len(tick[1].Events) {
		t.Errorf("at its end %d wait %v", o.next().count, wait)
	}
}

func TestATickThatNeverEndsDoesNotKeepItsEvents(t *testing.T) {
	js, stream := newStream(t)
	held := entries(1)
	held[0].MidTick = true
	send(t, js, DefaultMaxBatch, held)
	if have := must(stream.Info(t.Context())).State.Msgs; have != uint64(len(held[0].Events)) {
		t.Errorf("%d events are stored", have)
	}
}
