package service

import "time"

// clock is the shard's time in Unix milliseconds. It reads the wall clock once and then counts
// elapsed time, so a wall clock that steps does not age or expire a ticket.
type clock struct {
	now      func() time.Time
	anchor   time.Time
	anchorMS int64
}

func newClock(now func() time.Time) clock {
	start := now()
	return clock{now, start, start.UnixMilli()}
}

func (c *clock) ms() int64 { return c.anchorMS + c.now().Sub(c.anchor).Milliseconds() }

// set makes it ms now. A standby takes its leader's time, so that a takeover does not step it either.
func (c *clock) set(ms int64) { c.anchor, c.anchorMS = c.now(), ms }
