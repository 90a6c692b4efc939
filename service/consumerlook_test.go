package service

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
)

func TestADropDuringALookAtTheConsumersIsCountedOnce(t *testing.T) {
	t.Parallel()
	const stored = 25
	for name, kept := range map[string]uint64{"of some": 5, "of all": 0} {
		t.Run(name, func(t *testing.T) {
			ctx, duringLook := t.Context(), func() {}
			js, err := jetstream.New(connect(t), jetstream.WithClientTrace(&jetstream.ClientTrace{RequestSent: func(subject string, _ []byte) {
				if strings.Contains(subject, "CONSUMER.LIST") {
					duringLook()
				}
			}}))
			check(t, err)
			s := &Service{js: js, options: Options{Prefix: codec.DefaultPrefix}, log: slog.New(slog.DiscardHandler)}
			stream, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "MM_EVENTS", Subjects: []string{"event"}, Storage: jetstream.MemoryStorage})
			check(t, err)
			consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "stuck"})
			check(t, err)
			for range stored {
				_, err = js.Publish(ctx, "event", nil)
				check(t, err)
			}
			_, err = consumer.Next()
			check(t, err)

			var watched map[string]watchedConsumer
			for look := range 5 {
				duringLook = func() {
					if look == 2 {
						check(t, stream.Purge(ctx, jetstream.WithPurgeSequence(stored-kept+1)))
					}
				}
				watched, err = s.lookAtConsumers(ctx, watched)
				check(t, err)
			}
			if lost := watched["stuck"].Lost; lost != stored-kept {
				t.Errorf("it has lost %d events, want %d", lost, stored-kept)
			}
		})
	}
}
