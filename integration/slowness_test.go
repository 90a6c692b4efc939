package integration

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/integration/internal/rig"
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

// BenchmarkLargeJoins reports the service's peak memory while one connection resends legal joins of 59 KB without waiting.
func BenchmarkLargeJoins(b *testing.B) {
	const tickets, avoided, idBytes = 100, 450, 128
	p, address := rig.Embedding(b, "muster", duelConfig)
	p.Start().AwaitReady()
	nc := rig.Connect(b, address)
	avoid := make([]string, avoided)
	for i := range avoid {
		avoid[i] = fmt.Sprintf(`"%0*d"`, idBytes, i)
	}
	var joins [][]byte
	for i := range tickets {
		joins = append(joins, fmt.Appendf(nil, `{"ticket": "t%d", "players": [{"id": "p%[1]d", "rating": %[1]de3}], "avoid": [%s]}`, i, strings.Join(avoid, ",")))
	}
	var peak float64
	for inbox := nc.NewInbox(); b.Loop(); {
		for _, join := range joins {
			rig.Check(b, nc.PublishRequest("mm.queue.duel.join", inbox, join))
		}
		peak = max(peak, p.Metric("process_resident_memory_bytes"))
	}
	b.ReportMetric(peak/1e6, "peak-MB")
	b.ReportMetric(p.Metric(`muster_request_errors_total{code="busy",op="join",queue="duel"}`), "shed")
	if waiting := must(patientClient(b, nc).Stats(b.Context(), "duel")).Waiting; waiting != tickets {
		b.Errorf("%d tickets wait", waiting)
	}
}
