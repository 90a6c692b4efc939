package integration

import (
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service/client"
)

const loadConfig = `
queues:
  duel:        {teams: [1, 1], rating_gap: .inf, max_wait: 1h}
  royale:      {teams: [25], rating_gap: .inf, max_wait: 1h}
  unmatchable: {teams: [1, 1], rating_gap: 0, max_wait: 1h}
`

const loadBatch = 500

// loader makes solo tickets with ids of a usual length, each with a rating of its own.
type loader struct {
	*testing.B
	client *client.Client
	// joined and left count the tickets so far.
	joined, left int
}

func newLoader(b *testing.B, url string) *loader {
	b.Helper()
	return &loader{B: b, client: patientClient(b, rig.Connect(b, url))}
}

func ticketID(n int) string { return fmt.Sprintf("ticket-%015d", n) }

func (l *loader) join(queue string, count int) {
	l.send(queue, count, func() codec.BatchItem {
		l.joined++
		player := codec.Player{ID: fmt.Sprintf("player-%010d", l.joined), Rating: new(float64(l.joined))}
		return codec.BatchItem{Join: &codec.Join{Ticket: ticketID(l.joined), Players: []codec.Player{player}}}
	})
}

// leave ends the oldest tickets.
func (l *loader) leave(queue string, count int) {
	l.send(queue, count, func() codec.BatchItem {
		l.left++
		return codec.BatchItem{Leave: &codec.Leave{Ticket: ticketID(l.left)}}
	})
}

func (l *loader) send(queue string, count int, next func() codec.BatchItem) {
	for ; count > 0; count -= loadBatch {
		var batch codec.Batch
		for range min(count, loadBatch) {
			batch.Requests = append(batch.Requests, next())
		}
		for len(batch.Requests) > 0 {
			reply, err := l.client.Batch(l.Context(), queue, batch)
			rig.Check(l, err)
			var again []codec.BatchItem
			for i, result := range reply.Replies {
				if result.Error != nil && result.Error.Code != codec.Busy {
					l.Fatal(result.Error)
				} else if result.Error != nil {
					again = append(again, batch.Requests[i])
				}
			}
			batch.Requests = again
		}
	}
}

// BenchmarkRestart measures from the start of a killed single binary to its first answer. Between
// restarts the tickets turn over, so that the journal is met at several points between two snapshots.
func BenchmarkRestart(b *testing.B) {
	const tickets, turnover = 1_000_000, 100_000
	for _, c := range []struct{ name, queue string }{{"waiting", "unmatchable"}, {"retained", "royale"}} {
		b.Run(c.name, func(b *testing.B) {
			yaml, waits := loadConfig, c.name == "waiting"
			if waits {
				yaml += "max_retained: 1000"
			}
			shard := rig.Single(b, yaml)
			p, l := shard.Musters[0], newLoader(b, shard.Servers[0])
			l.join(c.queue, tickets-turnover)
			nc := rig.Connect(b, shard.Servers[0])
			journalBytes := func() uint64 { return streamInfo(b, nc, "MM_JOURNAL_main").State.Bytes }
			var times []time.Duration
			var megabytes []uint64
			for b.Loop() {
				if waits && len(times) > 0 {
					l.leave(c.queue, turnover)
				}
				l.join(c.queue, turnover)
				rig.Eventually(b, "the tickets are matched", func() bool { return waits || must(l.client.Stats(b.Context(), c.queue)).Waiting == 0 })
				p.Stop(syscall.SIGKILL)
				started := time.Now()
				p.Start().AwaitReady()
				counts := must(l.client.Stats(b.Context(), c.queue))
				times = append(times, time.Since(started))
				if counts.Waiting+counts.HeldPlayers < tickets*99/100 {
					b.Fatalf("it came back with %+v", counts)
				}
				megabytes = append(megabytes, journalBytes()/1e6)
				// A kill cuts a snapshot short and the next life starts it again, so each life must be long enough for one.
				for before := uint64(0); before != journalBytes(); time.Sleep(time.Second / 2) {
					before = journalBytes()
				}
			}
			b.Log("journal in MB:", megabytes)
			reportTimes(b, times)
		})
	}
}

var soakTime = flag.Duration("soak", 10*time.Minute, "how long BenchmarkSoak runs")

// BenchmarkSoak sends 2,000 joins a second to the single binary, of which a fifth leave and the rest are matched.
// Retained tickets and stored events grow until their limits, so it sets limits that the first minute reaches.
func BenchmarkSoak(b *testing.B) {
	const parts, step, perStep = 5, 50 * time.Millisecond, 20
	dir := b.TempDir()
	p, address := rig.Embedding(b, "muster", loadConfig+"max_retained: 100000\nevent_retention: 1m", "--data", dir)
	p.Start().AwaitReady()
	l, pace := newLoader(b, address), time.NewTicker(step)
	defer pace.Stop()
	for b.Loop() {
		for part := range parts {
			var disk, memory float64
			for end, steps := time.Now().Add(*soakTime/parts), 0; time.Now().Before(end); steps++ {
				<-pace.C
				l.left = l.joined
				l.join("unmatchable", perStep)
				l.leave("unmatchable", perStep)
				l.join("duel", perStep)
				l.join("royale", 3*perStep)
				if steps%int(time.Second/step) == 0 {
					disk, memory = max(disk, folderBytes(dir)), max(memory, p.Metric("process_resident_memory_bytes"))
				}
			}
			b.Logf("part %d of %d: at most %.0f MB of disk and %.0f MB of memory; %d joins so far", part+1, parts, disk/1e6, memory/1e6, l.joined)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(l.joined)/b.Elapsed().Seconds(), "joins/s")
}

func folderBytes(dir string) (bytes float64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error { // files come and go during the walk
		if info, err := entry.Info(); err == nil {
			bytes += float64(info.Size())
		}
		return nil
	})
	return bytes
}
