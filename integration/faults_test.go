package integration

import (
	"cmp"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/audit"
	"github.com/muster/muster/integration/internal/rig"
)

var (
	faultCount = flag.Int("faults", 0, "the least number of faults on each topology; by default a few, with each kind among them")
	faultKind  = flag.String("kind", "", "deal only this kind of fault, such as damage, to the topologies that have it")
	faultSeed  = flag.Uint64("seed", 0, "seed of the faults and the load; by default a new one")
)

// The seed fixes the faults and the players' choices, but not how the processes interleave.
func TestPromisesHoldThroughFaults(t *testing.T) {
	t.Parallel()
	seed := cmp.Or(*faultSeed, rand.Uint64())
	for name, topology := range map[string]rig.Topology{"single": rig.Single, "standbys": rig.Standbys, "cluster": rig.Cluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Logf("-seed %d", seed)
			receiver := startReceiver(t)
			yaml := crowdConfig + receiver.config()
			shard := topology(t, yaml, receiverSecret)
			crowd := startCrowd(t, shard.URL, seed)
			dealer := newDealer(t, shard, crowd, seed)
			dealer.receiver, dealer.yaml = receiver, yaml
			rig.Eventually(t, "the journal is trimmed", func() bool { dealer.journal(); return len(dealer.starts) > 0 })
			if name != "single" {
				dealer.exposeRepeats()
			}
			dealer.deal(cmp.Or(*faultCount, len(dealer.faults)))

			crowd.rest()
			dealer.crashMusters()
			history := crowd.finish()
			history.Hooked = receiver.await(shard)
			breaches := audit.Check(history)
			for _, breach := range breaches[:min(len(breaches), 30)] {
				t.Errorf("%s: %s", breach.Promise, breach.Detail)
			}
			events := countEvents(t, history)
			t.Logf("%d breaches in %d answers and %d events %v; at least %d trims", len(breaches), len(history.Sightings), len(history.Stored), events, len(dealer.starts))
		})
	}
}

// countEvents also makes sure that the run had something of every kind to judge.
func countEvents(t *testing.T, history audit.History) map[string]int {
	t.Helper()
	counts, ids := map[string]int{}, map[string]bool{}
	for _, event := range history.Stored {
		counts[strings.Split(event.Subject, ".")[2]]++
		ids[event.ID] = true
	}
	counts["repeats"] = len(history.Stored) - len(ids)
	for _, queue := range history.Counts {
		counts["matched_elsewhere"] += int(queue.MatchedElsewhere)
	}
	if len(history.Heard) == 0 || len(history.Line) < 2 {
		t.Errorf("the run had %d events heard and %d players in line", len(history.Heard), len(history.Line))
	}
	for _, name := range []string{"proposed", "formed", "filled", "assigned", "dissolved", "left", "matched_elsewhere"} {
		if counts[name] == 0 {
			t.Errorf("the run had no %s", name)
		}
	}
	return counts
}

// streamInfo waits until the stream has a leader.
func streamInfo(tb testing.TB, nc *nats.Conn, name string) (info *jetstream.StreamInfo) {
	tb.Helper()
	js := must(jetstream.New(nc, jetstream.WithDefaultTimeout(time.Second)))
	rig.Eventually(tb, name+" answers", func() bool {
		stream, err := js.Stream(tb.Context(), name)
		if err == nil {
			info = stream.CachedInfo()
		}
		return err == nil && (info.Cluster == nil || info.Cluster.Leader != "")
	})
	return info
}

// finish waits until the last ready checks are over, and completes the history with the shard at rest.
func (c *crowd) finish() audit.History {
	a := c.newActor()
	var counts, before []codec.Counts
	rig.Eventually(c.t, "the shard is at rest", func() bool {
		time.Sleep(300 * time.Millisecond) // longer than any requeue's delay
		before, counts = counts, nil
		for _, queue := range crowdQueues {
			counts = append(counts, *must(a.client.Stats(c.t.Context(), queue)))
		}
		return slices.Equal(before, counts) && !slices.ContainsFunc(counts, func(c codec.Counts) bool { return c.Proposed > 0 })
	})
	c.lookUpAll()
	parked := must(a.client.Inspect(c.t.Context(), "parked", codec.Inspect{Waiting: codec.MaxListed}))
	if got, want := int64(len(parked.Waiting)), min(parked.Counts.LivePlayers, codec.MaxListed); got < want {
		c.t.Errorf("%d of %d parked players are listed", got, want)
	}
	stored := c.drainEvents(a)

	c.mu.Lock()
	defer c.mu.Unlock()
	history := c.history
	history.Counts, history.Stored = counts, stored
	for _, seat := range parked.Waiting {
		history.Line = append(history.Line, seat.Ticket)
	}
	return history
}

func (c *crowd) lookUpAll() {
	var sightings []audit.Sighting
	c.note(func(h *audit.History) { sightings = slices.Clone(h.Sightings) })
	var lookers sync.WaitGroup
	for part := range slices.Chunk(sightings, len(sightings)/64+1) {
		a := c.newActor()
		lookers.Go(func() {
			for _, s := range part {
				switch s.Op {
				case codec.OpJoin:
					a.status(s.Ticket)
				case codec.OpRemove:
					a.ask(audit.Sighting{Ticket: s.Ticket, ByPlayer: true}, "duel", &codec.Status{Player: s.Players[0]}, codec.NotFound)
				}
			}
		})
	}
	lookers.Wait()
}

// drainEvents makes one last event, and waits until the durable consumer has it and all before it.
func (c *crowd) drainEvents(a actor) (stored []audit.Delivery) {
	const last = "the-last-event"
	a.call("duel", &codec.Leave{Ticket: last})
	rig.Eventually(c.t, "the consumer has every event", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		sequences := slices.Sorted(maps.Keys(c.stored))
		stored = stored[:0]
		for _, sequence := range sequences {
			stored = append(stored, c.stored[sequence])
		}
		return len(stored) > 0 && sequences[len(stored)-1] == uint64(len(stored)) &&
			slices.ContainsFunc(stored, func(d audit.Delivery) bool { return strings.Contains(string(d.Body), last) })
	})
	return stored
}
