package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
)

const (
	// Most ops use up what they act on, so they are timed over a count: this many for each second asked for.
	opsPerSecond = 3000
	// A listing holds a thousand players, so it is asked for less often.
	listedPlayers, listingShare = 1000, 20
)

// A preparation makes count requests of one op, after putting the service in the state that they need.
type preparation func(ctx context.Context, r *rig, queue string, count int) ([]codec.Body, error)

type opCase struct {
	name, queue string
	prepare     preparation
	// inQueryAPI says that go-game-matching's API has the same call.
	inQueryAPI bool
}

var opCases = []opCase{
	{"join", mainQueue, forLoners(false, func(t *codec.Join) codec.Body { return t }), true},
	{"leave", mainQueue, forLoners(true, func(t *codec.Join) codec.Body { return &codec.Leave{Player: t.Players[0].ID} }), true},
	{"status", mainQueue, forLoners(true, func(t *codec.Join) codec.Body { return &codec.Status{Ticket: t.Ticket} }), false},
	{"eta", mainQueue, forLoners(false, func(t *codec.Join) codec.Body { return &codec.ETA{Rating: t.Players[0].Rating} }), false},
	{"stats", mainQueue, forLoners(false, func(*codec.Join) codec.Body { return &codec.Stats{} }), true},
	{"inspect", mainQueue, listings, false},
	{"matched", "pairs", forPairs(func(_ string, players []string) codec.Body { return &codec.Status{Player: players[0]} }), true},
	{"swap", "pairs", forPairs(func(match string, players []string) codec.Body { return &codec.Swap{Match: match, Players: players} }), false},
	{"assign", "pairs", forPairs(func(match string, _ []string) codec.Body { return &codec.Assign{Match: match, Connection: "game:7777"} }), false},
	{"remove", "pairs", forPairs(func(_ string, players []string) codec.Body { return &codec.Remove{Player: players[0]} }), true},
	{"requeue", "pairs", forPairs(func(match string, players []string) codec.Body {
		return &codec.Requeue{Match: match, Without: players[:1], DelayMS: codec.Whole(time.Hour.Milliseconds())}
	}), false},
	{"accept", "ready", forPairs(func(match string, players []string) codec.Body {
		return &codec.Accept{Match: match, Player: players[0]}
	}), false},
	{"decline", "ready", forPairs(func(match string, players []string) codec.Body {
		return &codec.Decline{Match: match, Player: players[0]}
	}), false},
	{"backfill", "duel", forLoners(false, func(t *codec.Join) codec.Body {
		host := codec.RosterPlayer{ID: t.Players[0].ID, Rating: t.Players[0].Rating}
		return &codec.Backfill{Game: t.Ticket, Teams: []codec.RosterTeam{{Players: []codec.RosterPlayer{host}}, {}}}
	}), false},
}

func listings(_ context.Context, _ *rig, _ string, count int) ([]codec.Body, error) {
	return slices.Repeat([]codec.Body{&codec.Inspect{Waiting: listedPlayers}}, max(1, count/listingShare)), nil
}

func forLoners(waiting bool, request func(*codec.Join) codec.Body) preparation {
	return func(ctx context.Context, r *rig, queue string, count int) (bodies []codec.Body, err error) {
		tickets := r.loners(count)
		for _, ticket := range tickets {
			bodies = append(bodies, request(ticket))
		}
		if waiting {
			err = r.enqueue(ctx, queue, tickets)
		}
		return bodies, err
	}
}

// forPairs joins parties that each fill a match alone.
func forPairs(request func(match string, players []string) codec.Body) preparation {
	return func(ctx context.Context, r *rig, queue string, count int) ([]codec.Body, error) {
		parties := r.loners(count)
		for i, friend := range r.loners(count) {
			parties[i].Players = append(parties[i].Players, friend.Players...)
		}
		if err := r.enqueue(ctx, queue, parties); err != nil {
			return nil, err
		}
		bodies := make([]codec.Body, count)
		var waiters errgroup.Group
		waiters.SetLimit(manyInFlight)
		for i, party := range parties {
			waiters.Go(func() error {
				match, err := r.client.Wait(ctx, queue, party.Ticket)
				if err == nil {
					bodies[i] = request(match.ID, []string{party.Players[0].ID, party.Players[1].ID})
				}
				return err
			})
		}
		return bodies, waiters.Wait()
	}
}

func everyOp(ctx context.Context, r *rig) error {
	if err := r.enqueue(ctx, mainQueue, r.loners(r.Waiting)); err != nil {
		return err
	}
	for _, op := range opCases {
		for _, via := range transports {
			if via.name == queryAPI && !op.inQueryAPI {
				continue
			}
			if err := r.timeOp(ctx, op, via); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rig) timeOp(ctx context.Context, op opCase, via transport) error {
	bodies, err := op.prepare(ctx, r, op.queue, max(1, int(opsPerSecond*r.Duration.Seconds())))
	if err != nil {
		return err
	}
	muster, bare, err := via.loads(r, op.queue, bodies)
	if err != nil {
		return err
	}
	result := Result{Name: fmt.Sprintf("%s %s, %d in flight", via.name, op.name, callers), Unit: perSecond}
	before, _, beforeErr := exhaust(ctx, bare)
	err = r.profiled(strings.ToLower(r.row+"-"+via.name+"-"+op.name), func() error {
		rate, counts, err := exhaust(ctx, muster)
		result.Muster, result.Note = rate, strings.TrimPrefix(counts.note(), "; ")
		return err
	})
	after, _, afterErr := exhaust(ctx, bare)
	if err := errors.Join(beforeErr, err, afterErr); err != nil {
		return err
	}
	result.Baseline = baseline{before, after}.mean()
	return r.report(result)
}
