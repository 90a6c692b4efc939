package service

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/registry"
	"github.com/muster/muster/service/state"
)

const (
	anyQueue = "*"
	// maxReplyBytes keeps a reply inside the protocol line that a server accepts; past it the connection is closed.
	maxReplyBytes = 1024
)

// intake feeds all of a shard's requests into one queue, which keeps each connection's order.
type intake struct {
	*Service
	*requestQueue
	closed chan struct{}
	// confirmed is when the latest append that succeeded began, as the time since the service started.
	confirmed atomic.Int64
	// group makes overlapping subscriptions deliver a request once. No other process shares it.
	group         string
	subscriptions map[string]*nats.Subscription
	claims        registry.Claims
	decoder       codec.Decoder
}

// openIntake starts an intake, which must be closed.
func (s *Service) openIntake() *intake {
	in := &intake{
		Service: s, requestQueue: newRequestQueue(), closed: make(chan struct{}),
		group: "muster-" + rand.Text(), subscriptions: map[string]*nats.Subscription{},
	}
	take := in.enqueue
	if s.options.PlayerTokens != nil {
		take = in.openTokenGate()
	}
	go in.requestQueue.run(s.nc, in.closed, take)
	return in
}

// listen subscribes to the shard's queues. The only shard of a system listens
// to every queue instead, so that it can tell a caller of a mistyped name.
func (in *intake) listen(cfg *config.Config, claims registry.Claims) error {
	in.claims = claims
	wanted := map[string]bool{anyQueue: true}
	for queue := range cfg.Queues {
		wanted[queue] = true
	}
	for queue := range claims {
		wanted[queue] = !in.isForeign(claims, queue)
		if !wanted[queue] {
			wanted[anyQueue] = false
		}
	}
	if wanted[anyQueue] { // the server would draw lots between two subscriptions for each request
		wanted = map[string]bool{anyQueue: true}
	}
	for queue, isWanted := range wanted {
		if isWanted && in.subscriptions[queue] == nil {
			subscription, err := in.nc.ChanQueueSubscribe(in.options.Prefix.Request(queue, ">"), in.group, in.arrivals)
			if err != nil {
				return err
			}
			in.subscriptions[queue] = subscription
		}
	}
	in.drop(func(queue string) bool { return !wanted[queue] })
	return nil
}

// drop ends subscriptions. What the server has already sent on them still arrives.
func (in *intake) drop(unwanted func(queue string) bool) {
	for queue, subscription := range in.subscriptions {
		if unwanted(queue) {
			_ = subscription.Drain() // fails only on a closed connection, which has no subscriptions
			delete(in.subscriptions, queue)
		}
	}
}

func (in *intake) unsubscribe() { in.drop(func(string) bool { return true }) }

func (in *intake) close() {
	in.unsubscribe()
	close(in.closed)
}

// caller is where and how a request is answered.
type caller struct {
	// reply is empty if the outcome is to be an event.
	reply  string
	format codec.Format
}

// request is a decoded message.
type request struct {
	codec.Request
	caller
	// refusal is set if the request cannot be carried out as it stands.
	refusal *codec.Error
}

// read decodes a message, unless it is for another shard or nobody could be told its outcome.
// The body is valid until the decoder is reused.
func (in *intake) read(msg *nats.Msg) (r request, isOurs bool) {
	route := in.options.Prefix.Route(msg.Subject)
	r.caller = caller{msg.Reply, codec.FormatOf(msg.Data)}
	r.Request, r.refusal = in.decoder.Request(route, msg.Data)
	if r.refusal == nil {
		r.refusal = in.checkUnsigned(r.Request)
	}
	r.PickedID = in.options.PlayerTokens != nil && r.Player != "" && msg.Header.Get(pickedIDHeader) != ""
	if !in.mayReplyTo(r.reply) {
		r.reply, r.refusal = "", codec.Errorf(codec.Invalid, "the reply subject must be an inbox, not %.64q", msg.Reply)
	}
	return r, !in.isForeign(in.claims, route.Queue) && (r.reply != "" || codec.IsName(route.Queue))
}

