package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/sleep"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/outbox"
)

const (
	// apiTimeout is short because a request made during a cluster's election is never answered.
	apiTimeout = 2 * time.Second
	retryPause = 250 * time.Millisecond
	// The streams that need no limit get at most these, in an account that requires one.
	journalMaxBytes, registryMaxBytes = 16 << 30, 256 << 10
	clusterReplicas                   = 3
)

// JetStream's error codes. The first three say "not yet".
const (
	errCodeNoPeers     jetstream.ErrorCode = 10005
	errCodeUnavailable jetstream.ErrorCode = 10008
	errCodeOffline     jetstream.ErrorCode = 10118

	errCodeNoStorage        jetstream.ErrorCode = 10047
	errCodeNotClustered     jetstream.ErrorCode = 10074
	errCodeMaxBytesRequired jetstream.ErrorCode = 10113
	errCodeStreamTooLarge   jetstream.ErrorCode = 10122
)

// prepare makes the streams and checks that the queues are free. It waits for a cluster that is still forming.
func (s *Service) prepare(ctx context.Context) error {
	var reported string
	for {
		err := s.checkJetStream(ctx)
		if err == nil {
			_, err = s.ensureStream(ctx, s.registry.StreamConfig())
		}
		if err == nil {
			err = s.checkClaims(ctx, s.options.Config)
		}
		if err == nil {
			_, err = s.ensureStreams(ctx)
		}
		if err == nil {
			err = s.readQuotas(ctx)
		}
		if err == nil && s.isServerBefore(fastServer) {
			s.log.Warn("nats-server before 2.15 stores events several times as slowly", "version", s.nc.ConnectedServerVersion())
		}
		if err == nil || !isTransient(err) {
			return err
		}
		if err.Error() != reported {
			reported = err.Error()
			s.log.Info("waiting for JetStream", "cause", err)
		}
		sleep.For(ctx, retryPause)
		if ctx.Err() != nil {
			return errors.Join(context.Cause(ctx), err)
		}
	}
}

// isTransient reports whether an error is that of a NATS system that is starting, electing or out of reach.
func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		code := refusal.ErrorCode
		return code == errCodeNoPeers || code == errCodeUnavailable || code == errCodeOffline ||
			code == jetstream.JSErrCodeStreamNotFound || code == jetstream.JSErrCodeStreamNameInUse
	}
	for _, cause := range []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, jetstream.ErrNoStreamResponse,
		nats.ErrDisconnected, nats.ErrReconnectBufExceeded, io.ErrClosedPipe,
	} {
		if errors.Is(err, cause) {
			return true
		}
	}
	_, isBroken := errors.AsType[*net.OpError](err)
	return isBroken
}

// ensureStreams makes any stream that is missing, and describes the journal's.
func (s *Service) ensureStreams(ctx context.Context) (*jetstream.StreamInfo, error) {
	cfg, _ := s.served()
	if _, err := s.ensureStream(ctx, s.registry.StreamConfig()); err != nil {
		return nil, err
	}
	if _, err := s.ensureStream(ctx, s.eventStream(cfg)); err != nil {
		return nil, adviseOnStorage(err, cfg)
	}
	return s.ensureStream(ctx, s.journal.StreamConfig())
}

func (s *Service) eventStream(cfg *config.Config) jetstream.StreamConfig {
	return outbox.StreamConfig(s.options.Prefix, cfg.EventRetention, cfg.EventMaxBytes)
}

// adviseOnStorage says what to do if NATS will not set room aside for the event stream.
func adviseOnStorage(err error, cfg *config.Config) error {
	switch {
	case hasCode(err, errCodeNoStorage):
		return fmt.Errorf("%w; lower event_max_bytes in the config from %d, or raise NATS's max_file_store or the account's max_file", err, cfg.EventMaxBytes)
	case hasCode(err, errCodeStreamTooLarge):
		return fmt.Errorf("%w; lower event_max_bytes in the config from %d, or raise the account's disk_max_stream_bytes", err, cfg.EventMaxBytes)
	}
	return err
}

func hasCode(err error, code jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == code
}

// ensureStream makes a stream if it is missing. It changes none that is there: see limits.go.
func (s *Service) ensureStream(ctx context.Context, want jetstream.StreamConfig) (*jetstream.StreamInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	stream, err := s.js.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = s.createStream(ctx, want)
	}
	if err != nil {
		return nil, fmt.Errorf("stream %s: %w", want.Name, err)
	}
	return stream.CachedInfo(), nil
}

func (s *Service) createStream(ctx context.Context, want jetstream.StreamConfig) (jetstream.Stream, error) {
	want.Replicas = max(s.options.Replicas, 1)
	// A lone leaf node has a cluster name too, so only a try tells whether there is a cluster.
	isGuess := s.options.Replicas == 0 && s.nc.ConnectedClusterName() != ""
	if isGuess {
		want.Replicas = clusterReplicas
	}
	stream, err := s.createSized(ctx, want)
	if isGuess && hasCode(err, errCodeNotClustered) {
		want.Replicas = 1
		stream, err = s.createSized(ctx, want)
	}
	if hasCode(err, errCodeNoPeers) || hasCode(err, errCodeNotClustered) {
		err = fmt.Errorf("create it with --replicas %d: %w", want.Replicas, err)
	}
	return stream, err
}

// createSized gives a stream a size if its account requires one. A journal takes half
// of what the account has not set aside, which leaves room for further shards.
func (s *Service) createSized(ctx context.Context, want jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := s.js.CreateStream(ctx, want)
	if !hasCode(err, errCodeMaxBytesRequired) {
		return stream, err
	}
	account, err := s.js.AccountInfo(ctx)
	if err != nil {
		return nil, err
	}
	want.MaxBytes = journalMaxBytes
	if want.Name == s.registry.StreamConfig().Name {
		want.MaxBytes = registryMaxBytes
	}
	tier, copies := tierOf(account, want.Replicas)
	if tier.Limits.MaxStore > 0 {
		want.MaxBytes = min(want.MaxBytes, max((tier.Limits.MaxStore-int64(tier.ReservedStore))/copies/2, 1))
	}
	if tier.Limits.StoreMaxStreamBytes > 0 {
		want.MaxBytes = min(want.MaxBytes, tier.Limits.StoreMaxStreamBytes)
	}
	for { // the server's own max_file_store shows only in a refusal
		stream, err = s.js.CreateStream(ctx, want)
		if !hasCode(err, errCodeNoStorage) || want.MaxBytes <= registryMaxBytes {
			return stream, err
		}
		want.MaxBytes /= 2
	}
}
