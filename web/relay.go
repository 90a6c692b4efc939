package web

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/muster/muster/codec"
)

// relay serves POST /v1/queues/<queue>/<op>: any request of the NATS protocol, as JSON.
func (h *Handler) relay(w http.ResponseWriter, r *http.Request) int {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, codec.MaxBodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fail(w, codec.Errorf(codec.TooLarge, "the body is over the limit of %d bytes", codec.MaxBodyBytes))
	} else if err != nil {
		return fail(w, codec.Errorf(codec.Invalid, "body: %v", err))
	}
	request, refusal := codec.DecodeRequest(codec.Route{Queue: r.PathValue("queue"), Op: codec.Op(r.PathValue("op"))}, data)
	if refusal != nil {
		return fail(w, refusal)
	}
	b := h.backend.Load()
	if b == nil {
		return fail(w, errStarting)
	}
	if bounds, isInspect := request.Body.(*codec.Inspect); isInspect {
		return b.relayListing(r.Context(), w, request.Queue, bounds)
	}
	reply, err := b.do(r.Context(), request.Queue, request.Body)
	if err != nil {
		return fail(w, err)
	}
	return writeJSON(w, http.StatusOK, reply)
}

func (b *backend) relayListing(ctx context.Context, w http.ResponseWriter, queue string, bounds *codec.Inspect) int {
	list, err := b.inspect(ctx, queue, bounds)
	if err != nil {
		return fail(w, err)
	}
	body, err := list.json()
	if err != nil {
		return fail(w, err)
	}
	return writeBody(w, http.StatusOK, jsonType, body)
}
