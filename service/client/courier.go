package client

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

// maxHeardFrom bounds the queues that are remembered, since a gateway's callers can make up any number.
const maxHeardFrom = 1 << 14

// call is one request, through all its copies.
type call struct {
	queue    string
	op       codec.Op
	player   string // if set, it goes on that player's subject
	data     []byte
	outcomes chan outcome
	// copies counts the times that its caller has sent it.
	copies int

	// The courier's lock guards the rest.
	batchable bool
	waiting   bool // in its lane, for the next batch
	finished  bool
	flights   []*flight
}

// outcome is what one copy of a call got: an error, a batch's ticket state or an encoded reply.
type outcome struct {
	err   error
	state *codec.TicketState
	data  []byte
	// doubtful is set on a final error if another copy may have taken effect.
	doubtful bool
}

var spareCalls = sync.Pool{New: func() any { return &call{outcomes: make(chan outcome, 1)} }}

func newCall(queue string, op codec.Op, player string) *call {
	one := spareCalls.Get().(*call)
	one.queue, one.op, one.player = queue, op, player
	one.batchable = player == "" && (op == codec.OpJoin || op == codec.OpLeave)
	return one
}

// recycle is only for a call whose one copy has been answered: nothing else can still deliver to it.
func (c *call) recycle() {
	clear(c.flights)
	*c = call{data: c.data[:0], outcomes: c.outcomes, flights: c.flights[:0]}
	spareCalls.Put(c)
}

// deliver drops the outcome if another is still unread. Should that one not be final, the call is sent again.
func (c *call) deliver(result outcome) {
	select {
	case c.outcomes <- result:
	default:
	}
}

// flight is one message that awaits its reply: a lone call, or a batch.
type flight struct {
	id    uint64
	calls []*call
	// unfinished counts the calls that still want the reply.
	unfinished int
	// lane is set while the flight holds back the lane's next batch.
	lane *lane
	// overdue frees that place, and tells the calls, if the reply is slow.
	overdue *time.Timer
}

// courier carries calls to the service and replies back. It does not retry.
type courier struct {
	nc      *nats.Conn
	options Options
	inbox   string
	replies *nats.Subscription

	mu        sync.Mutex
	lastID    uint64
	flights   map[uint64]*flight
	lanes     map[string]*lane
	heardFrom map[string]bool
	unbatched bool
	closed    bool
	buffer    []byte
}

func newCourier(nc *nats.Conn, options Options) (*courier, error) {
	c := &courier{
		nc: nc, options: options, inbox: nc.NewInbox() + ".",
		flights: map[uint64]*flight{}, lanes: map[string]*lane{}, heardFrom: map[string]bool{},
	}
	var err error
	c.replies, err = nc.Subscribe(c.inbox+"*", c.receive)
	return c, err
}

// close makes each call fail at its next copy.
func (c *courier) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	_ = c.replies.Unsubscribe() // fails only if it is gone already
}

func (c *courier) subject(one *call, op codec.Op) string {
	if one.player != "" {
		return c.options.Prefix.PlayerRequest(one.queue, op, one.player)
	}
	return c.options.Prefix.Request(one.queue, op)
}

func (c *courier) hasHeardFrom(queue string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.heardFrom[queue]
}

// stopBatching is for a NATS user who may join and leave, but not publish a batch.
func (c *courier) stopBatching() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unbatched = true
}

// send dispatches one copy of a call.
func (c *courier) send(one *call, now time.Time) {
	one.copies++
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case one.waiting:
	case one.batchable && !c.unbatched:
		c.enqueue(one, now)
	default:
		c.launch([]*call{one}, nil)
	}
}

// finish forgets a call. No copy of it leaves afterwards, so none can overtake the caller's next request.
func (c *courier) finish(one *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	one.finished = true
	for _, f := range one.flights {
		if f.unfinished--; f.unfinished == 0 {
			c.forget(f)
		}
	}
}

// launch publishes calls as one message. A flight that left takes a place in the lane, if there is one.
func (c *courier) launch(calls []*call, from *lane) {
	c.lastID++
	f := &flight{id: c.lastID, calls: calls, unfinished: len(calls), lane: from}
	if err := c.publish(f); err != nil {
		f.fail(err)
		return
	}
	c.flights[f.id] = f
	f.overdue = time.AfterFunc(firstResend, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.landed(f) {
			c.release(f)
			f.fail(errOverdue)
		}
	})
	for _, one := range calls {
		one.flights = append(slices.DeleteFunc(one.flights, c.landed), f)
	}
	if from != nil {
		from.flying += len(calls)
	}
}

func (c *courier) forget(f *flight) {
	delete(c.flights, f.id)
	f.overdue.Stop()
	c.release(f)
}

func (c *courier) landed(f *flight) bool { return c.flights[f.id] == nil }

func (c *courier) publish(f *flight) error {
	switch {
	case c.closed:
		return ErrClosed
	case c.nc.IsReconnecting():
		// The connection would keep the request, and send it even after the caller has given up.
		return nats.ErrDisconnected
	}
	first := f.calls[0]
	op, data := first.op, first.data
	if len(f.calls) > 1 {
		c.buffer = appendBatch(c.buffer[:0], c.options.Format, f.calls)
		op, data = codec.OpBatch, c.buffer
	}
	return c.nc.PublishRequest(c.subject(first, op), c.inbox+strconv.FormatUint(f.id, 10), data)
}

func (f *flight) fail(err error) {
	for _, one := range f.calls {
		one.deliver(outcome{err: err})
	}
}

func (c *courier) receive(msg *nats.Msg) {
	served := len(msg.Data) > 0 // the NATS server's "no responders" has no body
	id, _ := strconv.ParseUint(msg.Subject[len(c.inbox):], 10, 64)
	f := c.land(id, served)
	switch {
	case f == nil:
	case !served:
		f.fail(nats.ErrNoResponders)
	case len(f.calls) > 1:
		c.deliverBatch(f, msg)
	default:
		f.calls[0].deliver(outcome{data: msg.Data, err: refusalIn(msg)})
	}
}

// land returns the flight that a reply is for, or nil if nobody wants it any more.
func (c *courier) land(id uint64, served bool) *flight {
	c.mu.Lock()
	defer c.mu.Unlock()
	f := c.flights[id]
	if f == nil {
		return nil
	}
	if served {
		if len(c.heardFrom) < maxHeardFrom {
			c.heardFrom[f.calls[0].queue] = true
		}
		c.expectReturn(f)
	}
	c.forget(f)
	return f
}

func refusalIn(msg *nats.Msg) error {
	if msg.Header.Get(codec.ErrorCodeHeader) == "" {
		return nil
	}
	var refusal codec.Refusal
	if err := codec.Unmarshal(msg.Data, &refusal); err != nil {
		return unreadable(err)
	}
	if refusal.Error == nil {
		return unreadable(errNoResult)
	}
	return refusal.Error
}
