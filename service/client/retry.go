package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

const (
	// A silent request is sent again early, since a dead leader is replaced within a second.
	// A late reply to an earlier copy still counts, so a slow service or network only costs copies.
	firstResend = 150 * time.Millisecond
	lastResend  = 500 * time.Millisecond

	// After a refusal the pause is a share of the time spent so far: a handover is
	// noticed at once, and a long outage or an overload is not hammered.
	shortestPause = 5 * time.Millisecond
	longestPause  = 250 * time.Millisecond
	outageShare   = 16
	busyShare     = 2
)

var (
	// errResend asks for another copy of a call whose batch was refused as a whole.
	errResend = errors.New("send again")
	// errOverdue says that a copy has had no reply for firstResend. One may still come.
	errOverdue = errors.New("no reply yet")
)

// sendWithRetries sends a call until it has a final outcome, and then disposes of it.
func (c *Client) sendWithRetries(ctx context.Context, call *call) outcome {
	result := c.sendUntilFinal(ctx, call)
	if result.err == nil && call.copies == 1 {
		call.recycle()
	} else {
		c.transport.finish(call)
	}
	return result
}

// sendUntilFinal starts no timer for the usual call.
func (c *Client) sendUntilFinal(ctx context.Context, call *call) outcome {
	if ctx.Err() != nil {
		return outcome{err: ctx.Err()}
	}
	tries := attempts{started: time.Now(), resend: firstResend}
	var due <-chan time.Time
	c.transport.send(call, tries.started)
	for {
		select {
		case <-ctx.Done():
			return outcome{err: ctx.Err()}
		case result := <-call.outcomes:
			switch {
			case result.err == nil:
				return result
			case errors.Is(result.err, errOverdue):
				tries.doubtful = true
				if due == nil {
					due = time.After(0)
				}
			case worthRetrying(result.err):
				due = time.After(tries.refused(result.err))
			default:
				return outcome{err: result.err, doubtful: tries.doubtful}
			}
		case <-due:
			if err := c.giveUp(call, &tries); err != nil {
				return outcome{err: err, doubtful: tries.doubtful}
			}
			c.transport.send(call, time.Now())
			due = time.After(tries.resent())
		}
	}
}

func worthRetrying(err error) bool {
	for _, transient := range [...]error{codec.Busy, nats.ErrNoResponders, nats.ErrDisconnected, nats.ErrReconnectBufExceeded, io.ErrClosedPipe, errResend} {
		if errors.Is(err, transient) {
			return true
		}
	}
	// A publish that fills the connection's buffer writes to the socket itself, and so can be the first to find it broken.
	_, isBroken := errors.AsType[*net.OpError](err)
	return isBroken
}

// attempts is what a call has met so far.
type attempts struct {
	started time.Time
	resend  time.Duration
	// refusal is what the latest copy got, or nil while it is unanswered.
	refusal error
	// busySince is when an overload began, or zero if the latest refusal had another cause.
	busySince time.Time
	// doubtful says that some copy's fate is not known.
	doubtful bool
}

// refused notes a refusal and returns the pause before the next copy.
func (a *attempts) refused(err error) time.Duration {
	a.refusal = err
	pause := time.Since(a.started) / outageShare
	refusal, isBusy := errors.AsType[*codec.Error](err)
	a.doubtful = a.doubtful || isBusy && refusal.Outage
	if isBusy && !refusal.Outage {
		if a.busySince.IsZero() {
			a.busySince = time.Now()
		}
		pause = time.Since(a.busySince) / busyShare
	} else {
		a.busySince = time.Time{}
	}
	return jittered(min(max(pause, shortestPause), longestPause))
}

// resent notes another copy and returns how long to wait for a reply.
func (a *attempts) resent() time.Duration {
	if a.refusal == nil {
		a.resend = min(2*a.resend, lastResend)
	}
	a.refusal = nil
	return a.resend
}

// jittered shortens a pause by up to a quarter, so that callers do not return in step.
func jittered(pause time.Duration) time.Duration { return pause - rand.N(pause/4+1) }

// giveUp returns the error that ends a call, or nil if another copy is worth sending.
func (c *Client) giveUp(call *call, tries *attempts) error {
	waited := time.Since(tries.started)
	expired := waited >= c.options.Patience
	switch {
	case errors.Is(tries.refusal, codec.Busy):
		if expired || !tries.busySince.IsZero() && time.Since(tries.busySince) >= c.options.ShortPatience {
			return tries.refusal
		}
	case errors.Is(tries.refusal, nats.ErrNoResponders):
		// A cluster's election outlasts ShortPatience, so there even an unknown queue may come back.
		unlikely := !c.transport.hasHeardFrom(call.queue) && c.nc.ConnectedClusterName() == ""
		if expired || unlikely && waited >= c.options.ShortPatience {
			return fmt.Errorf("%w %q under the prefix %q", ErrNotServed, call.queue, c.options.Prefix)
		}
	case tries.refusal == nil && c.forbidden(call):
		return c.nc.LastError()
	case expired:
		return fmt.Errorf("%w to %s in the queue %q within %v (NATS connection: %v)",
			ErrNoReply, call.op, call.queue, c.options.Patience, c.nc.Status())
	}
	return nil
}

// forbidden reports whether NATS permissions explain a call's silence.
func (c *Client) forbidden(call *call) bool {
	err := c.nc.LastError()
	if !errors.Is(err, nats.ErrPermissionViolation) {
		return false
	}
	names := func(subject string) bool { return strings.Contains(err.Error(), strconv.Quote(subject)) }
	if names(c.transport.subject(call, codec.OpBatch)) {
		c.transport.stopBatching()
	}
	return names(c.transport.subject(call, call.op)) || names(c.transport.replies.Subject)
}
