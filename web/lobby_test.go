package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/playertoken"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/servicetest"
	"github.com/muster/muster/web/players"
)

func TestTheExampleLobbyTakesAPlayerToTheirServer(t *testing.T) {
	const secret, rival = "a secret of thirty-two bytes ....", "<b>76561198000000001</b>"
	p, tokens := newTab(t), must(playertoken.NewVerifier(secret, ""))
	m := servicetest.Start(t, "queues: {duel: {teams: [1, 1], rating_gap: 10, tick: 10ms, accept_within: 2m}}",
		func(o *service.Options) { o.PlayerTokens = tokens })
	handler, outages := players.New(players.Options{Tokens: tokens, Client: m.Client, Service: m.Service}), make(chan struct{}, 1)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-outages:
			http.Error(w, "a proxy's page", http.StatusBadGateway)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	defer listener.Close()
	game := httptest.NewServer(http.FileServer(http.Dir("../docs/examples/lobby"))) // another origin, as a game's is
	defer game.Close()
	click := func(id string) { p.do(chromedp.Click(chromedp.CSS(id))) }
	sees := func(texts ...string) {
		t.Helper()
		p.shows("main", texts...)
		p.atEachWidth(func() { p.nothingIsCut("main *:not(input)") })
	}

	p.do(chromedp.Navigate(fmt.Sprintf("%s/#url=%s&token=forged", game.URL, listener.URL)))
	click("#find")
	sees("player token: token is malformed")
	p.enter("[name=token]", must(playertoken.Sign(playertoken.Claims{
		Player: "ana", Expires: time.Now().Add(time.Hour), Ticket: codec.Join{Players: []codec.Player{{ID: "ana", Rating: new(1500.0)}}},
	}, secret)))
	sees("Finding a match", "About ", " to go")
	click("#cancel")
	p.shows("main", "Find a match")

	click("#find")
	p.shows("main", "Finding a match")
	ticket := must(m.Client.Join(t.Context(), "duel", codec.Join{Players: []codec.Player{{ID: rival, Rating: new(1500.0)}}})).Ticket
	sees("Match found", "Are you ready?")
	outages <- struct{}{}
	click("#accept")
	match := must(m.Client.Wait(t.Context(), "duel", ticket)).ID
	must(m.Client.Accept(t.Context(), "duel", codec.Accept{Match: match, Player: rival}))
	p.shows("main", "ana", rival, "Starting a server")
	must(m.Client.Assign(t.Context(), "duel", codec.Assign{Match: match, Connection: "game-1:7777"}))
	sees("Connect to game-1:7777", "Play again")
}
