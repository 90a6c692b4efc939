package integration

import (
	"cmp"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/audit"
	"github.com/muster/muster/integration/internal/rig"
)

var (
	faultCount = flag.Int("faults", 0, "the least number of faults on each topology; by default one of each kind")
	faultSeed  = flag.Uint64("seed", 0, "seed of the faults and the load; by default a new one")
)

// A fault harms its victim, and returns how to undo that.
type fault struct {
	name string
	harm func(*testing.T, *rig.Process) (heal func())
}

var faults = []fault{
	{"SIGKILL", func(_ *testing.T, p *rig.Process) func() {
		p.Stop(syscall.SIGKILL)
		return func() { p.Start() }
	}},
	{"SIGTERM", func(t *testing.T, p *rig.Process) func() {
		t.Helper()
		if code := p.Stop(syscall.SIGTERM); code != 0 {
			t.Errorf("%s exited with code %d", p.Name, code)
		}
		return func() { p.Start() }
	}},
	{"SIGSTOP", func(_ *testing.T, p *rig.Process) func() {
		p.Signal(syscall.SIGSTOP)
		return func() { p.Signal(syscall.SIGCONT) }
	}},
	{"cut", linkFault(rig.Cut)},
	{"stall", linkFault(rig.Stalled)},
}

func linkFault(state rig.LinkState) func(*testing.T, *rig.Process) func() {
	return func(_ *testing.T, p *rig.Process) func() {
		set := func(state rig.LinkState) {
			for _, link := range p.Links {
				link.Set(state)
			}
		}
		set(state)
		return func() { set(rig.Up) }
	}
}

// The seed fixes the faults and the players' choices, but not how the processes interleave.
func TestPromisesHoldThroughFaults(t *testing.T) {
	t.Parallel()
	seed := cmp.Or(*faultSeed, rand.Uint64())
	for name, topology := range map[string]rig.Topology{"single": rig.Single, "standbys": rig.Standbys, "cluster": rig.Cluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			t.Logf("-seed %d", seed)
			shard := topology(t, crowdConfig)
			crowd := startCrowd(t, shard.URL, seed)
			storm := storm{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), shard: shard, crowd: crowd, starts: map[uint64]bool{}}
			rig.Eventually(t, "the journal is trimmed", func() bool { storm.journal(); return len(storm.starts) > 0 })
			if name != "single" {
				storm.exposeRepeats()
			}
			storm.rage(cmp.Or(*faultCount, len(faults)))

			crowd.rest()
			storm.crashMusters()
			history := crowd.settle()
			breaches := audit.Check(history)
			for _, breach := range breaches[:min(len(breaches), 30)] {
				t.Errorf("%s: %s", breach.Promise, breach.Detail)
			}
			events := countEvents(t, history)
			t.Logf("%d breaches in %d answers and %d events %v; at least %d trims", len(breaches), len(history.Sightings), len(history.Stored), events, len(storm.starts))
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
	if len(history.Heard) == 0 || len(history.Line) < 2 {
		t.Errorf("the run had %d events heard and %d players in line", len(history.Heard), len(history.Line))
	}
	for _, name := range []string{"proposed", "formed", "filled", "assigned", "dissolved", "left"} {
		if counts[name] == 0 {
			t.Errorf("the run had no %s event", name)
		}
	}
	return counts
}

type storm struct {
	*testing.T
	*rand.Rand
	shard *rig.Shard
	crowd *crowd
	// starts holds the first sequences that the trimmed journal was seen to have.
	starts map[uint64]bool
}

func (s *storm) journal() *jetstream.StreamInfo {
	info := streamInfo(s.T, s.crowd.conns[0], "MM_JOURNAL_main")
	if info.State.FirstSeq > 1 {
		s.starts[info.State.FirstSeq] = true
	}
	return info
}

// exposeRepeats has the event stream store what a new leader sends again, so that the audit can compare the two.
func (s *storm) exposeRepeats() {
	settings := streamInfo(s.T, s.crowd.conns[0], "MM_EVENTS").Config
	settings.Duplicates = 100 * time.Millisecond // the least that NATS allows
	must(must(jetstream.New(s.crowd.conns[0], jetstream.WithDefaultTimeout(rig.Patience))).UpdateStream(s.Context(), settings))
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

// journalKeeper returns the process whose NATS server leads the journal's stream.
func journalKeeper(shard *rig.Shard, journal *jetstream.StreamInfo) *rig.Process {
	for _, p := range shard.Musters {
		if journal.Cluster != nil && p.Name == journal.Cluster.Leader {
			return p
		}
	}
	return cmp.Or(shard.NATS, shard.Musters[0])
}

// rage deals the faults like cards, so that even a short run has every kind, and goes on until it has seen a trim.
func (s *storm) rage(count int) {
	var deck []int
	const mostExtra = 30
	for dealt, trims := 0, len(s.starts); (dealt < count || len(s.starts) == trims) && !s.Failed(); {
		if dealt > count+mostExtra {
			s.Fatal("the journal was not trimmed during the faults")
		}
		if len(deck) == 0 {
			deck = s.Perm(len(faults))
		}
		f, first := faults[deck[0]], dealt < len(faults)
		deck = deck[1:]
		victim, other := s.victim(f, first), s.shard.Musters[s.IntN(len(s.shard.Musters))]
		heals := []func(){s.harm(f, victim)}
		if second := faults[s.IntN(len(faults))]; !first && s.IntN(4) == 0 && other != victim {
			heals = append(heals, s.harm(second, other))
		}
		for _, heal := range heals {
			s.hold(first)
			heal()
			dealt++
		}
		s.shard.AwaitReady()
		s.crowd.newActor().call("duel", &codec.Stats{})
		time.Sleep(time.Duration(s.IntN(500)) * time.Millisecond)
		s.journal()
	}
}

// victim is most often the leader. The first SIGKILL is for the node that leads the journal's stream.
func (s *storm) victim(f fault, first bool) *rig.Process {
	keeper, draw, bystander := journalKeeper(s.shard, s.journal()), s.IntN(4), s.shard.Musters[s.IntN(len(s.shard.Musters))]
	switch {
	case first && f.name == "SIGKILL" && s.shard.NATS == nil, !first && draw == 0 && (keeper.Links != nil || strings.HasPrefix(f.name, "SIG")):
		return keeper
	case !first && draw == 1:
		return bystander
	}
	return s.shard.Leader()
}

func (s *storm) harm(f fault, victim *rig.Process) (heal func()) {
	s.Logf("%s %s %s", time.Now().Format("15:04:05.000"), f.name, victim.Name)
	return f.harm(s.T, victim)
}

// hold lets a fault last for about as long as a takeover needs or, now and then, past an election and every time-out.
func (s *storm) hold(short bool) {
	limit := 1500 * time.Millisecond
	if !short && s.IntN(8) == 0 {
		limit = 12 * time.Second
	}
	time.Sleep(time.Duration(s.Int64N(int64(limit))))
}

// crashMusters leaves nothing in any muster's memory, so that the audit sees only what the disks hold.
func (s *storm) crashMusters() {
	for _, p := range s.shard.Musters {
		p.Signal(syscall.SIGKILL)
	}
	for _, p := range s.shard.Musters {
		p.Wait()
		p.Start()
	}
	s.shard.AwaitReady()
}

// settle waits until the last ready checks are over, and completes the history with the shard at rest.
func (c *crowd) settle() audit.History {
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
