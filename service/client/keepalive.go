package client

import (
	"errors"
	"sync"
	"time"

	"github.com/muster/muster/codec"
)

const (
	// callsPerTTL leaves room for a call or two to be slow.
	callsPerTTL = 3
	// requeueWindow is how long a match without a game server is watched, in case its tickets must wait again.
	requeueWindow = 2 * time.Minute
)

// keeper holds the tickets that the client keeps alive.
type keeper struct{ tickets sync.Map }

type ticketKey struct{ queue, ticket string }

// keepAlive calls status for a ticket often enough for its queue's ticket_ttl, while it may still wait.
func (c *Client) keepAlive(joined codec.TicketState) {
	key := ticketKey{joined.Queue, joined.Ticket}
	if _, kept := c.keeper.tickets.LoadOrStore(key, nil); kept {
		return
	}
	ttl, lastLive := milliseconds(joined.TTLMS), time.Now()
	var refresh func()
	refresh = func() {
		state, err := c.Status(c.open, key.queue, codec.Status{Ticket: key.ticket})
		if err == nil && state.TTLMS > 0 {
			ttl, lastLive = milliseconds(state.TTLMS), time.Now()
		}
		var again bool
		switch {
		case err != nil:
			again = isOutage(err)
		case state.State == codec.Matched:
			again = state.Match != nil && state.Match.Connection == "" && time.Since(lastLive) < requeueWindow
		default:
			again = state.TTLMS > 0
		}
		if again {
			time.AfterFunc(jittered(ttl/callsPerTTL), refresh)
		} else {
			c.keeper.tickets.Delete(key)
		}
	}
	time.AfterFunc(jittered(ttl/callsPerTTL), refresh)
}

// isOutage reports whether a call failed for a cause that may pass.
func isOutage(err error) bool {
	return errors.Is(err, ErrNotServed) || errors.Is(err, ErrNoReply) || errors.Is(err, codec.Busy)
}
