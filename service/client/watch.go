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
	// ears holds the followers by the id of their ticket, and of their match.
	ears map[string][]*ear
	stop func()
}

// ear gets a hint whenever an event may concern a ticket.
type ear struct {
	client               *Client
	queue, ticket, match string
	hints                chan struct{}
}

func newEar(c *Client, ticket string) *ear {
	return &ear{client: c, ticket: ticket, hints: make(chan struct{}, 1)}
}

func (w *watchers) pollEvery() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(shortestPoll, time.Duration(w.followers)*pollSpacing)
}

func (e *ear) hint() {
	select {
	case e.hints <- struct{}{}:
	default:
	}
}

// tune listens for the ticket in a queue, and for its match, whose match.dissolved names no ticket.
func (e *ear) tune(queue, match string) error {
	if queue == e.queue && match == e.match {
		return nil
	}
	all := &e.client.watchers
	all.mu.Lock()
	defer all.mu.Unlock()
	if queue != e.queue {
		w, err := e.client.watcherOf(queue)
		if err != nil {
			return err
		}
		if e.queue != "" {
			e.hint() // its events were not heard until now
			e.detach()
		}
		e.queue, e.match = queue, ""
		w.ears[e.ticket] = append(w.ears[e.ticket], e)
		all.followers++
	}
	w := all.byQueue[queue]
	w.forget(e.match, e)
	if e.match = match; match != "" {
		w.ears[match] = append(w.ears[match], e)
		e.hint() // it may have been dissolved already
	}
	return nil
}

func (e *ear) close() {
	e.client.watchers.mu.Lock()
	defer e.client.watchers.mu.Unlock()
	if e.queue != "" {
		e.detach()
	}
}

func (e *ear) detach() {
	all := &e.client.watchers
	all.followers--
	w := all.byQueue[e.queue]
	w.forget(e.ticket, e)
	w.forget(e.match, e)
	if len(w.ears) == 0 {
		w.stop()
		delete(all.byQueue, e.queue)
	}
}

func (w *watcher) forget(id string, gone *ear) {
	if w.ears[id] = slices.DeleteFunc(w.ears[id], func(e *ear) bool { return e == gone }); len(w.ears[id]) == 0 {
		delete(w.ears, id)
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
	w := &watcher{ears: map[string][]*ear{}, stop: func() { unsubscribe(); close(stopped) }}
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
		for _, e := range queue.ears[id] {
			e.hint()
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
