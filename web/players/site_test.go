package players_test

import (
	"bytes"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/playertoken"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/servicetest"
	"github.com/muster/muster/web/players"
)

const (
	secret = "a secret of thirty-two bytes ...."
	queues = `
queues:
  duel: {teams: [1, 1], rating_gap: 10, tick: 5ms}
  ready: {teams: [1, 1], rating_gap: 10, tick: 5ms, accept_within: 1h}
  trios: {teams: [3], rating_gap: 10, tick: 5ms}
  ranked: {teams: [1, 1], rating_gap: 10, rating_from: skill}
  fleeting: {teams: [1, 1], rating_gap: 10, tick: 5ms, ticket_ttl: 1500ms}
`
	patience = 50 * time.Second
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // these tests mostly wait; the flag exists, and the command line overrides it
	m.Run()
}

// site is the players' listener on a real service.
type site struct {
	*servicetest.Muster
	t       *testing.T
	handler *players.Handler
	server  *httptest.Server
	metrics *prometheus.Registry
	// holding counts the long polls whose replies have not been read.
	holding float64
	// written is all that the service has recorded.
	written lockedBuffer
}

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const maxLongPolls = 10

func newSite(t *testing.T) *site {
	t.Helper()
	t.Parallel()
	s, tokens := &site{t: t, metrics: prometheus.NewRegistry()}, must(playertoken.NewVerifier(secret, ""))
	s.Muster = servicetest.Start(t, queues, func(o *service.Options) {
		o.PlayerTokens = tokens
		if s.Muster == nil { // the first service
			o.Record, o.Metrics = &s.written, s.metrics
		}
	})
	s.server = httptest.NewUnstartedServer(nil)
	s.handler = players.New(players.Options{
		Tokens: tokens, Client: s.Client, Service: s.Service, MaxLongPolls: maxLongPolls, Metrics: s.metrics,
	})
	s.server.Config = s.handler.Server()
	s.server.Start()
	t.Cleanup(func() {
		s.handler.Close()
		s.server.Close()
	})
	return s
}

func claimsOf(player string, rating float64) playertoken.Claims {
	return playertoken.Claims{
		Player: player, Expires: time.Now().Add(time.Hour),
		Ticket: codec.Join{Players: []codec.Player{{ID: player, Rating: &rating}}},
	}
}

func sign(claims playertoken.Claims) string { return must(playertoken.Sign(claims, secret)) }

func tokenOf(player string, rating float64) string { return sign(claimsOf(player, rating)) }

type response struct {
	codec.TicketState
	status int
	header http.Header
	body   string
}

// send gives the status 0 if the connection fails.
func (s *site) send(method, path, token, body string) (got response) {
	request := must(http.NewRequest(method, s.server.URL+path, strings.NewReader(body)))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := s.server.Client().Do(request)
	if err != nil {
		return response{body: err.Error()}
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	_ = codec.Unmarshal(text, &got.TicketState) // not every reply is a ticket's state
	got.status, got.header, got.body = reply.StatusCode, reply.Header, string(text)
	return got
}

// expect posts to a path such as duel/join.
func (s *site) expect(status int, token, path, body string) response {
	s.t.Helper()
	got := s.send(http.MethodPost, "/v1/queues/"+path, token, body)
	if got.status != status {
		s.t.Fatalf("%s %.200s: got %d %s, want %d", path, body, got.status, got.body, status)
	}
	return got
}

func (s *site) call(token, path, body string) response {
	s.t.Helper()
	return s.expect(http.StatusOK, token, path, body)
}

// hold starts a long poll, and returns once the listener holds it.
func (s *site) hold(token, path, body string) (reply func() response) {
	s.t.Helper()
	s.eventually("earlier calls are let go", func() bool { return s.metric("muster_long_polls") == s.holding })
	replies := make(chan response, 1)
	s.holding++
	go func() { replies <- s.send(http.MethodPost, "/v1/queues/"+path, token, body) }()
	s.eventually("the call is held", func() bool { return s.metric("muster_long_polls") == s.holding })
	return func() response {
		s.t.Helper()
		select {
		case got := <-replies:
			s.holding--
			return got
		case <-time.After(patience):
			s.t.Fatalf("%s is still held", path)
			return response{}
		}
	}
}

// metric sums a counter or a gauge over its labels.
func (s *site) metric(name string) (total float64) {
	for _, family := range must(s.metrics.Gather()) {
		for _, series := range family.GetMetric() {
			if family.GetName() == name {
				total += series.GetCounter().GetValue() + series.GetGauge().GetValue()
			}
		}
	}
	return total
}

func (s *site) eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}
