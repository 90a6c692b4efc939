package webhook_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/servicetest"
)

const (
	secret   = "whsec_dGhlIHNlY3JldCBvZiB0aGVzZSB0ZXN0cw=="
	queues   = "queues: {duel: &q {teams: [1, 1], rating_gap: 0, tick: 5ms}, other: *q}\n"
	patience = time.Minute
)

func TestMain(m *testing.M) {
	_ = os.Setenv("HOOK_SECRET", secret)
	_ = os.Setenv("SHORT_SECRET", "whsec_c2hvcnQ=")
	_ = os.Setenv("PLAIN_SECRET", "this is long, but it is not Base64")
	_ = flag.Set("test.parallel", "6") // these tests mostly wait; the flag exists, and the command line overrides it
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type delivery struct {
	codec.MatchEvent
	id string
}

// receiver checks each POST's signature, notes it, and leaves the reply to answer.
type receiver struct {
	t        *testing.T
	url      string
	received chan delivery
}

func newReceiver(t *testing.T, answer http.HandlerFunc) *receiver {
	t.Helper()
	r := &receiver{t: t, received: make(chan delivery, 1000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		got := delivery{id: request.Header.Get("webhook-id")}
		if err := must(standardwebhooks.NewWebhook(secret)).Verify(body, request.Header); err != nil || json.Unmarshal(body, &got.MatchEvent) != nil {
			t.Errorf("received %s: %v", body, err)
		}
		r.received <- got
		answer(w, request)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) next() delivery {
	r.t.Helper()
	select {
	case got := <-r.received:
		return got
	case <-time.After(patience):
		r.t.Fatal("no event came")
		return delivery{}
	}
}

func (r *receiver) hook(name, more string) string {
	return fmt.Sprintf("  %s: {url: %q, events: [match.formed], secret_env: HOOK_SECRET, %s}\n", name, r.url, more)
}

func withHooks(hooks ...string) string { return queues + "webhooks:\n" + strings.Join(hooks, "") }

func accept(http.ResponseWriter, *http.Request) {}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

var pairs atomic.Int64

func match(t *testing.T, m *servicetest.Muster, queue string) string {
	t.Helper()
	n, ticket := pairs.Add(1), ""
	for _, side := range []string{"a", "b"} {
		join := codec.Join{Players: []codec.Player{{ID: fmt.Sprint(side, n), Rating: new(float64(n))}}}
		ticket = must(m.Client.Join(t.Context(), queue, join)).Ticket
	}
	return must(m.Client.Wait(t.Context(), queue, ticket)).ID
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestAnEventIsSentUntilItIsTakenAndTheReplyAssigns(t *testing.T) {
	t.Parallel()
	elsewhere := newReceiver(t, accept)
	for name, failure := range map[string]http.HandlerFunc{
		"an error": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"connection": "wrong"}`, http.StatusBadGateway)
		},
		"a redirect": http.RedirectHandler(elsewhere.url, http.StatusTemporaryRedirect).ServeHTTP,
		"a time-out": hang,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			r := newReceiver(t, func(w http.ResponseWriter, request *http.Request) {
				if calls.Add(1) == 1 {
					failure(w, request)
				} else {
					_, _ = io.WriteString(w, `{"connection": "game-1:7777", "note": 1}`)
				}
			})
			m := servicetest.Start(t, withHooks(r.hook("allocator", "timeout: 500ms")))
			id := match(t, m, "duel")
			if first, second := r.next(), r.next(); first.ID != id || first.Event != codec.MatchFormed || len(first.Teams) != 2 || second.id != first.id {
				t.Errorf("for match %s came %+v and %+v", id, first, second)
			}
			eventually(t, "the match is assigned, and the event done", func() bool {
				status := m.Service.Info().Webhooks[0]
				return must(m.Client.Match(t.Context(), "duel", id)).Connection == "game-1:7777" && status.Failures > 0 && status.Error == ""
			})
			if len(elsewhere.received) > 0 {
				t.Error("a redirect was followed")
			}
		})
	}
}

func TestAStuckEndpointIsBoundedAndDelaysNoOther(t *testing.T) {
	t.Parallel()
	stuck, working := newReceiver(t, hang), newReceiver(t, accept)
	m := servicetest.Start(t, withHooks(stuck.hook("stuck", "concurrency: 2, timeout: 1h"), working.hook("working", "queues: [duel]")))
	match(t, m, "other")
	for range 4 {
		if id := match(t, m, "duel"); working.next().ID != id {
			t.Errorf("match %s was not the next event", id)
		}
	}
	eventually(t, "the backlogs show", func() bool {
		statuses := m.Service.Info().Webhooks
		return statuses[0].Backlog == 5 && statuses[1].Backlog == 0 && len(stuck.received) >= 2
	})
	if len(stuck.received) != 2 {
		t.Errorf("%d attempts are under way", len(stuck.received))
	}
}

func TestTheNextLeaderSendsWhatWasNotTaken(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	r := newReceiver(t, func(w http.ResponseWriter, request *http.Request) {
		if calls.Add(1) == 1 {
			hang(w, request)
		}
	})
	m := servicetest.Start(t, withHooks(r.hook("allocator", "timeout: 1h")))
	m.StartService()
	match(t, m, "duel")
	first := r.next()
	if err := m.Service.Stop(); err != nil {
		t.Fatal(err)
	}
	if second := r.next(); second.id != first.id {
		t.Errorf("after %+v came %+v", first, second)
	}
}

func TestAReloadAddsAWebhookFromThenOnAndKeepsItsBacklog(t *testing.T) {
	t.Parallel()
	m, r := servicetest.Start(t, queues), newReceiver(t, accept)
	events := must(m.Client.Subscribe(t.Context(), "duel", codec.MatchFormed))
	match(t, m, "duel")
	<-events

	m.Service.Reload(config.Parse([]byte(withHooks(r.hook("late", "")))))
	if id := match(t, m, "duel"); r.next().ID != id {
		t.Error("a match from before the webhook was sent")
	}
	m.Service.Reload(config.Parse([]byte(queues)))
	missed := match(t, m, "duel")
	m.Service.Reload(config.Parse([]byte(withHooks(r.hook("late", "queues: [duel]")))))
	eventually(t, "the match of its absence comes", func() bool { return r.next().ID == missed })
}

func TestAShardSendsOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	m, r := servicetest.Start(t, queues), newReceiver(t, accept)
	cfg := must(config.Parse([]byte("queues: {own: {teams: [1, 1], rating_gap: 0}}\nwebhooks:\n" + r.hook("allocator", "concurrency: 1"))))
	shard := must(service.Start(t.Context(), m.Connect(), service.Options{Shard: "eu", Config: cfg}))
	t.Cleanup(func() { _ = shard.Stop() })
	match(t, m, "duel")
	eventually(t, "the first shard lets go of the new queue", func() bool {
		_, err := m.Client.Stats(t.Context(), "own")
		return err == nil
	})
	if id := match(t, m, "own"); r.next().ID != id {
		t.Error("another shard's match was sent")
	}
}

func TestABacklogOutlastsTheMoveOfItsQueue(t *testing.T) {
	t.Parallel()
	var isUp atomic.Bool
	taken := make(chan struct{}, 1)
	answer := func(w http.ResponseWriter, r *http.Request) {
		if !isUp.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if r.URL.Path == "/all" {
			taken <- struct{}{}
		}
	}
	all, narrow := newReceiver(t, answer), newReceiver(t, answer)
	all.url += "/all"
	m := servicetest.Start(t, withHooks(all.hook("all", ""), narrow.hook("narrow", "queues: [duel, other]")))
	match(t, m, "duel")
	narrow.next()
	system := service.System{Conn: m.Connect(), Prefix: codec.DefaultPrefix}
	behind := func(queue string) string { return fmt.Sprint(must(system.WebhooksBehind(t.Context(), queue))) }
	if behind("duel") != "[narrow]" || behind("other") != "[]" {
		t.Errorf("behind are %s in duel and %s in other", behind("duel"), behind("other"))
	}

	if err := system.MoveQueue(t.Context(), "duel", "eu"); err != nil {
		t.Fatal(err)
	}
	isUp.Store(true)
	select {
	case <-taken:
	case <-time.After(patience):
		t.Fatal("the match from before the move was dropped")
	}
	match(t, m, "other")
	eventually(t, "the narrow webhook has caught up", func() bool { return behind("other") == "[]" })
}

func TestAWrongSecretIsNamedAndNotShown(t *testing.T) {
	t.Parallel()
	m := servicetest.Start(t, queues)
	for variable, want := range map[string]string{"NO_SECRET": "NO_SECRET, its secret_env, is not set", "SHORT_SECRET": "16 bytes", "PLAIN_SECRET": "Base64"} {
		cfg := must(config.Parse([]byte(withHooks("  a: {url: http://localhost, events: [match.formed], secret_env: " + variable + "}"))))
		_, startErr := service.Start(t.Context(), m.Connect(), service.Options{Config: cfg})
		m.Service.Reload(cfg, nil)
		for _, got := range []string{fmt.Sprint(startErr), m.Service.Info().ReloadError} {
			if value := os.Getenv(variable); !strings.Contains(got, want) || value != "" && strings.Contains(got, value) {
				t.Errorf("%s: got %q, want %q", variable, got, want)
			}
		}
	}
}
