package embedded

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/service/internal/filestore"
)

// repairStore runs before the server opens its files, since that would destroy the signs of damage.
func (s *Server) repairStore(dataDir string) error {
	damaged, err := filestore.Repair(dataDir)
	for _, d := range damaged {
		findings := strings.Join(d.Findings, "; ")
		log := s.options.Logger.With("stream", d.Stream, "damage", findings)
		if d.Originals != "" {
			log = log.With("originals", d.Originals)
		}
		if d.Replicated {
			log.Error("this node's copy of a stream is damaged; it drops all from there on, and copies it from the other nodes")
			continue
		}
		log.Error("a stream is damaged; it keeps the messages that can be read")
		s.damage.Store(d.Stream, findings)
	}
	return err
}

// Damage says what was wrong with the files of a stream that has no replica elsewhere. It is empty if nothing was.
func (s *Server) Damage(stream string) string {
	stored, _ := s.damage.Load(stream)
	findings, _ := stored.(string)
	return findings
}

// catchUpPatience outlasts two elections.
const catchUpPatience = 20 * time.Second

var errCatchingUp = errors.New("this node's copies of the streams are still catching up with the cluster")

// Replicated returns an error until a node of a cluster has first caught up, so that a rolling restart can wait for that.
func (s *Server) Replicated() error {
	if !s.hasCaughtUp.Load() {
		return errCatchingUp
	}
	return nil
}

func (s *Server) noteReplicas(srv *server.Server, faults []server.HealthzError) {
	at := slices.IndexFunc(faults, func(fault server.HealthzError) bool {
		return fault.Type == server.HealthzErrorJetStream || fault.Type == server.HealthzErrorStream && filestore.HasMustersName(fault.Stream)
	})
	switch {
	case at < 0 || !srv.JetStreamIsClustered():
		s.hasCaughtUp.Store(true)
	case !s.hasCaughtUp.Load() && faults[at].Stream != "" && time.Since(s.started) > catchUpPatience:
		s.reportCatchUp.Do(func() {
			s.options.Logger.Warn("this node's copy of a stream has not caught up yet. If it is damaged on every node, NATS elects no leader "+
				"for it; then accept the loss with `nats stream rm`, and Muster names the way on", "stream", faults[at].Stream, "cause", faults[at].Error)
		})
	}
}

// SyncFolders makes sure that a power cut cannot lose a new block of messages. It is cheap while there is none.
func (s *Server) SyncFolders() {
	if err := s.folders.Sync(); err != nil {
		s.reportFolders.Do(func() { s.options.Logger.Warn("cannot sync a folder of the store", "error", err) })
	}
}

// StoreLimit returns the NATS config's max_file_store, or zero if it has none, and the bytes that count against it.
func (s *Server) StoreLimit() (limit, used int64) {
	usage, err := s.current.Load().Jsz(nil)
	if err != nil || usage.Config.MaxStore == unlimitedStore {
		return 0, 0
	}
	return usage.Config.MaxStore, int64(usage.Store)
}
