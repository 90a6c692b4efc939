package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web"
)

func (s *site) post(queue string, op codec.Op, body string) response {
	return s.send(http.MethodPost, "/v1/queues/"+queue+"/"+string(op), body, nil)
}

// matchLanes forms a 2v2 of the four players, whose tickets are t0 to t3.
func (s *site) matchLanes(ids ...string) *codec.Match {
	s.t.Helper()
	for i, id := range ids {
		body := fmt.Sprintf(`{"ticket": "t%d", "players": [{"id": %q, "rating": %d, "data": %[2]q}]}`, i, id, 1500+i*i*10)
		decode[codec.TicketState](s, s.post("lanes", codec.OpJoin, body), http.StatusOK)
	}
	var match *codec.Match
	eventually(s.t, "the match", func() bool {
		match = decode[codec.TicketState](s, s.post("lanes", codec.OpStatus, `{"ticket": "t0"}`), http.StatusOK).Match
		return match != nil
	})
	return match
}

func TestEveryOpIsRelayed(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{})
	match := s.matchLanes("a", "b", "c", "d")
	team := match.Teams[0].Players
	tried := map[codec.Op]bool{}
	for _, call := range []struct {
		op     codec.Op
		body   string
		status int
		want   string
	}{
		{codec.OpStatus, `{"match": "MATCH"}`, 200, `"state":"formed"`},
		{codec.OpStatus, `{"player": "nobody"}`, 404, `{"error":{"code":"not_found"`},
		{codec.OpSwap, fmt.Sprintf(`{"match": "MATCH", "players": [%q, %q]}`, team[0].ID, team[1].ID), 200, `"teams"`},
		{codec.OpAssign, `{"match": "MATCH", "connection": "one"}`, 200, `"connection":"one"`},
		{codec.OpAssign, `{"match": "MATCH", "connection": "two"}`, 409, `"connection":"one"`},
		{codec.OpAccept, `{"match": "none", "player": "a"}`, 404, `no match`},
		{codec.OpDecline, `{"match": "none", "player": "a"}`, 404, `no match`},
		{codec.OpLeave, `{"player": "a"}`, 409, `"already_matched"`},
		{codec.OpRequeue, `{"match": "MATCH", "without": ["a"], "force": true}`, 200, `"state":"dissolved"`},
		{codec.OpJoin, `{"players": [{"id": "b", "rating": 1}]}`, 409, `"already_queued"`},
		{codec.OpETA, `{"rating": 1500}`, 200, `{"eta_ms":`},
		{codec.OpInspect, `{"waiting": 10}`, 200, `"id":"d"`},
		{codec.OpRemove, `{"player": "d"}`, 200, `{"removed":1}`},
		{codec.OpBatch, `{"requests": [{"leave": {"player": "c"}}]}`, 200, `"state":"left"`},
		{codec.OpSetState, `{"state": "open", "reason": "patched"}`, 200, `"state_reason":"patched"`},
		{codec.OpStats, ``, 200, `"waiting":1,`},
		{codec.OpBackfill, `{"game": "g", "teams": [{"players": []}, {"players": []}]}`, 200, `"game":"g"`},
		{codec.OpJoin, `{"playrs": []}`, 400, `playrs: unknown field`},
		{codec.OpJoin, `{"players": [`, 400, `cut off`},
		{codec.OpJoin, strings.Repeat(" ", codec.MaxBodyBytes+1), 413, `"too_large"`},
		{"join.a", `{}`, 400, `unknown op`},
	} {
		tried[call.op] = true
		reply := s.post("lanes", call.op, strings.ReplaceAll(call.body, "MATCH", match.ID))
		if reply.status != call.status || !strings.Contains(reply.body, call.want) || reply.header.Get("Content-Type") != "application/json" {
			t.Errorf("%s %.80s: got %d %s, want %d and %s", call.op, call.body, reply.status, reply.body, call.status, call.want)
		}
	}
	for _, op := range codec.Ops() {
		equal(t, string(op)+" is tried", tried[op], true)
	}
	equal(t, "an unknown queue", s.post("absent", codec.OpStats, "").status, http.StatusNotFound)
	equal(t, "a subject for a queue", s.post("lanes.stats", codec.OpStats, "").status, http.StatusBadRequest)
	equal(t, "GET", s.get("/v1/queues/lanes/stats").status, http.StatusMethodNotAllowed)
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "from_the_service"}))
	s := newSite(t, web.Options{Metrics: registry})
	s.expect(0, "/join?id=a&score=1")
	s.get("/join")
	s.get("/no/such/path")
	s.post("trio", codec.OpStats, "")
	metrics := s.get("/metrics").body
	for _, want := range []string{
		`muster_http_requests_total{code="200",route="/join"} 1`, `muster_http_requests_total{code="400",route="/join"} 1`,
		`muster_http_requests_total{code="404",route="other"} 1`, `muster_http_requests_total{code="200",route="/v1/queues/{queue}/{op}"} 1`,
		`muster_http_request_duration_seconds_count{route="/join"} 2`, "from_the_service 0",
	} {
		if !strings.Contains(metrics, want) {
			t.Errorf("/metrics lacks %s", want)
		}
	}
}

func TestBeforeTheServiceHasStarted(t *testing.T) {
	s := listen(t, web.New(web.Options{}))
	for path, status := range map[string]int{"/healthz": 200, "/metrics": 200, "/": 200, "/readyz": 503, "/v1/info": 503, "/join?id=a&score=1": 503} {
		equal(t, path, s.get(path).status, status)
	}
	equal(t, "Retry-After", s.post("trio", codec.OpStats, "").header.Get("Retry-After"), "1")
}
