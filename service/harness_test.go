package service_test

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
)

const (
	patience = 30 * time.Second
	duel     = "queues: {duel: {teams: [1, 1], rating_gap: 10, tick: 10ms}}"
)

// system is a real NATS server, a client of it, and a clock that moves only when told to.
type system struct {
	*testing.T
	server *embedded.Server
	nc     *nats.Conn
	js     jetstream.JetStream
	client *client.Client
	nowMS  atomic.Int64
}

func newSystem(t *testing.T) *system {
	t.Helper()
	t.Parallel()
	s := &system{T: t}
	s.nowMS.Store(1_800_000_000_000)
	s.server = must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: t.TempDir(), Logger: s.logger()}))
	t.Cleanup(s.server.Close)
	s.nc = s.connect()
	s.js = must(jetstream.New(s.nc))
	s.client = must(client.New(s.nc, client.Options{}))
	t.Cleanup(s.client.Close)
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *system) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *system) logger() *slog.Logger { return slog.New(slog.NewTextHandler(s.Output(), nil)) }

func (s *system) connect() *nats.Conn {
	nc := must(s.server.Connect())
	s.Cleanup(nc.Close)
	return nc
}

func (s *system) advance(d time.Duration) { s.nowMS.Add(d.Milliseconds()) }

func (s *system) options(yaml string) service.Options {
	return service.Options{
		Config: must(config.Parse([]byte(yaml))), Logger: s.logger(),
		Now: func() time.Time { return time.UnixMilli(s.nowMS.Load()) },
	}
}

// process is a service on its own connection, which a test can cut.
type process struct {
	*service.Service
	nc *nats.Conn
}

func (s *system) start(options service.Options) process {
	s.Helper()
	nc := s.connect()
	started, err := service.Start(s.Context(), nc, options)
	s.check(err)
	s.Cleanup(func() { _ = started.Stop() })
	return process{started, nc}
}

// kill ends a process with no chance to hand over.
func (p process) kill() {
	p.nc.Close()
	_ = p.Stop()
}

func solo(id string, rating float64) codec.Join {
	return codec.Join{Ticket: id, Players: []codec.Player{{ID: id, Rating: &rating}}}
}

func (s *system) join(id string, rating float64) {
	s.Helper()
	_, err := s.client.Join(s.Context(), "duel", solo(id, rating))
	s.check(err)
}

func (s *system) status(ticket string) *codec.TicketState {
	s.Helper()
	state, err := s.client.Status(s.Context(), "duel", codec.Status{Ticket: ticket})
	s.check(err)
	return state
}

// ask sends one request with no retry, and returns the reply's refusal, if it is one.
func (s *system) ask(subject, body string) *codec.Error {
	s.Helper()
	msg, err := s.nc.Request(subject, []byte(body), patience)
	s.check(err)
	var refusal codec.Refusal
	s.check(codec.Unmarshal(msg.Data, &refusal))
	return refusal.Error
}

func (s *system) subscribe(subject string) *nats.Subscription {
	return must(s.nc.SubscribeSync(subject))
}

func (s *system) next(subscription *nats.Subscription) *nats.Msg {
	s.Helper()
	msg, err := subscription.NextMsg(patience)
	s.check(err)
	return msg
}

func (s *system) stream(name string) jetstream.Stream { return must(s.js.Stream(s.Context(), name)) }

// eventually waits for work that the service does in the background.
func (s *system) eventually(what string, holds func() bool) {
	s.Helper()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-poll.C {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}
