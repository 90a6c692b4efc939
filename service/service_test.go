package service_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/config"
)

func TestMatchesReachSubscribersAndTheStreamAlike(t *testing.T) {
	s := newSystem(t)
	s.start(s.options(duel))
	formed := s.subscribe("mm.match.formed.duel")
	const matches = 40 // enough for an atomic batch
	for i := range 2 * matches {
		s.join("p"+strconv.Itoa(i), float64(i/2*100))
	}
	s.advance(time.Second)
	for i := range matches {
		heard := s.next(formed)
		kept := must(s.stream("MM_EVENTS").GetMsg(t.Context(), uint64(i+1)))
		id := heard.Header.Get(jetstream.MsgIDHeader)
		if kept.Subject != heard.Subject || !bytes.Equal(kept.Data, heard.Data) || id == "" || kept.Header.Get(jetstream.MsgIDHeader) != id {
			t.Fatalf("heard %v %q, but kept %s %v %q", heard.Header, heard.Data, kept.Subject, kept.Header, kept.Data)
		}
		if heard.Header.Get("Content-Type") != "application/msgpack" || heard.Reply != "" {
			t.Fatalf("headers %v, reply subject %q", heard.Header, heard.Reply)
		}
	}
}

func TestAnErrorReplyHasItsHeaders(t *testing.T) {
	s := newSystem(t)
	s.start(s.options(duel))
	msg := must(s.nc.Request("mm.queue.duel.join", []byte(`{"players":[{"id":"a"}]}`), patience))
	if msg.Header.Get(codec.ErrorCodeHeader) != "400" || !strings.HasPrefix(msg.Header.Get(codec.ErrorHeader), "players[0].rating: is missing") {
		t.Errorf("got %v", msg.Header)
	}
	if err := s.ask("mm.queue.dual.stats", ""); err == nil || err.Code != codec.NotFound || !strings.Contains(err.Message, "[duel]") {
		t.Errorf("a mistyped queue: got %v", err)
	}
}

func TestAReplySubjectCannotReachTheServicesOwn(t *testing.T) {
	s := newSystem(t)
	s.start(s.options(duel))
	rejected := s.subscribe("mm.ticket.rejected.duel")
	for _, reply := range []string{"mm.journal.main", "mm.outbox.match.formed.duel", "mm.notify.bob", "$KV.bucket.key"} {
		s.check(s.nc.PublishRequest("mm.queue.duel.stats", reply, nil))
		event := must(codec.DecodeEvent("mm.ticket.rejected.duel", s.next(rejected).Data)).(*codec.TicketEvent)
		if !strings.Contains(event.Error.Message, "reply subject") {
			t.Errorf("%s: got %v", reply, event.Error)
		}
	}
}

func TestReloadKeepsTicketsAndRefusesAWrongConfig(t *testing.T) {
	s := newSystem(t)
	p := s.start(s.options(duel))
	s.join("a", 0)
	s.join("b", 100)
	p.Reload(config.Parse([]byte("queues: {duel: {teams: [1, 1]}}")))
	if info := p.Info(); !strings.Contains(info.ReloadError, "rating_gap") {
		t.Errorf("got %+v", info)
	}
	s.advance(time.Second)
	if got := s.status("a").State; got != codec.Queued {
		t.Fatalf("under the old rules: %s", got)
	}

	p.Reload(config.Parse([]byte("queues: {duel: {teams: [1, 1], rating_gap: 500}}")))
	s.advance(time.Second)
	if got := s.status("a"); got.State != codec.Matched || got.WaitedMS != 2000 || p.Info().ReloadError != "" {
		t.Errorf("under the new rules: %+v", got)
	}
}

func TestAQueueMissingFromTheConfigDrains(t *testing.T) {
	s := newSystem(t)
	p := s.start(s.options(duel))
	s.join("a", 0)
	s.join("b", 0)
	p.Reload(config.Parse([]byte("queues: {other: {teams: [2], rating_gap: .inf}}")))
	if err := s.ask("mm.queue.duel.join", `{"players":[{"id":"c","rating":0}]}`); !errors.Is(err, codec.Closed) {
		t.Errorf("a join: got %v", err)
	}
	s.advance(time.Second)
	if got := s.status("a").State; got != codec.Matched {
		t.Errorf("a waiting ticket: %s", got)
	}
}

