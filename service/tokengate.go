package service

import (
	"cmp"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/ratelimit"
	"github.com/muster/muster/playertoken"
)

// These bound what waits for its token to be verified.
const (
	maxUnverified      = 2048
	maxUnverifiedBytes = 8 << 20
)

// pickedIDHeader tells the loop of [codec.Request.PickedID]. The gate drops a join's own headers, so only it can set this.
const pickedIDHeader = "Muster-Picked-Id"

// tokenGate turns each join on a player's subject into the join that its token allows, or refuses it. It runs
// on a goroutine of its own, so that signatures cost the shard's loop nothing, and the loop never sees a token.
type tokenGate struct {
	in      *intake
	rate    ratelimit.Limiter
	waiting chan *nats.Msg

	mu sync.Mutex
	// byPlayer counts each player's messages in waiting, and bytes is the size of all of them.
	byPlayer map[string]int
	bytes    int64
}

// openTokenGate starts a gate, which ends with the intake, and returns what takes each arrival.
func (in *intake) openTokenGate() func(*nats.Msg) {
	g := &tokenGate{in: in, waiting: make(chan *nats.Msg, maxUnverified), byPlayer: map[string]int{}}
	go g.run()
	return g.route
}

// route sends joins through the gate, and with them whatever must not overtake them. All else goes straight on.
func (g *tokenGate) route(msg *nats.Msg) {
	if isBarrier(msg) {
		select {
		case g.waiting <- msg:
		case <-g.in.closed:
		}
		return
	}
	route := g.in.options.Prefix.Route(msg.Subject)
	// A leave of an unknown id is retained too, so a flood of either would push others' matches past max_retained.
	makesTickets := route.Op == codec.OpJoin || route.Op == codec.OpLeave
	switch {
	case route.Player == "":
		g.in.enqueue(msg)
	case makesTickets && !g.rate.Allow(route.Player, time.Now()):
		g.in.refuseUnread(msg, codec.Errorf(codec.Busy, "a player may send %d joins and leaves a second", ratelimit.PerSecond))
	case route.Op != codec.OpJoin && !g.holds(route.Player):
		g.in.enqueue(msg)
	case !g.offer(route.Player, msg):
		g.in.refuseUnread(msg, g.in.overloaded(errQueueFull))
	}
}

func (g *tokenGate) holds(player string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.byPlayer[player] > 0
}

func (g *tokenGate) offer(player string, msg *nats.Msg) (taken bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) == maxUnverified || g.bytes >= maxUnverifiedBytes {
		return false
	}
	g.byPlayer[player]++
	g.bytes += queuedSize(msg)
	g.waiting <- msg
	return true
}

func (g *tokenGate) release(player string, bytes int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.bytes -= bytes
	g.byPlayer[player]--
	if g.byPlayer[player] == 0 {
		delete(g.byPlayer, player)
	}
}

func (g *tokenGate) run() {
	for {
		select {
		case <-g.in.closed:
			return
		case msg := <-g.waiting:
			g.pass(msg)
		}
	}
}

func (g *tokenGate) pass(msg *nats.Msg) {
	if isBarrier(msg) {
		g.in.enqueue(msg)
		return
	}
	route := g.in.options.Prefix.Route(msg.Subject)
	defer g.release(route.Player, queuedSize(msg))
	if route.Op != codec.OpJoin {
		g.in.enqueue(msg)
	} else if completed, refusal := g.complete(route, msg); refusal != nil {
		g.in.refuseUnread(msg, refusal)
	} else {
		g.in.enqueue(completed)
	}
}

// complete returns the join that a player's own and their token make together.
func (g *tokenGate) complete(route codec.Route, msg *nats.Msg) (*nats.Msg, *codec.Error) {
	var asked codec.Join
	if refusal := codec.DecodeBody(msg.Data, &asked); refusal != nil {
		return nil, refusal
	}
	if asked.Token == "" {
		return nil, codec.Errorf(codec.Unauthorized, "token: a join on a player's subject needs a player token")
	}
	claims, refusal := g.in.options.PlayerTokens.Verify(asked.Token)
	if refusal != nil {
		return nil, refusal
	}
	if claims.Player != route.Player {
		return nil, codec.Errorf(codec.Forbidden, "token: it is not for the player %.64q", route.Player)
	}
	join, refusal := claims.Complete(route.Queue, &asked, g.in.ratingFrom)
	if refusal != nil {
		return nil, refusal
	}
	if refusal := join.Validate(); refusal != nil { // or it might not encode
		return nil, refusal
	}
	completed := &nats.Msg{Subject: msg.Subject, Reply: msg.Reply, Data: g.in.encode(nil, codec.FormatOf(msg.Data), join)}
	if join.Ticket != claims.Ticket.Ticket {
		completed.Header = nats.Header{pickedIDHeader: {"1"}}
	}
	return completed, nil
}

func (s *Service) ratingFrom(queue string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.inForce, s.config).Queues[queue].Rules.RatingFrom
}

// checkUnsigned limits a join on a player's subject if the service has no keys, and so no gate.
func (s *Service) checkUnsigned(r codec.Request) *codec.Error {
	if join, isJoin := r.Body.(*codec.Join); isJoin && r.Player != "" && s.options.PlayerTokens == nil {
		return playertoken.CheckUnsigned(r.Player, join)
	}
	return nil
}
