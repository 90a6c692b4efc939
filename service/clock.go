package service

import "time"

// clock is the shard's time in Unix milliseconds. It reads the wall clock once and then counts
// elapsed time, so a wall clock that steps does not age or expire a ticket.
type clock struct {
	now        func() time.Time
	anchor     time.Time
	anchorMS   int64
	isInjected bool
}

// newClock takes nil for the real one.
func newClock(injected func() time.Time) clock {
	now := time.Now
	if injected != nil {
		now = injected
	}
	start := now()
	return clock{now, start, start.UnixMilli(), injected != nil}
}

func (c *clock) ms() int64 { return c.anchorMS + c.now().Sub(c.anchor).Milliseconds() }

// set makes it ms now. A standby takes its leader's time, so that a takeover does not step it either.
func (c *clock) set(ms int64) { c.anchor, c.anchorMS = c.now(), ms }
