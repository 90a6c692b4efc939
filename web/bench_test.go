package web_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web"
)

// The benchmarks include the service and its journal, which run in the same process, but no socket.

func mustServe(handler http.Handler, method, path, body string) (size int) {
	reply := &countingWriter{header: http.Header{}, status: http.StatusOK}
	request := must(http.NewRequest(method, "http://localhost"+path, strings.NewReader(body)))
	if handler.ServeHTTP(reply, request); reply.status != http.StatusOK {
		panic(fmt.Sprintf("%s: status %d", path, reply.status))
	}
	return reply.size
}

type countingWriter struct {
	header       http.Header
	status, size int
}

func (w *countingWriter) Header() http.Header    { return w.header }
func (w *countingWriter) WriteHeader(status int) { w.status = status }

func (w *countingWriter) Write(data []byte) (int, error) {
	w.size += len(data)
	return len(data), nil
}

// inCrowd shares b.N calls among so many callers.
func inCrowd(b *testing.B, callers int, call func(n int)) {
	b.Helper()
	b.ResetTimer()
	defer b.StopTimer()
	var crowd sync.WaitGroup
	defer crowd.Wait()
	for first := range callers {
		crowd.Go(func() {
			for n := first; n < b.N; n += callers {
				call(n)
			}
		})
	}
}

func BenchmarkJoin(b *testing.B) {
	handler := newSite(b, web.Options{}).http.Config.Handler
	inCrowd(b, 100, func(n int) {
		mustServe(handler, http.MethodGet, "/join?score=1&id="+strconv.Itoa(n), "")
	})
}

// crowdedSite has 100,000 players who cannot be matched, and as many who have been.
func crowdedSite(b *testing.B) *site {
	b.Helper()
	const players, batchSize, apart = 200_000, 500, 100
	s := newSite(b, web.Options{})
	for first := 0; first < players; first += batchSize {
		var batch codec.Batch
		for n := first; n < first+batchSize; n++ {
			player := codec.Player{ID: fmt.Sprint("player", n), Rating: new(float64(n % 2 * n * apart))}
			batch.Requests = append(batch.Requests, codec.BatchItem{Join: &codec.Join{Players: []codec.Player{player}}})
		}
		must(s.Client.Batch(b.Context(), "trio", batch))
	}
	eventually(b, "the matches", func() bool { return must(s.Client.Stats(b.Context(), "trio")).Matches == players/2/3 })
	return s
}

func BenchmarkCrowdedShard(b *testing.B) {
	handler := crowdedSite(b).http.Config.Handler
	for _, call := range []struct{ name, method, path, body string }{
		{"page", http.MethodGet, "/", ""},
		{"info", http.MethodGet, "/v1/info", ""},
		{"poll", http.MethodPost, "/v1/queues/trio/inspect", `{"waiting": 2000, "matched": 3000}`},
		{"lookup", http.MethodPost, "/v1/queues/trio/status", `{"player": "player1"}`},
		{"metrics", http.MethodGet, "/metrics", ""},
		{"stats", http.MethodGet, "/stats", ""},
		{"group_wait_time", http.MethodGet, "/group_wait_time", ""},
		{"player_ids", http.MethodGet, "/player_ids", ""},
		{"player_distribute", http.MethodGet, "/player_distribute", ""},
	} {
		for _, viewers := range []int{1, 20} {
			b.Run(fmt.Sprintf("%s/viewers=%d", call.name, viewers), func(b *testing.B) {
				size := mustServe(handler, call.method, call.path, call.body)
				inCrowd(b, viewers, func(int) { mustServe(handler, call.method, call.path, call.body) })
				b.ReportMetric(float64(size), "bytes/reply")
			})
		}
	}
}
