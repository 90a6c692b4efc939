package players_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
)

const held = "/status?wait=1m&seen="

func (s *site) is(got response, state codec.State) response {
	s.t.Helper()
	if got.State != state {
		s.t.Fatalf("got %d %s, want a ticket that is %s", got.status, got.body, state)
	}
	return got
}

func TestLongPollsFollowATicketToItsServerAndBack(t *testing.T) {
	s, ana, bob := newSite(t), tokenOf("ana", 1500), tokenOf("bob", 1500)
	s.call(ana, "ready/join", `{"ticket": "t-ana"}`)
	next := s.hold(ana, "ready"+held+"queued", "")
	s.call(bob, "ready/join", "")
	match := s.is(next(), codec.Proposed).Match.ID

	answer := fmt.Sprintf(`{"match": %q}`, match)
	next = s.hold(ana, "ready"+held+"proposed", `{"ticket": "t-ana"}`)
	s.call(ana, "ready/accept", answer)
	s.call(bob, "ready/accept", answer)
	s.is(next(), codec.Matched)

	next = s.hold(ana, "ready"+held+"matched", `{"ticket": "t-ana"}`)
	must(s.Client.Requeue(t.Context(), "ready", codec.Requeue{Match: match}))
	if got := next(); got.State == codec.Matched || got.status != http.StatusOK {
		t.Fatalf("after a requeue: %s", got.body)
	}
	s.is(s.call(ana, "ready"+held+"queued", ""), codec.Proposed)
	second := s.is(s.call(ana, "ready"+held+"proposed&match="+match, ""), codec.Proposed).Match.ID
	answer = fmt.Sprintf(`{"match": %q}`, second)
	s.call(ana, "ready/accept", answer)
	s.call(bob, "ready/accept", answer)

	next, byMatch := s.hold(ana, "ready"+held+"matched", ""), s.hold(bob, "ready"+held+"matched", answer)
	must(s.Client.Assign(t.Context(), "ready", codec.Assign{Match: second, Connection: "game-1:7777"}))
	if got := next(); got.Match.Connection != "game-1:7777" || byMatch().status != http.StatusOK {
		t.Errorf("got %s", got.body)
	}
}

func TestAHeldCallAsksOnlyAtItsStartAndEnd(t *testing.T) {
	s, ana := newSite(t), tokenOf("ana", 1500)
	s.call(ana, "duel/join", "")
	before := s.metric("muster_requests_total")
	s.is(s.call(ana, "duel/status?wait=2.2&seen=queued", ""), codec.Queued)
	const copies = 2 // the client sends a slow request again
	if asked := s.metric("muster_requests_total") - before; asked < 2 || asked > 2*copies {
		t.Errorf("the shard was asked %v times", asked)
	}
}

func TestAHeldCallKeepsItsTicketAlive(t *testing.T) {
	s, ana := newSite(t), tokenOf("ana", 1500)
	s.call(ana, "fleeting/join", "")
	s.is(s.call(ana, "fleeting/status?wait=2200ms", ""), codec.Queued)
}

func TestAHeldCallRidesOutAFailover(t *testing.T) {
	s, ana := newSite(t), tokenOf("ana", 1500)
	s.call(ana, "duel/join", "")
	before := s.hold(ana, "duel"+held+"queued", "")
	if err := s.Service.Stop(); err != nil {
		t.Fatal(err)
	}
	during := s.hold(ana, "duel"+held+"queued", "")
	s.StartService()
	s.call(tokenOf("bob", 1500), "duel/join", "")
	s.is(before(), codec.Matched)
	s.is(during(), codec.Matched)
}

func TestAHeldCallNoticesAnEventThatWasNotHeard(t *testing.T) {
	s, ana := newSite(t), tokenOf("ana", 1500)
	s.call(ana, "duel/join", "")
	next := s.hold(ana, "duel"+held+"queued", "")
	js := must(jetstream.New(s.Connect()))
	silent := must(js.Stream(t.Context(), "MM_EVENTS")).CachedInfo().Config
	silent.RePublish = nil
	must(js.UpdateStream(t.Context(), silent))
	s.call(ana, "duel/leave", "")
	s.is(next(), codec.Left)
}

func TestHeldCallsAreBoundedAndAnsweredAtAStop(t *testing.T) {
	s, ana, bob := newSite(t), tokenOf("ana", 1500), tokenOf("bob", 9000)
	s.call(ana, "duel/join", "")
	s.call(bob, "duel/join", "")
	for _, wrong := range []string{"status?wait=soon", "status?wait=-1s", "status?wait=1s&seen=waiting", "leave?wait=1s"} {
		s.expect(http.StatusBadRequest, ana, "duel/"+wrong, "")
	}
	const eachPlayer = 8
	var replies []func() response
	for range eachPlayer {
		replies = append(replies, s.hold(ana, "duel"+held+"queued", ""))
	}
	s.expect(http.StatusTooManyRequests, ana, "duel"+held+"queued", "")
	for range maxLongPolls - eachPlayer {
		replies = append(replies, s.hold(bob, "duel"+held+"queued", ""))
	}
	s.expect(http.StatusServiceUnavailable, bob, "duel"+held+"queued", "")
	s.call(bob, "duel/status", "")

	s.handler.Close()
	for _, reply := range replies {
		s.is(reply(), codec.Queued)
	}
}

func TestAHeldCallEndsWhenItsCallerHangsUp(t *testing.T) {
	s, ana := newSite(t), tokenOf("ana", 1500)
	s.call(ana, "duel/join", "")
	conn := must(net.Dial("tcp", s.server.Listener.Addr().String()))
	must(fmt.Fprintf(conn, "POST /v1/queues/duel%squeued HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", held, ana))
	s.eventually("the call is held", func() bool { return s.metric("muster_long_polls") == 1 })
	s.call(ana, "duel/status", "") // answered after the held call's first look
	_ = conn.Close()
	s.eventually("the call is let go", func() bool { return s.metric("muster_long_polls") == 0 })
}

func TestACallIsHeldOverHTTP2Too(t *testing.T) {
	s, ana := newSite(t), tokenOf("ana", 1500)
	secure := httptest.NewUnstartedServer(s.handler)
	secure.EnableHTTP2 = true
	secure.StartTLS()
	defer secure.Close()
	s.server.Close()
	s.server = secure
	s.call(ana, "duel/join", "")
	next := s.hold(ana, "duel"+held+"queued", "")
	s.call(tokenOf("bob", 1500), "duel/join", "")
	s.is(next(), codec.Matched)
}
