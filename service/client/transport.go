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

	// The transport's lock guards the rest.
	batchable bool
	waiting   bool // in its batcher, for the next batch
	finished  bool
	pending   []*pendingReply
}

// outcome is what one copy of a call got: an error, a batch's ticket state or an encoded reply.
type outcome struct {
	err   error
	state *codec.TicketState
	data  []byte
	// doubtful is set on a final error if another copy may have taken effect.
	doubtful bool
}

var callPool = sync.Pool{New: func() any { return &call{outcomes: make(chan outcome, 1)} }}

func newCall(queue string, op codec.Op, player string) *call {
	one := callPool.Get().(*call)
	one.queue, one.op, one.player = queue, op, player
	one.batchable = player == "" && (op == codec.OpJoin || op == codec.OpLeave)
	return one
}

// recycle is only for a call whose one copy has been answered: nothing else can still deliver to it.
func (c *call) recycle() {
	clear(c.pending)
	*c = call{data: c.data[:0], outcomes: c.outcomes, pending: c.pending[:0]}
	callPool.Put(c)
}

// deliver drops the outcome if another is still unread. Should that one not be final, the call is sent again.
func (c *call) deliver(result outcome) {
	select {
	case c.outcomes <- result:
	default:
	}
}

// pendingReply is one sent message that awaits its reply: a lone call, or a batch.
type pendingReply struct {
	id    uint64
	calls []*call
	// unfinished counts the calls that still want the reply.
	unfinished int
	// batcher is set while the message holds back the batcher's next batch.
	batcher *batcher
	// overdue frees that place, and tells the calls, if the reply is slow.
	overdue *time.Timer
}

// transport carries calls to the service and replies back. It does not retry.
type transport struct {
	nc      *nats.Conn
	options Options
	inbox   string
	replies *nats.Subscription

	mu        sync.Mutex
	lastID    uint64
	pending   map[uint64]*pendingReply
	batchers  map[string]*batcher
	heardFrom map[string]bool
	unbatched bool
	closed    bool
	buffer    []byte
}

func newTransport(nc *nats.Conn, options Options) (*transport, error) {
	c := &transport{
		nc: nc, options: options, inbox: nc.NewInbox() + ".",
		pending: map[uint64]*pendingReply{}, batchers: map[string]*batcher{}, heardFrom: map[string]bool{},
	}
	var err error
	c.replies, err = nc.Subscribe(c.inbox+"*", c.receive)
	return c, err
}

// close makes each call fail at its next copy.
func (c *transport) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	_ = c.replies.Unsubscribe() // fails only if it is gone already
}

func (c *transport) subject(one *call, op codec.Op) string {
	if one.player != "" {
		return c.options.Prefix.PlayerRequest(one.queue, op, codec.EscapePlayer(one.player))
	}
	return c.options.Prefix.Request(one.queue, op)
}

func (c *transport) hasHeardFrom(queue string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.heardFrom[queue]
}

// stopBatching is for a NATS user who may join and leave, but not publish a batch.
func (c *transport) stopBatching() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unbatched = true
}

// send dispatches one copy of a call.
func (c *transport) send(one *call, now time.Time) {
	one.copies++
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case one.waiting:
	case one.batchable && !c.unbatched:
		c.enqueue(one, now)
	default:
		c.sendMessage([]*call{one}, nil)
	}
}

// finish forgets a call. No copy of it leaves afterwards, so none can overtake the caller's next request.
func (c *transport) finish(one *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	one.finished = true
	for _, p := range one.pending {
		p.unfinished--
		if p.unfinished == 0 {
			c.forget(p)
		}
	}
}

// sendMessage publishes calls as one message. Once sent, it counts against the batcher, if there is one.
func (c *transport) sendMessage(calls []*call, from *batcher) {
	c.lastID++
	p := &pendingReply{id: c.lastID, calls: calls, unfinished: len(calls), batcher: from}
	if err := c.publish(p); err != nil {
		p.fail(err)
		return
	}
	c.pending[p.id] = p
	p.overdue = time.AfterFunc(firstResend, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.isForgotten(p) {
			c.release(p)
			p.fail(errOverdue)
		}
	})
	for _, one := range calls {
		one.pending = append(slices.DeleteFunc(one.pending, c.isForgotten), p)
	}
	if from != nil {
		from.inFlight += len(calls)
	}
}

func (c *transport) forget(p *pendingReply) {
	delete(c.pending, p.id)
	p.overdue.Stop()
	c.release(p)
}

func (c *transport) isForgotten(p *pendingReply) bool { return c.pending[p.id] == nil }

func (c *transport) publish(p *pendingReply) error {
	switch {
	case c.closed:
		return ErrClosed
	case c.nc.IsReconnecting():
		// The connection would keep the request, and send it even after the caller has given up.
		return nats.ErrDisconnected
	}
	first := p.calls[0]
	op, data := first.op, first.data
	if len(p.calls) > 1 {
		c.buffer = appendBatch(c.buffer[:0], c.options.Format, p.calls)
		op, data = codec.OpBatch, c.buffer
	}
	return c.nc.PublishRequest(c.subject(first, op), c.inbox+strconv.FormatUint(p.id, 10), data)
}

func (p *pendingReply) fail(err error) {
	for _, one := range p.calls {
		one.deliver(outcome{err: err})
	}
}

func (c *transport) receive(msg *nats.Msg) {
	served := len(msg.Data) > 0 // the NATS server's "no responders" has no body
	id, _ := strconv.ParseUint(msg.Subject[len(c.inbox):], 10, 64)
	p := c.takePending(id, served)
	switch {
	case p == nil:
	case !served:
		p.fail(nats.ErrNoResponders)
	case len(p.calls) > 1:
		c.deliverBatch(p, msg)
	default:
		p.calls[0].deliver(outcome{data: msg.Data, err: refusalIn(msg)})
	}
}

// takePending returns the message that a reply is for, or nil if nobody wants it any more.
func (c *transport) takePending(id uint64, served bool) *pendingReply {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pending[id]
	if p == nil {
		return nil
	}
	if served {
		if len(c.heardFrom) < maxHeardFrom {
			c.heardFrom[p.calls[0].queue] = true
		}
		c.expectReturn(p)
	}
	c.forget(p)
	return p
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
