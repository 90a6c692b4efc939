// Package embedded runs a NATS server with JetStream inside the process, with safe settings: it listens
// on loopback unless there is authentication, fsyncs every write, locks and checks its data folder, leaves
// signals alone, and comes back by itself after its disk was full.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/service/internal/backpressure"
	"github.com/muster/muster/service/internal/filestore"
)

// The defaults for what neither [Options] nor the NATS config says.
const (
	DefaultListen  = "127.0.0.1:4222"
	DefaultDataDir = "./muster-data"
)

const (
	lockFile      = "muster.lock"
	reconnectWait = 50 * time.Millisecond
)

// Options configure a [Server]. Listen and DataDir win over the NATS config.
type Options struct {
	// Listen is the clients' address. Port 0 picks a free one.
	Listen  string
	DataDir string
	// Token is required of clients, unless the NATS config has its own authentication for them.
	Token string
	// ConfigFile is an ordinary nats-server config: TLS, accounts, cluster, WebSocket.
	ConfigFile string
	// Account is where [Server.Connect] connects. It is needed only if several accounts have JetStream.
	Account string
	// Logger gets the server's warnings and errors, by default [slog.Default].
	Logger *slog.Logger
}

// Server is a running embedded server.
type Server struct {
	options Options
	lock    *flock.Flock
	keys    keyring
	// login is how Connect authenticates.
	login []nats.Option

	// mu is held while the server is replaced or reloaded.
	mu       sync.Mutex
	current  atomic.Pointer[server.Server]
	address  string
	maxBatch int

	// damage holds the text that Damage returns, by stream.
	damage        sync.Map
	folders       filestore.Folders
	reportFolders sync.Once

	started       time.Time
	hasCaughtUp   atomic.Bool
	reportCatchUp sync.Once

	measure    func(dir string) (space, error)
	refusal    atomic.Pointer[error]
	stop       context.CancelFunc
	supervisor sync.WaitGroup
}

// Start returns once the server takes connections. On a cluster, JetStream may still be electing its leader.
func Start(options Options) (*Server, error) { return start(options, diskSpace) }

func start(options Options, measure func(dir string) (space, error)) (*Server, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	s := &Server{options: options, keys: keyring{}, measure: measure, started: time.Now()}
	settings, err := s.settings()
	if err != nil {
		return nil, err
	}
	s.options.DataDir, s.maxBatch = settings.StoreDir, settings.JetStreamLimits.MaxBatchSize
	s.folders.DataDir = settings.StoreDir
	s.lock, err = lockFolder(settings.StoreDir)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	err = s.launch(settings)
	if err == nil {
		s.login, err = s.loginFor(settings)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	// A restart must come back on the same port, also if the system chose it.
	s.address = net.JoinHostPort(settings.Host, fmt.Sprint(s.current.Load().Addr().(*net.TCPAddr).Port))
	s.options.Listen = s.address
	s.inspectDisk()
	s.folders.Find()
	s.SyncFolders()
	s.supervisor.Go(func() { s.supervise(ctx) })
	return s, nil
}

// lockFolder does what nats-server does not: two servers on one folder overwrite each other's writes.
func lockFolder(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot lock the data folder: %w", err)
	case !locked:
		return nil, fmt.Errorf("the data folder %s is in use by another process: "+
			"stop that one, give this one its own --data, or make this one its standby with --server", dir)
	}
	return lock, nil
}

func (s *Server) launch(settings *server.Options) error {
	if space, err := s.measure(settings.StoreDir); err != nil {
		return err
	} else if space.free < leastFreeBytes {
		return fmt.Errorf("the disk of %s is full: free some space and start again", settings.StoreDir)
	}
	if err := s.repairStore(settings.StoreDir); err != nil {
		return err
	}
	srv, err := server.NewServer(settings)
	if err != nil {
		return fmt.Errorf("embedded NATS server: %w", err)
	}
	log := newLogger(s.options.Logger)
	srv.SetLogger(log, false, false)
	srv.Start()
	for !srv.ReadyForConnections(reconnectWait) && len(log.fatal) == 0 {
		continue
	}
	if len(log.fatal) > 0 {
		srv.Shutdown()
		return fmt.Errorf("embedded NATS server: %s", <-log.fatal)
	}
	log.started.Store(true)
	s.current.Store(srv)
	return nil
}

// Address is where clients connect, as host:port.
func (s *Server) Address() string { return s.address }

// URL is the address as a NATS URL.
func (s *Server) URL() string { return "nats://" + s.address }

// DataDir is the folder that holds the store.
func (s *Server) DataDir() string { return s.options.DataDir }

// MaxBatch is how many messages an atomic batch may hold.
func (s *Server) MaxBatch() int { return s.maxBatch }

// Connect opens a connection inside the process, with full rights in the account that has JetStream,
// whatever TLS and users the NATS config demands of others. It reconnects for ever.
// Only a config in operator mode needs credentials among the options.
func (s *Server) Connect(options ...nats.Option) (*nats.Conn, error) {
	settings := nats.GetDefaultOptions()
	settings.InProcessServer, settings.IgnoreAuthErrorAbort = &backpressure.Provider{Server: s}, true
	settings.MaxReconnect, settings.ReconnectWait, settings.ReconnectJitter = -1, reconnectWait, 0
	for _, apply := range slices.Concat(s.login, options) {
		if err := apply(&settings); err != nil {
			return nil, err
		}
	}
	if s.login == nil && settings.UserJWT == nil {
		return nil, errors.New("the NATS config is in operator mode: give --creds of a user whose account has JetStream")
	}
	nc, err := settings.Connect()
	if err != nil {
		return nil, fmt.Errorf("the embedded NATS server refused the process's own connection: %w", err)
	}
	return nc, nil
}

// InProcessConn implements [nats.InProcessConnProvider].
func (s *Server) InProcessConn() (net.Conn, error) { return s.current.Load().InProcessConn() }

// Reload applies the NATS config again, for new users or certificates. A wrong or unsafe one changes nothing.
func (s *Server) Reload() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	settings, err := s.settings()
	if err != nil {
		return err
	}
	return s.current.Load().ReloadOptions(settings)
}

// Close stops the server and unlocks its data folder.
func (s *Server) Close() {
	s.stop()
	s.supervisor.Wait()
	s.shutdown()
	s.SyncFolders()
	_ = s.lock.Unlock() // the end of the process unlocks it too
}

func (s *Server) shutdown() {
	if srv := s.current.Load(); srv != nil {
		srv.Shutdown()
		srv.WaitForShutdown()
	}
}
