package integration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/audit"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service/client"
)

// Nothing is forgotten or times out during a run, apart from ready checks, so every ticket can be accounted for.
const crowdConfig = `
queues:
  duel:   &base {teams: [1, 1], rating_gap: .inf, tick: 20ms, max_wait: 24h, retain: 24h}
  arena:  {<<: *base, teams: [2, 2], accept_within: 1s}
  room:   {<<: *base, teams: [4]}
  parked: {<<: *base, teams: [2, 2], state: paused}
`

var crowdQueues = []string{"duel", "arena", "room", "parked"}

const (
	crowdParties = 24
	thinkTime    = 60 * time.Millisecond
	ballastGame  = "ballast"
)

// crowd is a game's whole backend and its players. It writes down all that it is told.
type crowd struct {
	t       *testing.T
	seed    uint64
	conns   []*nats.Conn
	clients []*client.Client
	started time.Time
	lastID  atomic.Int64
	// mayBeClosed is set once a leader has had a config that drains some queues.
	mayBeClosed atomic.Bool

	// playing ends the crowd's loops, but no call: each must get its answer.
	playing context.Context
	stop    context.CancelFunc
	loops   sync.WaitGroup

	mu      sync.Mutex
	history audit.History
	// stored holds the events by their sequence in the stream; handled holds their ids.
	stored  map[uint64]audit.Delivery
	handled map[string]bool
	games   map[string]*game
}

func patientClient(tb testing.TB, nc *nats.Conn) *client.Client {
	tb.Helper()
	c := must(client.New(nc, client.Options{Patience: rig.Patience, ShortPatience: rig.Patience}))
	tb.Cleanup(c.Close)
	return c
}

func startCrowd(t *testing.T, url string, seed uint64) *crowd {
	t.Helper()
	c := &crowd{t: t, seed: seed, started: time.Now(), stored: map[uint64]audit.Delivery{}, handled: map[string]bool{}, games: map[string]*game{}}
	c.playing, c.stop = context.WithCancel(t.Context())
	for range 3 {
		nc := rig.Connect(t, url)
		c.conns, c.clients = append(c.conns, nc), append(c.clients, patientClient(t, nc))
	}
	t.Cleanup(c.rest)
	c.openGames()
	c.listen()
	for range crowdParties {
		c.loop(func(a actor) { a.playSession() })
	}
	c.loop(func(a actor) { a.park() })
	c.loop(func(a actor) { a.fillJournal() })
	return c
}

func (c *crowd) rest() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.loops.Wait()
}

func (c *crowd) note(write func(*audit.History)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	write(&c.history)
}

// actor is one goroutine of the crowd.
type actor struct {
	*crowd
	*rand.Rand
	client *client.Client
}

func (c *crowd) newActor() actor {
	random := rand.New(rand.NewPCG(c.seed, uint64(c.lastID.Add(1))))
	return actor{c, random, c.clients[random.IntN(len(c.clients))]}
}

func (c *crowd) loop(step func(actor)) {
	a := c.newActor()
	c.loops.Go(func() {
		for c.playing.Err() == nil {
			step(a)
			a.think()
		}
	})
}

func (a actor) think() { time.Sleep(time.Duration(a.Int64N(int64(2 * thinkTime)))) }

func (a actor) oneIn(n int) bool { return a.IntN(n) == 0 }

func (a actor) newID(kind string) string { return fmt.Sprint(kind, a.lastID.Add(1)) }

// call returns nil after one of the expected refusals. Any other error fails the test.
func (a actor) call(queue string, body codec.Body, expected ...codec.Code) codec.Reply {
	reply, err := a.client.Do(a.t.Context(), queue, body)
	if errors.Is(err, codec.Closed) && a.mayBeClosed.Load() {
		return nil
	}
	for _, code := range expected {
		if errors.Is(err, code) {
			return nil
		}
	}
	if err != nil && a.t.Context().Err() == nil {
		a.t.Errorf("%s %.200s: %v", body.Op(), fmt.Sprintf("%+v", body), err)
	}
	match, _ := reply.(*codec.Match)
	if state, isTicket := reply.(*codec.TicketState); isTicket {
		match = state.Match
	}
	if match != nil {
		a.note(func(h *audit.History) { h.Shown = append(h.Shown, *match) })
	}
	return reply
}

