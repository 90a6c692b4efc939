package service

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/service/internal/backpressure"
)

const (
	// maxQueuedBytes bounds the requests that have been received and not yet read.
	maxQueuedBytes = 64 << 20
	// A large request may use only a part of that, so that a flood of them leaves room for accepts and leaves.
	largeRequestBytes   = 4 << 10
	maxLargeQueuedBytes = maxQueuedBytes / 8
	// messageOverheadBytes is what the client library keeps with each message, rounded up.
	messageOverheadBytes = 512
	maxQueuedRequests    = maxQueuedBytes / messageOverheadBytes
	barrierTimeout       = time.Second
	// maxReadPause keeps the connection alive if the arrivals cannot be moved on until it has read more.
	maxReadPause = 100 * time.Millisecond
)

// A barrier follows a ping's answer through the queue. Once it is read, so is all that NATS had received before the ping.
var deadlineBarrier, handoverBarrier = new(nats.Msg), new(nats.Msg)

func isBarrier(msg *nats.Msg) bool { return msg == deadlineBarrier || msg == handoverBarrier }

// requestQueue holds received requests in order, up to a limit in bytes. The client library can bound a channel
// only by count, so a goroutine moves each arrival on at once, or has it shed.
type requestQueue struct {
	arrivals, requests chan *nats.Msg
	bytes              atomic.Int64
	// idle can be received from while that goroutine waits for an arrival.
	idle chan struct{}
}

func newRequestQueue() *requestQueue {
	const barriers = 2
	return &requestQueue{
		arrivals: make(chan *nats.Msg, maxQueuedRequests), requests: make(chan *nats.Msg, maxQueuedRequests+barriers),
		idle: make(chan struct{}),
	}
}

func queuedSize(msg *nats.Msg) int64 { return int64(msg.Size() + messageOverheadBytes) }

// run hands each arrival to take, until stop is closed, and keeps the connection from reading far ahead of that.
func (q *requestQueue) run(nc *nats.Conn, stop <-chan struct{}, take func(*nats.Msg)) {
	defer backpressure.Apply(nc, q.awaitNoArrivals)()
	for {
		select {
		case <-stop:
			return
		case q.idle <- struct{}{}:
		case msg := <-q.arrivals:
			take(msg)
			for range len(q.arrivals) {
				take(<-q.arrivals)
			}
		}
	}
}

func (q *requestQueue) awaitNoArrivals() {
	for timeout := time.After(maxReadPause); len(q.arrivals) > 0; {
		select {
		case <-q.idle:
		case <-timeout:
			return
		}
	}
}

// add queues a message if there is room for it.
func (q *requestQueue) add(msg *nats.Msg) (added bool) {
	size, limit := queuedSize(msg), int64(maxQueuedBytes)
	if size > largeRequestBytes {
		limit = maxLargeQueuedBytes
	}
	if queued := q.bytes.Load(); queued > 0 && queued+size > limit && !isBarrier(msg) {
		return false
	}
	q.bytes.Add(size)
	q.requests <- msg // never blocks: its bytes run out before its places
	return true
}

// release gives back the room of a message that has been taken from requests, and returns it.
func (q *requestQueue) release(msg *nats.Msg) (size int64) {
	size = queuedSize(msg)
	q.bytes.Add(-size)
	return size
}

// sendBarrier queues a barrier behind all that NATS has received so far.
func (q *requestQueue) sendBarrier(ctx context.Context, nc *nats.Conn, barrier *nats.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, barrierTimeout)
	defer cancel()
	if err := nc.FlushWithContext(ctx); err != nil {
		return err
	}
	select {
	case q.arrivals <- barrier:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
