// Package longpoll holds the reply to a status call until the ticket has news.
//
// A held call costs the shard nothing: it waits for a stored event that names its ticket. The event is only a hint to
// ask again, so one that is late or repeated does no harm, and the reply is always the leader's own.
package longpoll

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web/internal/respond"
)

const (
	// callsPerTTL leaves room for a call or two to be slow.
	callsPerTTL = 3
	outagePause = 250 * time.Millisecond
)

// Call is a request that a listener has read.
type Call struct {
	Body codec.Body
	// Ask sends it to its queue. It may be called after [Hub.Serve] has returned.
	Ask func(context.Context) (codec.Reply, error)
	// Done, if set, is called once it has been answered.
	Done func()
}

func (c Call) finish() {
	if c.Done != nil {
		c.Done()
	}
}

// outcome is what a call got the last time that it asked.
type outcome struct {
	reply codec.Reply
	err   error
}

func (c Call) ask(ctx context.Context) outcome {
	reply, err := c.Ask(ctx)
	return outcome{reply, err}
}

func (o outcome) write(w http.ResponseWriter) int {
	if o.err != nil {
		return respond.Fail(w, o.err)
	}
	return respond.JSON(w, http.StatusOK, o.reply)
}

// Serve answers a call at once or, if the request has the parameter wait, when there is news or the time is up.
// It returns the status, which for a call that is held is taken to be 200.
func (h *Hub) Serve(w http.ResponseWriter, r *http.Request, call Call) int {
	if !IsAsked(r) {
		defer call.finish()
		return call.ask(r.Context()).write(w)
	}
	p, err := h.begin(r, call)
	if err != nil {
		call.finish()
		return respond.Fail(w, err)
	}
	last, pause := h.look(r.Context(), p)
	if pause <= 0 {
		defer h.release(p)
		return last.write(w)
	}
	h.detached.Add(1)
	detach(w, r, func(w http.ResponseWriter, conn net.Conn) {
		h.hold(p, conn, last, pause).write(w)
	}, func() {
		h.detached.Add(-1)
		h.release(p)
	})
	return http.StatusOK
}

func (h *Hub) begin(r *http.Request, call Call) (*poll, error) {
	target, isStatus := call.Body.(*codec.Status)
	if !isStatus {
		return nil, codec.Errorf(codec.Invalid, "wait: only status takes it")
	}
	terms, err := parseTerms(r.URL.Query())
	if err != nil {
		return nil, err
	}
	p := &poll{Call: call, byTicket: target.Ticket != "", terms: terms}
	return p, h.open(p, cmp.Or(target.Ticket, target.Player, target.Match))
}

// look asks, and returns how long to wait for a hint before asking again. Without a pause the outcome is final.
func (h *Hub) look(ctx context.Context, p *poll) (last outcome, pause time.Duration) {
	last = p.ask(ctx)
	pause = time.Until(p.terms.until)
	switch now, ttl := progressOf(last.reply); {
	case last.err != nil && respond.RefusalOf(last.err).Code == codec.Busy:
		return last, min(pause, outagePause)
	case last.err != nil, pause <= 0, p.terms.isNews(now):
		return last, 0
	case h.follow(p, now):
		return h.look(ctx, p) // there may have been news before it was followed
	case ttl > 0:
		return last, min(pause, ttl/callsPerTTL)
	}
	return last, pause
}

func (h *Hub) hold(p *poll, conn net.Conn, last outcome, pause time.Duration) outcome {
	for pause > 0 && p.alarm.sleep(conn, pause) && h.closed.Err() == nil {
		last, pause = h.look(h.closed, p)
	}
	return last
}
