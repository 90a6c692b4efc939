package client_test

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/servicetest"
)

// timeCalls includes the service and its journal, which run in the same process.
func timeCalls(b *testing.B, call func(c *client.Client, n int64)) {
	b.Helper()
	for _, callers := range []int{1, 3, 10, 100, 300, 3000} {
		b.Run(fmt.Sprint("callers=", callers), func(b *testing.B) {
			c := servicetest.Start(b, "").Client
			var sent atomic.Int64
			var group sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range callers {
				group.Go(func() {
					for n := sent.Add(1); n <= int64(b.N); n = sent.Add(1) {
						call(c, n)
					}
				})
			}
			group.Wait()
			b.StopTimer()
		})
	}
}

func BenchmarkJoin(b *testing.B) {
	timeCalls(b, func(c *client.Client, n int64) {
		must(c.Join(b.Context(), "royale", codec.Join{Players: []codec.Player{{ID: strconv.FormatInt(n, 10), Rating: new(float64(n % 300))}}}))
	})
}

// BenchmarkETA stands for the ops that travel alone.
func BenchmarkETA(b *testing.B) {
	timeCalls(b, func(c *client.Client, n int64) {
		must(c.ETA(b.Context(), "royale", codec.ETA{Rating: new(float64(n % 300))}))
	})
}
