package webhook

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// consumerName is unique to its pair of names, since neither holds a colon.
func consumerName(shard, webhook string) string { return "webhook:" + shard + ":" + webhook }

// Behind names a shard's webhooks that list a queue in their queues, and may have yet to take one of its events.
// They lose those events once the queue leaves that list.
func Behind(ctx context.Context, events jetstream.Stream, shard, queue string) (webhooks []string, err error) {
	listing := events.ListConsumers(ctx)
	for info := range listing.Info() {
		name, isWebhook := strings.CutPrefix(info.Name, consumerName(shard, ""))
		if !isWebhook {
			continue
		}
		switch behind, err := isBehind(ctx, events, info, queue); {
		case err != nil:
			return nil, err
		case behind:
			webhooks = append(webhooks, name)
		}
	}
	return webhooks, listing.Err()
}

func isBehind(ctx context.Context, events jetstream.Stream, info *jetstream.ConsumerInfo, queue string) (bool, error) {
	done := info.Delivered.Stream
	if info.NumAckPending > 0 {
		done = info.AckFloor.Stream
	}
	for _, subject := range info.Config.FilterSubjects {
		if !strings.HasSuffix(subject, "."+queue) {
			continue
		}
		if _, err := events.GetMsg(ctx, done+1, jetstream.WithGetMsgSubject(subject)); !errors.Is(err, jetstream.ErrMsgNotFound) {
			return err == nil, err
		}
	}
	return false, nil
}