// ownTokens follow the prefix in the service's own subjects.
var ownTokens = []string{"queue", "journal", "outbox", "registry", "leader", "notify", "match", "ticket", "eta", "backfill"}

// mayReplyTo keeps a caller from using the service's permissions: NATS does not check a request's reply subject.
func (in *intake) mayReplyTo(subject string) bool {
	first, rest, _ := strings.Cut(subject, ".")
	if first == string(in.options.Prefix) {
		second, _, _ := strings.Cut(rest, ".")
		return !slices.Contains(ownTokens, second) && len(subject) <= maxReplyBytes
	}
	return !strings.HasPrefix(first, "$") && len(subject) <= maxReplyBytes
}

// refuse answers at once, without the journal: a busy promises nothing.
func (in *intake) refuse(r *request, busy *codec.Error, now int64) {
	in.metrics.count(in.claims, r.Request, nil, busy)
	out := in.newOutgoing()
	if r.reply == "" {
		out.addEvent(state.Rejection(r.Request, busy, now))
	} else {
		out.addReply(r.caller, nil, busy)
	}
	out.send()
}

// enqueue passes a message on to the loop, or sheds it.
func (in *intake) enqueue(msg *nats.Msg) {
	if in.add(msg) {
		return
	}
	if in.options.OnShed != nil {
		in.options.OnShed()
	}
	in.refuseUnread(msg, in.overloaded(errQueueFull))
}

// refuseUnread answers a message that will not reach the loop. It may be called from any goroutine.
func (in *intake) refuseUnread(msg *nats.Msg, refusal *codec.Error) {
	route, claims := in.options.Prefix.Route(msg.Subject), in.currentClaims()
	if in.isForeign(claims, route.Queue) {
		return
	}
	in.metrics.countUnread(claims, route, refusal)
	out := in.newOutgoing()
	switch {
	case msg.Reply != "" && in.mayReplyTo(msg.Reply):
		out.addReply(caller{msg.Reply, codec.FormatOf(msg.Data)}, nil, refusal)
	case refusal.Code != codec.Busy && codec.IsName(route.Queue): // under a flood, nothing more is decoded
		request, _ := codec.DecodeRequest(route, msg.Data) // only for the op and the ticket's id
		out.addEvent(state.Rejection(request, refusal, time.Now().UnixMilli()))
	}
	out.send()
}

var errQueueFull = errors.New("requests arrive faster than they can be read; try again later")

func (in *intake) overloaded(cause error) *codec.Error {
	busy := codec.Errorf(codec.Busy, "%v", cause)
	// After so long without an append this may be a deposed leader, whose successor has taken the request.
	confirmed := time.Duration(in.confirmed.Load())
	busy.Outage = confirmed == 0 || time.Since(in.started)-confirmed > silenceLimit
	return busy
}

func busyBecause(cause error) *codec.Error {
	busy := codec.Errorf(codec.Busy, "nothing can be stored for now, so send the same request again later: %v", cause)
	busy.Outage = true
	return busy
}

// refuseRequests answers every request with busy until the returned function is called.
func (s *Service) refuseRequests(cause error) (stop func()) {
	in, stopping, stopped := s.openIntake(), make(chan struct{}), make(chan struct{})
	if err := in.listen(s.served()); err != nil && !errors.Is(err, nats.ErrConnectionClosed) {
		s.log.Warn("cannot listen for requests", "cause", err)
	}
	go func() {
		defer close(stopped)
		for {
			select {
			case msg := <-in.requests:
				in.release(msg)
				if r, isOurs := in.read(msg); isOurs {
					in.refuse(&r, busyBecause(cause), time.Now().UnixMilli())
				}
				in.decoder.Reuse()
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		in.close()
		close(stopping)
		<-stopped
	}
}
