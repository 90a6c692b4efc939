package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
)

// stallAfter ends a run whose replies have stopped.
const stallAfter = 20 * time.Second

var errStalled = fmt.Errorf("no reply came for %v", stallAfter)

// tally counts a load's replies while it runs.
type tally struct {
	served, refused atomic.Int64
	refusal         atomic.Pointer[string]
	// started is moved on by a load that must connect first.
	started time.Time
}

func (t *tally) refuse(cause string) {
	t.refused.Add(1)
	t.refusal.Store(&cause)
}

func (t *tally) note() string {
	if t.refused.Load() == 0 {
		return ""
	}
	return fmt.Sprintf("; %d refused, not counted (%s)", t.refused.Load(), *t.refusal.Load())
}

func (t *tally) count(reply *nats.Msg) {
	if len(reply.Header) == 0 {
		t.served.Add(1)
	} else {
		t.refuse(reply.Header.Get(codec.ErrorHeader) + reply.Header.Get("Status"))
	}
}

// A source appends request number n to dst. It returns nil when there are no more.
type source func(dst []byte, n uint64) []byte

// A load sends requests until they run out or ctx ends, and then awaits those in flight.
type load func(ctx context.Context, counts *tally) error

// overNATS sends a request for each reply, from the reply's own callback: there is no leaner way.
func overNATS(nc *nats.Conn, subject string, inFlight int, next source) load {
	return func(ctx context.Context, counts *tally) error {
		inbox, done := nc.NewInbox(), make(chan error, 1)
		var sent, open uint64
		var buffer []byte
		var stopped atomic.Bool
		defer context.AfterFunc(ctx, func() { stopped.Store(true) })()
		topUp := func() (err error) {
			for ; open < uint64(inFlight) && err == nil && !stopped.Load(); sent, open = sent+1, open+1 {
				buffer = next(buffer[:0], sent)
				if buffer == nil {
					break
				}
				err = nc.PublishRequest(subject, inbox, buffer)
			}
			return err
		}
		started := false
		replies, err := nc.Subscribe(inbox, func(reply *nats.Msg) {
			if started {
				open--
				counts.count(reply)
			}
			started = true
			if err := topUp(); err != nil || open == 0 {
				select {
				case done <- err:
				default:
				}
			}
		})
		if err != nil {
			return err
		}
		defer replies.Unsubscribe() //nolint:errcheck // fails only if it is gone already
		// The first message only starts the callback, which thus needs no lock.
		if err := nc.Publish(inbox, nil); err != nil {
			return err
		}
		return awaitProgress(done, counts)
	}
}

func awaitProgress(done <-chan error, counts *tally) error {
	for {
		before := counts.served.Load() + counts.refused.Load()
		select {
		case err := <-done:
			return err
		case <-time.After(stallAfter):
			if counts.served.Load()+counts.refused.Load() == before {
				return errStalled
			}
		}
	}
}

// overCalls has each caller make one call after another, until count have been made.
func overCalls(callers int, count uint64, call func(ctx context.Context, caller int, n uint64) error) load {
	return func(loading context.Context, counts *tally) error {
		var sent atomic.Uint64
		var group errgroup.Group
		for caller := range callers {
			group.Go(func() error {
				// A context of its own, as each request of a real backend has.
				ctx, cancel := context.WithCancel(context.WithoutCancel(loading))
				defer cancel()
				for n := sent.Add(1) - 1; n < count && loading.Err() == nil; n = sent.Add(1) - 1 {
					if err := call(ctx, caller, n); err != nil {
						return err
					}
					counts.served.Add(1)
				}
				return nil
			})
		}
		return group.Wait()
	}
}

