package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

const (
	damageConfig = "queues: {duel: {teams: [1, 1], rating_gap: 10, tick: 5ms, max_wait: 1h}}"
	journalName  = "MM_JOURNAL_main"
	wayOn        = "the usual flags and --recover 1"
	pairs        = 20
)

// node is a muster on a store of its own, and a client of it.
type node struct {
	*rig.Process
	wire
	address string
}

func newNode(t *testing.T, dataDir string) *node {
	t.Helper()
	p, address := rig.Embedding(t, "muster", damageConfig, "--data", dataDir, "--events", "json")
	return &node{p, wire{T: t, format: codec.JSON}, address}
}

func (n *node) serve(args ...string) *node {
	n.Helper()
	n.Args = append(n.Args, args...)
	n.Start().AwaitReady()
	n.nc = rig.Connect(n.T, n.address)
	return n
}

// refuses starts the process, and returns what it said before it stopped.
func (n *node) refuses() string {
	n.Helper()
	before := len(n.Log())
	n.Start()
	rig.Eventually(n.T, "it stops or serves", func() bool { return !n.Running() || n.Ready() })
	if n.Running() || n.Wait() != 1 {
		n.Fatal("it has started on a damaged store")
	}
	return n.Log()[before:]
}

// joinPairs leaves the ticket "early" waiting, and then has pairs join and meet. A repeat makes no new ticket.
func (w wire) joinPairs() {
	w.ask("duel.join", solo("early", -1000), `{"error": null}`)
	for _, side := range []string{"a", "b"} {
		for i := range pairs {
			w.ask("duel.join", solo(fmt.Sprint(side, i), 100*i), `{"error": null}`)
		}
	}
}

// storedEvents waits until so many events can be read from the stream, and returns them by id. It fails if one is there twice.
func (w wire) storedEvents(count int) map[string]object {
	w.Helper()
	js, events, read, next := must(jetstream.New(w.nc, jetstream.WithDefaultTimeout(time.Second))), map[string]object{}, 0, uint64(1)
	rig.Eventually(w, fmt.Sprint(count, " events are stored"), func() bool {
		stream, err := js.Stream(w.Context(), "MM_EVENTS")
		for ; err == nil && next <= stream.CachedInfo().State.LastSeq; next++ {
			msg, err := stream.GetMsg(w.Context(), next)
			if _, isRefused := errors.AsType[*jetstream.APIError](err); isRefused || errors.Is(err, jetstream.ErrMsgNotFound) {
				continue
			} else if err != nil {
				return false
			}
			events[msg.Header.Get(jetstream.MsgIDHeader)] = parse(string(msg.Data))
			read++
		}
		return read >= count
	})
	if len(events) != count || read != count {
		w.Fatalf("the stream holds %d events with %d ids, want %d", read, len(events), count)
	}
	return events
}

// crashedStore is that of a node that was killed after its pairs had met and one more ticket had joined.
func crashedStore(t *testing.T) (dataDir string, events map[string]object) {
	t.Helper()
	dataDir = t.TempDir()
	n := newNode(t, dataDir).serve()
	n.joinPairs()
	events = n.storedEvents(pairs)
	n.ask("duel.join", solo("late", 9000), queued)
	n.Stop(syscall.SIGKILL)
	return dataDir, events
}

func lastBlock(dataDir, stream string) string {
	blocks := rig.Blocks(dataDir, stream)
	return blocks[len(blocks)-1]
}

// meetNobodyTwice repeats every join, as clients that retry would, and sees that only a new pair meets.
func (w wire) meetNobodyTwice() {
	w.Helper()
	w.joinPairs()
	w.ask("duel.join", solo("x", 5000), queued)
	w.ask("duel.join", solo("y", 5000), queued)
	w.await("duel.status", `{"ticket": "y"}`, `{"state": "matched"}`)
	w.ask("duel.leave", `{"ticket": "last"}`, `{"state": "left"}`)
	w.storedEvents(pairs + 2)
}

