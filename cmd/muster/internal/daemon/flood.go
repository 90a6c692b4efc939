package daemon

import (
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// inTransitBytes is about what a flood keeps on its way to the loop: 48 MiB in the embedded
	// server, which only then slows the publisher down, and the service's own queue.
	inTransitBytes = 64 << 20
	// leastHeadroom bounds what the collector costs while the heap holds little else.
	leastHeadroom = 1.0 / 3
	floodTime     = time.Second
)

// floodPacer keeps the garbage collector from doubling the memory of a flood. The collector lets the heap grow in
// proportion to all that is live, but requests in transit are bounded and need no such room. A large heap hardly notices.
type floodPacer struct {
	// percent is GOGC.
	percent  int
	isPacing atomic.Bool
}

func newFloodPacer() *floodPacer { return &floodPacer{percent: int(readRuntime("/gc/gogc:percent"))} }

// noteShed paces the collector for the next floodTime, unless it already does or the collector is off.
func (p *floodPacer) noteShed() {
	if p.percent < 0 || p.isPacing.Swap(true) {
		return
	}
	live := float64(readRuntime("/gc/heap/live:bytes"))
	debug.SetGCPercent(int(float64(p.percent) * max(1-inTransitBytes/live, leastHeadroom)))
	time.AfterFunc(floodTime, func() {
		debug.SetGCPercent(p.percent)
		p.isPacing.Store(false)
	})
}

func readRuntime(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
