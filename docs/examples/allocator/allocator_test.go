package main

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/servicetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// setUp returns an allocator with one server, and a match that formed before it started.
func setUp(t *testing.T) (*allocator, *pool, *codec.MatchEvent) {
	t.Helper()
	t.Parallel()
	muster := servicetest.Start(t, "queues: {solo: {teams: [1], rating_gap: .inf, tick: 10ms}}").Client
	servers := newPool([]string{"game:1"}, time.Hour)
	a := &allocator{muster: muster, fleet: servers, backOff: time.Minute, log: slog.New(slog.DiscardHandler)}
	join(t, a, "ana")
	return a, servers, &codec.MatchEvent{Match: *must(muster.Wait(t.Context(), "solo", "ana"))}
}

func join(t *testing.T, a *allocator, id string) {
	t.Helper()
	must(a.muster.Join(t.Context(), "solo", codec.Join{Ticket: id, Players: []codec.Player{{ID: id}}}))
}

func TestAssignsAndThenRequeuesWhenServersRunOut(t *testing.T) {
	a, _, _ := setUp(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	events := must(a.muster.Subscribe(ctx, "solo", codec.MatchAssigned, codec.MatchDissolved))
	go a.run(ctx, client.Group{Name: "allocators", Logger: a.log}) //nolint:errcheck // a failure shows as missing events

	if assigned := (<-events).(*codec.MatchEvent); assigned.Connection != "game:1" {
		t.Errorf("got %+v", assigned)
	}
	join(t, a, "bob")
	if dissolved := (<-events).(*codec.MatchEvent); dissolved.Reason != "no_server" || len(dissolved.Requeued) != 1 {
		t.Errorf("got %+v", dissolved)
	}
}

func TestARedeliveryKeepsTheServerOfACrashedAttempt(t *testing.T) {
	a, servers, event := setUp(t)
	must(servers.reserve(t.Context(), &event.Match))
	for range 2 {
		if err := a.place(t.Context(), event); err != nil {
			t.Fatal(err)
		}
	}
	if match := must(a.muster.Match(t.Context(), "solo", event.ID)); match.Connection != "game:1" || len(servers.leases) != 1 {
		t.Errorf("got %+v with the leases %v", match, servers.leases)
	}
}

func TestTheLoserOfARaceReleasesItsServer(t *testing.T) {
	a, servers, event := setUp(t)
	must(servers.reserve(t.Context(), &event.Match))
	must(a.muster.Assign(t.Context(), "solo", codec.Assign{Match: event.ID, Connection: "elsewhere:1"}))
	if err := a.place(t.Context(), event); err != nil || len(servers.leases) != 0 {
		t.Errorf("got %v with the leases %v", err, servers.leases)
	}
}
