package players_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/playertoken"
	"github.com/muster/muster/service/servicetest"
)

func TestBadJoinsAreRefusedOverHTTPAndNATS(t *testing.T) {
	s := newSite(t)
	changed := func(change func(*playertoken.Claims)) string {
		claims := claimsOf("ana", 1500)
		change(&claims)
		return sign(claims)
	}
	ana, duelOnly := tokenOf("ana", 1500), changed(func(c *playertoken.Claims) { c.Queues = []string{"duel"} })
	for name, c := range map[string]struct {
		token, queue, body string
		want               codec.Code
	}{
		"no token":          {"", "duel", `{"players": [{"id": "ana", "rating": 1}]}`, codec.Unauthorized},
		"forged":            {must(playertoken.Sign(claimsOf("ana", 1), secret+"!")), "duel", `{}`, codec.Unauthorized},
		"expired":           {changed(func(c *playertoken.Claims) { c.Expires = time.Now() }), "duel", `{}`, codec.Unauthorized},
		"early":             {changed(func(c *playertoken.Claims) { c.NotBefore = time.Now().Add(time.Hour / 2) }), "duel", `{}`, codec.Unauthorized},
		"another queue":     {duelOnly, "ready", `{}`, codec.Forbidden},
		"also":              {duelOnly, "duel", `{"also": ["ready"]}`, codec.Forbidden},
		"a changed rating":  {ana, "duel", `{"players": [{"id": "ana", "rating": 1}]}`, codec.Forbidden},
		"a rating_from":     {ana, "ranked", `{"attributes": {"skill": 1}}`, codec.Forbidden},
		"one through also":  {ana, "duel", `{"also": ["ranked"], "players": [{"id": "ana", "attributes": {"skill": 1}}]}`, codec.Forbidden},
		"a head start":      {ana, "duel", `{"head_start_ms": 60000}`, codec.Forbidden},
		"a party member":    {ana, "trios", `{"players": [{"id": "ana"}, {"id": "bob"}]}`, codec.Forbidden},
		"someone else":      {ana, "duel", `{"players": [{"id": "bob"}]}`, codec.Forbidden},
		"an illegal ticket": {ana, "duel", `{"ticket": "a b"}`, codec.Invalid},
	} {
		s.expect(c.want.Status(), c.token, c.queue+"/join", c.body)
		join := new(codec.Join)
		if err := codec.DecodeBody([]byte(c.body), join); err != nil {
			t.Fatal(err)
		}
		join.Token = c.token
		if _, err := s.Client.DoFor(t.Context(), "ana", c.queue, join); !errors.Is(err, c.want) {
			t.Errorf("%s, over NATS: %v", name, err)
		}
	}
	if _, err := s.Client.DoFor(t.Context(), "bob", "duel", &codec.Join{Token: ana}); !errors.Is(err, codec.Forbidden) {
		t.Errorf("another player's token: %v", err)
	}
	s.expect(http.StatusForbidden, duelOnly, "ready/stats", "")
	s.expect(http.StatusForbidden, duelOnly, "duel/eta", `{"also": ["ready"]}`)
	s.expect(http.StatusNotFound, ana, "duel/status", "")
}

func TestAPlayerSetsTheirOwnRatingRangeAndQueues(t *testing.T) {
	s, ana := newSite(t), claimsOf("ana", 1500)
	ana.Queues = []string{"trios", "duel"}
	s.call(sign(ana), "trios/join", `{"also": ["duel"], "require": [{"attribute": "rating", "min": 1505}]}`)
	s.call(tokenOf("bob", 1497), "duel/join", "")
	s.call(tokenOf("cy", 1508), "duel/join", "")
	if got := s.is(s.call(sign(ana), "duel/status?wait=50s", ""), codec.Matched); !strings.Contains(got.body, `"cy"`) {
		t.Errorf("ana's match is %s", got.body)
	}
}

func TestAnyPlayerIDWorks(t *testing.T) {
	s := newSite(t)
	for i, id := range []string{"auth0|123", "steam:76561198000000000", "ana@example.com", "José *>\r\n%2E", strings.Repeat("é", 64)} {
		rating := float64(100 * i)
		token, other := tokenOf(id, rating), tokenOf(fmt.Sprint("other", i), rating)
		s.call(token, "ready/join", "")
		next := s.hold(token, "ready"+held+"queued", "")
		s.call(other, "ready/join", "")
		answer := fmt.Sprintf(`{"match": %q}`, s.is(next(), codec.Proposed).Match.ID)
		if got := s.call(token, "ready/accept", answer).Match.Accepted; len(got) != 1 || got[0] != id {
			t.Errorf("%q accepted as %q", id, got)
		}
	}
}

