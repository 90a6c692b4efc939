package service

import "github.com/muster/muster/service/internal/webhook"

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
