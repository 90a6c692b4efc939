package embedded

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// unlimitedStore replaces nats-server's own limit, which is a share of the disk that was free at
// start and does not grow when space is freed. [Server.Admit] guards the disk instead.
const unlimitedStore = 1 << 60

// largeBatch replaces nats-server's limit of 1000 on an atomic batch, each of which costs it a file store and four fsyncs.
const largeBatch = 5000

// settings reads the NATS config, if there is one, and lays Muster's own needs over it.
func (s *Server) settings() (*server.Options, error) {
	settings, err := readConfig(s.options.ConfigFile, s.options.Token)
	if err != nil {
		return nil, err
	}
	if err := setListen(settings, s.options.Listen); err != nil {
		return nil, err
	}
	settings.StoreDir = cmp.Or(s.options.DataDir, settings.StoreDir, DefaultDataDir)
	settings.JetStream, settings.SyncAlways = true, true
	settings.NoSigs, settings.NoLog, settings.DisableJetStreamBanner = true, true, true
	settings.Debug, settings.Trace, settings.TraceVerbose = false, false, false
	if settings.JetStreamMaxStore <= 0 {
		settings.JetStreamMaxStore = unlimitedStore
	}
	settings.JetStreamLimits.MaxBatchSize = cmp.Or(settings.JetStreamLimits.MaxBatchSize, largeBatch)
	if err := checkListeners(settings); err != nil {
		return nil, err
	}
	return settings, s.keys.addUsers(settings)
}

func readConfig(path, token string) (*server.Options, error) {
	settings := new(server.Options)
	if token != "" {
		// Without an authorization block, a config whose only account is the system's lets anybody in.
		if err := settings.ProcessConfigString("authorization {}"); err != nil {
			return nil, err
		}
	}
	if err := settings.ProcessConfigFile(path); err != nil {
		// An error may hold only warnings.
		if faults, ok := err.(interface{ Errors() []error }); !ok || len(faults.Errors()) > 0 {
			cause := strings.ReplaceAll(redact(err.Error()), `"\ufeff`, `(save the file without its byte order mark) "`)
			return nil, fmt.Errorf("NATS config %s: %s", path, cause)
		}
	}
	if !hasClientLogins(settings) {
		settings.Authorization = token
	}
	return settings, nil
}

func setListen(settings *server.Options, address string) error {
	host, portText, err := net.SplitHostPort(cmp.Or(address, DefaultListen))
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil {
		return fmt.Errorf("--listen %q: write host:port, such as %s", address, DefaultListen)
	}
	if address == "" {
		settings.Host, settings.Port = cmp.Or(settings.Host, host), cmp.Or(settings.Port, int(port))
		return nil
	}
	settings.Host, settings.Port = cmp.Or(host, server.DEFAULT_HOST), cmp.Or(int(port), server.RANDOM_PORT)
	return nil
}
