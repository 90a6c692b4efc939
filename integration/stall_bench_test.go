package integration

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

var stallTime = flag.Duration("stall", 5*time.Second, "how long BenchmarkStall watches each queue's ticks")

// A stallCase is a queue whose ticks take far longer than a reply may.
type stallCase struct {
	name, rules, script string
	tickets             int
	// maxWait is the queue's once all have joined.
	maxWait string
	// dress completes a solo ticket, which is one of count.
	dress func(join *codec.Join, random *rand.Rand, count int)
}

const firstStallID = 200_000

func stallID(n int) string { return strconv.Itoa(firstStallID + n) }

func avoidsFifty(join *codec.Join, random *rand.Rand, count int) {
	for range 50 {
		if id := stallID(random.IntN(count)); id != join.Players[0].ID && !slices.Contains(join.Avoid, id) {
			join.Avoid = append(join.Avoid, id)
		}
	}
}

func labels(kind string, count int) (names []string) {
	for i := range count {
		names = append(names, kind+strconv.Itoa(i))
	}
	return names
}

var stallCases = []stallCase{
	{name: "script-scans", rules: "teams: [5, 5], rating_gap: 1000, script: rules.lua", tickets: 100, maxWait: "1h", script: `
local banned = {}
for i = 1, 5000 do banned[i] = "name" .. i end
function match(a, b, relation)
  for _, name in ipairs(banned) do
    if name == a.players[1].id then return false end
  end
  return true
end`},
	{name: "script-indexes", rules: "teams: [5, 5], rating_gap: 1000, script: rules.lua", tickets: 100, maxWait: "1h", script: `
function match(a, b, relation)
  local seen = {}
  for _, p in ipairs(a.players) do seen[tonumber(p.id)] = true end
  return true
end`},
	{name: "avoid-2000", rules: "teams: [100], rating_gap: 1000", tickets: 2000, maxWait: "1h", dress: avoidsFifty},
	{name: "avoid-5000", rules: "teams: [100], rating_gap: 1000", tickets: 5000, maxWait: "1h", dress: avoidsFifty},
	{
		name: "trios-time-out", rules: "teams: [{count: 25, size: 4}], rating_gap: 1000, on_timeout: start, min_players: 50", tickets: 10_000, maxWait: "1ms",
		dress: func(join *codec.Join, _ *rand.Rand, _ int) {
			leader := join.Players[0]
			join.Players = append(join.Players, codec.Player{ID: leader.ID + "b", Rating: leader.Rating}, codec.Player{ID: leader.ID + "c", Rating: leader.Rating})
		},
	},
	{
		name: "maps-and-regions", rules: "teams: [5, 5], rating_gap: 30, shared: [maps, modes], latency_ms: 150", tickets: 500, maxWait: "1h",
		dress: func(join *codec.Join, random *rand.Rand, _ int) {
			join.Attributes, join.Players[0].LatencyMS = codec.Attributes{"maps": labels("map", 30), "modes": labels("mode", 8)}, codec.Latencies{}
			for _, region := range labels("region", 15) {
				join.Players[0].LatencyMS[region] = float64(20 + random.IntN(100))
			}
		},
	},
	{
		name: "role-short", rules: "teams: [5, 5], roles: [tank, dps, dps, dps, support], rating_gap: 1000", tickets: 10_000, maxWait: "1h",
		dress: func(join *codec.Join, random *rand.Rand, _ int) {
			join.Players[0].Roles = []string{[]string{"tank", "dps", "dps"}[random.IntN(3)]}
			if random.IntN(1000) == 0 {
				join.Players[0].Roles = []string{"support"}
			}
		},
	},
}

// BenchmarkStall times stats calls to a quiet queue while another fills up while paused, is resumed, and ticks through all its tickets at once.
func BenchmarkStall(b *testing.B) {
	for _, c := range stallCases {
		for _, scale := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/x%d", c.name, scale), func(b *testing.B) {
				var joining, resuming, ticking []time.Duration
				var counts *codec.Counts
				for b.Loop() {
					joining, resuming, ticking, counts = c.run(b, scale*c.tickets)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(quantileMS(joining, 1), "joining-worst-ms")
				b.ReportMetric(quantileMS(resuming, 1), "resuming-worst-ms")
				b.ReportMetric(quantileMS(ticking, 0.99), "p99-ms")
				b.ReportMetric(quantileMS(ticking, 1), "worst-ms")
				b.ReportMetric(float64(counts.Matched), "matched")
				b.ReportMetric(float64(counts.Expired), "expired")
			})
		}
	}
}

func quantileMS(times []time.Duration, share float64) float64 {
	slices.Sort(times)
	return times[int(share*float64(len(times)-1))].Seconds() * 1000
}

func (c stallCase) run(b *testing.B, tickets int) (joining, resuming, ticking []time.Duration, counts *codec.Counts) {
	b.Helper()
	const yaml = "queues: {quiet: {teams: [2], rating_gap: 1}, busy: {%s, max_wait: %s, state: %s}}"
	path, address := rig.File(b, "muster.yaml", fmt.Sprintf(yaml, c.rules, "1h", "paused")), rig.Address()
	save(b, filepath.Join(filepath.Dir(path), "rules.lua"), c.script)
	p := rig.Muster(b, "muster", "--config", path, "--listen", address).Start().AwaitReady()
	defer p.Stop(syscall.SIGKILL)
	backend, prober := patientClient(b, rig.Connect(b, address)), rig.Connect(b, address)

	joining = replyTimesDuring(b, prober, func() {
		var callers errgroup.Group
		callers.SetLimit(32)
		random := rand.New(rand.NewPCG(1, 1))
		for n := range tickets {
			join := codec.Join{Players: []codec.Player{{ID: stallID(n), Rating: new(float64(1000 + random.IntN(1000)))}}}
			if c.dress != nil {
				c.dress(&join, random, tickets)
			}
			callers.Go(func() error {
				_, err := backend.Join(b.Context(), "busy", join)
				return err
			})
		}
		rig.Check(b, callers.Wait())
	})
	resuming = replyTimesDuring(b, prober, func() {
		save(b, path, fmt.Sprintf(yaml, c.rules, c.maxWait, "open"))
		p.Signal(syscall.SIGHUP)
		rig.Eventually(b, "the queue is open", func() bool { return must(backend.Stats(b.Context(), "busy")).State == codec.QueueOpen })
	})
	ticking = replyTimesDuring(b, prober, func() { time.Sleep(*stallTime) })
	counts = must(backend.Stats(b.Context(), "busy"))
	if failures := p.Metric(`muster_script_errors_total{queue="busy"}`); failures > 0 {
		b.Fatalf("the script failed %.0f times", failures)
	}
	return joining, resuming, ticking, counts
}

// replyTimesDuring asks the quiet queue at a fixed rate whatever the replies do, so a stall counts against every call that it delays.
func replyTimesDuring(b *testing.B, nc *nats.Conn, work func()) (times []time.Duration) {
	b.Helper()
	const spacing = 2 * time.Millisecond
	var mu sync.Mutex
	var calls sync.WaitGroup
	probing, stop := context.WithCancel(b.Context())
	calls.Go(func() {
		for more := true; more; more = probing.Err() == nil {
			calls.Go(func() {
				sent := time.Now()
				if _, err := nc.Request("mm.queue.quiet.stats", nil, rig.Patience); err != nil {
					b.Error(err)
				}
				mu.Lock()
				defer mu.Unlock()
				times = append(times, time.Since(sent))
			})
			time.Sleep(spacing)
		}
	})
	defer stop()
	work()
	stop()
	calls.Wait()
	return times
}
