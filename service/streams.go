package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/outbox"
)

const (
	// apiTimeout is short because a request made during a cluster's election is never answered.
	apiTimeout = 2 * time.Second
	retryPause = 250 * time.Millisecond
	// atomicBatchAPILevel is JetStream's level from nats-server 2.12 on.
	atomicBatchAPILevel = 2
	minPayload          = 1 << 20
	clusterReplicas     = 3
)

// JetStream's error codes that say "not yet".
const (
	errCodeNoPeers     jetstream.ErrorCode = 10005
	errCodeUnavailable jetstream.ErrorCode = 10008
	errCodeOffline     jetstream.ErrorCode = 10118
)

var errNoJetStream = errors.New("this NATS system has no JetStream, which Muster keeps its journal in; " +
	"start nats-server 2.12 or later with -js, and enable JetStream for this account")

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
		if err == nil || !isTransient(err) {
			return err
		}
		if err.Error() != reported {
			reported = err.Error()
			s.log.Info("waiting for JetStream", "cause", err)
		}
		pause(ctx, retryPause)
		if ctx.Err() != nil {
			return errors.Join(context.Cause(ctx), err)
		}
	}
}

func (s *Service) checkJetStream(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	info, err := s.js.AccountInfo(ctx)
	switch serverHasIt, _ := s.nc.ConnectedServerJetStream(); {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled) && serverHasIt:
		return nats.ErrNoResponders // it is still starting
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errNoJetStream
	case err != nil && errors.Is(s.nc.LastError(), nats.ErrPermissionViolation):
		return fmt.Errorf("this NATS user may not use JetStream: %w", s.nc.LastError())
	case err == nil && info.API.Level < atomicBatchAPILevel:
		return fmt.Errorf("nats-server %s is too old: Muster needs 2.12 or later", s.nc.ConnectedServerVersion())
	case err == nil && s.nc.MaxPayload() < minPayload:
		return fmt.Errorf("this NATS system's max_payload is %d bytes, and a match can need more; set it to 1MB or more", s.nc.MaxPayload())
	}
	return err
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

// ensureStreams makes any stream that is missing, and returns the journal's state.
func (s *Service) ensureStreams(ctx context.Context) (jetstream.StreamState, error) {
	cfg, _ := s.served()
	if _, err := s.ensureStream(ctx, s.registry.StreamConfig()); err != nil {
		return jetstream.StreamState{}, err
	}
	if _, err := s.ensureStream(ctx, s.eventStream(cfg)); err != nil {
		return jetstream.StreamState{}, adviseOnStorage(err, cfg)
	}
	return s.ensureStream(ctx, s.journal.StreamConfig())
}

func (s *Service) eventStream(cfg *config.Config) jetstream.StreamConfig {
	return outbox.StreamConfig(s.options.Prefix, cfg.EventRetention, cfg.EventMaxBytes)
}

// adviseOnStorage says what to do if NATS has no room for the event stream.
func adviseOnStorage(err error, cfg *config.Config) error {
	const errCodeNoStorage = 10047
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == errCodeNoStorage {
		return fmt.Errorf("%w; free some space, or lower event_max_bytes in the config from %d", err, cfg.EventMaxBytes)
	}
	return err
}

// ensureStream makes a stream if it is missing. It changes none that is there: see limits.go.
func (s *Service) ensureStream(ctx context.Context, want jetstream.StreamConfig) (jetstream.StreamState, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	stream, err := s.js.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		want.Replicas = s.options.Replicas
		if want.Replicas == 0 && s.nc.ConnectedClusterName() != "" {
			want.Replicas = clusterReplicas
		}
		stream, err = s.js.CreateStream(ctx, want)
		if err != nil {
			err = fmt.Errorf("create it with --replicas %d: %w", max(want.Replicas, 1), err)
		}
	}
	if err != nil {
		return jetstream.StreamState{}, fmt.Errorf("stream %s: %w", want.Name, err)
	}
	return stream.CachedInfo().State, nil
}

var versionNumber = regexp.MustCompile(`^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)`)

// semantic returns the part of a version that NATS's service listing accepts.
func semantic(version string) string {
	return cmp.Or(versionNumber.FindString(strings.TrimPrefix(version, "v")), "0.0.0")
}
