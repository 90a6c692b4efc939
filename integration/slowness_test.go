package integration

import (
	"context"
	"fmt"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/internal/sleep"
)

// Every deadline falls within the freeze, and what meets each is sent during it, behind other requests.
func TestAFrozenServiceCostsPlayersNothing(t *testing.T) {
	t.Parallel()
	const yaml, freeze = `queues:
  ready: {teams: [1, 1], rating_gap: 10, tick: 10ms, accept_within: 2s}
  alive: {teams: [1, 1], rating_gap: 10, tick: 10ms, ticket_ttl: 2s}
  brief: {teams: [1, 1], rating_gap: 10, tick: 10ms, max_wait: 2s}`, 2100 * time.Millisecond
	for name, start := range map[string]func(*testing.T) (frozen *rig.Process, address string){
		"one binary": func(t *testing.T) (*rig.Process, string) {
			t.Helper()
			p, address := rig.Embedding(t, "muster", yaml)
			return p.Start().AwaitReady(), address
		},
		"its NATS server": func(t *testing.T) (*rig.Process, string) {
			t.Helper()
			server, address := rig.NATS(t, rig.JetStream(t))
			rig.Muster(t, "muster", "--config", rig.File(t, "muster.yaml", yaml), "--server", address).Start().AwaitReady()
			return server, address
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			frozen, address := start(t)
			w := dial(t, address)
			const roster = `{"game": "g", "expires_in_ms": 2000, "teams": [{"players": [{"id": "host", "rating": 900}]}, {"players": []}]}`
			w.ask("ready.join", solo("ana", 0), queued)
			w.ask("ready.join", solo("bo", 0), queued)
			w.await("ready.status", `{"ticket": "ana"}`, `{"state": "proposed"}`)
			w.ask("alive.join", solo("cy", 0), queued)
			w.ask("alive.join", solo("ghost", 500), queued)
			w.ask("alive.backfill", roster, `{"state": "open"}`)
			w.ask("brief.join", solo("di", 0), queued)

			frozen.Signal(syscall.SIGSTOP)
			send := func(route, body string) { rig.Check(t, w.nc.Publish("mm.queue."+route, []byte(body))) }
			for range 200 {
				send("ready.stats", "")
			}
			send("ready.accept", `{"ticket": "ana", "player": "ana"}`)
			send("ready.accept", `{"ticket": "bo", "player": "bo"}`)
			send("brief.join", solo("ed", 0))
			time.Sleep(freeze)
			frozen.Signal(syscall.SIGCONT)

			w.ask("alive.stats", "", `{"waiting": 2, "backfills": 1}`)
			w.ask("ready.status", `{"ticket": "ana"}`, `{"state": "matched"}`)
			// The timers still run: the client that has gone quiet loses its ticket, and the game its request.
			rig.Eventually(t, "the timers fire", func() bool {
				w.ask("alive.status", `{"ticket": "cy"}`, queued)
				return holds(w.ask("alive.stats", "", `{}`), parse(`{"expired": 1, "backfills": 0}`))
			})
			w.ask("brief.status", `{"ticket": "di"}`, `{"state": "matched"}`)
		})
	}
}

// floodWithLargeJoins has one connection resend 100 legal joins of 59 KB without waiting, for as long as it is told to go on.
// It returns the service's peak memory in MB.
func floodWithLargeJoins(tb testing.TB, format codec.Format, goOn func() bool) (peak float64) {
	tb.Helper()
	const tickets, avoided, idBytes = 100, 450, 128
	p, address := rig.Embedding(tb, "muster", duelConfig)
	p.Start().AwaitReady()
	nc := rig.Connect(tb, address)
	avoid := make([]string, avoided)
	for i := range avoid {
		avoid[i] = fmt.Sprintf("%0*d", idBytes, i)
	}
	var joins [][]byte
	for i := range tickets {
		player := codec.Player{ID: fmt.Sprint("p", i), Rating: new(1000 * float64(i))}
		joins = append(joins, must(format.Append(nil, &codec.Join{Ticket: fmt.Sprint("t", i), Players: []codec.Player{player}, Avoid: avoid})))
	}
	// The memory is read beside the flood, which would otherwise pause for each reading.
	flooding, stop := context.WithCancel(tb.Context())
	var reading sync.WaitGroup
	defer stop()
	reading.Go(func() {
		for sleep.For(flooding, 20*time.Millisecond) {
			peak = max(peak, p.Metric("process_resident_memory_bytes")/1e6)
		}
	})
	for inbox := nc.NewInbox(); goOn(); {
		for _, join := range joins {
			rig.Check(tb, nc.PublishRequest("mm.queue.duel.join", inbox, join))
		}
	}
	if waiting := must(patientClient(tb, nc).Stats(tb.Context(), "duel")).Waiting; waiting != tickets {
		tb.Errorf("%d tickets wait", waiting)
	}
	stop()
	reading.Wait()
	return peak
}

// It is not parallel, since a flood that has to share the cores is a milder one.
func TestAFloodOfLargeJoinsTakesBoundedMemory(t *testing.T) {
	if rig.HasRaceDetector() {
		t.Skip("the race detector multiplies memory")
	}
	const limitMB = 230
	rounds := 150 // 900 MB
	peak := floodWithLargeJoins(t, codec.JSON, func() bool { rounds--; return rounds >= 0 })
	if peak == 0 || peak > limitMB {
		t.Errorf("the peak is %.0f MB, want at most %d", peak, limitMB)
	}
}

func BenchmarkLargeJoins(b *testing.B) {
	for _, format := range []codec.Format{codec.JSON, codec.MessagePack} {
		b.Run(format.String(), func(b *testing.B) { b.ReportMetric(floodWithLargeJoins(b, format, b.Loop), "peak-MB") })
	}
}
