package integration

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/playertoken"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/servicetest"
)

const (
	callersAtOnce = 32
	// gathering is how long the tickets of a trial have waited when matching starts.
	gathering = 30 * time.Second
)

// A site is a trial on a real service. Its queues are paused until all have joined, so that all wait at once.
type site struct {
	*trial
	caller
	muster   *servicetest.Muster
	verifier *playertoken.Verifier
	opened   *config.Config
	events   <-chan codec.Event
}

func served(connect func(*site) caller) func(*trial) {
	return func(t *trial) {
		shardKeys := ""
		if t.webhook {
			shardKeys = t.startAllocator()
		}
		s := &site{trial: t, verifier: must(playertoken.NewVerifier(playerSecret, "")), opened: t.config(config.Open, shardKeys)}
		s.muster = servicetest.Start(t, "", func(options *service.Options) {
			options.Config, options.PlayerTokens, options.Logger = t.config(config.Paused, shardKeys), s.verifier, slog.New(slog.DiscardHandler)
		})
		s.caller = connect(s)
		s.events = must(s.muster.Client.Subscribe(t.Context(), client.AllQueues, codec.MatchProposed, codec.MatchFormed, codec.MatchFilled, codec.MatchAssigned))
		play := t.play
		if play == nil {
			play = (*site).playMatches
		}
		t.measure(func() { play(s) })
	}
}

// startAllocator returns the config of a webhook that assigns each match.
func (t *trial) startAllocator() string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"connection": "game-1"}`) // without it no match is assigned, and the trial fails
	}))
	t.Cleanup(server.Close)
	variable, secret, _ := strings.Cut(receiverSecret, "=")
	t.Setenv(variable, secret)
	return fmt.Sprintf("webhooks: {allocator: {url: %q, events: [match.formed], secret_env: %s}}\n", server.URL, variable)
}

func (s *site) callEach(count int, call func(n int) error) {
	var calls errgroup.Group
	calls.SetLimit(callersAtOnce)
	for n := range count {
		calls.Go(func() error { return call(n) })
	}
	rig.Check(s, calls.Wait())
}

func (s *site) joinAll() {
	s.callEach(len(s.joins), func(n int) error {
		_, err := s.send(s.joins[n].Ticket, s.queueOf(n), s.joins[n])
		return err
	})
}

func (s *site) open() {
	s.muster.Advance(gathering)
	s.muster.Service.Reload(s.opened, nil)
}

// await returns the tickets that events of a name have seated, once they are enough.
func (s *site) await(name codec.EventName) (tickets []string) {
	for timeout := time.After(rig.Patience); len(tickets) < s.enough(); {
		select {
		case event := <-s.events:
			if match := event.(*codec.MatchEvent); match.Event == name {
				tickets = append(tickets, ticketsIn(&match.Match)...)
			}
		case <-timeout:
			s.mustHaveSeated(len(tickets))
		}
	}
	return tickets
}

func ticketsIn(match *codec.Match) (tickets []string) {
	for _, team := range match.Teams {
		for _, seat := range team.Players {
			if seat.ID == seat.Ticket {
				tickets = append(tickets, seat.Ticket)
			}
		}
	}
	return tickets
}

func (s *site) playMatches() {
	s.joinAll()
	s.open()
	s.await(codec.MatchFormed)
}

func (s *site) playWebhook() {
	s.joinAll()
	s.open()
	s.await(codec.MatchAssigned)
}

func (s *site) playReadyChecks() {
	s.joinAll()
	s.open()
	proposed := s.await(codec.MatchProposed)
	s.callEach(len(proposed), func(n int) error {
		_, err := s.send(proposed[n], s.queues[0], &codec.Accept{Ticket: proposed[n], Player: proposed[n]})
		return err
	})
	s.await(codec.MatchFormed)
}

// playBackfills has a seat for every ticket, in games that lack a fifth of their players.
func (s *site) playBackfills() {
	const share = 5
	s.callEach(len(s.joins)/(2*s.size/share), func(n int) error {
		game := codec.Backfill{Game: fmt.Sprint("game", n), Teams: make([]codec.RosterTeam, 2)}
		for i, id := range labels(game.Game+"-", 2*(s.size-s.size/share)) {
			game.Teams[i%2].Players = append(game.Teams[i%2].Players, codec.RosterPlayer{ID: id, Rating: s.joins[n].Players[0].Rating})
		}
		_, err := s.send("", s.queues[0], &game)
		return err
	})
	s.joinAll()
	s.open()
	s.await(codec.MatchFilled)
}

func (s *site) playLongPolls() {
	s.joinAll()
	told := make(chan error, len(s.joins))
	for _, join := range s.joins {
		go func() {
			match, err := s.wait(join.Ticket, s.queues[0])
			if match == nil {
				err = cmp.Or(err, errors.New("the wait ended without a match"))
			}
			told <- err
		}()
	}
	s.awaitQuiet()
	s.open()
	for range s.enough() {
		rig.Check(s, <-told)
	}
}

// awaitQuiet returns once the process has next to nothing to do, as when all long polls are held.
func (s *site) awaitQuiet() {
	const span = 100 * time.Millisecond
	rig.Eventually(s, "the callers are quiet", func() bool {
		before := s.processorTime()
		time.Sleep(span)
		return s.processorTime()-before < span/20
	})
}

// block returns once a tick has found that the tickets cannot be matched.
func (s *site) block() {
	s.joinAll()
	s.open()
	rig.Eventually(s, "a rule blocks the tickets", func() bool {
		blockers := must(s.muster.Client.Inspect(s.Context(), s.queues[0], codec.Inspect{})).Blockers
		return len(blockers) > 0 && blockers[0].Code == "rule"
	})
}

func (s *site) playStatuses() {
	s.block()
	s.callEach(len(s.joins), func(n int) error {
		reply, err := s.send(s.joins[n].Ticket, s.queues[0], &codec.Status{Ticket: s.joins[n].Ticket})
		if state, _ := reply.(*codec.TicketState); err == nil && (state.WaitingOn == nil || len(state.WaitedOn) == 0) {
			return fmt.Errorf("the wait is not explained: %+v", state)
		}
		return err
	})
}

// playListings looks up each tenth ticket as the dashboard does.
func (s *site) playListings() {
	s.block()
	s.callEach(len(s.joins)/10, func(n int) error {
		reply, err := s.send("", s.queues[0], &codec.Inspect{Waiting: 100, Ticket: s.joins[n].Ticket})
		if listing, _ := reply.(*codec.Listing); err == nil && (len(listing.Blockers) == 0 || listing.Ticket == nil) {
			return fmt.Errorf("the listing lacks its blockers or its ticket: %+v", listing)
		}
		return err
	})
}
