package web_test

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
	"github.com/muster/muster/web"
)

const queues = `
default_queue: trio
queues:
  trio: {teams: [3], rating_gap: 10, tick: 10ms}
  lanes: {teams: [2, 2], roles: [tank, healer], rating_gap: 200, tick: 10ms}
  shut: {teams: [2], rating_gap: 10, state: draining}
  paused: {teams: [2], rating_gap: 10, state: paused}
`

const patience = 30 * time.Second

var quiet = slog.New(slog.DiscardHandler)

// site is a handler on a real service and a real NATS server.
type site struct {
	t       testing.TB
	url     string
	nats    *embedded.Server
	service *service.Service
	client  *client.Client
	http    *httptest.Server
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(tb testing.TB, options web.Options) *site {
	tb.Helper()
	return serve(tb, startNATS(tb), must(config.Parse([]byte(queues))), options)
}

func startNATS(tb testing.TB) *embedded.Server {
	tb.Helper()
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: tb.TempDir(), Logger: quiet}))
	tb.Cleanup(server.Close)
	return server
}

func serve(tb testing.TB, server *embedded.Server, cfg *config.Config, options web.Options) *site {
	tb.Helper()
	connect := func() *nats.Conn {
		nc := must(server.Connect())
		tb.Cleanup(nc.Close)
		return nc
	}
	options.Metrics = prometheus.NewRegistry()
	handler := web.New(options)
	s := listen(tb, handler)
	s.nats = server
	s.service = must(service.Start(tb.Context(), connect(), service.Options{Config: cfg, Logger: quiet, Metrics: options.Metrics, Version: "test"}))
	tb.Cleanup(func() { _ = s.service.Stop() })
	s.client = must(client.New(connect(), client.Options{ShortPatience: 200 * time.Millisecond}))
	tb.Cleanup(s.client.Close)
	handler.Attach(s.client, s.service)
	return s
}

func listen(tb testing.TB, handler *web.Handler) *site {
	tb.Helper()
	server := httptest.NewUnstartedServer(nil)
	server.Config = handler.Server()
	server.Start()
	tb.Cleanup(server.Close)
	return &site{t: tb, url: server.URL, http: server}
}

type response struct {
	status int
	header http.Header
	body   string
}

type headers map[string]string

func (s *site) send(method, path, body string, with headers) response {
	request := must(http.NewRequest(method, s.url+path, strings.NewReader(body)))
	for name, value := range with {
		request.Header.Set(name, value)
	}
	request.Host = with["Host"]
	reply, err := s.http.Client().Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	return response{reply.StatusCode, reply.Header, string(must(io.ReadAll(reply.Body)))}
}

func (s *site) get(path string) response { return s.send(http.MethodGet, path, "", nil) }

type envelope[T any] struct {
	Code int
	Msg  string
	Data T
}

func decode[T any](s *site, reply response, status int) (body T) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(reply.body), &body); err != nil || reply.status != status {
		s.t.Fatalf("got %d %s (%v), want %d", reply.status, reply.body, err, status)
	}
	return body
}

// data makes a call that must succeed.
func data[T any](s *site, path string) T {
	s.t.Helper()
	reply := decode[envelope[T]](s, s.get(path), http.StatusOK)
	if reply.Code != 0 || reply.Msg != "OK" {
		s.t.Fatalf("%s: code %d, %s", path, reply.Code, reply.Msg)
	}
	return reply.Data
}

func (s *site) code(path string) int {
	s.t.Helper()
	reply := decode[envelope[json.RawMessage]](s, s.get(path), http.StatusOK)
	if reply.Msg == "" {
		s.t.Errorf("%s: no message", path)
	}
	return reply.Code
}

func (s *site) expect(code int, paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		if got := s.code(path); got != code {
			s.t.Fatalf("%s: code %d, want %d", path, got, code)
		}
	}
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out waiting for %s", what)
		}
	}
}

// matchTrio joins three players of one rating and waits for their match.
func (s *site) matchTrio(score string, ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		s.expect(0, "/join?id="+id+"&score="+score)
	}
	eventually(s.t, "the match", func() bool { return s.code("/status?id="+ids[0]) == 0 })
}
