package client_test

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/servicetest"
)

// BenchmarkJoin includes the service and its journal, which run in the same process.
func BenchmarkJoin(b *testing.B) {
	for _, callers := range []int{1, 100} {
		b.Run(fmt.Sprint("callers=", callers), func(b *testing.B) {
			c := servicetest.Start(b, "").Client
			var sent atomic.Int64
			var group sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range callers {
				group.Go(func() {
					players := []codec.Player{{Rating: new(float64)}}
					for n := sent.Add(1); n <= int64(b.N); n = sent.Add(1) {
						players[0].ID, *players[0].Rating = strconv.FormatInt(n, 10), float64(n%300)
						must(c.Join(b.Context(), "royale", codec.Join{Players: players}))
					}
				})
			}
			group.Wait()
			b.StopTimer()
		})
	}
}