// overHTTP writes whole requests to plain connections. net/http's client would cost more than the server.
func overHTTP(address string, connections int, next source) load {
	return func(ctx context.Context, counts *tally) (err error) {
		conns := make([]net.Conn, connections)
		for i := range conns {
			conns[i], err = net.Dial("tcp", address)
			if err != nil {
				return err
			}
			defer conns[i].Close()
		}
		counts.started = time.Now()
		var sent atomic.Uint64
		var group errgroup.Group
		for _, conn := range conns {
			group.Go(func() error {
				return converse(ctx, conn, counts, func(dst []byte) []byte { return next(dst, sent.Add(1)-1) })
			})
		}
		return group.Wait()
	}
}

func converse(ctx context.Context, conn net.Conn, counts *tally, next func(dst []byte) []byte) error {
	if err := conn.SetDeadline(time.Now().Add(maxDuration + stallAfter)); err != nil {
		return err
	}
	reader := responseReader{in: bufio.NewReader(conn)}
	for request := next(nil); request != nil && ctx.Err() == nil; request = next(request[:0]) {
		if _, err := conn.Write(request); err != nil {
			return err
		}
		if err := reader.count(counts); err != nil {
			return err
		}
	}
	return nil
}

type responseReader struct {
	in   *bufio.Reader
	body bytes.Buffer
}

func (r *responseReader) count(counts *tally) error {
	line, err := r.in.ReadSlice('\n')
	served, length := bytes.HasPrefix(line, []byte("HTTP/1.1 200")), -1
	for err == nil && len(line) > len("\r\n") {
		line, err = r.in.ReadSlice('\n')
		if value, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			length, err = strconv.Atoi(string(bytes.TrimSpace(value)))
		}
	}
	if err := errors.Join(err, r.readBody(length)); err != nil {
		return err
	}
	// go-game-matching's API refuses with HTTP 200 and a code other than 0.
	if code, found := bytes.CutPrefix(r.body.Bytes(), []byte(`{"code":`)); served && (!found || code[0] == '0') {
		counts.served.Add(1)
	} else {
		counts.refuse(string(bytes.TrimSpace(r.body.Bytes())))
	}
	return nil
}

func (r *responseReader) readBody(length int) error {
	r.body.Reset()
	if length >= 0 {
		r.body.Grow(length)
		body := r.body.AvailableBuffer()[:length]
		_, err := io.ReadFull(r.in, body)
		r.body.Write(body)
		return err
	}
	_, err := r.body.ReadFrom(httputil.NewChunkedReader(r.in))
	_, endErr := r.in.ReadSlice('\n')
	return errors.Join(err, endErr)
}

// A gauge reads a count that a load drives up.
type gauge func(ctx context.Context, counts *tally) (float64, error)

func repliesServed(_ context.Context, counts *tally) (float64, error) {
	return float64(counts.served.Load()), nil
}

// sustain runs a load and returns how fast the gauge rose, once warm.
func sustain(ctx context.Context, duration time.Duration, run load, read gauge) (rate float64, counts *tally, err error) {
	const warmUpShare, longestWarmUp = 5, time.Second
	counts = new(tally)
	group, running := errgroup.WithContext(ctx)
	loading, stop := context.WithCancel(running)
	group.Go(func() error { return run(loading, counts) })
	group.Go(func() error {
		defer stop()
		var readings [2]float64
		var times [2]time.Time
		for i, pause := range []time.Duration{min(duration/warmUpShare, longestWarmUp), duration} {
			if !sleep.For(running, pause) {
				return running.Err()
			}
			reading, err := read(running, counts)
			if err != nil {
				return err
			}
			readings[i], times[i] = reading, time.Now()
		}
		rate = (readings[1] - readings[0]) / times[1].Sub(times[0]).Seconds()
		return nil
	})
	err = group.Wait()
	return rate, counts, err
}

// exhaust runs a load to its end and returns the rate of replies.
func exhaust(ctx context.Context, run load) (rate float64, counts *tally, err error) {
	counts = &tally{started: time.Now()}
	err = errors.Join(run(ctx, counts), ctx.Err())
	return float64(counts.served.Load()) / time.Since(counts.started).Seconds(), counts, err
}
