package service

import "time"

// The loop takes turns between a tick's slices and requests, so that a long tick holds up no reply.

const (
	// tickTurn is how long the loop works on a tick before it looks at its requests again.
	tickTurn = time.Millisecond
	// Requests then get as long as the tick had. Once it has had lateTick in all, they get a share of
	// that, which slows down a flood of joins until the matchers keep up.
	lateTick, lateShare = 50 * time.Millisecond, 4
	// longestTick is where muster_tick_seconds ends one tick and starts the next, if they run into each other.
	longestTick = time.Second
	// tickCommitInterval gathers the records of several turns into one commit, unless a reply waits.
	tickCommitInterval = 10 * time.Millisecond
)

// ticking is the tick that is under way.
type ticking struct {
	// tickTime is what its turns have taken so far.
	tickTime time.Duration
	// yieldUntil is when it stops giving way to requests.
	yieldUntil time.Time
}

// always is a channel that is always ready.
var always = func() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// tickGoesOn returns a channel that keeps the loop awake while a tick has work left.
func (t *term) tickGoesOn() <-chan struct{} {
	if t.leader.Ticking() {
		return always
	}
	return nil
}

// tick fires the timers and starts the ticks that are due, and gives those under way a turn.
func (t *term) tick(hasRequests bool) {
	isDue := t.now >= t.leader.NextTick() && t.mayTick()
	if !isDue && (!t.leader.Ticking() || hasRequests && time.Now().Before(t.yieldUntil)) {
		return
	}
	started := time.Now()
	if isDue {
		t.leader.StartTick(t.now)
	}
	if !t.leader.Ticking() {
		return
	}
	// One who moves an injected clock expects the tick to be over before the next request.
	for more := true; more; more = t.leader.Ticking() && (time.Since(started) < tickTurn || t.clock.isInjected) {
		t.leader.ContinueTick()
	}
	t.endTurn(time.Since(started))
}

func (t *term) endTurn(spent time.Duration) {
	t.tickTime += spent
	if t.tickTime > lateTick {
		spent /= lateShare
	}
	t.yieldUntil = time.Now().Add(spent)
	if !t.leader.Ticking() || t.tickTime >= longestTick {
		t.metrics.tickSeconds.Observe(t.tickTime.Seconds())
		t.tickTime = 0
	}
}

// recordsAreDue reports whether there are records to commit, though no reply waits for them.
func (t *term) recordsAreDue() bool {
	return t.leader.HasRecords() && (!t.leader.Ticking() || time.Since(t.lastCommit) >= tickCommitInterval)
}