func TestADamagedStoreNeverServesAsIfWhole(t *testing.T) {
	t.Parallel()
	original, events := crashedStore(t)
	copyOf := func(t *testing.T) string {
		t.Helper()
		t.Parallel()
		return rig.CopyFolder(t, original)
	}
	for name, damage := range rig.Damages {
		t.Run("journal "+name, func(t *testing.T) {
			dataDir := copyOf(t)
			damage(t, lastBlock(dataDir, journalName))
			n := newNode(t, dataDir)
			for range 2 { // the first start must not hide the damage from the second
				mustContain(t, n.refuses(), "lost acknowledged data", journalName, wayOn)
			}
			n.serve("--recover", "1")
			if name != "deleted" {
				n.ask("duel.status", `{"ticket": "early"}`, queued)
			}
			for _, event := range events {
				n.ask("duel.status", fmt.Sprintf(`{"match": %q}`, event["match"]), `{"state": "formed"}`)
			}
			n.ask("duel.join", `{"players": [{"id": "b19", "rating": 0}]}`, refused("already_matched"))
			n.meetNobodyTwice()

			n.Stop(syscall.SIGKILL)
			n.serve().ask("duel.status", `{"ticket": "y"}`, `{"state": "matched"}`)
			n.Stop(syscall.SIGKILL)
			rig.Damages["deleted"](t, lastBlock(dataDir, journalName))
			mustContain(t, n.refuses(), "--recover 2") // the flag that is still there does not accept another loss
		})
		t.Run("events "+name, func(t *testing.T) {
			dataDir := copyOf(t)
			damage(t, lastBlock(dataDir, "MM_EVENTS"))
			n := newNode(t, dataDir).serve()
			mustContain(t, n.Log(), "level=ERROR", "the event stream has lost events")
			if again := n.storedEvents(pairs); !reflect.DeepEqual(again, events) {
				t.Errorf("the events were %v, and are %v", events, again)
			}
		})
		t.Run("registry "+name, func(t *testing.T) {
			dataDir := copyOf(t)
			damage(t, lastBlock(dataDir, "MM_REGISTRY"))
			newNode(t, dataDir).serve().ask("duel.status", `{"ticket": "late"}`, queued)
		})
	}

	for name, tear := range map[string]func([]byte) []byte{
		"an unfinished write": func(data []byte) []byte { return append(data, data[:40]...) },
		"the last write cut":  func(data []byte) []byte { return data[:len(data)-5] },
	} {
		t.Run(name, func(t *testing.T) {
			dataDir := copyOf(t)
			rig.Edit(tear)(t, lastBlock(dataDir, journalName))
			newNode(t, dataDir).serve().ask("duel.stats", "", fmt.Sprintf(`{"waiting": 2, "matches": %d}`, pairs))
		})
	}
	t.Run("a stream's settings", func(t *testing.T) {
		dataDir := copyOf(t)
		rig.Damages["flipped"](t, filepath.Join(filepath.Dir(lastBlock(dataDir, journalName)), "..", "meta.inf"))
		n := newNode(t, dataDir)
		for range 2 {
			n.serve().ask("duel.status", `{"ticket": "late"}`, queued)
			n.Stop(syscall.SIGKILL)
		}
		if count := strings.Count(n.Log(), "level=ERROR"); count != 1 {
			t.Errorf("two starts have logged %d errors, want one from the first", count)
		}
	})
	t.Run("only the events know", func(t *testing.T) {
		dataDir := copyOf(t)
		rig.Damages["halved"](t, lastBlock(dataDir, journalName))
		rig.Check(t, os.Remove(filepath.Join(dataDir, journalName+".watermark")))
		rig.Check(t, os.RemoveAll(filepath.Dir(filepath.Dir(lastBlock(dataDir, "MM_REGISTRY")))))
		mustContain(t, newNode(t, dataDir).refuses(), "was acknowledged", wayOn)
	})
	t.Run("the events are lost too", func(t *testing.T) {
		dataDir := copyOf(t)
		rig.Damages["halved"](t, lastBlock(dataDir, journalName))
		rig.Damages["deleted"](t, lastBlock(dataDir, "MM_EVENTS"))
		n := newNode(t, dataDir)
		mustContain(t, n.refuses(), wayOn)
		n.serve("--recover", "1").ask("duel.stats", "", `{"waiting": 0}`) // any of them may have been seated
		n.ask("duel.status", `{"ticket": "early"}`, `{"state": "left", "reason": "removed"}`)
	})
}

// largeJoin is that of the ticket t<number>, which takes 55 KB and meets no other.
func largeJoin(number int) string {
	avoid := strings.Join(slices.Repeat([]string{strings.Repeat("x", 120)}, 450), `", "`)
	return fmt.Sprintf(`{"ticket": "t%d", "players": [{"id": "p%[1]d", "rating": %d}], "avoid": ["%s"]}`, number, 100*number, avoid)
}

// The journal's blocks are 8 MB, and its size here is that of tickets which no snapshot could drop.
func TestDamageToAnyBlockIsFoundAfterACleanStop(t *testing.T) {
	t.Parallel()
	original := t.TempDir()
	n := newNode(t, original).serve()
	for _, ticket := range []string{"a", "b", "c"} {
		n.ask("duel.leave", fmt.Sprintf(`{"ticket": %q}`, ticket), `{"state": "left"}`)
	}
	for i := 0; len(rig.Blocks(original, journalName)) < 3; i++ {
		n.ask("duel.join", largeJoin(i+10), queued)
	}
	waiting := n.ask("duel.stats", "", `{}`)["waiting"]
	rig.Eventually(t, "the journal is trimmed", func() bool { return streamInfo(t, n.nc, journalName).State.FirstSeq > 1 })
	n.Stop(syscall.SIGTERM)
	t.Run("events from before the snapshot", func(t *testing.T) {
		t.Parallel()
		dataDir := rig.CopyFolder(t, original)
		rig.Damages["halved"](t, lastBlock(dataDir, "MM_EVENTS"))
		mustContain(t, newNode(t, dataDir).serve().Log(), "level=ERROR", "lost events, which the journal no longer holds")
	})
	for block, name := range []string{"deleted", "halved", "flipped"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dataDir := rig.CopyFolder(t, original)
			blocks := rig.Blocks(dataDir, journalName)
			rig.Damages[name](t, blocks[min(block, len(blocks)-1)])
			n := newNode(t, dataDir)
			n.Start()
			rig.Eventually(t, "it stops or serves", func() bool { return !n.Running() || n.Ready() })
			if !n.Running() {
				mustContain(t, n.Log(), "lost acknowledged data", wayOn)
				return
			}
			n.nc = rig.Connect(t, n.address) // a whole snapshot follows the damage
			n.ask("duel.stats", "", fmt.Sprintf(`{"waiting": %v}`, waiting))
		})
	}
}

