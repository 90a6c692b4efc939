// Package longpoll holds the reply to a status call until the ticket has news.
//
// A held call costs the shard nothing: it waits for a stored event that names its ticket. The event is only a hint to
// ask again, so one that is late or repeated does no harm, and the reply is always the leader's own.
package longpoll

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web/internal/respond"
)

const (
	// callsPerTTL leaves room for a call or two to be slow.
	callsPerTTL = 3
	outagePause = 250 * time.Millisecond
	// replyAllowance is for the last status call, with its retries, and for writing the reply.
	replyAllowance = 30 * time.Second
)

// Ask sends a request to its queue.
type Ask func(context.Context) (codec.Reply, error)

// Do asks once or, if the HTTP request has the parameter wait, until the reply has news or the time is up.
func (h *Hub) Do(w http.ResponseWriter, r *http.Request, body codec.Body, ask Ask) (codec.Reply, error) {
	if !IsAsked(r) {
		return ask(r.Context())
	}
	target, isStatus := body.(*codec.Status)
	if !isStatus {
		return nil, codec.Errorf(codec.Invalid, "wait: only status takes it")
	}
	terms, err := parseTerms(r.URL.Query())
	if err != nil {
		return nil, err
	}
	poll, err := h.open(cmp.Or(target.Ticket, target.Player, target.Match), terms)
	if err != nil {
		return nil, err
	}
	defer h.release(poll)
	deadline := time.Now().Add(terms.Wait)
	_ = http.NewResponseController(w).SetWriteDeadline(deadline.Add(replyAllowance)) // a writer that cannot has none to move
	return h.hold(r.Context(), poll, deadline, ask)
}

func (h *Hub) hold(ctx context.Context, poll *poll, deadline time.Time, ask Ask) (codec.Reply, error) {
	for {
		reply, err := ask(ctx)
		pause := time.Until(deadline)
		switch now, ttl := progressOf(reply); {
		case pause <= 0:
			return reply, err
		case err != nil && respond.RefusalOf(err).Code == codec.Busy:
			pause = min(pause, outagePause)
		case err != nil, poll.terms.isNews(now):
			return reply, err
		case now.match != "" && poll.terms.Match == "":
			h.follow(poll, now.match)
			continue // it may have been dissolved before it was followed
		case ttl > 0:
			pause = min(pause, ttl/callsPerTTL)
		}
		select {
		case <-poll.hints:
		case <-time.After(pause):
		case <-h.closed.Done():
			return reply, err
		case <-ctx.Done():
			return reply, err
		}
	}
}
