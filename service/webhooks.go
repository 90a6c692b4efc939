package service

import (
	"context"

	"github.com/muster/muster/service/internal/domain"
	"github.com/muster/muster/service/internal/registry"
	"github.com/muster/muster/service/internal/webhook"
)

// WebhookStatus says how a webhook of the config is doing.
type WebhookStatus = webhook.Status

func (s *Service) newDispatcher() *webhook.Dispatcher {
	return webhook.New(webhook.Options{
		JetStream: s.js, Prefix: s.options.Prefix, Shard: s.options.Shard, Logger: s.log, Metrics: s.options.Metrics,
		IsForeign: func(queue string) bool {
			s.mu.Lock()
			defer s.mu.Unlock()
			return s.isForeign(s.claims, queue)
		},
	})
}

// WebhooksBehind names the webhooks that would lose events if a queue left its shard's config now: those that list it
// in their queues, and have a backlog of it.
func (s System) WebhooksBehind(ctx context.Context, queue string) ([]string, error) {
	js, err := domain.Open(s.Conn, s.JetStreamDomain)
	if err != nil {
		return nil, err
	}
	claims, err := registry.New(js, s.Prefix).Read(ctx)
	if err != nil {
		return nil, err
	}
	events, err := js.Stream(ctx, s.Prefix.EventStream())
	if err != nil {
		return nil, err
	}
	return webhook.Behind(ctx, events, claims[queue], queue)
}
