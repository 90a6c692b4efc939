// Package registry owns the record of which shard serves which queue, and of how far each shard's journal has got.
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

// Of lists a shard's queues.
func (c Claims) Of(shard string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(queue string) bool { return c[queue] != shard })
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
	present, err := r.read(ctx)
	return present.claims, err
}

const (
	// claimsHeader tells the registry's own messages from a stray reply.
	claimsHeader = "Muster-Claims"
	// watermarkHeader has a value for each shard.
	watermarkHeader, watermarkFormat = "Muster-Watermark", "%s %d %d %d"
)

// contents are those of the registry's message with a sequence.
type contents struct {
	claims     Claims
	watermarks map[string]journal.Watermark
	sequence   uint64
}

func (r *Registry) read(ctx context.Context) (contents, error) {
	stream, err := r.js.Stream(ctx, r.name)
	if err != nil {
		return contents{}, err
	}
	present := contents{Claims{}, map[string]journal.Watermark{}, stream.CachedInfo().State.LastSeq}
	msg, err := stream.GetLastMsgForSubject(ctx, r.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return present, nil
	}
	if err != nil {
		return contents{}, err
	}
	present.sequence = msg.Sequence
	if msg.Header.Get(claimsHeader) == "" {
		return present, nil
	}
	for _, value := range msg.Header.Values(watermarkHeader) {
		var shard string
		var mark journal.Watermark
		if _, err := fmt.Sscanf(value, watermarkFormat, &shard, &mark.Generation, &mark.Sequence, &mark.Events); err == nil {
			present.watermarks[shard] = mark
		}
	}
	return present, json.Unmarshal(msg.Data, &present.claims)
}

func (r *Registry) update(ctx context.Context, change func(contents) error) (Claims, error) {
	for {
		present, err := r.read(ctx)
		if err != nil {
			return nil, err
		}
		next := contents{maps.Clone(present.claims), maps.Clone(present.watermarks), present.sequence}
		if err := change(next); err != nil || maps.Equal(present.claims, next.claims) && maps.Equal(present.watermarks, next.watermarks) {
			return present.claims, err
		}
		switch err := r.write(ctx, next); {
		case err == nil:
			return next.claims, awaitOthers(ctx, present.claims, next.claims)
		case !journal.IsFenced(err):
			return nil, journal.NameLimit(err)
		}
	}
}

func (r *Registry) write(ctx context.Context, next contents) error {
	data, err := json.Marshal(next.claims, json.Deterministic(true))
	if err != nil {
		return err
	}
	msg := &nats.Msg{Subject: r.subject, Data: data, Header: nats.Header{claimsHeader: {"1"}}}
	for shard, mark := range next.watermarks {
		msg.Header.Add(watermarkHeader, fmt.Sprintf(watermarkFormat, shard, mark.Generation, mark.Sequence, mark.Events))
	}
	_, err = r.js.PublishMsg(ctx, msg, jetstream.WithExpectLastSequence(next.sequence))
	return err
}

// Watermark returns the one that a shard's leader last gave, or none.
func (r *Registry) Watermark(ctx context.Context, shard string) (journal.Watermark, error) {
	present, err := r.read(ctx)
	return present.watermarks[shard], err
}

// RaiseWatermark notes how far a shard's journal has got.
func (r *Registry) RaiseWatermark(ctx context.Context, shard string, to journal.Watermark) error {
	_, err := r.update(ctx, func(next contents) error {
		next.watermarks[shard] = next.watermarks[shard].RaisedTo(to)
		return nil
	})
	return err
}

// awaitOthers gives other shards time to read a change. Until then one may still answer for a queue that is not its own.
func awaitOthers(ctx context.Context, before, after Claims) error {
	shards := slices.AppendSeq(slices.Collect(maps.Values(before)), maps.Values(after))
	if maps.Equal(before, after) || slices.Min(shards) == slices.Max(shards) {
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
	return r.update(ctx, func(next contents) error {
		if err := next.claims.Check(shard, queues); err != nil {
			return err
		}
		for _, queue := range queues {
			next.claims[queue] = shard
		}
		return nil
	})
}

// Refresh returns the present claims, once it has put back any known one that the stream has lost. Nothing else ends a claim.
func (r *Registry) Refresh(ctx context.Context, known Claims) (Claims, error) {
	return r.update(ctx, func(next contents) error {
		for queue, shard := range known {
			next.claims[queue] = cmp.Or(next.claims[queue], shard)
		}
		return nil
	})
}

// Move gives a claimed queue to another shard.
func (r *Registry) Move(ctx context.Context, queue, shard string) error {
	_, err := r.update(ctx, func(next contents) error {
		if next.claims[queue] == "" {
			return fmt.Errorf("no shard has a queue %q", queue)
		}
		next.claims[queue] = shard
		return nil
	})
	return err
}
