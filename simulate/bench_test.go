package simulate_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

func BenchmarkAnHourOfDefaultTraffic(b *testing.B) {
	for b.Loop() {
		if _, err := simulate.Run(b.Context(), simulate.Experiment{Config: config.Builtin(), Queue: "royale", Source: simulate.DefaultTraffic()}); err != nil {
			b.Fatal(err)
		}
	}
}

// joinTrace has solo joins at 100 a second, and a leave after every tenth.
func joinTrace(queue string, joins int) []byte {
	var trace []byte
	random := rand.New(rand.NewPCG(1, 2))
	for n := range joins {
		trace = fmt.Appendf(trace, `{"at_ms":%d,"queue":%q,"op":"join","ticket":"t%d","players":[{"id":"p%[3]d","rating":%.1f}]}`+"\n",
			10*n, queue, n, 150+50*random.NormFloat64())
		if n%10 == 0 {
			trace = fmt.Appendf(trace, `{"at_ms":%d,"queue":%q,"op":"leave","ticket":"t%d"}`+"\n", 10*n, queue, n)
		}
	}
	return trace
}

func BenchmarkReplay(b *testing.B) {
	for _, queue := range []string{"royale", "duel"} {
		for _, joins := range []int{1000, 100_000} {
			b.Run(fmt.Sprintf("%s/joins=%d", queue, joins), func(b *testing.B) {
				trace := joinTrace(queue, joins)
				b.SetBytes(int64(len(trace)))
				for b.Loop() {
					if warnings, err := simulate.Replay(b.Context(), config.Builtin(), "trace", bytes.NewReader(trace), io.Discard); err != nil || warnings != nil {
						b.Fatal(err, warnings)
					}
				}
				b.ReportMetric(float64(b.N*joins)/b.Elapsed().Seconds(), "joins/s")
			})
		}
	}
}
