package client_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/servicetest"
)

const (
	patience = 30 * time.Second
	queues   = `
queues:
  duel:  {teams: [1, 1], rating_gap: 0, tick: 10ms}
  ready: {teams: [1, 1], rating_gap: 0, tick: 10ms, accept_within: 1m}
  pair:  {teams: [2], rating_gap: 0, tick: 10ms, roles: [left, right]}
`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func solo(id string, rating float64) codec.Join {
	return codec.Join{Ticket: id, Players: []codec.Player{{ID: id, Rating: &rating}}}
}

func start(t *testing.T) (*servicetest.Muster, *client.Client, context.Context) {
	t.Helper()
	t.Parallel()
	muster := servicetest.Start(t, queues)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return muster, muster.Client, ctx
}

func pairUp(ctx context.Context, c *client.Client, queue, a, b string) *codec.Match {
	must(c.Join(ctx, queue, solo(a, 1)))
	must(c.Join(ctx, queue, solo(b, 1)))
	return must(c.Wait(ctx, queue, a))
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEveryOpInBothEncodings(t *testing.T) {
	for _, format := range []codec.Format{codec.MessagePack, codec.JSON} {
		t.Run(format.String(), func(t *testing.T) {
			muster, _, ctx := start(t)
			c := muster.NewClient(client.Options{Format: format})
			match := pairUp(ctx, c, "pair", "ana", "bob")
			roles := func(match *codec.Match) map[string]string {
				seats := match.Teams[0].Players
				return map[string]string{seats[0].ID: seats[0].Role, seats[1].ID: seats[1].Role}
			}
			swapped := must(c.Swap(ctx, "pair", codec.Swap{Match: match.ID, Players: []string{"ana", "bob"}}))
			equal(t, "role", roles(swapped)["ana"], roles(match)["bob"])
			must(c.Assign(ctx, "pair", codec.Assign{Ticket: "ana", Connection: "first"}))
			_, err := c.Assign(ctx, "pair", codec.Assign{Match: match.ID, Connection: "second"})
			if conflict, ok := errors.AsType[*codec.Error](err); !ok || conflict.Connection != "first" {
				t.Errorf("second assign: %v", err)
			}
			equal(t, "connection", must(c.Match(ctx, "pair", match.ID)).Connection, "first")
			dissolved := must(c.Requeue(ctx, "pair", codec.Requeue{Ticket: "ana", Without: []string{"bob"}, Force: true}))
			equal(t, "match", dissolved.State, codec.StateDissolved)
			equal(t, "ana", must(c.Status(ctx, "pair", codec.Status{Player: "ana"})).State, codec.Queued)
			equal(t, "listed", len(must(c.Inspect(ctx, "pair", codec.Inspect{Waiting: 9})).Waiting), 1)
			equal(t, "has an ETA", must(c.ETA(ctx, "pair", codec.ETA{Rating: new(1e6)})) > 0, true)
			equal(t, "removed", must(c.Remove(ctx, "pair", codec.Remove{Player: "ana"})).Removed, 1)
			batch := codec.Batch{Requests: []codec.BatchItem{{Join: new(solo("cy", 1))}, {Leave: &codec.Leave{Player: "cy"}}}}
			equal(t, "batch", must(c.Batch(ctx, "pair", batch)).Replies[1].Result.State, codec.Left)
			equal(t, "joined", must(c.Stats(ctx, "pair")).Joined, 3)
			roster := []codec.RosterTeam{{Players: []codec.RosterPlayer{{ID: "host", Rating: new(5.0)}}}, {}}
			equal(t, "open seats", must(c.Backfill(ctx, "duel", codec.Backfill{Game: "g", Teams: roster})).OpenSeats, 1)
		})
	}
}

func TestTheCallersValuesAreNotChanged(t *testing.T) {
	_, c, ctx := start(t)
	match := pairUp(ctx, c, "pair", "ana", "bob")
	bodies := func() []codec.Body {
		return []codec.Body{
			&codec.Join{Players: solo("cy", 2).Players},
			&codec.Batch{Requests: []codec.BatchItem{{Join: &codec.Join{Players: solo("di", 3).Players}}}},
			&codec.Swap{Match: match.ID, Players: []string{"ana", "bob"}},
			&codec.Requeue{Ticket: "ana"},
		}
	}
	for i, body := range bodies() {
		must(c.Do(ctx, "pair", body))
		if !reflect.DeepEqual(body, bodies()[i]) {
			t.Errorf("became %+v", body)
		}
	}
}

func TestManyWaitersRideOutARestart(t *testing.T) {
	muster, c, ctx := start(t)
	const players = 600
	matches := make([]string, players)
	var waiters sync.WaitGroup
	play := func(i int) {
		waiters.Go(func() {
			state := must(c.Join(ctx, "duel", codec.Join{Players: solo(fmt.Sprint("p", i), float64(i%(players/2))).Players}))
			matches[i] = must(c.Wait(ctx, "duel", state.Ticket)).ID
		})
	}
	must(c.Stats(ctx, "duel"))
	for i := range players {
		play(i)
		if i == players/2 {
			check(t, muster.Service.Stop())
		}
	}
	muster.StartService()
	waiters.Wait()
	for i := range players / 2 {
		equal(t, "opponents' match", matches[i], matches[i+players/2])
	}
	equal(t, "joined", must(c.Stats(ctx, "duel")).Joined, players)
}

func TestFollowListensInEveryQueueOfATicket(t *testing.T) {
	muster, c, ctx := start(t)
	nc := must(muster.Server.Connect())
	defer nc.Close()
	follower := must(client.New(nc, client.Options{}))
	defer follower.Close()
	join := func(id string, also ...string) codec.Join {
		return codec.Join{Ticket: id, Players: []codec.Player{{ID: id, Rating: new(1.0)}}, Also: also}
	}
	must(follower.Join(ctx, "pair", join("ana", "duel")))
	idle, states := nc.NumSubscriptions(), 0
	for state, err := range follower.Follow(ctx, "pair", "ana") {
		check(t, err)
		if state.State == codec.Matched {
			const subjectsOfAQueue = 3
			equal(t, "subscriptions", nc.NumSubscriptions()-idle, 2*subjectsOfAQueue)
			equal(t, "the queue", state.Match.Queue, "duel")
			break
		}
		if states == 0 {
			must(c.Join(ctx, "duel", join("bob")))
		}
		states++
	}
	equal(t, "subscriptions afterwards", nc.NumSubscriptions(), idle)
}

func TestWaitThroughAReadyCheck(t *testing.T) {
	_, c, ctx := start(t)
	first := pairUp(ctx, c, "ready", "ana", "bob")
	equal(t, "state", first.State, codec.StateProposed)
	must(c.Accept(ctx, "ready", codec.Accept{Match: first.ID, Player: "ana"}))
	next := make(chan *codec.Match)
	go func() { next <- must(c.Wait(ctx, "ready", "ana")) }()

	must(c.Decline(ctx, "ready", codec.Decline{Match: first.ID, Player: "bob"}))
	_, err := c.Wait(ctx, "ready", "bob")
	if ended, ok := errors.AsType[*client.EndedError](err); !ok || ended.State.Reason != codec.ReasonDeclined {
		t.Errorf("the dodger's wait: %v", err)
	}
	equal(t, "a late answer", must(c.Accept(ctx, "ready", codec.Accept{Ticket: "ana", Player: "ana"})).State, codec.Queued)
	must(c.Join(ctx, "ready", solo("cy", 1)))
	second := <-next
	for _, player := range []string{"ana", "cy"} {
		must(c.Accept(ctx, "ready", codec.Accept{Match: second.ID, Player: player}))
	}
	equal(t, "state", must(c.Wait(ctx, "ready", "ana")).State, codec.StateFormed)
}

func TestAPlayerFollowsTheirTicketToItsServer(t *testing.T) {
	muster, backend, ctx := start(t)
	ana := muster.NewClient(client.Options{Player: "ana"})
	if _, err := ana.Join(ctx, "duel", solo("bob", 1)); !errors.Is(err, codec.Invalid) {
		t.Errorf("joining as another: %v", err)
	}
	must(ana.Join(ctx, "duel", solo("ana", 1)))
	equal(t, "own ticket", must(ana.Status(ctx, "duel", codec.Status{})).Ticket, "ana")
	for state, err := range ana.Follow(ctx, "duel", "ana") {
		check(t, err)
		switch {
		case state.State == codec.Queued:
			must(backend.Join(ctx, "duel", solo("bob", 1)))
		case state.Match.Connection == "":
			must(backend.Assign(ctx, "duel", codec.Assign{Ticket: "ana", Connection: "game:1"}))
		default:
			equal(t, "team's rating", state.Match.Teams[0].Rating, nil)
			return
		}
	}
	t.Error("the ticket ended")
}

func TestSubscribeDeliversTheNamedEventsInOrder(t *testing.T) {
	_, c, ctx := start(t)
	if _, err := c.Subscribe(ctx, "duel", "match.made"); !errors.Is(err, codec.Invalid) {
		t.Errorf("an unknown event: %v", err)
	}
	events := must(c.Subscribe(ctx, client.AllQueues, codec.TicketLeft, codec.MatchFormed, codec.MatchDissolved))
	must(c.Requeue(ctx, "duel", codec.Requeue{Match: pairUp(ctx, c, "duel", "ana", "bob").ID, Without: []string{"bob"}}))
	must(c.Leave(ctx, "duel", codec.Leave{Ticket: "ana"}))
	var names []codec.EventName
	for event := range events {
		name, _ := event.Topic()
		names = append(names, name)
		if left, ok := event.(*codec.TicketEvent); ok && left.Ticket == "ana" {
			c.Close()
		}
	}
	if len(names) != 4 || names[0] != codec.MatchFormed || names[3] != codec.TicketLeft {
		t.Errorf("got %v", names)
	}
}

func TestAGroupGetsEachMatchOnceItsWorkerSucceeds(t *testing.T) {
	muster, c, ctx := start(t)
	const matches = 6
	for i := range matches {
		pairUp(ctx, c, "duel", fmt.Sprint("a", i), fmt.Sprint("b", i))
	}
	group := client.Group{Name: "allocators", Workers: 2, RetryAfter: time.Millisecond, Logger: slog.New(slog.DiscardHandler)}
	var tried sync.Map
	handled := make(chan string, 2*matches)
	handle := func(_ context.Context, match *codec.MatchEvent) error {
		if _, again := tried.LoadOrStore(match.ID, nil); !again {
			return errors.New("the first try fails")
		}
		handled <- match.ID
		return nil
	}
	consuming, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	for _, worker := range []*client.Client{c, muster.NewClient(client.Options{})} {
		go func() { stopped <- worker.Consume(consuming, group, handle) }()
	}
	distinct := map[string]bool{}
	for range matches {
		distinct[<-handled] = true
	}
	late := pairUp(ctx, c, "duel", "y", "z")
	equal(t, "next match", <-handled, late.ID)
	equal(t, "distinct matches", len(distinct), matches)

	// A group that NATS has lost, as with an emptied store, starts again.
	check(t, must(jetstream.New(muster.Connect())).DeleteConsumer(ctx, codec.DefaultPrefix.EventStream(), group.Name))
	for range matches + 1 {
		<-handled
	}
	stop()
	check(t, errors.Join(<-stopped, <-stopped))

	if err := c.Consume(ctx, client.Group{Name: "g", Events: []codec.EventName{codec.TicketLeft}}, handle); !errors.Is(err, codec.Invalid) {
		t.Errorf("a ticket event: %v", err)
	}
}
