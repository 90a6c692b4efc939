// Package client calls a Muster service over NATS. It owns what every caller would otherwise
// write: ticket ids, safe retries, batching, waiting for a match and durable consumption.
//
// A restart or failover of the service shows only as a delay. A refusal is a [*codec.Error], so
// errors.Is(err, codec.AlreadyQueued) works. The client never changes the values it is given.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
)

// The errors of a call that got no reply. After any of them, as after the end of its context,
// the request may or may not have taken effect; it is safe to send again.
var (
	ErrNotServed = errors.New("no Muster service is serving the queue")
	ErrNoReply   = errors.New("the service did not reply")
	ErrClosed    = errors.New("the client is closed")
)

const (
	defaultPatience      = 20 * time.Second // outlasts the election after a NATS node dies
	defaultShortPatience = 3 * time.Second  // outlasts a standby's takeover
)

// Options configure a [Client]. The zero value suits a backend.
type Options struct {
	// Prefix is the service's --prefix, by default "mm".
	Prefix codec.Prefix
	// JetStreamDomain is the service's --js-domain. Only [Client.Consume] and [Client.JetStream] need it.
	JetStreamDomain string
	// Format is the encoding of requests, by default MessagePack.
	Format codec.Format
	// Player makes the client act only for that player, on the per-player subjects.
	Player string
	// Patience is how long a call is retried without a reply, by default 20 s.
	Patience time.Duration
	// ShortPatience, by default 3 s, is how long a call is retried when an outage is not the likely
	// cause: the service stays overloaded, or nobody on a lone NATS server
	// serves a queue that this client has never heard from.
	ShortPatience time.Duration
}

// Client is safe for concurrent use. Share one: concurrent joins and leaves travel together.
type Client struct {
	nc      *nats.Conn
	options Options
	// open ends when the client is closed.
	open       context.Context
	close      context.CancelFunc
	transport  *transport
	watchers   watchers
	keepAlives keepAlives
}

// New makes a client on nc, which should reconnect for ever: see [nats.MaxReconnects].
func New(nc *nats.Conn, options Options) (*Client, error) {
	options.Prefix = cmp.Or(options.Prefix, codec.DefaultPrefix)
	options.Patience = cmp.Or(options.Patience, defaultPatience)
	options.ShortPatience = min(cmp.Or(options.ShortPatience, defaultShortPatience), options.Patience)
	if err := checkName("prefix", string(options.Prefix)); err != nil {
		return nil, err
	}
	if options.Player != "" {
		if err := checkName("player", options.Player); err != nil {
			return nil, err
		}
	}
	transport, err := newTransport(nc, options)
	if err != nil {
		return nil, err
	}
	c := &Client{nc: nc, options: options, transport: transport}
	c.open, c.close = context.WithCancel(context.Background())
	return c, nil
}

// Close ends the calls in progress and stops keeping tickets alive. It leaves the connection open.
func (c *Client) Close() {
	c.close()
	c.transport.close()
	c.keepAlives.close()
}

func checkName(field, name string) error {
	if !codec.IsName(name) {
		return codec.Errorf(codec.Invalid, "%s: %.80q must match %s", field, name, codec.NamePattern)
	}
	return nil
}

// Do sends any request, with retries, and returns the reply of the type that the body's comment names.
// Unlike [Client.Join] it keeps no ticket alive, which suits a gateway that relays for others.
func (c *Client) Do(ctx context.Context, queue string, body codec.Body) (codec.Reply, error) {
	if err := checkName("queue", queue); err != nil {
		return nil, err
	}
	// On a player's subject the service fills in the player first, so only it can judge the body.
	if c.options.Player == "" {
		if err := body.Validate(); err != nil {
			return nil, err
		}
	}
	body, err := c.repeatable(ctx, queue, body)
	if err != nil {
		return nil, err
	}
	call := newCall(queue, body.Op(), c.options.Player)
	call.data, err = c.options.Format.Append(call.data, body)
	if err != nil {
		return nil, codec.Errorf(codec.Invalid, "body: %v", err)
	}
	if len(call.data) > codec.MaxBodyBytes {
		return nil, codec.Errorf(codec.TooLarge, "the body has %d bytes; the limit is %d", len(call.data), codec.MaxBodyBytes)
	}
	result := c.sendWithRetries(ctx, call)
	switch join, isJoin := body.(*codec.Join); {
	case result.err != nil && result.doubtful && isJoin:
		return c.confirm(ctx, queue, join.Ticket, result.err)
	case result.err != nil:
		return nil, result.err
	case result.state != nil:
		return result.state, nil
	}
	reply := newReply(body)
	if err := codec.Unmarshal(result.data, reply); err != nil {
		return nil, unreadable(err)
	}
	return reply, nil
}

// DoFor is [Client.Do] on a player's own subject, for a gateway that relays for many players.
func (c *Client) DoFor(ctx context.Context, player, queue string, body codec.Body) (codec.Reply, error) {
	if err := codec.CheckPlayerID("player", player); err != nil {
		return nil, err
	}
	acting := Client{nc: c.nc, options: c.options, open: c.open, transport: c.transport}
	acting.options.Player = player
	return acting.Do(ctx, queue, body)
}

// unreadable hides the cause's code, which would pass for a refusal of the request.
func unreadable(cause error) error {
	return fmt.Errorf("the reply is not from a Muster service: %s", cause.Error())
}

func newReply(body codec.Body) codec.Reply {
	switch body := body.(type) {
	case *codec.Status:
		if body.Match != "" {
			return new(codec.Match)
		}
	case *codec.Swap, *codec.Assign, *codec.Requeue:
		return new(codec.Match)
	case *codec.Remove:
		return new(codec.Removal)
	case *codec.ETA:
		return new(codec.Estimate)
	case *codec.Stats, *codec.SetState:
		return new(codec.Counts)
	case *codec.Backfill:
		return new(codec.Game)
	case *codec.Batch:
		return new(codec.BatchReply)
	case *codec.Inspect:
		return new(codec.Listing)
	}
	return new(codec.TicketState)
}
