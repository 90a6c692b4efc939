package client

import (
	"context"
	"time"

	"github.com/muster/muster/codec"
)

func do[R codec.Reply](ctx context.Context, c *Client, queue string, body codec.Body) (R, error) {
	reply, err := c.Do(ctx, queue, body)
	typed, _ := reply.(R)
	return typed, err
}

// Join puts a ticket in the queue, under a new id if it has none.
// In a queue with ticket_ttl the client keeps the ticket alive until it ends or the client is closed.
func (c *Client) Join(ctx context.Context, queue string, ticket codec.Join) (*codec.TicketState, error) {
	// A player hears no events, so Follow depends on the notifications.
	ticket.Notify = ticket.Notify || c.options.Player != ""
	state, err := do[*codec.TicketState](ctx, c, queue, &ticket)
	if err == nil && state.TTLMS > 0 {
		c.keepAlive(state)
	}
	return state, err
}

// Leave ends a ticket, named by its id or by any of its players.
func (c *Client) Leave(ctx context.Context, queue string, target codec.Leave) (*codec.TicketState, error) {
	return do[*codec.TicketState](ctx, c, queue, &target)
}

// Status looks up a ticket, by its id or by a player, in the whole shard that serves the queue.
func (c *Client) Status(ctx context.Context, queue string, target codec.Status) (*codec.TicketState, error) {
	if target.Match != "" {
		return nil, codec.Errorf(codec.Invalid, "match: Status takes a ticket or a player; call Match for a match")
	}
	return do[*codec.TicketState](ctx, c, queue, &target)
}

// Match looks up a match by its id.
func (c *Client) Match(ctx context.Context, queue, id string) (*codec.Match, error) {
	if err := checkName("match", id); err != nil {
		return nil, err
	}
	return do[*codec.Match](ctx, c, queue, &codec.Status{Match: id})
}

// Remove takes a waiting ticket out, or releases matched players to queue again.
func (c *Client) Remove(ctx context.Context, queue string, target codec.Remove) (*codec.Removal, error) {
	return do[*codec.Removal](ctx, c, queue, &target)
}

// ETA says how long a rating or a ticket would wait, without joining.
func (c *Client) ETA(ctx context.Context, queue string, ask codec.ETA) (time.Duration, error) {
	estimate, err := c.Estimate(ctx, queue, ask)
	if err != nil {
		return 0, err
	}
	return milliseconds(estimate.ETAMS), nil
}

// Estimate is [Client.ETA] with the high end of the range too.
func (c *Client) Estimate(ctx context.Context, queue string, ask codec.ETA) (*codec.Estimate, error) {
	return do[*codec.Estimate](ctx, c, queue, &ask)
}

// Stats returns the queue's counts.
func (c *Client) Stats(ctx context.Context, queue string) (*codec.Counts, error) {
	return do[*codec.Counts](ctx, c, queue, &codec.Stats{})
}

// SetState opens, pauses or drains the queue, and returns its counts.
func (c *Client) SetState(ctx context.Context, queue string, state codec.SetState) (*codec.Counts, error) {
	return do[*codec.Counts](ctx, c, queue, &state)
}

// Swap exchanges two teammates' roles, once however often it is retried.
func (c *Client) Swap(ctx context.Context, queue string, swap codec.Swap) (*codec.Match, error) {
	return do[*codec.Match](ctx, c, queue, &swap)
}

// Accept is a player's yes to a proposed match.
func (c *Client) Accept(ctx context.Context, queue string, answer codec.Accept) (*codec.TicketState, error) {
	return do[*codec.TicketState](ctx, c, queue, &answer)
}

// Decline is a player's no to a proposed match. It ends their ticket.
func (c *Client) Decline(ctx context.Context, queue string, answer codec.Decline) (*codec.TicketState, error) {
	return do[*codec.TicketState](ctx, c, queue, &answer)
}

// Assign gives a match its game server. If another came first, the error is a
// [codec.Conflict] whose Connection is the winner's.
func (c *Client) Assign(ctx context.Context, queue string, assign codec.Assign) (*codec.Match, error) {
	return do[*codec.Match](ctx, c, queue, &assign)
}

// Requeue dissolves a match, so that its tickets wait again in their old places.
func (c *Client) Requeue(ctx context.Context, queue string, requeue codec.Requeue) (*codec.Match, error) {
	return do[*codec.Match](ctx, c, queue, &requeue)
}

// Backfill states a running game's roster, to have its open seats filled.
func (c *Client) Backfill(ctx context.Context, queue string, roster codec.Backfill) (*codec.Game, error) {
	return do[*codec.Game](ctx, c, queue, &roster)
}

// Batch sends joins and leaves that take effect in order. An item that is refused as busy is not retried.
func (c *Client) Batch(ctx context.Context, queue string, batch codec.Batch) (*codec.BatchReply, error) {
	return do[*codec.BatchReply](ctx, c, queue, &batch)
}

// Inspect lists who waits and who was matched last.
func (c *Client) Inspect(ctx context.Context, queue string, bounds codec.Inspect) (*codec.Listing, error) {
	return do[*codec.Listing](ctx, c, queue, &bounds)
}

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
