package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/codec"
)

const (
	mebibyte = 1 << 20
	// leastFreeBytes is what JetStream needs to open its streams.
	leastFreeBytes = mebibyte
	// The margin covers what is written between two looks at the disk. A small disk gives a share of itself.
	marginBytes = 64 * mebibyte
	marginShare = 8
	// journalCopies is room for a snapshot, which is no larger than the journal that it replaces,
	// and as much again for the matches of the tickets that already wait.
	journalCopies = 2

	inspectEvery = 500 * time.Millisecond
	restartEvery = 2 * time.Second
)

var errStoreFailed = errors.New("JetStream has stopped after a failed write, and restarts once its disk has room")

type space struct{ free, total uint64 }

func (s space) margin() uint64 { return max(leastFreeBytes, min(marginBytes, s.total/marginShare)) }

// Admit returns why no more work should be taken on, or nil. It refuses while the disk still has room
// for the tickets that wait and for a snapshot. It is cheap, and fits service.Options.Admit.
func (s *Server) Admit() error { return *s.refusal.Load() }

// supervise restarts the server after a failed write. A lone nats-server refuses every later write to
// that stream and a clustered one turns JetStream off; neither recovers by itself.
func (s *Server) supervise(ctx context.Context) {
	pause := inspectEvery
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = inspectEvery
		s.folders.Find()
		s.SyncFolders()
		if restart := s.inspectDisk(); restart {
			s.options.Logger.Warn("restarting the embedded NATS server after a failed write")
			if err := s.restart(); err != nil {
				s.options.Logger.Error("cannot restart the embedded NATS server", "error", err)
			}
			s.inspectDisk()
			pause = restartEvery
		}
	}
}

// inspectDisk decides what Admit says, and whether a restart is needed and could work.
func (s *Server) inspectDisk() (restart bool) {
	srv := s.current.Load()
	failed := !srv.Running() || !srv.JetStreamEnabled()
	if !failed {
		faults := srv.Healthz(&server.HealthzOptions{Details: true}).Errors
		failed = slices.ContainsFunc(faults, func(fault server.HealthzError) bool { return strings.Contains(fault.Error, "write error") })
		s.noteReplicas(srv, faults)
	}
	disk, refusal := s.measure(s.options.DataDir)
	if needed := disk.margin() + journalCopies*journalBytes(srv); refusal == nil && disk.free < needed {
		refusal = fmt.Errorf("the disk is nearly full: %d MiB are free and %d MiB are needed", disk.free/mebibyte, needed/mebibyte+1)
	} else if failed {
		refusal = errStoreFailed
	}
	s.refusal.Store(&refusal)
	return failed && disk.free >= disk.margin()
}

// journalBytes is the size of every stream but those of events, which no snapshot copies.
func journalBytes(srv *server.Server) (bytes uint64) {
	usage, err := srv.Jsz(&server.JSzOptions{Accounts: true, Streams: true})
	if err != nil {
		return 0
	}
	for _, account := range usage.AccountDetails {
		for _, stream := range account.Streams {
			if !strings.HasSuffix(stream.Name, codec.Prefix("").EventStream()) {
				bytes += stream.State.Bytes
			}
		}
	}
	return bytes
}

func (s *Server) restart() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	settings, err := s.settings()
	if err != nil {
		return err
	}
	s.shutdown()
	return s.launch(settings)
}