// ask makes a call about a ticket and notes the answer. A refused status says that there is no such ticket.
func (a actor) ask(s audit.Sighting, queue string, body codec.Body, expected ...codec.Code) audit.Sighting {
	s.Op, s.Sent = body.Op(), cmp.Or(s.Sent, time.Since(a.started))
	reply := a.call(queue, body, expected...)
	s.Received = time.Since(a.started)
	if state, answered := reply.(*codec.TicketState); answered && state.Ticket == s.Ticket {
		s.State, s.Queues, s.Waited = state.State, len(state.Queues), time.Duration(state.WaitedMS)*time.Millisecond
		if state.Match != nil {
			s.Match = state.Match.ID
		}
	}
	if reply != nil || s.Op == codec.OpStatus {
		a.note(func(h *audit.History) { h.Sightings = append(h.Sightings, s) })
	}
	return s
}

func (a actor) status(ticket string) audit.Sighting {
	return a.ask(audit.Sighting{Ticket: ticket}, "duel", &codec.Status{Ticket: ticket}, codec.NotFound)
}

// join has an empty state if a player already waits, or the queue is closed.
func (a actor) join(queue string, players []string, also ...string) audit.Sighting {
	join := &codec.Join{Ticket: a.newID("t"), Again: true, Also: also}
	for _, id := range players {
		join.Players = append(join.Players, codec.Player{ID: id, Rating: new(float64(a.IntN(2000)))})
	}
	about := audit.Sighting{Ticket: join.Ticket, Players: players}
	answer := a.ask(about, queue, join, codec.AlreadyQueued)
	// Of the copies that the client sent, one may have been refused and a later one taken.
	if answer.State == "" && a.call(queue, &codec.Status{Ticket: join.Ticket}, codec.NotFound) != nil {
		about.Sent = answer.Sent
		return a.ask(about, queue, join)
	}
	return answer
}

// playSession is one party's evening: a few duels, and then a team game. Now and then it takes any team game too.
func (a actor) playSession() {
	players := []string{a.newID("p")}
	var last audit.Sighting
	for _, queue := range append([]string{"duel", "duel"}[:a.IntN(3)], []string{"arena", "arena", "room"}[a.IntN(3)]) {
		if queue != "duel" && a.oneIn(4) {
			players = append(players, a.newID("p"))
		}
		var also []string
		if a.oneIn(3) {
			also = []string{"arena", "room"}
		}
		next := a.join(queue, players, also...)
		if next.State == "" { // a requeue has brought the last ticket back, or the queue drains
			return
		}
		if last.Ticket != "" {
			a.status(last.Ticket)
		}
		last = a.follow(next, players)
	}
	if last.State == codec.Matched {
		a.ask(audit.Sighting{Ticket: last.Ticket, Players: players, State: last.State, Match: last.Match}, "duel", &codec.Remove{Ticket: last.Ticket})
	}
}

// follow sees a ticket to its end, with a player's whims.
func (a actor) follow(s audit.Sighting, players []string) audit.Sighting {
	about := audit.Sighting{Ticket: s.Ticket}
	for ; s.State == codec.Queued || s.State == codec.Proposed; s = a.status(s.Ticket) {
		switch {
		case a.playing.Err() != nil || a.oneIn(12):
			a.ask(about, "duel", &codec.Leave{Ticket: s.Ticket}, codec.AlreadyMatched)
		case a.oneIn(12):
			a.join("parked", players)
		case s.State == codec.Queued:
		case a.oneIn(15):
			a.call("arena", &codec.Decline{Match: s.Match, Player: players[0]}, codec.AlreadyMatched)
		case a.oneIn(40):
			time.Sleep(1200 * time.Millisecond) // longer than the ready check
		default:
			for _, player := range players {
				a.call("arena", &codec.Accept{Match: s.Match, Player: player})
			}
		}
		a.think()
	}
	return s
}

// park adds a ticket that waits through all the faults that follow, and tries to queue its player twice.
func (a actor) park() {
	players := []string{a.newID("p")}
	parked := a.join("parked", players)
	time.Sleep(10 * thinkTime)
	if parked.State != "" {
		a.follow(a.join("duel", players), players)
		a.status(parked.Ticket)
	}
}

// fillJournal repeats a large roster, which fills the journal but not the state, and so brings on snapshots.
func (a actor) fillJournal() {
	roster := &codec.Backfill{Game: ballastGame, Teams: make([]codec.RosterTeam, 2)}
	for i := range 450 {
		roster.Avoid = append(roster.Avoid, fmt.Sprint(strings.Repeat("x", 120), i))
	}
	a.call("parked", roster)
}
