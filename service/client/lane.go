package client

import (
	"time"

	"github.com/muster/muster/codec"
)

const (
	// smallestCrowd is the least batch whose callers are waited for.
	smallestCrowd = 4
	// gatheringPerCall is about the core time that a caller needs to come back through HTTP.
	gatheringPerCall = 50 * time.Microsecond
	longestGathering = 2 * time.Millisecond
)

// lane gathers one queue's joins and leaves into batches, since a commit costs far more than a join.
// They are held back until as many wait as are in flight, so a lone caller never is. The callers of a crowded
// batch tend to call again at once, so the next batch also waits a moment for as many calls.
type lane struct {
	queue   string
	flying  int
	waiting []*call
	bytes   int

	// expected is how many more calls are waited for, until the deadline.
	expected int
	deadline time.Time
	// alarm meets the deadline if no call comes to notice it.
	alarm *time.Timer
}

func (c *courier) enqueue(one *call, now time.Time) {
	l := c.lanes[one.queue]
	if l == nil {
		l = &lane{queue: one.queue}
		c.lanes[one.queue] = l
	}
	size := len(one.data) + framingBytes
	if len(l.waiting) == codec.MaxBatch || l.bytes+size+framingBytes > codec.MaxBodyBytes {
		c.flush(l) // a full batch gains nothing by waiting
	}
	one.waiting = true
	l.waiting, l.bytes = append(l.waiting, one), l.bytes+size
	l.expected--
	c.advance(l, now)
}

// expectReturn has a lane wait for the callers of a flight that has just been answered.
func (c *courier) expectReturn(f *flight) {
	l := f.lane
	if l == nil || len(f.calls) < smallestCrowd {
		return
	}
	l.expected += len(f.calls)
	if l.alarm != nil {
		return // a later deadline could hold a call without end
	}
	patience := min(time.Duration(len(f.calls))*gatheringPerCall, longestGathering)
	l.deadline = time.Now().Add(patience)
	l.alarm = time.AfterFunc(patience, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if l.alarm != nil {
			c.advance(l, time.Now())
		}
	})
}

// release gives up a flight's place in its lane.
func (c *courier) release(f *flight) {
	if l := f.lane; l != nil {
		f.lane = nil
		l.flying -= len(f.calls)
		c.advance(l, time.Now())
	}
}

func (c *courier) advance(l *lane, now time.Time) {
	if l.expected > 0 && now.Before(l.deadline) {
		return
	}
	if l.expected = 0; l.alarm != nil {
		l.alarm.Stop()
		l.alarm = nil
	}
	if len(l.waiting) >= l.flying {
		c.flush(l)
	}
	if l.flying == 0 {
		delete(c.lanes, l.queue)
	}
}

func (c *courier) flush(l *lane) {
	wanted := l.waiting[:0]
	for _, one := range l.waiting {
		if one.waiting = false; !one.finished {
			wanted = append(wanted, one)
		}
	}
	l.waiting, l.bytes = nil, 0
	if len(wanted) > 0 {
		c.launch(wanted, l)
	}
}
