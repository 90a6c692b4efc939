package longpoll

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
)

const (
	// DefaultLimit is how many calls a hub holds unless it is told otherwise.
	DefaultLimit = 20_000
	eventBacklog = 4096
	// checkEvery is how often the stream is asked whether it has events that were not heard.
	checkEvery    = time.Second
	closePatience = time.Second
)

// Hub shares one subscription to the stored events among all held calls. It subscribes for the first of them.
type Hub struct {
	client *client.Client
	prefix codec.Prefix
	limit  int
	start  func() error
	closed context.Context
	close  context.CancelFunc
	// detached counts the calls that are past their first look.
	detached atomic.Int64

	mu sync.Mutex
	// polls holds each call under each of its ids.
	polls map[string][]*poll
	held  int
}

// poll is one held call.
type poll struct {
	Call
	// ids are what events may call its ticket by: the id that it asked about, and those of the ticket and its match.
	ids      []string
	byTicket bool
	terms    terms
	alarm    alarm
}

// NewHub makes a hub that holds up to limit calls, or [DefaultLimit] if that is zero.
func NewHub(c *client.Client, prefix codec.Prefix, limit int) *Hub {
	h := &Hub{client: c, prefix: prefix, limit: cmp.Or(limit, DefaultLimit), polls: map[string][]*poll{}}
	h.start = sync.OnceValue(h.subscribe)
	h.closed, h.close = context.WithCancel(context.Background())
	return h
}

// Close answers each held call with what it last knew, so that its caller moves on to another process.
func (h *Hub) Close() {
	h.close()
	h.hintAll()
	for started := time.Now(); h.Held() > 0 && time.Since(started) < closePatience; {
		time.Sleep(time.Millisecond)
	}
}

// Held counts the calls that are held now.
func (h *Hub) Held() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.held
}

// Detached counts the connections that held calls have taken from the server.
func (h *Hub) Detached() int64 { return h.detached.Load() }

func (h *Hub) open(p *poll, id string) error {
	if err := h.start(); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed.Err() != nil {
		return codec.Errorf(codec.Busy, "the process is stopping")
	}
	if h.held >= h.limit {
		return codec.Errorf(codec.Busy, "this listener holds its limit of %d long polls (--max-long-polls); try again later", h.limit)
	}
	h.held++
	h.index(p, id, p.terms.match)
	return nil
}

// index has a call hear of the events that name these ids, and reports whether any is new to it. It needs h.mu.
func (h *Hub) index(p *poll, ids ...string) (added bool) {
	for _, id := range ids {
		if id != "" && !slices.Contains(p.ids, id) {
			p.ids, h.polls[id], added = append(p.ids, id), append(h.polls[id], p), true
		}
	}
	return added
}

// follow has a call hear of its match too, since match.dissolved names no ticket, and of a ticket whose id is not the
// one that was asked for. It reports whether either is new to the call.
func (h *Hub) follow(p *poll, now progress) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	p.terms.match = cmp.Or(p.terms.match, now.match)
	if p.byTicket {
		return h.index(p, now.match, now.ticket)
	}
	return h.index(p, now.match)
}

func (h *Hub) release(p *poll) {
	p.finish()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.held--
	for _, id := range p.ids {
		h.polls[id] = slices.DeleteFunc(h.polls[id], func(other *poll) bool { return other == p })
		if len(h.polls[id]) == 0 {
			delete(h.polls, id)
		}
	}
}

func (h *Hub) subscribe() error {
	js, err := h.client.JetStream()
	if err != nil {
		return err
	}
	messages := make(chan *nats.Msg, eventBacklog)
	for _, name := range codec.EventNames() {
		if !name.Stored() {
			continue
		}
		subscription, err := js.Conn().ChanSubscribe(h.prefix.Event(name, "*"), messages)
		if err != nil {
			return err
		}
		context.AfterFunc(h.closed, func() { _ = subscription.Unsubscribe() }) // fails only if it is gone already
	}
	heard := h.lastStored(js)
	stored := make(chan uint64)
	go h.watchStream(js, stored)
	go h.listen(messages, heard, stored)
	return nil
}

// listen hints at the calls that each event names. Events are missed in a reconnect, an election or a
// burst, which their numbers show: then any call may have news, and all of them ask again.
func (h *Hub) listen(messages <-chan *nats.Msg, heard uint64, stored <-chan uint64) {
	for due := heard; ; {
		select {
		case msg := <-messages:
			sequence, _ := strconv.ParseUint(msg.Header.Get("Nats-Sequence"), 10, 64)
			if sequence > heard+1 {
				h.hintAll()
			}
			heard = cmp.Or(sequence, heard)
			h.hintNamed(msg)
		case last, open := <-stored:
			if !open {
				return
			}
			if heard < min(due, last) { // due has had since the check before to arrive
				h.hintAll()
				heard = min(due, last)
			}
			due = last
		}
	}
}

// watchStream reports the number of the last stored event while calls are held.
func (h *Hub) watchStream(js jetstream.JetStream, stored chan<- uint64) {
	defer close(stored)
	for !js.Conn().IsClosed() {
		select {
		case <-h.closed.Done():
			return
		case <-time.After(checkEvery):
		}
		if h.Held() > 0 {
			stored <- h.lastStored(js)
		}
	}
}

// lastStored returns zero while the stream is out of reach.
func (h *Hub) lastStored(js jetstream.JetStream) uint64 {
	ctx, cancel := context.WithTimeout(h.closed, checkEvery)
	defer cancel()
	stream, err := js.Stream(ctx, h.prefix.EventStream())
	if err != nil {
		return 0
	}
	return stream.CachedInfo().State.LastSeq
}

func (h *Hub) hintAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, polls := range h.polls {
		for _, p := range polls {
			p.alarm.ring()
		}
	}
}

// hintNamed passes over the calls to which the event is no news, such as another player's answer to their ready check.
func (h *Hub) hintNamed(msg *nats.Msg) {
	if h.Held() == 0 {
		return
	}
	ids, now := idsIn(msg)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range ids {
		for _, p := range h.polls[id] {
			if p.terms.isNews(now) {
				p.alarm.ring()
			}
		}
	}
}

// idsIn returns the tickets, players and match that an event names, and how far they have come.
func idsIn(msg *nats.Msg) (ids []string, now progress) {
	switch event, _ := codec.DecodeEvent(msg.Subject, msg.Data); event := event.(type) { // what cannot be read names nobody
	case *codec.TicketEvent:
		return append(event.Players, event.Ticket), progress{}
	case *codec.MatchEvent:
		ids = []string{event.ID}
		for _, team := range event.Teams {
			for _, seat := range team.Players {
				ids = append(ids, seat.Ticket, seat.ID)
			}
		}
		return ids, progressOfMatch(&event.Match)
	}
	return nil, progress{}
}
