package client

import (
	"context"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

// AllQueues stands for every queue in [Client.Subscribe] and [Group].
const AllQueues = "*"

// eventBacklog is how many events may wait for a slow reader.
const eventBacklog = 16 << 10

// Subscribe delivers a queue's events in order, all of them or those named, until ctx ends or the
// client is closed. It is live: events are missed while the connection is down or the reader is far
// behind. [Client.Consume] misses none.
func (c *Client) Subscribe(ctx context.Context, queue string, names ...codec.EventName) (<-chan codec.Event, error) {
	if len(names) == 0 {
		names = codec.EventNames()
	}
	subjects, err := c.eventSubjects(queue, names)
	if err != nil {
		return nil, err
	}
	messages, unsubscribe, err := c.listen(subjects)
	if err != nil {
		return nil, err
	}
	if c.nc.IsConnected() {
		_ = c.nc.Flush() // so that no later event is missed; a reconnect subscribes again anyway
	}
	events := make(chan codec.Event)
	go func() {
		defer close(events)
		defer unsubscribe()
		ctx, cancel := c.whileOpen(ctx)
		defer cancel()
		relay(ctx, messages, events)
	}()
	return events, nil
}

func relay(ctx context.Context, messages <-chan *nats.Msg, events chan<- codec.Event) {
	for {
		select {
		case <-ctx.Done():
			return
		case msg := <-messages:
			event, err := codec.DecodeEvent(msg.Subject, msg.Data)
			if err != nil {
				continue // not the service's
			}
			select {
			case <-ctx.Done():
			case events <- event:
			}
		}
	}
}

func (c *Client) whileOpen(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(c.open, cancel)
	return ctx, func() { stop(); cancel() }
}

// eventSubjects names each event. A wider filter would also catch requests, and so hide "no responders".
func (c *Client) eventSubjects(queue string, names []codec.EventName) ([]string, error) {
	if queue != AllQueues {
		if err := checkName("queue", queue); err != nil {
			return nil, err
		}
	}
	var subjects []string
	for _, name := range names {
		if name.NewEvent() == nil {
			return nil, codec.Errorf(codec.Invalid, "unknown event %.64q: use one of %v", name, codec.EventNames())
		}
		subjects = append(subjects, c.options.Prefix.Event(name, queue))
	}
	slices.Sort(subjects)
	return slices.Compact(subjects), nil
}

// listen feeds one channel from all the subjects, which keeps their messages in order.
func (c *Client) listen(subjects []string) (messages chan *nats.Msg, unsubscribe func(), err error) {
	messages = make(chan *nats.Msg, eventBacklog)
	var subscriptions []*nats.Subscription
	unsubscribe = func() {
		for _, subscription := range subscriptions {
			_ = subscription.Unsubscribe() // fails only if it is gone already
		}
	}
	for _, subject := range subjects {
		subscription, err := c.nc.ChanSubscribe(subject, messages)
		if err != nil {
			unsubscribe()
			return nil, nil, err
		}
		subscriptions = append(subscriptions, subscription)
	}
	return messages, unsubscribe, nil
}
