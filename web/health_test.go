package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/servicetest"
	"github.com/muster/muster/web"
)

func TestBrowserPausesDrainsAndResumesOnlyWhenConfirmed(t *testing.T) {
	page, s := newDashboard(t, "queues: {q: {teams: [1, 1], rating_gap: 10, tick: 10ms}}")
	state := func() string { return decode[codec.Counts](s, s.post("q", codec.OpStats, "{}"), http.StatusOK).State }
	page.watch(s.url)
	page.atEachWidth(func() {
		page.shows("#findings", "No fault found")
		page.click("#state-buttons button", "Drain")
		page.shows("#confirm", "Drain “q”?", "Joins are refused")
		page.click("#confirm button", "Cancel")
		equal(t, "the state after a cancel", state(), "open")

		page.click("#state-buttons button", "Pause")
		page.enter("#confirm-reason", "patch <b>1.2</b>")
		page.shows("#findings", "Paused", "Reason: patch <b>1.2</b>")
		equal(t, "the state", state(), "paused")

		page.click("#state-buttons button", "Drain")
		page.click("#confirm button", "Drain")
		page.shows("#findings", "Draining")
		page.click("#state-buttons button", "Resume")
		page.click("#confirm button", "Resume")
		page.shows("#findings", "No fault found")
		equal(t, "the state", state(), "open")
	})
}

func TestBrowserShowsTheLagOfConsumersAndWebhooks(t *testing.T) {
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	page, s := newDashboard(t, "queues: {q: {teams: [1, 1], rating_gap: 10, tick: 10ms}}\n"+
		"webhooks: {lobby: {url: '"+receiver.URL+"', events: [match.formed], secret_env: HOOK_SECRET}}")
	must(must(s.Client.JetStream()).CreateConsumer(t.Context(), codec.DefaultPrefix.EventStream(), jetstream.ConsumerConfig{Durable: "allocators"}))
	s.join("q", 1500, "ana", "bob")
	page.watch(s.url)
	page.atEachWidth(func() {
		page.shows("#readers", "consumer allocators 1 event", "webhook lobby 1 event")
		page.shows("#findings", "The webhook lobby fails", "404")
	})
	equal(t, "readers", evaluate[int](page, `document.querySelectorAll("#readers dt").length`), 2)
	page.do(chromedp.Evaluate[chromedp.Void](`Health.LATE_MS = 0`))
	page.shows("#findings", "The consumer allocators is", "behind")
}

func TestMetricsShowAQueuesStateAndOutcomesOnlyWhileItIsLed(t *testing.T) {
	t.Parallel()
	registry := prometheus.NewRegistry()
	muster := servicetest.Start(t, queues, func(o *service.Options) { o.Metrics = registry })
	s := serve(t, muster, muster.Service, web.Options{Metrics: registry})
	s.join("trio", 1, "ana")
	s.must("trio", codec.OpLeave, `{"player": "ana"}`)
	s.must("trio", codec.OpSetState, `{"state": "paused"}`)
	for _, sample := range []string{
		`muster_tickets_ended_total{outcome="left",queue="trio"} 1`, `muster_target_wait_missed{queue="trio"} 0`,
		`muster_queue_state{queue="trio",state="paused"} 1`, `muster_queue_state{queue="trio",state="open"} 0`,
	} {
		eventually(t, sample, func() bool { return strings.Contains(s.get("/metrics").body, sample) })
	}
	if err := s.Service.Stop(); err != nil {
		t.Fatal(err)
	}
	equal(t, "a stopped process reports its queues", strings.Contains(s.get("/metrics").body, "muster_queue_state"), false)
}

const explainedQueues = `
default_queue: horror
queues:
  horror:
    teams:
      - {name: killer, size: 1, require: [{attribute: side, in: [killer]}]}
      - {name: survivors, size: 3, min_size: {1m: 2}, require: [{attribute: side, in: [survivor]}]}
    rules: [{same: map, name: one map}, {same: language, within: team}]
    rating_gap: 100
    target_wait: 5s
    tick: 10ms
    max_wait: 1h
  duel: {teams: [1, 1], rating_from: aim, rating_gap: 50, tick: 10ms, max_wait: 1h}
`

func TestBrowserSaysWhatAQueueAndAPlayerWaitOn(t *testing.T) {
	page, s := newDashboard(t, explainedQueues)
	join := func(id, side, level, more string) {
		s.must("horror", codec.OpJoin, `{"players": [{"id": %q, "rating": 1500, "attributes": {"aim": 900}}],
			"attributes": {"side": %q, "map": %q, "language": "pt"}%s}`, id, side, level, more)
	}
	join("ana", "survivor", "barn", `, "also": ["duel"]`)
	join("bob", "survivor", "barn", "")
	join("cy", "survivor", "swamp", "")
	join("di", "survivor", "swamp", "")
	page.watch(s.url)
	page.enter("#lookup-id", "ana")
	page.atEachWidth(func() {
		page.shows("#blockers", "the rule “one map” 4")
		page.shows("#lookup-result", "Queues horror, duel", "1,400 to 1,600 in horror", "850 to 950 in duel")
		page.shows("#headlines", "the target is 5s")
	})

	s.Advance(2 * time.Minute)
	join("ed", "killer", "barn", "")
	page.atEachWidth(func() {
		page.shows("#matches", "1 v 2", "killer · 1,500", "survivors · 1,500", "1 open seat", "map barn", "language pt")
		page.shows("#findings", "and the target is 5s")
		page.shows("#lookup-result", "ana matched", "The wait was spent on")
	})
}
