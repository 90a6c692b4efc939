package client

import (
	"time"

	"github.com/muster/muster/codec"
)

const (
	// lingerPerCall is about the core time that a caller needs to come back through HTTP.
	lingerPerCall = 50 * time.Microsecond
	maxLinger     = 2 * time.Millisecond
)

// batcher gathers one queue's joins and leaves into batches, since a commit costs far more than a join.
// They are held back until as many wait as are in flight, so a lone caller never is. The callers of a
// batch tend to call again at once, so the next batch also waits a moment for as many calls.
type batcher struct {
	queue    string
	inFlight int
	waiting  []*call
	bytes    int

	// expected is how many more calls are waited for, until the deadline.
	expected int
	deadline time.Time
	// timer meets the deadline if no call comes to notice it.
	timer *time.Timer
}

func (c *transport) enqueue(one *call, now time.Time) {
	b := c.batchers[one.queue]
	if b == nil {
		b = &batcher{queue: one.queue}
		c.batchers[one.queue] = b
	}
	size := len(one.data) + framingBytes
	if len(b.waiting) == codec.MaxBatch || b.bytes+size+framingBytes > codec.MaxBodyBytes {
		c.flush(b) // a full batch gains nothing by waiting
	}
	one.waiting = true
	b.waiting, b.bytes = append(b.waiting, one), b.bytes+size
	b.expected--
	c.advance(b, now)
}

// expectReturn has a batcher wait for the callers of a batch that has just been answered.
func (c *transport) expectReturn(p *pendingReply) {
	b := p.batcher
	if b == nil || len(p.calls)+len(b.waiting) == 1 {
		return
	}
	b.expected += len(p.calls)
	if b.timer != nil {
		return // a later deadline could hold a call without end
	}
	patience := min(time.Duration(len(p.calls))*lingerPerCall, maxLinger)
	b.deadline = time.Now().Add(patience)
	b.timer = time.AfterFunc(patience, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if b.timer != nil {
			c.advance(b, time.Now())
		}
	})
}

// release gives up a message's place in its batcher.
func (c *transport) release(p *pendingReply) {
	if b := p.batcher; b != nil {
		p.batcher = nil
		b.inFlight -= len(p.calls)
		c.advance(b, time.Now())
	}
}

func (c *transport) advance(b *batcher, now time.Time) {
	if b.expected > 0 && now.Before(b.deadline) {
		return
	}
	b.expected = 0
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
	if len(b.waiting) >= b.inFlight {
		c.flush(b)
	}
	if b.inFlight == 0 {
		delete(c.batchers, b.queue)
	}
}

func (c *transport) flush(b *batcher) {
	wanted := b.waiting[:0]
	for _, one := range b.waiting {
		one.waiting = false
		if !one.finished {
			wanted = append(wanted, one)
		}
	}
	b.waiting, b.bytes = nil, 0
	if len(wanted) > 0 {
		c.sendMessage(wanted, b)
	}
}
