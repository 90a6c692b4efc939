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
	client *Client
	topics []topic
	hints  chan struct{}
}

// topic is the events of one queue that name a ticket or a match.
type topic struct{ queue, id string }

// topicsOf covers every queue that may match a ticket, and its match, whose match.dissolved names no ticket.
func topicsOf(state *codec.TicketState) []topic {
	topics := []topic{{state.Queue, state.Ticket}}
	for _, queue := range state.Queues {
		if queue != state.Queue {
			topics = append(topics, topic{queue, state.Ticket})
		}
	}
	if state.Match != nil && state.Match.ID != state.Ticket {
		topics = append(topics, topic{state.Match.Queue, state.Match.ID})
	}
	return topics
}

func newListener(c *Client) *listener {
	c.watchers.mu.Lock()
	defer c.watchers.mu.Unlock()
	c.watchers.followers++
	return &listener{client: c, hints: make(chan struct{}, 1)}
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

// listenTo replaces the listener's topics.
func (l *listener) listenTo(topics ...topic) error {
	all := &l.client.watchers
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, t := range topics {
		if slices.Contains(l.topics, t) {
			continue
		}
		w, err := l.client.watcherOf(t.queue)
		if err != nil {
			return err
		}
		if len(l.topics) > 0 {
			l.hint() // an event may have passed since the ticket's state was read
		}
		w.listeners[t.id], l.topics = append(w.listeners[t.id], l), append(l.topics, t)
	}
	for _, t := range l.topics {
		if !slices.Contains(topics, t) {
			all.forget(t, l)
		}
	}
	l.topics = topics
	return nil
}

func (l *listener) close() {
	all := &l.client.watchers
	all.mu.Lock()
	defer all.mu.Unlock()
	all.followers--
	for _, t := range l.topics {
		all.forget(t, l)
	}
}

func (w *watchers) forget(t topic, gone *listener) {
	queue := w.byQueue[t.queue]
	queue.listeners[t.id] = slices.DeleteFunc(queue.listeners[t.id], func(l *listener) bool { return l == gone })
	if len(queue.listeners[t.id]) == 0 {
		delete(queue.listeners, t.id)
	}
	if len(queue.listeners) == 0 {
		queue.stop()
		delete(w.byQueue, t.queue)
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
