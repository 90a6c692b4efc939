package web_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/web"
)

const connections = 100

// BenchmarkJoin times /join, journalled and matched in rooms of 25, and a bare handler under the same load.
func BenchmarkJoin(b *testing.B) {
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"code":0,"msg":"OK","data":{"wait_time":0}}`)
	}))
	defer bare.Close()
	muster := serve(b, startNATS(b), config.Builtin(), web.Options{})

	bareRate := joinRate(b, bare)
	b.ResetTimer()
	rate := joinRate(b, muster.http)
	b.ReportMetric(rate, "joins/s")
	b.ReportMetric(bareRate, "bare/s")
	b.ReportMetric(100*rate/bareRate, "%bare")
}

// joinRate writes its requests by hand, since a costly client would flatter the ratio.
func joinRate(b *testing.B, server *httptest.Server) float64 {
	b.Helper()
	var sent atomic.Int64
	var callers sync.WaitGroup
	started := time.Now()
	for range connections {
		callers.Go(func() {
			conn := must(net.Dial("tcp", server.Listener.Addr().String()))
			defer conn.Close()
			replies := bufio.NewReader(conn)
			for n := sent.Add(1); n <= int64(b.N); n = sent.Add(1) {
				must(fmt.Fprintf(conn, "GET /join?id=p%d&score=%d HTTP/1.1\r\nHost: localhost\r\n\r\n", n, n*7919%300))
				reply := must(http.ReadResponse(replies, nil)) //nolint:bodyclose // it is read to its end
				if body := must(io.ReadAll(reply.Body)); !bytes.HasPrefix(body, []byte(`{"code":0,`)) {
					b.Errorf("refused: %s", body)
					return
				}
			}
		})
	}
	callers.Wait()
	return float64(b.N) / time.Since(started).Seconds()
}
