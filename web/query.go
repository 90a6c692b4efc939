package web

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web/internal/respond"
)

// This file, listings.go and stats.go serve go-game-matching's API, whose calls take query parameters.

// envelope is the body of every reply of that API.
type envelope struct {
	Code int    `json:"code"`
	Msg  string `json:"msg"`
	Data any    `json:"data,omitzero"`
}

// declined is an outcome that the API reports with HTTP 200 and a code of its own.
type declined struct {
	code    int
	message string
}

const (
	cannotJoin  = 1
	notMatched  = 2
	cannotLeave = 3
)

func (d *declined) Error() string { return d.message }

// decline turns a queue's refusal into the API's. A malformed request, an unknown queue or an outage stays what it is.
func decline(code int, err error) error {
	refusal, ok := errors.AsType[*codec.Error](err)
	if ok && (refusal.Code.Status() == http.StatusConflict || refusal.Code == codec.NotFound && refusal.Queue == "") {
		return &declined{code, refusal.Message}
	}
	return err
}

// query is one call in progress.
type query struct {
	ctx     context.Context
	backend *backend
	queue   string
	params  url.Values
	header  http.Header
}

// A queryCall returns the envelope's data.
type queryCall func(query) (any, error)

func (h *Handler) queryCalls() map[string]queryCall {
	t := h.tally
	return map[string]queryCall{
		"/join":                 t.counting(joinRequest, t.countingSuccess(joinOK, join)),
		"/status":               t.counting(statusRequest, t.countingSuccess(statusOK, status)),
		"/leave":                t.counting(leaveRequest, leave),
		"/remove":               t.counting(removeRequest, remove),
		"/stats":                t.stats,
		"/player_ids":           listing(codec.MaxListed, codec.MaxListed, playerIDs),
		"/player_in_queue_ids":  listing(codec.MaxListed, 0, playerIDs),
		"/group_player_ids":     listing(0, codec.MaxListed, groupPlayerIDs),
		"/group_wait_time":      listing(0, 0, bandWaits),
		"/group_player_details": listing(0, codec.MaxListed, groupPlayerDetails),
		"/player_distribute":    listing(codec.MaxListed, codec.MaxListed, playerDistribution),
	}
}

func (h *Handler) query(call queryCall) endpoint {
	return func(w http.ResponseWriter, r *http.Request) int {
		data, err := h.run(call, w, r)
		if wait, isJoin := data.(waitTime); isJoin {
			return wait.write(w)
		} else if err == nil {
			return respond.JSON(w, http.StatusOK, &envelope{Msg: "OK", Data: data})
		}
		if outcome, ok := errors.AsType[*declined](err); ok {
			h.tally.add(failure)
			return respond.JSON(w, http.StatusOK, &envelope{Code: outcome.code, Msg: outcome.message})
		}
		refusal := respond.RefusalOf(err)
		if refusal.Code == codec.Busy {
			h.tally.add(failure)
		} else {
			h.tally.add(badRequest)
		}
		return respond.JSON(w, refusal.Code.Status(), &envelope{Code: refusal.Code.Status(), Msg: refusal.Message})
	}
}

func (h *Handler) run(call queryCall, w http.ResponseWriter, r *http.Request) (any, error) {
	b := h.backend.Load()
	if b == nil {
		return nil, errStarting
	}
	params, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, codec.Errorf(codec.Invalid, "query: %v", err)
	}
	queue := params.Get("queue")
	if queue == "" {
		queue = b.defaultQueue()
	}
	if queue == "" {
		return nil, codec.Errorf(codec.Invalid, "queue: name one of %v, or set default_queue in the config", b.Info().Queues)
	}
	return call(query{ctx: r.Context(), backend: b, queue: queue, params: params, header: w.Header()})
}

func ask[R codec.Reply](q query, body codec.Body) (R, error) {
	reply, err := q.backend.do(q.ctx, q.queue, body)
	typed, _ := reply.(R)
	return typed, err
}

func (q query) id() (string, error) {
	id := q.params.Get("id")
	if id == "" {
		return "", codec.Errorf(codec.Invalid, "id: give the player's id as a query parameter")
	}
	return id, nil
}

func seconds[N int64 | float64](ms N) float64 { return float64(ms) / 1000 }

// waitTime is a join's data, in seconds.
type waitTime int64

// write spells the envelope out, which spares the most frequent reply its reflection.
func (wait waitTime) write(w http.ResponseWriter) int {
	const head, tail, mostDigits = `{"code":0,"msg":"OK","data":{"wait_time":`, `}}`, 20
	body := append(make([]byte, 0, len(head)+mostDigits+len(tail)), head...)
	return respond.Body(w, http.StatusOK, respond.JSONType, append(strconv.AppendInt(body, int64(wait), 10), tail...))
}

func join(q query) (any, error) {
	id, err := q.id()
	if err != nil {
		return nil, err
	}
	score, err := strconv.ParseFloat(q.params.Get("score"), 64)
	if err != nil {
		return nil, codec.Errorf(codec.Invalid, "score: must be a number, not %.40q", q.params.Get("score"))
	}
	ticket, err := ask[*codec.TicketState](q, &codec.Join{Players: []codec.Player{{ID: id, Rating: &score}}})
	if err != nil {
		return nil, decline(cannotJoin, err)
	}
	if ticket.ETAMS == nil { // a retried join may find its ticket matched already
		return waitTime(0), nil
	}
	return waitTime(math.Round(seconds(*ticket.ETAMS))), nil
}

type matched struct {
	IDs []string `json:"ids"`
}

// ticketIn returns the player's ticket if it is in one of the states, and otherwise declines with the code.
func (q query) ticketIn(code int, states ...codec.State) (*codec.TicketState, error) {
	id, err := q.id()
	if err != nil {
		return nil, err
	}
	ticket, err := ask[*codec.TicketState](q, &codec.Status{Player: id})
	if err != nil {
		return nil, decline(code, err)
	}
	if !slices.Contains(states, ticket.State) {
		return nil, &declined{code, fmt.Sprintf("the state of player %q is %s, not %s", id, ticket.State, states[0])}
	}
	return ticket, nil
}

func status(q query) (any, error) {
	ticket, err := q.ticketIn(notMatched, codec.Matched)
	if err != nil {
		return nil, err
	}
	return &matched{matchIDs(ticket.Match)}, nil
}

// leave looks first, because a queue accepts a second leave as a retry, and this API refuses it.
func leave(q query) (any, error) {
	ticket, err := q.ticketIn(cannotLeave, codec.Queued, codec.Proposed)
	if err != nil {
		return nil, err
	}
	_, err = ask[*codec.TicketState](q, &codec.Leave{Ticket: ticket.Ticket})
	return nil, decline(cannotLeave, err)
}

func remove(q query) (any, error) {
	id, err := q.id()
	if err == nil {
		_, err = ask[*codec.Removal](q, &codec.Remove{Player: id})
	}
	return nil, err
}
