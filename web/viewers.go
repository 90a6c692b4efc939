package web

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/singleflight"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web/internal/respond"
)

// listingPatience bounds the wait for a turn, and leaves time for the call within writeTimeout.
const listingPatience = 5 * time.Second

var errCrowded = codec.Errorf(codec.Busy, "too many listings are being asked for")

// viewers get one listing at a time, so that no number of them can crowd out joins and ticks.
type viewers struct {
	turn chan struct{}
	// waiting holds the listings that have not been asked for yet, so a shared one is never older than its request.
	waiting singleflight.Group
}

// sharedListing must not be changed: several viewers may have it.
type sharedListing struct {
	*codec.Listing
	json func() ([]byte, error)
}

// inspect gives one listing to all who wait for the same.
func (b *backend) inspect(ctx context.Context, queue string, bounds *codec.Inspect) (sharedListing, error) {
	if !slices.Contains(b.Info().Queues, queue) { // nobody may be serving it, which would hold up the others
		return b.list(ctx, queue, bounds)
	}
	key := fmt.Sprintf("%s %#v", queue, *bounds)
	for {
		select {
		case <-ctx.Done():
			return sharedListing{}, ctx.Err()
		case got := <-b.viewers.waiting.DoChan(key, func() (any, error) { return b.listInTurn(ctx, key, queue, bounds) }):
			askerLeft := errors.Is(got.Err, context.Canceled) || errors.Is(got.Err, context.DeadlineExceeded)
			if !askerLeft || ctx.Err() != nil {
				return got.Val.(sharedListing), got.Err
			}
		}
	}
}

func (b *backend) listInTurn(ctx context.Context, key, queue string, bounds *codec.Inspect) (sharedListing, error) {
	select {
	case b.viewers.turn <- struct{}{}:
		defer func() { <-b.viewers.turn }()
	case <-time.After(listingPatience):
		return sharedListing{}, errCrowded
	case <-ctx.Done():
		return sharedListing{}, ctx.Err()
	}
	b.viewers.waiting.Forget(key)
	return b.list(ctx, queue, bounds)
}

func (b *backend) list(ctx context.Context, queue string, bounds *codec.Inspect) (sharedListing, error) {
	reply, err := b.do(ctx, queue, bounds)
	if ctx.Err() != nil { // not a refusal, which those who share the listing would take for their own
		return sharedListing{}, ctx.Err()
	}
	list, _ := reply.(*codec.Listing)
	return sharedListing{list, sync.OnceValues(func() ([]byte, error) { return json.Marshal(list, respond.JSONOptions) })}, err
}
