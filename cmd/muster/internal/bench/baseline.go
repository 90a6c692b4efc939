package bench

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// A baseline is a bare responder's rate before and after the service's load, since a machine's speed drifts.
type baseline struct{ before, after float64 }

func (b baseline) mean() float64 { return (b.before + b.after) / 2 }

func (b baseline) note() string {
	return fmt.Sprintf("; baseline %.0f before and %.0f after", b.before, b.after)
}

// bracket gives the bare load half its time on each side of the work.
func (r *rig) bracket(ctx context.Context, bare load, work func() error) (b baseline, err error) {
	b.before, _, err = sustain(ctx, r.Duration/2, bare, repliesServed)
	if err != nil {
		return b, err
	}
	if err := r.profiled(r.row, work); err != nil {
		return b, err
	}
	b.after, _, err = sustain(ctx, r.Duration/2, bare, repliesServed)
	return b, err
}

// diskNote gives the most that the callers could get from any durable service on this server: each call
// waits for at least one fenced append, and only one of those can be in flight.
func (r *rig) diskNote(ctx context.Context) (string, error) {
	const timeShare = 4
	events, err := r.js.Stream(ctx, r.prefix.EventStream())
	if err != nil {
		return "", err
	}
	subject := string(r.prefix) + ".bare"
	_, err = r.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: r.prefix.Stream("BARE"), Subjects: []string{subject}, Replicas: events.CachedInfo().Config.Replicas,
	})
	if err != nil {
		return "", err
	}
	appends := func(loading context.Context, counts *tally) (err error) {
		for last := uint64(0); err == nil && loading.Err() == nil; last++ {
			_, err = r.js.Publish(ctx, subject, nil, jetstream.WithExpectLastSequence(last))
			counts.served.Add(1)
		}
		return err
	}
	rate, _, err := sustain(ctx, r.Duration/timeShare, appends, repliesServed)
	return fmt.Sprintf("; the disk allows %.0f/s, at %.0f bare appends/s", callers*rate, rate), err
}