func TestDamageUnderAnExistingNATSSystemIsFound(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		damage string
		stop   syscall.Signal
	}{"after a crash": {"halved", syscall.SIGKILL}, "after a clean stop": {"flipped", syscall.SIGINT}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dataDir := t.TempDir()
			server, address := rig.NATS(t, fmt.Sprintf("jetstream {store_dir: %q}", dataDir))
			n := guest(t, address, damageConfig).serve()
			n.joinPairs()
			n.storedEvents(pairs)
			server.Stop(c.stop)
			n.Stop(syscall.SIGKILL)
			rig.Damages[c.damage](t, lastBlock(dataDir, journalName))
			server.Start()
			mustContain(t, n.refuses(), "lost acknowledged data", wayOn)
			n.serve("--recover", "1").meetNobodyTwice()
		})
	}
}

func TestAStoppedLeadersLastJoinIsMissedUnderAnExistingNATSSystem(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	server, address := rig.NATS(t, fmt.Sprintf("jetstream {store_dir: %q}", dataDir))
	n := guest(t, address, damageConfig).serve()
	before := len(must(os.ReadFile(lastBlock(dataDir, journalName))))
	n.ask("duel.join", solo("late", 9000), queued)
	n.Stop(syscall.SIGTERM)
	server.Stop(syscall.SIGKILL)
	rig.Check(t, os.Truncate(lastBlock(dataDir, journalName), int64(before)))
	server.Start()
	mustContain(t, n.refuses(), "lost acknowledged data", wayOn)
}

func TestAGapInTheEventsOfAnExistingNATSSystemIsLoggedAndFilled(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	server, address := rig.NATS(t, fmt.Sprintf("jetstream {store_dir: %q}", dataDir))
	n := guest(t, address, damageConfig).serve()
	n.joinPairs()
	events := n.storedEvents(pairs)
	first := lastBlock(dataDir, "MM_EVENTS")
	half := len(must(os.ReadFile(first))) / 2
	filler := fmt.Appendf(nil, `{"filler": "%01000000d"}`, 0)
	for js := must(jetstream.New(n.nc)); lastBlock(dataDir, "MM_EVENTS") == first; {
		must(js.Publish(t.Context(), "mm.outbox.match.formed.other", filler))
	}
	n.ask("duel.leave", `{"ticket": "early"}`, `{"state": "left"}`) // so that the stream's end is as the journal has it
	n.Stop(syscall.SIGTERM)
	server.Stop(syscall.SIGINT)
	rig.Check(t, os.Truncate(first, int64(half)))
	server.Start()

	after := n.serve().storedEvents(pairs + 2) // with the leave and the last filler
	for id, event := range events {
		if !reflect.DeepEqual(after[id], event) {
			t.Errorf("event %s is now %v", id, after[id])
		}
	}
	rig.Eventually(t, "the gap is logged", func() bool { return strings.Contains(n.Log(), "the event stream has a gap") })
}

func TestARunningLeaderNoticesWhatARestartOfNATSHasLost(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	server, address := rig.NATS(t, fmt.Sprintf("jetstream {store_dir: %q}", dataDir))
	n := guest(t, address, damageConfig).serve()
	n.joinPairs()
	n.storedEvents(pairs)
	n.ask("duel.join", solo("late", 9000), queued)
	crash := func(stream string) {
		server.Stop(syscall.SIGKILL)
		rig.Damages["flipped"](t, lastBlock(dataDir, stream))
		server.Start()
	}
	crash("MM_EVENTS")
	n.storedEvents(pairs)
	crash(journalName)
	rig.Eventually(t, "it stops", func() bool {
		msg, err := n.nc.Request("mm.queue.duel.status", []byte(`{"ticket": "late"}`), 100*time.Millisecond)
		if err == nil && holds(n.decode(msg), parse(refused("not_found"))) {
			t.Fatal("it serves without an acknowledged ticket")
		}
		return !n.Running()
	})
	mustContain(t, n.Log(), "lost acknowledged data", wayOn)
}
