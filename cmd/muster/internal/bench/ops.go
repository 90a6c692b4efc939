package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/codec"
)

const (
	// Most ops use up what they act on, so they are timed over a count: this many for each second asked for.
	opsPerSecond = 1000
	// A listing holds a thousand players, so it is asked for less often.
	listedPlayers, listingShare = 1000, 20
)

// opCase makes count requests of one op, after putting the service in the state that they need.
type opCase struct {
	queue   string
	prepare func(ctx context.Context, r *rig, queue string, count int) ([]codec.Body, error)
}

var opCases = []opCase{
	{mainQueue, forLoners(false, func(t *codec.Join) codec.Body { return t })},
	{mainQueue, forLoners(true, func(t *codec.Join) codec.Body { return &codec.Leave{Ticket: t.Ticket} })},
	{mainQueue, forLoners(true, func(t *codec.Join) codec.Body { return &codec.Status{Ticket: t.Ticket} })},
	{mainQueue, forLoners(false, func(t *codec.Join) codec.Body { return &codec.ETA{Rating: t.Players[0].Rating} })},
	{mainQueue, forLoners(false, func(*codec.Join) codec.Body { return &codec.Stats{} })},
	{mainQueue, func(ctx context.Context, r *rig, queue string, count int) ([]codec.Body, error) {
		listing := func(*codec.Join) codec.Body { return &codec.Inspect{Waiting: listedPlayers} }
		return forLoners(false, listing)(ctx, r, queue, max(1, count/listingShare))
	}},
	{"pairs", forPairs(func(match string, players []string) codec.Body { return &codec.Swap{Match: match, Players: players} })},
	{"pairs", forPairs(func(match string, _ []string) codec.Body { return &codec.Assign{Match: match, Connection: "game:7777"} })},
	{"pairs", forPairs(func(match string, _ []string) codec.Body { return &codec.Remove{Match: match} })},
	{"pairs", forPairs(func(match string, players []string) codec.Body {
		return &codec.Requeue{Match: match, Without: players[:1], DelayMS: codec.Whole(time.Hour.Milliseconds())}
	})},
	{"ready", forPairs(func(match string, players []string) codec.Body {
		return &codec.Accept{Match: match, Player: players[0]}
	})},
	{"ready", forPairs(func(match string, players []string) codec.Body {
		return &codec.Decline{Match: match, Player: players[0]}
	})},
	{"duel", forLoners(false, func(t *codec.Join) codec.Body {
		host := codec.RosterPlayer{ID: t.Players[0].ID, Rating: t.Players[0].Rating}
		return &codec.Backfill{Game: t.Ticket, Teams: []codec.RosterTeam{{Players: []codec.RosterPlayer{host}}, {}}}
	})},
}

func forLoners(waiting bool, request func(*codec.Join) codec.Body) func(context.Context, *rig, string, int) ([]codec.Body, error) {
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
func forPairs(request func(match string, players []string) codec.Body) func(context.Context, *rig, string, int) ([]codec.Body, error) {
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

// A transport returns the loads that send the bodies to the service and to its baseline.
type transport func(r *rig, queue string, bodies []codec.Body) (muster, bare load, err error)

func natsTransport(r *rig, queue string, bodies []codec.Body) (muster, bare load, err error) {
	requests, err := encodeAll(codec.MessagePack, bodies)
	return overNATS(r.nc, r.prefix.Request(queue, bodies[0].Op()), callers, once(requests)),
		overNATS(r.nc, echoSubject(r.prefix), callers, once(requests)), err
}

func httpTransport(r *rig, queue string, bodies []codec.Body) (muster, bare load, err error) {
	requests, err := encodeAll(codec.JSON, bodies)
	for i, body := range requests {
		requests[i] = r.httpRequest("POST", fmt.Sprintf("/v1/queues/%s/%s", queue, bodies[0].Op()), body)
	}
	return overHTTP(r.at.HTTP, once(requests)), overHTTP(r.at.BareHTTP, once(requests)), err
}

func everyOp(ctx context.Context, r *rig) error {
	if err := r.enqueue(ctx, mainQueue, r.loners(r.Waiting)); err != nil {
		return err
	}
	for _, op := range opCases {
		if err := errors.Join(r.timeOp(ctx, op, "NATS", natsTransport), r.timeOp(ctx, op, "HTTP", httpTransport)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) timeOp(ctx context.Context, op opCase, via string, loads transport) error {
	bodies, err := op.prepare(ctx, r, op.queue, max(1, int(opsPerSecond*r.Duration.Seconds())))
	if err != nil {
		return err
	}
	muster, bare, err := loads(r, op.queue, bodies)
	if err != nil {
		return err
	}
	baseline, _, bareErr := exhaust(ctx, bare)
	var rate float64
	var counts *tally
	err = r.profiled(fmt.Sprintf("%s-%s-%s", r.row, strings.ToLower(via), bodies[0].Op()), func() (err error) {
		rate, counts, err = exhaust(ctx, muster)
		return err
	})
	if err := errors.Join(bareErr, err); err != nil {
		return err
	}
	return r.report(Result{
		Name: fmt.Sprintf("%s %s, %d in flight", via, bodies[0].Op(), callers), Unit: perSecond, Muster: rate, Baseline: baseline,
		Note: strings.TrimPrefix(counts.note(), "; "),
	})
}
