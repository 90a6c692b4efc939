package service

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/registry"
	"github.com/muster/muster/service/state"
)

const (
	// intakeCapacity lets requests pile up behind a long tick. The client library drops what does not fit.
	intakeCapacity = 1 << 17
	anyQueue       = "*"
	// maxReplyBytes keeps a reply inside the protocol line that a server accepts; past it the connection is closed.
	maxReplyBytes = 1024
)

// intake feeds all of a shard's requests into one channel, which keeps each connection's order.
type intake struct {
	*Service
	requests chan *nats.Msg
	// group makes overlapping subscriptions deliver a request once. No other process shares it.
	group         string
	subscriptions map[string]*nats.Subscription
	claims        registry.Claims
	decoder       codec.Decoder
	// fetched gives reads that only fill the cache a use, so that they are not compiled away.
	fetched byte
}

func (s *Service) newIntake() *intake {
	return &intake{
		Service: s, requests: make(chan *nats.Msg, intakeCapacity),
		group: "muster-" + rand.Text(), subscriptions: map[string]*nats.Subscription{},
	}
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
		if wanted[queue] = !in.isForeign(claims, queue); !wanted[queue] {
			wanted[anyQueue] = false
		}
	}
	if wanted[anyQueue] { // the server would draw lots between two subscriptions for each request
		wanted = map[string]bool{anyQueue: true}
	}
	for queue, isWanted := range wanted {
		if isWanted && in.subscriptions[queue] == nil {
			subscription, err := in.nc.ChanQueueSubscribe(in.options.Prefix.Request(queue, ">"), in.group, in.requests)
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

func (in *intake) close() { in.drop(func(string) bool { return true }) }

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

// fetch brings messages into this core's cache. In a tight loop the processor waits for many reads at once.
func (in *intake) fetch(messages []*nats.Msg) {
	last := func(text string) byte { return text[len(text)-1] }
	sum := byte(0)
	for _, msg := range messages {
		sum += byte(len(msg.Subject) + len(msg.Data))
	}
	for _, msg := range messages {
		if sum += last(msg.Subject); len(msg.Data) > 0 && msg.Reply != "" {
			sum += msg.Data[0] + msg.Data[len(msg.Data)-1] + last(msg.Reply)
		}
	}
	in.fetched = sum
}

// read decodes a message, unless it is for another shard or nobody could be told its outcome.
// The body is valid until the decoder is reused.
func (in *intake) read(msg *nats.Msg) (r request, isOurs bool) {
	route := in.options.Prefix.Route(msg.Subject)
	r.caller = caller{msg.Reply, codec.FormatOf(msg.Data)}
	r.Request, r.refusal = in.decoder.Request(route, msg.Data)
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
	in.metrics.flush(in.claims)
	out := in.newOutgoing()
	if r.reply == "" {
		out.addEvent(state.Rejection(r.Request, busy, now))
	} else {
		out.addReply(r.caller, nil, busy)
	}
	out.send()
}

func busyBecause(cause error) *codec.Error {
	busy := codec.Errorf(codec.Busy, "nothing can be stored for now, so send the same request again later: %v", cause)
	busy.Outage = true
	return busy
}

// refuseRequests answers every request with busy until the returned function is called.
func (s *Service) refuseRequests(cause error) (stop func()) {
	in, stopping, stopped := s.newIntake(), make(chan struct{}), make(chan struct{})
	if err := in.listen(s.served()); err != nil && !errors.Is(err, nats.ErrConnectionClosed) {
		s.log.Warn("cannot listen for requests", "cause", err)
	}
	go func() {
		defer close(stopped)
		for {
			select {
			case msg := <-in.requests:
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
