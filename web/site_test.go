package web_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/service"
	"github.com/muster/muster/service/servicetest"
	"github.com/muster/muster/web"
)

const queues = `
default_queue: trio
queues:
  trio: {teams: [3], rating_gap: 10, tick: 10ms, max_wait: 1h}
  lanes: {teams: [2, 2], roles: [tank, healer], rating_gap: 200, tick: 10ms}
  shut: {teams: [2], rating_gap: 10, state: draining}
  paused: {teams: [2], rating_gap: 10, state: paused}
`

const patience = 30 * time.Second

// site is a handler on a real service and a real NATS server.
type site struct {
	*servicetest.Muster
	t    testing.TB
	url  string
	http *httptest.Server
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSite(tb testing.TB, options web.Options) *site {
	tb.Helper()
	muster := servicetest.Start(tb, queues)
	return serve(tb, muster, muster.Service, options)
}

func serve(tb testing.TB, muster *servicetest.Muster, own *service.Service, options web.Options) *site {
	tb.Helper()
	handler := web.New(options)
	handler.Attach(muster.Client, own)
	s := listen(tb, handler)
	s.Muster = muster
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
