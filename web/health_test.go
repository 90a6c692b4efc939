package web_test

import (
	"net/http"
	"strings"
	"testing"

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

func TestBrowserShowsTheLagOfAConsumer(t *testing.T) {
	page, s := newDashboard(t, "queues: {q: {teams: [1, 1], rating_gap: 10, tick: 10ms}}")
	must(must(s.Client.JetStream()).CreateConsumer(t.Context(), codec.DefaultPrefix.EventStream(), jetstream.ConsumerConfig{Durable: "allocators"}))
	s.join("q", 1500, "ana", "bob")
	page.watch(s.url)
	page.shows("#readers", "consumer allocators 1 event")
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
