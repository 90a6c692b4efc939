package integration

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

const (
	gapWaiting    = 10_000
	probeInterval = 5 * time.Millisecond
	// calm is how long replies must flow before a fault, and after it for the gap to count as over.
	calm = time.Second
)

// BenchmarkGap measures the longest time without an acknowledged join around one fault, while 10,000 tickets wait.
func BenchmarkGap(b *testing.B) {
	keeper := func(s *rig.Shard) *rig.Process {
		return journalHost(s, streamInfo(b, rig.Connect(b, s.URL), "MM_JOURNAL_main"))
	}
	for _, c := range []struct {
		name     string
		topology rig.Topology
		victim   func(*rig.Shard) *rig.Process
		signal   syscall.Signal
	}{
		{"leader_killed", rig.Standbys, (*rig.Shard).Leader, syscall.SIGKILL},
		{"leader_frozen", rig.Standbys, (*rig.Shard).Leader, syscall.SIGSTOP},
		{"leader_stopped", rig.Standbys, (*rig.Shard).Leader, syscall.SIGTERM},
		{"node_killed", rig.Cluster, keeper, syscall.SIGKILL},
		{"node_stopped", rig.Cluster, keeper, syscall.SIGTERM},
	} {
		b.Run(c.name, func(b *testing.B) {
			shard := c.topology(b, loadConfig)
			newLoader(b, shard.URL).join("unmatchable", gapWaiting)
			var gaps []time.Duration
			for b.Loop() {
				victim := c.victim(shard)
				gaps = append(gaps, measureGap(b, survivor(shard, victim), func() { victim.Signal(c.signal) }))
				victim.Stop(syscall.SIGKILL)
				victim.Start()
				shard.AwaitReady()
			}
			reportTimes(b, gaps)
		})
	}
}

func reportTimes(b *testing.B, times []time.Duration) {
	b.Helper()
	b.Log(times)
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[len(times)/2].Milliseconds()), "median-ms")
	b.ReportMetric(float64(times[len(times)-1].Milliseconds()), "worst-ms")
}

// survivor is the address of a NATS server that outlives the victim.
func survivor(shard *rig.Shard, victim *rig.Process) string {
	if shard.NATS != nil {
		return shard.URL
	}
	return shard.Servers[(slices.Index(shard.Musters, victim)+1)%len(shard.Servers)]
}

func measureGap(b *testing.B, url string, harm func()) time.Duration {
	b.Helper()
	nc := rig.Connect(b, url)
	defer nc.Close()
	var mu sync.Mutex
	var acknowledged []time.Time
	replies := must(nc.Subscribe(nc.NewInbox(), func(msg *nats.Msg) {
		mu.Lock()
		defer mu.Unlock()
		if len(msg.Data) > 0 && msg.Header.Get(codec.ErrorHeader) == "" {
			acknowledged = append(acknowledged, time.Now())
		}
	}))
	probing, stop := context.WithCancel(b.Context())
	defer stop()
	go func() {
		for ; probing.Err() == nil; time.Sleep(probeInterval) {
			_ = nc.PublishRequest("mm.queue.duel.join", replies.Subject, []byte(solo(fmt.Sprint(time.Now().UnixNano()), 0))) // a lost one is part of the gap
		}
	}()

	// awaitCalm returns the longest silence since a moment.
	awaitCalm := func(since time.Time) (longest time.Duration) {
		rig.Eventually(b, "replies flow", func() bool {
			mu.Lock()
			defer mu.Unlock()
			longest = 0
			flowing, last := since, since
			for _, at := range acknowledged {
				if at.After(since) {
					if at.Sub(last) > calm/4 {
						flowing = at
					}
					longest, last = max(longest, at.Sub(last)), at
				}
			}
			return last.Sub(flowing) > calm
		})
		return longest
	}
	awaitCalm(time.Now())
	harmed := time.Now()
	harm()
	return awaitCalm(harmed)
}
