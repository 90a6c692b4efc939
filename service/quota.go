package service

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/sleep"
)

const (
	quotaInterval = time.Second
	// The margin covers what is written between two looks at a quota. A small one gives a share of itself.
	quotaMargin      = 64 << 20
	quotaMarginShare = 8
	// journalCopies is room for a snapshot, and as much again for the matches and leaves of the tickets that wait.
	journalCopies = 2
)

// quota is one of NATS's limits on the bytes that can be stored, as one replica sees it.
type quota struct {
	setting     string
	limit, free int64
}

func (q quota) margin() int64 { return min(quotaMargin, q.limit/quotaMarginShare) }

// quotas are those that bound the journal, as they stood when it held journalBytes and this process had written so many.
type quotas struct {
	all                   []quota
	journalBytes, written int64
}

// watchQuotas keeps the quotas up to date. While NATS is out of reach, the last ones hold.
func (s *Service) watchQuotas(ctx context.Context) {
	for sleep.For(ctx, quotaInterval) {
		if err := s.readQuotas(ctx); err != nil {
			s.log.Debug("cannot read the quotas", "cause", err)
		}
	}
}

// readQuotas cannot see the max_file_store of a server outside the process: NATS tells that only to its system account.
func (s *Service) readQuotas(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	now := &quotas{written: s.journal.Written()}
	stream, err := s.js.Stream(ctx, s.journal.Name())
	if err != nil {
		return err
	}
	account, err := s.js.AccountInfo(ctx)
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	now.journalBytes = int64(info.State.Bytes)
	serverLimit, serverUsed := s.options.Store.StoreLimit()
	tier, copies := tierOf(account, info.Config.Replicas)
	accountLimit := tier.Limits.MaxStore / copies
	for _, q := range []quota{
		{"jetstream { max_file_store } of the NATS config", serverLimit, serverLimit - serverUsed},
		{"max_file of the NATS account's JetStream limits", accountLimit, accountLimit - int64(tier.Store)/int64(max(info.Config.Replicas, 1))},
		{"max_bytes of the stream " + s.journal.Name(), info.Config.MaxBytes, info.Config.MaxBytes - now.journalBytes},
	} {
		if q.limit > 0 {
			now.all = append(now.all, q)
		}
	}
	s.quotas.Store(now)
	return nil
}

// tierOf returns an account's limits for streams with so many replicas, and how many times each byte counts against them.
func tierOf(account *jetstream.AccountInfo, replicas int) (tier jetstream.Tier, copies int64) {
	replicas = max(replicas, 1)
	if tier, isTiered := account.Tiers[fmt.Sprint("R", replicas)]; isTiered {
		return tier, 1
	}
	return account.Tier, int64(replicas)
}

// quotaRefusal returns why no more tickets should be taken, while there is still room for those that wait to end.
// Unlike a full disk it is no reason to hand over, since every process meets the same limits.
func (s *Service) quotaRefusal() error {
	known := s.quotas.Load()
	since := s.journal.Written() - known.written
	for _, q := range known.all {
		free, needed := q.free-since, q.margin()+journalCopies*(known.journalBytes+since)
		if free < needed {
			return fmt.Errorf("the store is nearly full: %d KiB are free and %d KiB are needed; raise %s", max(free, 0)>>10, needed>>10+1, q.setting)
		}
	}
	return nil
}

// journalSlack is what the journal may hold beyond its state before a snapshot. It is less under a small quota.
func (s *Service) journalSlack() int {
	slack := int64(slackBytes)
	for _, q := range s.quotas.Load().all {
		slack = min(slack, q.margin()/2)
	}
	return int(slack)
}