func TestASignedJoinIsTheTokensAndTheTokenIsNotKept(t *testing.T) {
	s := newSite(t)
	party := claimsOf("ana", 1500)
	party.Ticket.Ticket, party.Ticket.Players = "t-1", append(party.Ticket.Players, codec.Player{ID: "bob", Rating: new(1502.0)})
	ana, cy := sign(party), tokenOf("cy", 1504)
	s.call(ana, "trios/eta", "")
	s.call(ana, "trios/join", `{"players": [{"id": "ana", "data": "red"}]}`)
	s.call(cy, "trios/join", "")
	if got := s.call(cy, "trios/status?wait=50s", ""); got.State != codec.Matched || strings.Contains(got.body, `"rating":1500`) || strings.Contains(got.body, "red") {
		t.Errorf("cy sees %s", got.body)
	}
	match := string(must(codec.JSON.Append(nil, must(s.Client.Wait(t.Context(), "trios", "t-1")))))
	for _, want := range []string{`"rating":1500`, `"rating":1502`, `"rating":1504`, `"data":"red"`} {
		if !strings.Contains(match, want) {
			t.Errorf("%s lacks %s", match, want)
		}
	}

	asBackend := must(s.Connect().Request("mm.queue.duel.join", fmt.Appendf(nil, `{"players": [{"id": "di", "rating": 1}], "token": %q}`, ana), patience))
	if !strings.Contains(string(asBackend.Data), "only on a player's subject") {
		t.Errorf("a backend's join with a token: %s", asBackend.Data)
	}
	if trace := s.written.String(); !strings.Contains(trace, `"as_player":"ana"`) || strings.Contains(trace, "token") {
		t.Errorf("the trace is %s", trace)
	}
	var stored []byte
	_ = filepath.WalkDir(s.Server.DataDir(), func(path string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path) // a folder has none
		stored = append(stored, text...)
		return nil
	})
	if !strings.Contains(string(stored), "t-1") || strings.Contains(string(stored), ana) {
		t.Error("the store holds the token, or not the ticket")
	}
}

func TestAPlayersRequestsKeepTheirOrderAndTheirOutcomesAsEvents(t *testing.T) {
	s := newSite(t)
	nc, replies := s.Connect(), make(chan *nats.Msg, 100)
	must(nc.ChanSubscribe("replies", replies))
	must(nc.ChanSubscribe("mm.ticket.rejected.duel", replies))
	const rounds = 20
	for range rounds {
		_ = nc.PublishRequest("mm.queue.duel.join.ana", "replies", fmt.Appendf(nil, `{"token": %q}`, tokenOf("ana", 1)))
		_ = nc.PublishRequest("mm.queue.duel.leave.ana", "replies", nil)
	}
	for i := range 2 * rounds {
		if got, want := string((<-replies).Data), []string{`"queued"`, `"left"`}[i%2]; !strings.Contains(got, want) {
			t.Fatalf("reply %d is %s", i, got)
		}
	}
	_ = nc.Publish("mm.queue.duel.join.ana", []byte(`{"ticket": "t-1", "token": "forged"}`))
	msg := <-replies
	if event := must(codec.DecodeEvent(msg.Subject, msg.Data)).(*codec.TicketEvent); event.Ticket != "t-1" || event.Error.Code != codec.Unauthorized {
		t.Errorf("got %+v", event)
	}
}

func TestWithoutKeysAPlayerActsAloneAndInOneQueue(t *testing.T) {
	t.Parallel()
	m, ana := servicetest.Start(t, queues), []codec.Player{{ID: "ana", Rating: new(1.0)}}
	for want, joins := range map[codec.Code][]*codec.Join{
		codec.Invalid:   {{Players: append(ana, codec.Player{ID: "bob", Rating: new(1.0)})}, {Players: ana, Token: tokenOf("ana", 1)}},
		codec.Forbidden: {{Players: ana, HeadStartMS: 1}, {Players: ana, Also: []string{"duel"}}},
	} {
		for _, join := range joins {
			if _, err := m.Client.DoFor(t.Context(), "ana", "trios", join); !errors.Is(err, want) {
				t.Errorf("%+v: got %v, want %s", join, err, want)
			}
		}
	}
	must(m.Client.DoFor(t.Context(), "ana", "trios", &codec.Join{Players: ana}))
}