func TestTwoShardsCannotClaimOneQueueUntilItIsMoved(t *testing.T) {
	s := newSystem(t)
	first := s.start(s.options(duel))
	s.join("a", 0)
	second := s.options(duel)
	second.Shard = "second"
	if _, err := service.Start(t.Context(), s.connect(), second); err == nil || !strings.Contains(err.Error(), "muster move duel second") {
		t.Fatalf("got %v", err)
	}

	expired := s.subscribe("mm.ticket.expired.duel")
	s.check(service.MoveQueue(t.Context(), s.nc, codec.DefaultPrefix, "duel", "second"))
	event := must(codec.DecodeEvent("mm.ticket.expired.duel", s.next(expired).Data)).(*codec.TicketEvent)
	if event.Ticket != "a" || event.Reason != codec.ReasonConfigChanged || len(first.Info().Queues) != 0 {
		t.Errorf("the old shard: %+v, %+v", event, first.Info())
	}
	s.start(second)
	s.join("b", 0)
	if counts := must(s.client.Stats(t.Context(), "duel")); counts.Joined != 1 || counts.Expired != 0 {
		t.Errorf("the new shard: %+v", counts)
	}
}

func TestOnlyItsOwnShardAnswersForANewQueue(t *testing.T) {
	s := newSystem(t)
	first := s.start(s.options("queues: {other: {teams: [2], rating_gap: .inf}}"))
	second := s.options(duel)
	second.Shard = "second"
	s.start(second)
	inbox := nats.NewInbox()
	replies := s.subscribe(inbox)
	s.check(s.nc.PublishRequest("mm.queue.duel.stats", inbox, nil))
	s.check(s.nc.Flush())
	s.check(first.Stop()) // it answers all that it has received
	if reply := s.next(replies); reply.Header.Get(codec.ErrorHeader) != "" {
		t.Errorf("got %s", reply.Data)
	}
	s.check(s.nc.Flush())
	if extra, _, _ := replies.Pending(); extra > 0 {
		t.Errorf("a second reply: %s", s.next(replies).Data)
	}
}

func TestOnlyALoneShardLowersTheEventStreamsLimits(t *testing.T) {
	s := newSystem(t)
	retention := func() time.Duration { return s.stream("MM_EVENTS").CachedInfo().Config.MaxAge }
	first := s.start(s.options("event_retention: 200h\n" + duel))
	first.Reload(config.Parse([]byte("event_retention: 100h\n" + duel)))
	for _, yaml := range []string{duel, "queues: {other: {teams: [2], rating_gap: .inf}}"} {
		options := s.options(yaml)
		options.Shard = "second"
		if second, err := service.Start(t.Context(), s.connect(), options); err == nil {
			s.check(second.Stop())
		}
		if got := retention(); got != 100*time.Hour {
			t.Errorf("after a second shard with %s: %v", yaml, got)
		}
	}
}

func TestJoinsGetBusyPastALimitWhileLeavesWork(t *testing.T) {
	s := newSystem(t)
	var full atomic.Bool
	options := s.options("max_waiting: 2\n" + duel)
	options.Admit = func() error {
		if full.Load() {
			return errors.New("the disk is full")
		}
		return nil
	}
	p := s.start(options)
	const third = `{"players":[{"id":"c","rating":900}]}`
	s.join("a", 0)
	s.join("b", 100)
	if err := s.ask("mm.queue.duel.join", third); !errors.Is(err, codec.Busy) || !strings.Contains(err.Message, "max_waiting") {
		t.Errorf("past max_waiting: got %v", err)
	}

	full.Store(true)
	s.eventually("it is not ready", func() bool { return p.Ready() != nil })
	if err := s.ask("mm.queue.duel.leave", `{"ticket":"a"}`); err != nil {
		t.Errorf("a leave: got %v", err)
	}
	if err := s.ask("mm.queue.duel.join", third); !errors.Is(err, codec.Busy) || err.Message != "the disk is full" {
		t.Errorf("on a full disk: got %v", err)
	}
	full.Store(false)
	s.eventually("it is ready", func() bool { return p.Ready() == nil })
	s.join("c", 900)
}

