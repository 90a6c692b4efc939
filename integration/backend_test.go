package integration

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/audit"
	"github.com/muster/muster/integration/internal/rig"
)

// listen starts the crowd's plain subscriber and its durable consumer.
func (c *crowd) listen() {
	for _, subject := range []string{"mm.match.>", "mm.ticket.left.*", "mm.ticket.expired.*"} {
		must(c.conns[0].Subscribe(subject, func(msg *nats.Msg) {
			heard := audit.Delivery{ID: msg.Header.Get(jetstream.MsgIDHeader), Subject: msg.Subject, Body: msg.Data}
			c.note(func(h *audit.History) { h.Heard = append(h.Heard, heard) })
		}))
	}
	var consumer jetstream.Consumer
	rig.Eventually(c.t, "the consumer is made", func() bool {
		var err error
		settings := jetstream.ConsumerConfig{Durable: "audit", AckWait: 2 * time.Second, MaxAckPending: -1}
		consumer, err = must(jetstream.New(c.conns[1])).CreateOrUpdateConsumer(c.t.Context(), "MM_EVENTS", settings)
		return err == nil
	})
	var consuming sync.WaitGroup
	c.t.Cleanup(consuming.Wait)
	consuming.Go(func() {
		for ; c.t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			ctx, cancel := context.WithTimeout(c.t.Context(), 500*time.Millisecond)
			if batch, err := consumer.Fetch(500, jetstream.FetchContext(ctx)); err == nil {
				for msg := range batch.Messages() {
					c.consume(msg)
				}
			}
			cancel()
		}
	})
}

func (c *crowd) consume(msg jetstream.Msg) {
	_ = msg.Ack() // a lost one brings a repeat, which the audit compares
	delivery := audit.Delivery{ID: msg.Headers().Get(jetstream.MsgIDHeader), Subject: msg.Subject(), Body: msg.Data()}
	c.mu.Lock()
	defer c.mu.Unlock()
	if sequence := must(msg.Metadata()).Sequence.Stream; c.stored[sequence].ID == "" {
		c.stored[sequence] = delivery
	} else {
		c.history.Heard = append(c.history.Heard, delivery)
	}
	event, _ := codec.DecodeEvent(delivery.Subject, delivery.Body) // the audit reports one that cannot be read
	match, isMatch := event.(*codec.MatchEvent)
	if !isMatch || c.handled[delivery.ID] {
		return
	}
	c.handled[delivery.ID] = true
	switch {
	case match.Event == codec.MatchFilled && match.Game != ballastGame: // that one is filled only while its queue drains
		c.games[match.Game].admit(match, &c.history)
	case match.Event == codec.MatchFormed && c.playing.Err() == nil:
		c.loops.Go(func() { c.newActor().allocate(match) })
	}
}

// allocate finds a game server for most matches.
func (a actor) allocate(match *codec.MatchEvent) {
	switch a.IntN(12) {
	case 0:
		a.call(match.Queue, &codec.Requeue{Match: match.ID, DelayMS: codec.Whole(a.IntN(200))})
	case 1:
		a.call(match.Queue, &codec.Requeue{Match: match.ID, Without: []string{match.Teams[0].Players[0].ID}})
	default:
		a.call(match.Queue, &codec.Assign{Match: match.ID, Connection: "server-" + match.ID})
	}
}

// game is a running game that keeps losing players and asking for more. The crowd's lock guards its teams.
type game struct {
	id, queue string
	capacity  int
	teams     [][]codec.RosterPlayer
	// sent holds the rosters so far, by revision.
	sent []*codec.Backfill
}

func (c *crowd) openGames() {
	for _, id := range []string{"1", "2"} {
		c.games["arena"+id] = &game{id: "arena" + id, queue: "arena", capacity: 2, teams: make([][]codec.RosterPlayer, 2)}
		c.games["room"+id] = &game{id: "room" + id, queue: "room", capacity: 4, teams: make([][]codec.RosterPlayer, 1)}
	}
	for _, g := range c.games {
		c.loop(func(a actor) { a.runGame(g) })
	}
}

func (g *game) admit(fill *codec.MatchEvent, h *audit.History) {
	for i, team := range fill.Teams {
		for _, seat := range team.Players {
			g.teams[i] = append(g.teams[i], codec.RosterPlayer{ID: seat.ID, Rating: seat.Rating, Ticket: seat.Ticket})
		}
		h.Moves = append(h.Moves, audit.Move{Game: g.id, Team: i, Capacity: g.capacity, Change: len(team.Players)})
	}
}

// runGame states the roster, repeats a stale one, and then loses a player whom the service has been shown.
func (a actor) runGame(g *game) {
	roster := &codec.Backfill{Game: g.id, Revision: codec.Whole(len(g.sent)), Connection: g.id, ReserveMS: codec.Whole(time.Hour.Milliseconds())}
	a.note(func(*audit.History) {
		for _, team := range g.teams {
			roster.Teams = append(roster.Teams, codec.RosterTeam{Players: slices.Clone(team)})
		}
	})
	g.sent = append(g.sent, roster)
	a.call(g.queue, roster)
	a.think()
	a.call(g.queue, g.sent[max(0, len(g.sent)-1-a.IntN(4))])
	if team := a.IntN(len(roster.Teams)); len(roster.Teams[team].Players) > 0 {
		a.note(func(h *audit.History) {
			g.teams[team] = g.teams[team][1:]
			h.Moves = append(h.Moves, audit.Move{Game: g.id, Team: team, Capacity: g.capacity, Change: -1})
		})
	}
}
