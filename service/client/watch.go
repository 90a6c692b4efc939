package client

import (
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

// Followers also ask unprompted, for a fresh ETA and in case an event was missed.
// However many they are, together they ask about a thousand times a second at most.
const (
	shortestPoll = 2 * time.Second
	pollSpacing  = time.Millisecond
)

// watchers shares one set of subscriptions for each queue among all who follow its tickets.
type watchers struct {
	mu        sync.Mutex
	byQueue   map[string]*watcher
	followers int
}

type watcher struct {
	// listeners holds the followers by the id of their ticket, and of their match.
	listeners map[string][]*listener
	stop      func()
}

// listener gets a hint whenever an event may concern a ticket.
type listener struct {
	client               *Client
	queue, ticket, match string
	hints                chan struct{}
}

func newListener(c *Client, ticket string) *listener {
	return &listener{client: c, ticket: ticket, hints: make(chan struct{}, 1)}
}

func (w *watchers) pollEvery() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(shortestPoll, time.Duration(w.followers)*pollSpacing)
}

func (l *listener) hint() {
	select {
	case l.hints <- struct{}{}:
	default:
	}
}

// listenTo listens for the ticket in a queue, and for its match, whose match.dissolved names no ticket.
func (l *listener) listenTo(queue, match string) error {
	if queue == l.queue && match == l.match {
		return nil
	}
	all := &l.client.watchers
	all.mu.Lock()
	defer all.mu.Unlock()
	if queue != l.queue {
		w, err := l.client.watcherOf(queue)
		if err != nil {
			return err
		}
		if l.queue != "" {
			l.hint() // its events were not heard until now
			l.detach()
		}
		l.queue, l.match = queue, ""
		w.listeners[l.ticket] = append(w.listeners[l.ticket], l)
		all.followers++
	}
	w := all.byQueue[queue]
	w.forget(l.match, l)
	l.match = match
	if match != "" {
		w.listeners[match] = append(w.listeners[match], l)
		l.hint() // it may have been dissolved already
	}
	return nil
}

func (l *listener) close() {
	l.client.watchers.mu.Lock()
	defer l.client.watchers.mu.Unlock()
	if l.queue != "" {
		l.detach()
	}
}

func (l *listener) detach() {
	all := &l.client.watchers
	all.followers--
	w := all.byQueue[l.queue]
	w.forget(l.ticket, l)
	w.forget(l.match, l)
	if len(w.listeners) == 0 {
		w.stop()
		delete(all.byQueue, l.queue)
	}
}

func (w *watcher) forget(id string, gone *listener) {
	w.listeners[id] = slices.DeleteFunc(w.listeners[id], func(l *listener) bool { return l == gone })
	if len(w.listeners[id]) == 0 {
		delete(w.listeners, id)
	}
}

// watcherOf needs the watchers' lock.
func (c *Client) watcherOf(queue string) (*watcher, error) {
	all := &c.watchers
	if w := all.byQueue[queue]; w != nil {
		return w, nil
	}
	messages, unsubscribe, err := c.listen(c.hintSubjects(queue))
	if err != nil {
		return nil, err
	}
	stopped := make(chan struct{})
	w := &watcher{listeners: map[string][]*listener{}, stop: func() { unsubscribe(); close(stopped) }}
	go func() {
		for {
			select {
			case <-stopped:
				return
			case msg := <-messages:
				all.hint(w, c.idsIn(msg))
			}
		}
	}()
	if all.byQueue == nil {
		all.byQueue = map[string]*watcher{}
	}
	all.byQueue[queue] = w
	return w, nil
}

func (w *watchers) hint(queue *watcher, ids []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range ids {
		for _, l := range queue.listeners[id] {
			l.hint()
		}
	}
}

func (c *Client) hintSubjects(queue string) []string {
	prefix := c.options.Prefix
	if c.options.Player != "" {
		return []string{prefix.Notify(c.options.Player)}
	}
	return []string{prefix.Event("match.*", queue), prefix.Event(codec.TicketLeft, queue), prefix.Event(codec.TicketExpired, queue)}
}

// idsIn returns the tickets and the match that an event or a notification names.
func (c *Client) idsIn(msg *nats.Msg) []string {
	if c.options.Player != "" {
		var state codec.TicketState
		_ = codec.Unmarshal(msg.Data, &state) // what cannot be read names no ticket
		return []string{state.Ticket}
	}
	switch event, _ := codec.DecodeEvent(msg.Subject, msg.Data); event := event.(type) {
	case *codec.TicketEvent:
		return []string{event.Ticket}
	case *codec.MatchEvent:
		ids := []string{event.ID}
		for _, team := range event.Teams {
			for _, seat := range team.Players {
				ids = append(ids, seat.Ticket)
			}
		}
		return ids
	}
	return nil
}