func TestAFloodIsAnsweredInFull(t *testing.T) {
	s := newSystem(t)
	s.start(s.options("max_pending: 16\n" + duel))
	inbox := nats.NewInbox()
	replies := s.subscribe(inbox)
	const flood = 5000
	for i := range flood {
		s.check(s.nc.PublishRequest("mm.queue.duel.join", inbox, fmt.Appendf(nil, `{"players":[{"id":"p%d","rating":0}]}`, i)))
	}
	codes := map[string]int64{}
	for range flood {
		codes[s.next(replies).Header.Get(codec.ErrorCodeHeader)]++
	}
	joined := must(s.client.Stats(t.Context(), "duel")).Joined
	if codes["503"] == 0 || codes["503"]+codes[""] != flood || codes[""] != joined {
		t.Errorf("replies by code %v, with %d joined", codes, joined)
	}
}

func TestLargeRequestsAreShedWhileTheLoopIsHeldUp(t *testing.T) {
	s := newSystem(t)
	options, holdUp, heldUp := s.options(duel), make(chan struct{}), make(chan struct{})
	resume := sync.OnceFunc(func() { close(holdUp) })
	defer resume()
	var mustHold atomic.Bool
	options.Admit = func() error { // with no standby, only the loop asks
		if mustHold.CompareAndSwap(true, false) {
			close(heldUp)
			<-holdUp
		}
		return nil
	}
	s.start(options)
	mustHold.Store(true)
	s.advance(time.Minute)
	<-heldUp

	inbox := nats.NewInbox()
	replies := s.subscribe(inbox)
	const flood, size, room = 300, 59_000, 8 << 20
	for range flood {
		s.check(s.nc.PublishRequest("mm.queue.duel.stats", inbox, bytes.Repeat([]byte(" "), size)))
	}
	for range flood - room/size {
		if reply := s.next(replies); reply.Header.Get(codec.ErrorCodeHeader) != "503" {
			t.Fatalf("got %q", reply.Data)
		}
	}
	small := s.subscribe(inbox + ".small")
	s.check(s.nc.PublishRequest("mm.queue.duel.stats", small.Subject, nil))
	s.check(s.nc.Flush())
	resume()
	if reply := s.next(small); reply.Header.Get(codec.ErrorCodeHeader) != "" {
		t.Errorf("a small request behind them: got %q", reply.Data)
	}
}

func TestMetricsAndTheTraceTellWhatHappened(t *testing.T) {
	s := newSystem(t)
	var trace bytes.Buffer
	options, registry := s.options(duel), prometheus.NewRegistry()
	options.Metrics, options.Record = registry, &trace
	p := s.start(options)
	s.join("a", 0)
	s.join("b", 0)
	s.advance(time.Second)
	match := s.status("a").Match
	must(s.client.Requeue(t.Context(), "duel", codec.Requeue{Match: match.ID}))
	if err := s.ask("mm.queue.nowhere.dance", ""); !errors.Is(err, codec.Invalid) {
		t.Errorf("got %v", err)
	}

	s.check(testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP muster_leader 1 while this process leads its shard.
# TYPE muster_leader gauge
muster_leader 1
# HELP muster_matches_total Matches formed, of kind match or fill.
# TYPE muster_matches_total counter
muster_matches_total{kind="fill",queue="duel"} 0
muster_matches_total{kind="match",queue="duel"} 1
# HELP muster_request_errors_total Requests refused.
# TYPE muster_request_errors_total counter
muster_request_errors_total{code="invalid",op="unknown",queue="unknown"} 1
`), "muster_leader", "muster_matches_total", "muster_request_errors_total"))
	if problems := must(testutil.GatherAndLint(registry)); len(problems) > 0 {
		t.Errorf("names against Prometheus's conventions: %v", problems)
	}

	must(s.client.Remove(t.Context(), "duel", codec.Remove{Player: "b"}))
	s.check(p.Stop())
	want := []string{
		`{"at_ms":1800000000001,"queue":"duel","op":"join","ticket":"a","players":[{"id":"a","rating":0}]}`,
		`{"at_ms":1800000000001,"queue":"duel","op":"join","ticket":"b","players":[{"id":"b","rating":0}]}`,
		`{"at_ms":1800000001001,"queue":"duel","op":"status","ticket":"a"}`,
		`{"at_ms":1800000001001,"queue":"duel","op":"requeue","ticket":"` + match.Teams[0].Players[0].Ticket + `"}`,
		`{"at_ms":1800000001001,"queue":"duel","op":"leave","player":"b"}`,
	}
	if got := slices.Compact(strings.Fields(trace.String())); !slices.Equal(got, want) {
		t.Errorf("the trace is\n%s", &trace)
	}
}
