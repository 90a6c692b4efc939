package client

import (
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

// framingBytes bounds what a batch adds around each item, and around them all.
const framingBytes = 32

var errNoResult = errors.New("it lacks a result")

// lane holds one queue's joins and leaves back until as many wait as are in flight. A lone caller is thus
// never held up, and a crowd settles into two halves: one is committed while the other's callers are woken.
type lane struct {
	queue   string
	flying  int
	waiting []*call
	bytes   int
}

func (c *courier) enqueue(one *call) {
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
	c.advance(l)
}

// release gives up a flight's place in its lane.
func (c *courier) release(f *flight) {
	if l := f.lane; l != nil {
		f.lane = nil
		l.flying -= len(f.calls)
		c.advance(l)
	}
}

func (c *courier) advance(l *lane) {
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

// encoded is a body that its caller has already encoded, and so measured.
type encoded []byte

func (e encoded) MarshalJSON() ([]byte, error)    { return e, nil }
func (e encoded) MarshalMsgpack() ([]byte, error) { return e, nil }

// encodedBatch is a [codec.Batch] of such bodies.
type encodedBatch struct {
	Requests []encodedItem `json:"requests" msgpack:"requests"`
}

type encodedItem struct {
	Join  *encoded `json:"join,omitzero" msgpack:"join,omitempty"`
	Leave *encoded `json:"leave,omitzero" msgpack:"leave,omitempty"`
}

func batchOf(calls []*call) *encodedBatch {
	items := make([]encodedItem, len(calls))
	for i, one := range calls {
		if one.op == codec.OpJoin {
			items[i].Join = (*encoded)(&one.data)
		} else {
			items[i].Leave = (*encoded)(&one.data)
		}
	}
	return &encodedBatch{items}
}

func (c *courier) deliverBatch(f *flight, msg *nats.Msg) {
	if err := refusalIn(msg); errors.Is(err, codec.Busy) {
		// A leave is served even in an overload, so it must not share the joins' fate.
		c.split(f.calls, err)
		return
	} else if err != nil {
		c.split(f.calls, errResend)
		return
	}
	reply := codec.BatchReply{Replies: make([]codec.BatchResult, 0, len(f.calls))}
	if err := codec.Unmarshal(msg.Data, &reply); err != nil {
		f.fail(unreadable(err))
		return
	}
	for i, one := range f.calls {
		switch {
		case i >= len(reply.Replies) || reply.Replies[i] == codec.BatchResult{}:
			one.deliver(outcome{err: unreadable(errNoResult)})
		case reply.Replies[i].Error != nil && reply.Replies[i].Error.Code == codec.TooLarge:
			c.split(f.calls[i:i+1], errResend) // the batch's reply had no room for it
		case reply.Replies[i].Error != nil:
			one.deliver(outcome{err: reply.Replies[i].Error})
		default:
			one.deliver(outcome{state: reply.Replies[i].Result})
		}
	}
}

// split has calls that were refused in a batch go alone, except for joins that met a busy service.
func (c *courier) split(calls []*call, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range calls {
		one.batchable = one.op == codec.OpJoin && errors.Is(err, codec.Busy)
		one.deliver(outcome{err: err})
	}
}
