package service

import (
	"context"
	"math"
	"time"

	"github.com/muster/muster/internal/sleep"
)

// A deadline is for a player who is slow, so it must not fire because the service is. While any is pending, the
// loop sends barriers through NATS and its own queue, and timers fire only up to when the last one was sent.
// A long gap between two barriers is a stall, of this process, its disk or NATS. Its time is given back.

const (
	barrierIntervalMS = 100
	// minBarrierIntervalMS lets the timers of a busy shard share a barrier.
	minBarrierIntervalMS = 5
	stallMS              = 400
	// catchUpMS is how long ticks and timers wait after a stall, for the requests that are still in clients' sockets.
	catchUpMS = 250
)

// deadlines is a term's knowledge of how far it has read.
type deadlines struct {
	sendBarriers chan struct{}
	// The latest barrier was sent at sentMS, or sentAt. It is inTransit until it has been read, and pending until it has counted.
	sentMS             int64
	sentAt             time.Time
	inTransit, pending bool
	// heardMS is when a barrier last counted, and stalled whether a stall came before it.
	heardMS int64
	stalled bool
	// resumeMS is the end of the wait after the last stall.
	resumeMS int64
}

// runBarriers sends each barrier that the loop asks for, however long NATS takes to come back.
func (t *term) runBarriers(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.sendBarriers:
		}
		for t.sendBarrier(ctx, t.nc, deadlineBarrier) != nil && ctx.Err() == nil {
			sleep.For(ctx, pollInterval)
		}
	}
}

// hasDeadlines is false under an injected clock, which jumps, and whose user expects a deadline that it has passed to have fired.
func (t *term) hasDeadlines() bool {
	return !t.clock.isInjected && (t.leader.Live() > 0 || t.leader.NextTimer() != math.MaxInt64)
}

// watchDeadlines counts a barrier that has arrived, and sends the next when it is due.
func (t *term) watchDeadlines() {
	if t.mayCountBarrier() {
		t.countBarrier()
	}
	switch {
	case t.pending:
	case !t.hasDeadlines():
		t.heardMS = t.now
	case t.now >= t.nextBarrier():
		t.sentMS, t.sentAt, t.inTransit, t.pending = t.now, time.Now(), true, true
		t.sendBarriers <- struct{}{}
	}
}

// mayCountBarrier also waits for an append that began before the barrier, since players hear of a deadline only after its commit.
func (t *term) mayCountBarrier() bool {
	return t.pending && !t.inTransit && (t.spare != nil || t.lastCommit.After(t.sentAt))
}

func (t *term) countBarrier() {
	gap, wasStalled := t.now-t.heardMS, t.stalled
	t.heardMS, t.stalled, t.pending = t.now, gap > stallMS, false
	if t.stalled {
		t.leader.GiveBack(gap - barrierIntervalMS)
		t.metrics.stallSeconds.Add(float64(gap-barrierIntervalMS) / 1000)
	}
	if t.stalled && !wasStalled { // a service that is always slow must still get on
		t.resumeMS = t.now + catchUpMS
		t.log.Warn("the service was held up; deadlines get that time back", "for", time.Duration(gap)*time.Millisecond)
	}
	if t.sentMS >= t.resumeMS {
		t.leader.FireTimersUntil(t.sentMS)
	}
}

func (t *term) nextBarrier() int64 {
	due := min(max(t.leader.NextTimer(), t.resumeMS), t.heardMS+barrierIntervalMS)
	return max(due, t.sentMS+minBarrierIntervalMS)
}

// mayTick is false during a stall and just after it, when a tick could expire a ticket whose match is on its way.
func (t *term) mayTick() bool { return t.now-t.heardMS <= stallMS && t.now >= t.resumeMS }

// wakeAt is when the loop next has work, unless a message or a commit comes first.
func (t *term) wakeAt() int64 {
	if t.mayCountBarrier() {
		return t.now
	}
	next := t.upkeepAt()
	if t.now-t.heardMS <= stallMS {
		next = min(next, max(t.leader.WakeAt(), t.resumeMS))
	}
	if !t.pending && t.hasDeadlines() {
		next = min(next, t.nextBarrier())
	}
	return next
}
