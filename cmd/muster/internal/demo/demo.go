// Package demo is the simulated players of muster serve --demo. They use the service as real ones do.
package demo

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

const (
	// Each queue gets a match's worth of players a second, within these bounds and the shard's.
	leastRate, mostRate, shardRate = 4, 40, 500
	// The first seconds' players are already there, so that matches form at once.
	headStart = 8 * time.Second
	// The rate rises and falls, so that waits and ETAs do too.
	tideLength, tideHeight = 4 * time.Minute, 0.4

	impatientShare, declineShare = 0.08, 0.02
	meanPatience, meanThought    = 10 * time.Second, time.Second
	gameLength                   = 30 * time.Second
)

var names = []string{"ash", "birch", "cobra", "dune", "ember", "frost", "gale", "hawk", "iris", "jade", "kite", "lynx", "moss", "nova", "onyx", "pike"}

// Tickets yields tickets without end that suit a queue's rules, with whole ratings.
func Tickets(queue string, rules matcher.Rules) (iter.Seq[*codec.Join], error) {
	traffic := simulate.BuiltinTraffic(queue)
	traffic.Parties, traffic.Roles = []float64{1}, keep(traffic.Roles, rules.Roles)
	if teams := rules.Layout(); len(teams) > 1 {
		largest := slices.MaxFunc(teams, func(a, b matcher.Shape) int { return a.Size - b.Size })
		parties := simulate.BuiltinTraffic("moba").Parties
		traffic.Parties = parties[:min(largest.Size, len(parties))]
	}
	tickets, err := traffic.Suiting(rules).Tickets()
	return func(yield func(*codec.Join) bool) {
		for ticket := range tickets {
			for i, player := range ticket.Players {
				*player.Rating = math.Round(*player.Rating)
				if rules.TierGap == nil && rules.Script == nil {
					ticket.Players[i].Tier = nil
				}
			}
			if !yield(ticket) {
				return
			}
		}
	}, err
}

// keep returns the shares if they are of exactly these roles.
func keep(shares map[string]float64, roles []string) map[string]float64 {
	if len(shares) != len(roles) || slices.ContainsFunc(roles, func(role string) bool { return shares[role] == 0 }) {
		return nil
	}
	return shares
}

// Play sends players to every queue until ctx ends.
func Play(ctx context.Context, c *client.Client, cfg *config.Config, log *slog.Logger) {
	var crowds sync.WaitGroup
	for name, queue := range cfg.Queues {
		seats := 0
		for _, team := range queue.Rules.Layout() {
			seats += team.Size
		}
		crowd := &crowd{
			client: c, queue: name, log: log.With("queue", name),
			rate: min(float64(min(max(seats, leastRate), mostRate)), shardRate/float64(len(cfg.Queues))),
		}
		crowds.Go(func() { crowd.arrive(ctx, queue.Rules) })
	}
	crowds.Wait()
}

// crowd is one queue's players.
type crowd struct {
	client *client.Client
	queue  string
	// rate is in players a second.
	rate      float64
	log       *slog.Logger
	complaint sync.Once
}

func (c *crowd) arrive(ctx context.Context, rules matcher.Rules) {
	tickets, err := Tickets(c.queue, rules)
	if err != nil {
		c.complain(err)
		return
	}
	var parties sync.WaitGroup
	defer parties.Wait()
	started, due := time.Now(), -headStart
	for ticket := range tickets {
		tide := 1 + tideHeight*math.Sin(2*math.Pi*due.Seconds()/tideLength.Seconds())
		due += around(time.Duration(float64(len(ticket.Players)) / (c.rate * tide) * float64(time.Second)))
		if !sleep.For(ctx, due-time.Since(started)) {
			return
		}
		ticket.Ticket = ""
		for i := range ticket.Players {
			player := &ticket.Players[i]
			player.ID = fmt.Sprintf("%s-%.8s-%s", names[rand.N(len(names))], c.queue, player.ID[1:])
		}
		parties.Go(func() {
			if err := c.play(ctx, ticket); err != nil && ctx.Err() == nil {
				c.complain(err)
			}
		})
	}
}

func (c *crowd) complain(err error) {
	c.complaint.Do(func() { c.log.Warn("a simulated player failed; others that do are not logged", "error", err) })
}

// play is one ticket's life. A step that is refused because the ticket or its match has moved on just ends it.
func (c *crowd) play(ctx context.Context, ticket *codec.Join) error {
	state, err := c.client.Join(ctx, c.queue, *ticket)
	if err != nil {
		return err
	}
	if rand.Float64() < impatientShare {
		giveUp := time.AfterFunc(around(meanPatience), func() { _, _ = c.client.Leave(ctx, c.queue, codec.Leave{Ticket: state.Ticket}) })
		defer giveUp.Stop()
	}
	for {
		match, err := c.client.Wait(ctx, c.queue, state.Ticket)
		if _, ended := errors.AsType[*client.EndedError](err); ended {
			return nil
		} else if err != nil {
			return err
		}
		if match.State == codec.StateFormed {
			sleep.For(ctx, gameLength)
			_, err = c.client.Remove(ctx, c.queue, codec.Remove{Ticket: state.Ticket})
			return err
		}
		for _, player := range ticket.Players {
			c.answer(ctx, codec.Target{Match: match.ID, Player: player.ID})
		}
	}
}

// answer ignores a refusal: the proposal is over, and the next Wait tells how.
func (c *crowd) answer(ctx context.Context, target codec.Target) {
	sleep.For(ctx, around(meanThought))
	if rand.Float64() < declineShare {
		_, _ = c.client.Decline(ctx, c.queue, codec.Decline(target))
	} else {
		_, _ = c.client.Accept(ctx, c.queue, codec.Accept(target))
	}
}

func around(mean time.Duration) time.Duration {
	return time.Duration(rand.ExpFloat64() * float64(mean))
}

// pause reports whether ctx is still live after it.
