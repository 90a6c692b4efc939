package client

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/codec"
)

// EndedError says that a ticket left or expired without a match.
type EndedError struct{ State *codec.TicketState }

func (e *EndedError) Error() string {
	return fmt.Sprintf("ticket %s %s without a match (%s)", e.State.Ticket, e.State.State, e.State.Reason)
}

// Wait returns a ticket's match once it is formed, or is proposed and lacks the answer of one of the
// ticket's players: accept it and call Wait again. If the ticket ends first, the error is an [*EndedError].
func (c *Client) Wait(ctx context.Context, queue, ticket string) (*codec.Match, error) {
	var last *codec.TicketState
	for state, err := range c.Follow(ctx, queue, ticket) {
		if err != nil {
			return nil, err
		}
		if state.State == codec.Matched || state.State == codec.Proposed && len(Unanswered(state)) > 0 {
			return state.Match, nil
		}
		last = state
	}
	return nil, &EndedError{last}
}

// Unanswered lists the players of a proposed ticket who have yet to accept.
func Unanswered(state *codec.TicketState) []string {
	if state.State != codec.Proposed {
		return nil
	}
	var players []string
	for _, team := range state.Match.Teams {
		for _, seat := range team.Players {
			if seat.Ticket == state.Ticket && !slices.Contains(state.Match.Accepted, seat.ID) {
				players = append(players, seat.ID)
			}
		}
	}
	return players
}

// Follow yields a ticket's state now and whenever it changes: a new ETA, a proposal and its answers,
// the match, its game server, a requeue. It ends when the ticket leaves or expires, or with an error;
// break out once you have what you need. It outlasts any outage, and keeps the ticket alive.
func (c *Client) Follow(ctx context.Context, queue, ticket string) iter.Seq2[*codec.TicketState, error] {
	return func(yield func(*codec.TicketState, error) bool) {
		if err := c.follow(ctx, queue, ticket, yield); err != nil {
			yield(nil, err)
		}
	}
}

// follow takes an event only as a hint to ask again, so a missed, late or repeated one does no harm.
func (c *Client) follow(ctx context.Context, queue, ticket string, yield func(*codec.TicketState, error) bool) error {
	if err := checkName("queue", queue); err != nil {
		return err
	}
	listener := newListener(c)
	defer listener.close()
	if err := listener.listenTo(topic{queue, ticket}); err != nil {
		return err
	}
	var last codec.TicketState
	for {
		state, err := c.Status(ctx, queue, codec.Status{Ticket: ticket})
		if err != nil && (!isOutage(err) || !c.transport.hasHeardFrom(queue)) {
			return err
		}
		if err == nil {
			news := differs(last, *state)
			last = *state
			if news && !yield(state, nil) || last.State == codec.Left || last.State == codec.Expired {
				return nil
			}
			if err := listener.listenTo(topicsOf(&last)...); err != nil {
				return err
			}
		}
		if err := c.awaitHint(ctx, listener, milliseconds(last.TTLMS)); err != nil {
			return err
		}
	}
}

func (c *Client) awaitHint(ctx context.Context, listener *listener, ttl time.Duration) error {
	pause := c.watchers.pollEvery()
	if ttl > 0 {
		pause = min(pause, ttl/callsPerTTL)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.open.Done():
		return ErrClosed
	case <-listener.hints:
	case <-time.After(jittered(pause)):
	}
	return nil
}

// differs passes over what changes with time alone.
func differs(a, b codec.TicketState) bool {
	a.WaitedMS, a.WaitedOn, a.Ranges = b.WaitedMS, b.WaitedOn, b.Ranges
	return !reflect.DeepEqual(a, b)
}

func matchID(state codec.TicketState) string {
	if state.Match == nil {
		return ""
	}
	return state.Match.ID
}
