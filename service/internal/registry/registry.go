// Package registry owns the record of which shard serves which queue.
package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/journal"
)

// Claims gives each queue's shard.
type Claims map[string]string

// ReadInterval is how often every shard reads the claims.
const ReadInterval = time.Second

// ErrClaimed means that another shard has the queue.
var ErrClaimed = errors.New("two shards cannot serve one queue")

// Check returns [ErrClaimed] if a shard other than this one has one of the queues.
func (c Claims) Check(shard string, queues []string) error {
	for _, queue := range queues {
		if owner := c[queue]; owner != "" && owner != shard {
			return fmt.Errorf("%w: shard %s has queue %s; take it out of this config, or hand it over with `muster move %s %s`",
				ErrClaimed, owner, queue, queue, shard)
		}
	}
	return nil
}

// Registry is a stream that keeps its last message, which holds all the claims.
// A change names the message that it follows, so two shards cannot both win a queue.
type Registry struct {
	js      jetstream.JetStream
	name    string
	subject string
}

// New names a prefix's registry. It touches nothing.
func New(js jetstream.JetStream, prefix codec.Prefix) *Registry {
	return &Registry{js: js, name: prefix.Stream("REGISTRY"), subject: string(prefix) + ".registry.claims"}
}

// StreamConfig describes the stream that the registry needs.
func (r *Registry) StreamConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:        r.name,
		Description: "Which Muster shard serves which queue.",
		Subjects:    []string{r.subject},
		Storage:     jetstream.FileStorage,
		MaxMsgs:     1,
	}
}

// Read returns the present claims.
func (r *Registry) Read(ctx context.Context) (Claims, error) {
	claims, _, err := r.read(ctx)
	return claims, err
}

// claimsHeader tells the registry's own messages from a stray reply.
const claimsHeader = "Muster-Claims"

func (r *Registry) read(ctx context.Context) (Claims, uint64, error) {
	stream, err := r.js.Stream(ctx, r.name)
	if err != nil {
		return nil, 0, err
	}
	claims := Claims{}
	msg, err := stream.GetLastMsgForSubject(ctx, r.subject)
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return claims, stream.CachedInfo().State.LastSeq, nil
	case err != nil:
		return nil, 0, err
	case msg.Header.Get(claimsHeader) == "":
		return claims, msg.Sequence, nil
	}
	return claims, msg.Sequence, json.Unmarshal(msg.Data, &claims)
}

func (r *Registry) update(ctx context.Context, change func(Claims) error) (Claims, error) {
	for {
		claims, sequence, err := r.read(ctx)
		if err != nil {
			return nil, err
		}
		next := maps.Clone(claims)
		if err := change(next); err != nil || maps.Equal(claims, next) {
			return claims, err
		}
		data, err := json.Marshal(next, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		msg := &nats.Msg{Subject: r.subject, Data: data, Header: nats.Header{claimsHeader: {"1"}}}
		switch _, err = r.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequence(sequence)); {
		case err == nil:
			return next, awaitOthers(ctx, claims, next)
		case !journal.IsFenced(err):
			return nil, err
		}
	}
}

// awaitOthers gives other shards time to read a change. Until then one may still answer for a queue that is not its own.
func awaitOthers(ctx context.Context, before, after Claims) error {
	shards := slices.AppendSeq(slices.Collect(maps.Values(before)), maps.Values(after))
	if slices.Min(shards) == slices.Max(shards) {
		return nil
	}
	select {
	case <-time.After(ReadInterval * 3 / 2):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Claim gives a shard all of the queues, or none if another shard has one of them.
func (r *Registry) Claim(ctx context.Context, shard string, queues []string) (Claims, error) {
	return r.update(ctx, func(claims Claims) error {
		if err := claims.Check(shard, queues); err != nil {
			return err
		}
		for _, queue := range queues {
			claims[queue] = shard
		}
		return nil
	})
}

// Refresh returns the present claims, once it has put back any known one that the stream has lost. Nothing else ends a claim.
func (r *Registry) Refresh(ctx context.Context, known Claims) (Claims, error) {
	return r.update(ctx, func(claims Claims) error {
		for queue, shard := range known {
			claims[queue] = cmp.Or(claims[queue], shard)
		}
		return nil
	})
}

// Move gives a claimed queue to another shard.
func (r *Registry) Move(ctx context.Context, queue, shard string) error {
	_, err := r.update(ctx, func(claims Claims) error {
		if claims[queue] == "" {
			return fmt.Errorf("no shard has a queue %q", queue)
		}
		claims[queue] = shard
		return nil
	})
	return err
}
