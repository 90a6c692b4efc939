package web

import (
	"context"
	"net/http"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web/internal/longpoll"
	"github.com/muster/muster/web/internal/respond"
)

// relay serves POST /v1/queues/<queue>/<op>: any request of the NATS protocol, as JSON.
func (h *Handler) relay(w http.ResponseWriter, r *http.Request) int {
	data, err := respond.ReadBody(w, r)
	if err != nil {
		return respond.Fail(w, err)
	}
	request, refusal := codec.DecodeRequest(codec.Route{Queue: r.PathValue("queue"), Op: codec.Op(r.PathValue("op"))}, data)
	if refusal != nil {
		return respond.Fail(w, refusal)
	}
	b := h.backend.Load()
	if b == nil {
		return respond.Fail(w, errStarting)
	}
	if bounds, isInspect := request.Body.(*codec.Inspect); isInspect {
		return b.relayListing(r.Context(), w, request.Queue, bounds)
	}
	return b.polls.Serve(w, r, longpoll.Call{
		Body: request.Body,
		Ask:  func(ctx context.Context) (codec.Reply, error) { return b.do(ctx, request.Queue, request.Body) },
	})
}

func (b *backend) relayListing(ctx context.Context, w http.ResponseWriter, queue string, bounds *codec.Inspect) int {
	list, err := b.inspect(ctx, queue, bounds)
	if err != nil {
		return respond.Fail(w, err)
	}
	body, err := list.json()
	if err != nil {
		return respond.Fail(w, err)
	}
	return respond.Body(w, http.StatusOK, respond.JSONType, body)
}
