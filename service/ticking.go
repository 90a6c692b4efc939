package service

import (
	"math"
	"time"
)

const (
	// settleStep is how many players of a tick are recorded before the loop looks at its other work.
	// It would otherwise sit idle while it waits for the journal, and the clients while it works through the tick.
	settleStep = 64
	// settlePatienceMS is how long those steps give way to all other work.
	settlePatienceMS = 70
)

// ticking is the latest tick: when it began, and what its steps have taken so far.
type ticking struct {
	tickedAt int64
	tickTime time.Duration
}

// always is a channel that is always ready.
var always = func() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// mayStep returns a channel that is ready if a step of the tick may be taken now.
func (t *term) mayStep() <-chan struct{} {
	if t.leader.Unsettled() && (len(t.requests)+len(t.committed) == 0 || t.now-t.tickedAt >= settlePatienceMS) {
		return always
	}
	return nil
}

func (t *term) startTick() {
	if t.leader.Unsettled() {
		t.settle(math.MaxInt)
	}
	t.tickedAt, t.tickTime = t.now, 0
	t.timeStep(func() { t.leader.StartTick(t.now) })
}

func (t *term) settle(players int) { t.timeStep(func() { t.leader.Settle(players) }) }

func (t *term) timeStep(step func()) {
	started := time.Now()
	step()
	if t.tickTime += time.Since(started); !t.leader.Unsettled() {
		t.metrics.tickSeconds.Observe(t.tickTime.Seconds())
	}
}
