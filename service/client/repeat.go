package client

import (
	"cmp"
	"context"
	"errors"

	"github.com/muster/muster/codec"
)

// repeatable returns the body, or a copy that does no harm when it arrives twice.
func (c *Client) repeatable(ctx context.Context, queue string, body codec.Body) (codec.Body, error) {
	switch body := body.(type) {
	case *codec.Join:
		return withTicketID(body), nil
	case *codec.Batch:
		batch := &codec.Batch{Requests: make([]codec.BatchItem, len(body.Requests))}
		for i, item := range body.Requests {
			batch.Requests[i] = codec.BatchItem{Join: withTicketID(item.Join), Leave: item.Leave}
		}
		return batch, nil
	case *codec.Swap:
		swap := *body
		swap.ID = cmp.Or(swap.ID, NewID())
		return &swap, c.pin(ctx, queue, &swap.Ticket, &swap.Match)
	case *codec.Requeue:
		requeue := *body
		return &requeue, c.pin(ctx, queue, &requeue.Ticket, &requeue.Match)
	case *codec.Assign:
		assign := *body
		return &assign, c.pin(ctx, queue, &assign.Ticket, &assign.Match)
	case *codec.Accept:
		accept := *body
		return c.pinAnswer(ctx, queue, &accept, (*codec.Target)(&accept))
	case *codec.Decline:
		decline := *body
		return c.pinAnswer(ctx, queue, &decline, (*codec.Target)(&decline))
	}
	return body, nil
}

func withTicketID(join *codec.Join) *codec.Join {
	if join == nil || join.Ticket != "" {
		return join
	}
	named := *join
	named.Ticket = NewID()
	return &named
}

// pin puts a ticket's present match in its place. By the time of a retry, the ticket may be in the next one.
// An ended ticket has no next one, so it stays for the service to judge.
func (c *Client) pin(ctx context.Context, queue string, ticket, match *string) error {
	if *ticket == "" || *match != "" {
		return nil
	}
	state, err := c.Status(ctx, queue, codec.Status{Ticket: *ticket})
	switch {
	case err != nil:
		return err
	case state.Match != nil:
		*ticket, *match = "", state.Match.ID
	case state.State == codec.Queued:
		return codec.Errorf(codec.NotFound, "ticket %s is queued, and in no match", state.Ticket)
	}
	return nil
}

// pinAnswer turns an answer with nothing to answer into a status call, since the service replies to both alike.
func (c *Client) pinAnswer(ctx context.Context, queue string, answer codec.Body, target *codec.Target) (codec.Body, error) {
	err := c.pin(ctx, queue, &target.Ticket, &target.Match)
	if errors.Is(err, codec.NotFound) {
		return &codec.Status{Ticket: target.Ticket}, nil
	}
	return answer, err
}

// confirm looks whether an unanswered copy of a refused join was taken. The service sees the status after every copy.
func (c *Client) confirm(ctx context.Context, queue, ticket string, failure error) (codec.Reply, error) {
	refusal, refused := errors.AsType[*codec.Error](failure)
	if !refused || refusal.Code == codec.Invalid { // no copy is valid, and the id may be another's
		return nil, failure
	}
	ctx, cancel := context.WithTimeout(ctx, max(c.options.ShortPatience, defaultShortPatience))
	defer cancel()
	state, err := c.Status(ctx, queue, codec.Status{Ticket: ticket})
	switch {
	case err == nil:
		return state, nil
	case errors.Is(err, codec.NotFound):
		return nil, failure
	}
	unsure := *refusal // a batch's calls share the original
	unsure.Ticket = cmp.Or(unsure.Ticket, ticket)
	return nil, &unsure
}
