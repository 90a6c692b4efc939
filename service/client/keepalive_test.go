package client

import (
	"log/slog"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// With a ticket_ttl of hours no timer comes due, so only the requeue's event can bring the next call.
func TestARequeueWakesAnAssignedTicket(t *testing.T) {
	quiet, ctx := slog.New(slog.DiscardHandler), t.Context()
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: t.TempDir(), Logger: quiet}))
	defer server.Close()
	nc := must(server.Connect())
	defer nc.Close()
	cfg := must(config.Parse([]byte("queues: {solo: {teams: [1], rating_gap: .inf, tick: 10ms, ticket_ttl: 9h, max_wait: 10h}}")))
	defer must(service.Start(ctx, nc, service.Options{Config: cfg, Logger: quiet})).Stop() //nolint:errcheck // the test is over
	backend := must(New(nc, Options{}))
	defer backend.Close()

	for id, options := range map[string]Options{"ana": {}, "bob": {Player: "bob"}} {
		c := must(New(nc, options))
		must(c.Join(ctx, "solo", codec.Join{Ticket: id, Players: []codec.Player{{ID: id}}}))
		must(backend.Assign(ctx, "solo", codec.Assign{Match: must(backend.Wait(ctx, "solo", id)).ID, Connection: "game:1"}))
		c.refresh(c.keepAlives.tickets[ticketKey{"solo", id}])
		calls := must(nc.SubscribeSync("mm.queue.solo.>"))
		must(backend.Requeue(ctx, "solo", codec.Requeue{Ticket: id, Force: true, DelayMS: 60_000}))
		for requeued, kept := false, false; !kept; {
			op := codec.DefaultPrefix.Route(must(calls.NextMsg(30 * time.Second)).Subject).Op
			requeued, kept = requeued || op == codec.OpRequeue, requeued && op == codec.OpStatus
		}
		c.Close()
	}
}
