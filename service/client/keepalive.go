package client

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

const (
	// callsPerTTL leaves room for a call or two to be slow.
	callsPerTTL = 3
	// requeueWindow is how long a matched ticket is remembered, in case it must wait again.
	requeueWindow = 10 * time.Minute
)

// keepAlives holds the tickets that the client keeps alive in queues with ticket_ttl.
type keepAlives struct {
	mu      sync.Mutex
	tickets map[ticketKey]*keptTicket
	// matched holds the tickets that a requeue would wake, by the id that its event names.
	matched  map[string][]*keptTicket
	requeues *nats.Subscription
}

type ticketKey struct{ queue, id string }

type keptTicket struct {
	ticketKey
	ttl      time.Duration
	lastLive time.Time
	timer    *time.Timer
	// wakeID is its key in matched. woken says that an event came while its status was being asked for.
	wakeID string
	woken  bool
}

// keepAlive calls status for a ticket often enough for its queue's ticket_ttl, while it may still wait.
func (c *Client) keepAlive(joined *codec.TicketState) {
	k := &c.keepAlives
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.tickets == nil {
		k.tickets, k.matched = map[ticketKey]*keptTicket{}, map[string][]*keptTicket{}
		subject := c.options.Prefix.Event(codec.MatchDissolved, AllQueues)
		if c.options.Player != "" {
			subject = c.options.Prefix.Notify(c.options.Player)
		}
		// This fails only on a closed connection, which keeps nothing alive anyway.
		k.requeues, _ = c.nc.Subscribe(subject, func(msg *nats.Msg) { k.wake(c.idsIn(msg)) })
	}
	key := ticketKey{joined.Queue, joined.Ticket}
	if k.tickets[key] != nil {
		return
	}
	t := &keptTicket{ticketKey: key, ttl: milliseconds(joined.TTLMS), lastLive: time.Now()}
	t.timer = time.AfterFunc(jittered(t.ttl/callsPerTTL), func() { c.refresh(t) })
	k.tickets[t.ticketKey] = t
}

func (c *Client) refresh(t *keptTicket) {
	state, err := c.Status(c.open, t.queue, codec.Status{Ticket: t.id})
	k := &c.keepAlives
	k.mu.Lock()
	defer k.mu.Unlock()
	pause, wakeID := t.ttl/callsPerTTL, ""
	switch sinceLive := time.Since(t.lastLive); {
	case isOutage(err):
	case err == nil && state.TTLMS > 0:
		t.ttl, t.lastLive = milliseconds(state.TTLMS), time.Now()
		pause = t.ttl / callsPerTTL
	case err == nil && state.State == codec.Matched && sinceLive < requeueWindow:
		// A requeue's event wakes it, so the calls grow rarer. Only the first for a match must come soon: it may have missed that event.
		wakeID = matchID(*state)
		if c.options.Player != "" {
			wakeID = t.id
		}
		if wakeID == t.wakeID && !t.woken {
			pause = max(pause, sinceLive)
		}
	default:
		k.index(t, "")
		delete(k.tickets, t.ticketKey)
		return
	}
	k.index(t, wakeID)
	t.woken = false
	t.timer.Reset(jittered(pause))
}

func (k *keepAlives) index(t *keptTicket, wakeID string) {
	k.matched[t.wakeID] = slices.DeleteFunc(k.matched[t.wakeID], func(other *keptTicket) bool { return other == t })
	if len(k.matched[t.wakeID]) == 0 {
		delete(k.matched, t.wakeID)
	}
	t.wakeID = wakeID
	if wakeID != "" {
		k.matched[wakeID] = append(k.matched[wakeID], t)
	}
}

func (k *keepAlives) wake(ids []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, id := range ids {
		for _, t := range k.matched[id] {
			t.woken = true
			if t.timer.Stop() {
				t.timer.Reset(0)
			}
		}
	}
}

func (k *keepAlives) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	_ = k.requeues.Unsubscribe() // fails only if there is none
	for _, t := range k.tickets {
		t.timer.Stop()
	}
}

// isOutage reports whether a call failed for a cause that may pass.
func isOutage(err error) bool {
	return errors.Is(err, ErrNotServed) || errors.Is(err, ErrNoReply) || errors.Is(err, codec.Busy)
}
