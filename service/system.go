package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
)

const (
	// atomicBatchAPILevel is JetStream's level from nats-server 2.12 on.
	atomicBatchAPILevel = 2
	minPayload          = 1 << 20
	// listTimeout is short because events wait meanwhile.
	listTimeout = 500 * time.Millisecond
)

// nats-server 2.12.0 refuses an atomic batch whose messages have ids, and before 2.15 a batch syncs each of its messages.
var (
	oldestServer = []int{2, 12, 1}
	fastServer   = []int{2, 15, 0}
)

// checkJetStream refuses a NATS system that Muster cannot work on.
func (s *Service) checkJetStream(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	info, err := s.js.AccountInfo(ctx)
	switch serverHasIt, _ := s.nc.ConnectedServerJetStream(); {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled) && s.options.JetStreamDomain != "":
		return fmt.Errorf("%w in the JetStream domain %q; check --js-domain, and the leaf node's connection", nats.ErrNoResponders, s.options.JetStreamDomain)
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled) && serverHasIt:
		return nats.ErrNoResponders // it is still starting
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errNoJetStream
	case err != nil && errors.Is(s.nc.LastError(), nats.ErrPermissionViolation):
		return fmt.Errorf("this NATS user may not use JetStream: %w", s.nc.LastError())
	case err != nil:
		return err
	case s.isServerBefore(oldestServer):
		return fmt.Errorf("nats-server %s is too old: Muster needs 2.12.1 or later", s.nc.ConnectedServerVersion())
	case info.API.Level < atomicBatchAPILevel:
		return errors.New("the nats-server that runs JetStream is too old: Muster needs 2.12.1 or later")
	case s.nc.MaxPayload() < minPayload:
		return fmt.Errorf("this NATS system's max_payload is %d bytes, and a match can need more; set it to 1MB or more", s.nc.MaxPayload())
	}
	return nil
}

var errNoJetStream = errors.New("this NATS server has no JetStream, which Muster keeps its journal in; start nats-server 2.12.1 or later " +
	"with -js, and enable JetStream for this account; or, on a leaf node, name the hub's JetStream domain with --js-domain")

// isServerBefore is false if the connected server only leads to the one that runs JetStream, whose version is not known.
func (s *Service) isServerBefore(version []int) bool {
	var have []int
	for part := range strings.SplitSeq(semantic(s.nc.ConnectedServerVersion()), ".") {
		number, _ := strconv.Atoi(part) // semantic gives only digits
		have = append(have, number)
	}
	hasJetStream, _ := s.nc.ConnectedServerJetStream()
	isInDomain := s.options.JetStreamDomain == "" || s.options.JetStreamDomain == s.nc.ConnectedDomain()
	return hasJetStream && isInDomain && slices.Compare(have, version) < 0
}

var versionNumber = regexp.MustCompile(`^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)`)

// semantic returns the part of a version that NATS's service listing accepts.
func semantic(version string) string {
	return cmp.Or(versionNumber.FindString(strings.TrimPrefix(version, "v")), "0.0.0")
}

// avoidsBatches looks for a user's stream on the subjects of stored events. Such a stream refuses the events
// of an atomic batch, which keep their batch headers. It is asked before each batch, so that a new stream misses none.
// Without an answer the last one holds: a cluster that cannot list its streams cannot make one either.
func (s *Service) avoidsBatches(ctx context.Context) bool {
	listener, err := s.findListeningStream(ctx)
	if err != nil {
		return s.hasListeningStream.Load()
	}
	wasKnown := s.hasListeningStream.Swap(listener != "")
	if listener != "" && !wasKnown {
		s.log.Warn("another stream listens to the subjects of stored events, so each is stored alone, which is much slower; "+
			"have that stream source from "+s.options.Prefix.EventStream()+" instead", "stream", listener)
	}
	return listener != ""
}

func (s *Service) findListeningStream(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	on := func(name codec.EventName) (string, error) {
		stream, err := s.js.StreamNameBySubject(ctx, s.options.Prefix.Event(name, anyQueue))
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return "", nil
		}
		return stream, err
	}
	if stream, err := on("*.*"); stream == "" { // as is usual, and takes one request
		return "", err
	}
	for _, name := range []codec.EventName{"match.*", codec.TicketLeft, codec.TicketExpired} {
		if stream, err := on(name); stream != "" || err != nil {
			return stream, err
		}
	}
	return "", nil
}
