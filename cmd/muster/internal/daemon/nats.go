package daemon

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/service/embedded"
)

// system is the NATS that the process uses.
type system struct {
	// server is nil with an existing system.
	server       *embedded.Server
	url, dataDir string
	// HTTP and the demo have their own connection, so that they wait their turn like any other client.
	service, callers *nats.Conn
	throwaway        string
}

func openNATS(ctx context.Context, options Options) (_ *system, err error) {
	log, s := options.Service.Logger, new(system)
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	connect := func(extra ...nats.Option) (*nats.Conn, error) { return options.NATS.Await(ctx, log, extra...) }
	if options.NATS.Server == "" {
		if connect, err = s.embed(options); err != nil {
			return nil, err
		}
	} else if err = checkExternal(options); err != nil {
		return nil, err
	}
	if s.service, err = connect(append(reportOutages(log), nats.Name("muster "+options.Service.Shard))...); err != nil {
		return nil, err
	}
	if s.callers, err = connect(reportErrors(log), nats.Name("muster http")); err != nil {
		return nil, err
	}
	if s.server == nil {
		s.url = options.NATS.Shown()
		log.Info("an acknowledged join survives a power cut only if this NATS system has " +
			"jetstream { sync_interval: always }; its default is every 2 minutes, and a client cannot see the setting")
	}
	return s, nil
}

func checkExternal(options Options) error {
	switch {
	case options.Demo:
		return errors.New("--demo runs on a throwaway embedded server, so that no real queue gets its players: drop --server, or unset NATS_URL")
	case options.Embedded.ConfigFile != "":
		return errors.New("--nats-config is for the embedded server, and --server (or NATS_URL) says to embed none: drop one of them")
	}
	return nil
}

func (s *system) embed(options Options) (connect func(...nats.Option) (*nats.Conn, error), err error) {
	settings := options.Embedded
	settings.Token, settings.Logger = options.NATS.Token, options.Service.Logger
	if options.Demo {
		if s.throwaway, err = os.MkdirTemp("", "muster-demo-"); err != nil {
			return nil, err
		}
		settings.DataDir = s.throwaway
	}
	if s.server, err = embedded.Start(settings); err != nil {
		return nil, err
	}
	s.url, s.dataDir = s.server.URL(), s.server.DataDir()
	return func(extra ...nats.Option) (*nats.Conn, error) {
		if options.NATS.Creds != "" {
			extra = append(extra, nats.UserCredentials(options.NATS.Creds))
		}
		return s.server.Connect(extra...)
	}, nil
}

func reportOutages(log *slog.Logger) []nats.Option {
	return []nats.Option{
		reportErrors(log),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn("lost the NATS connection; reconnecting", "error", err) }),
		nats.ReconnectHandler(func(nc *nats.Conn) { log.Info("reconnected to NATS", "address", nc.ConnectedAddr()) }),
	}
}

func reportErrors(log *slog.Logger) nats.Option {
	return nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS connection", "error", err) })
}

func (s *system) close() {
	s.callers.Close()
	s.service.Close()
	if s.server != nil {
		s.server.Close()
	}
	if s.throwaway != "" {
		_ = os.RemoveAll(s.throwaway) // what is left is in the system's temporary folder
	}
}
