package service

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/service/embedded"
)

// connect returns a connection to a new embedded server.
func connect(t *testing.T) *nats.Conn {
	t.Helper()
	server, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: t.TempDir()})
	check(t, err)
	t.Cleanup(server.Close)
	nc, err := server.Connect()
	check(t, err)
	t.Cleanup(nc.Close)
	return nc
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAConnectionReadsLittleAheadOfTheQueue(t *testing.T) {
	t.Parallel()
	const flood, size = 500, 59_000
	nc, q, stop := connect(t), newRequestQueue(), make(chan struct{})
	defer close(stop)
	_, err := nc.ChanSubscribe("flood", q.arrivals)
	check(t, err)
	ahead := make(chan int, flood)
	go q.run(nc, stop, func(*nats.Msg) {
		time.Sleep(time.Millisecond) // as if it had to wait for a core
		ahead <- len(q.arrivals) * size
	})
	for range flood {
		check(t, nc.Publish("flood", make([]byte, size)))
	}
	for range flood {
		if bytes := <-ahead; bytes > maxLargeQueuedBytes {
			t.Fatalf("%d bytes have arrived that no limit counts", bytes)
		}
	}
}