func TestAPlayerCannotReachAnothersTicket(t *testing.T) {
	s := newSite(t)
	ana, bob, eve := tokenOf("ana", 1500), tokenOf("bob", 1500), tokenOf("eve", 9000)
	s.is(s.call(eve, "ready/leave", `{"ticket": "t-late"}`), codec.Left)
	s.is(s.call(eve, "ready/join", `{"ticket": "t-late"}`), codec.Left)
	s.call(ana, "ready/join", `{"ticket": "t-ana"}`)
	s.call(bob, "ready/join", "")
	match := s.call(ana, "ready/status?wait=50s", "").Match.ID

	byTicket, byMatch := `{"ticket": "t-ana"}`, fmt.Sprintf(`{"match": %q}`, match)
	for _, op := range []string{"status", "status?wait=50s&seen=proposed", "leave", "accept", "decline", "eta"} {
		for _, body := range []string{byTicket, byMatch, `{"player": "ana"}`, fmt.Sprintf(`{"match": %q, "player": "ana"}`, match)} {
			got := s.send(http.MethodPost, "/v1/queues/ready/"+op, eve, body)
			if ownETA := op == "eta" && body == byTicket; !ownETA && got.status/100 != 4 || strings.Contains(got.body, "bob") {
				t.Errorf("%s %s: got %d %s", op, body, got.status, got.body)
			}
		}
	}
	s.call(eve, "ready/remove", byTicket)
	s.call(eve, "ready/remove", byMatch)
	s.call(eve, "ready/join", `{"replaces": "t-ana"}`)
	s.call(eve, "ready/leave", "")
	s.is(s.call(eve, "ready/join", byTicket), codec.Queued)
	s.is(s.call(eve, "ready/leave", byTicket), codec.Left)
	if got := s.call(ana, "ready/status", ""); got.State != codec.Proposed || len(got.Match.Accepted) > 0 {
		t.Errorf("ana's ticket is %s", got.body)
	}
}

func TestAGuessedTicketIDBlocksNobody(t *testing.T) {
	s, ana, bob := newSite(t), tokenOf("ana", 1500), claimsOf("bob", 1500)
	s.call(tokenOf("eve", 9000), "duel/join", `{"ticket": "t-1"}`)
	must(s.Client.DoFor(t.Context(), "eve", "duel", &codec.Leave{Ticket: "t-2"}))
	if got := s.is(s.call(tokenOf("cy", 1), "duel/join", `{"ticket": "t-2"}`), codec.Queued); got.Ticket != "t-2" {
		t.Errorf("cy got %s", got.body)
	}

	s.is(s.call(ana, "duel/join", `{"ticket": "t-1"}`), codec.Queued)
	next := s.hold(ana, "duel"+held+"queued", `{"ticket": "t-1"}`)
	bob.Ticket.Ticket = "t-1"
	s.call(sign(bob), "duel/join", "")
	match := s.is(next(), codec.Matched).Match.ID
	if got := must(s.Client.Status(t.Context(), "duel", codec.Status{Ticket: "t-1"})); got.Match == nil || got.Match.ID != match {
		t.Errorf("by the id in bob's token, the backend finds %+v", got)
	}
}

func TestOnlyPlayersOpsHaveARoute(t *testing.T) {
	s, ana := newSite(t), tokenOf("ana", 1500)
	allowed := " join leave status remove accept decline eta stats "
	for _, op := range codec.Ops() {
		if strings.Contains(allowed, " "+string(op)+" ") {
			continue
		}
		if got := s.expect(http.StatusBadRequest, ana, "duel/"+string(op), ""); !strings.Contains(got.body, "is for backends") {
			t.Errorf("%s: %s", op, got.body)
		}
	}
	for _, path := range []string{"/", "/metrics", "/v1/info", "/readyz", "/player_ids", "/join?id=ana&score=1"} {
		if got := s.send(http.MethodGet, path, ana, ""); got.status != http.StatusNotFound {
			t.Errorf("%s: got %d", path, got.status)
		}
	}
	s.expect(http.StatusBadRequest, ana, "duel.status.bob/status", "")
	s.expect(http.StatusBadRequest, ana, "duel/status.bob", "")
	s.expect(http.StatusRequestEntityTooLarge, ana, "duel/join", strings.Repeat(" ", codec.MaxBodyBytes+1))

	preflight, refusal := s.send(http.MethodOptions, "/v1/queues/duel/join", "", ""), s.expect(http.StatusUnauthorized, "", "duel/join", "")
	if !strings.Contains(preflight.header.Get("Access-Control-Allow-Headers"), "Authorization") || refusal.header.Get("Access-Control-Allow-Origin") != "*" {
		t.Errorf("the headers are %v and %v", preflight.header, refusal.header)
	}
}

func TestOnePlayersFloodIsRefusedAlone(t *testing.T) {
	s, ana := newSite(t), tokenOf("ana", 1500)
	s.eventually("the listener refuses", func() bool {
		got := s.send(http.MethodPost, "/v1/queues/duel/nonsense", ana, "")
		return got.status == http.StatusTooManyRequests && got.header.Get("Retry-After") != ""
	})
	nc := s.Connect()
	for _, subject := range []string{"mm.queue.duel.join.cy", "mm.queue.duel.leave.di"} {
		s.eventually(subject+" refuses", func() bool {
			return strings.Contains(string(must(nc.Request(subject, nil, patience)).Data), "joins and leaves a second")
		})
	}
	s.call(tokenOf("bob", 1500), "duel/join", "")
}
