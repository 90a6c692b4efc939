// Package daemon is the life of muster serve: it starts NATS, the service and HTTP in order,
// reloads them, and stops them in reverse.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/muster/muster/cmd/muster/internal/demo"
	"github.com/muster/muster/cmd/muster/internal/dial"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
)

// Options are the flags of serve, sorted by the part that takes them.
type Options struct {
	// Service needs its Config and Logger. Run fills in Metrics, Admit, OnShed, Store, MaxEventBatch, PlayerTokens and Record.
	Service service.Options
	// WatchConfig says that the config came from a file.
	WatchConfig bool
	// NATS names an existing system, or gives only the token and credentials for the embedded server.
	NATS      dial.Flags
	Embedded  embedded.Options
	HTTP      string
	HTTPHosts []string
	Players   PlayerFlags
	// MaxLongPolls bounds the calls that each HTTP listener holds.
	MaxLongPolls int
	// RecordFile, if set, gets a trace of the requests.
	RecordFile string
	Demo       bool
	// Reload delivers SIGHUP.
	Reload <-chan os.Signal
	// Ready is called once the service leads or is a standby. An error stops the process.
	Ready func(Endpoints) error
}

// Endpoints say where a ready process can be reached.
type Endpoints struct {
	// NATS is a URL without credentials, and HTTP is host:port.
	NATS, HTTP string
	// PlayerHTTP is empty without the players' listener.
	PlayerHTTP string
	// DataDir is empty with an existing NATS system.
	DataDir string
	Info    service.Info
	// Conn is the service's own connection.
	Conn *nats.Conn
}

// Run serves until ctx ends, which is no error, or until the service fails.
func Run(ctx context.Context, options Options) error {
	err := run(ctx, options)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func run(ctx context.Context, options Options) error {
	tokens, err := options.Players.verifier()
	if err != nil {
		return err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	options.Service.Metrics, options.Service.PlayerTokens = registry, tokens

	// HTTP comes first, so that /healthz answers while NATS is awaited and the journal is read.
	site, err := openSite(options, registry)
	if err != nil {
		return err
	}
	defer site.close()

	system, err := openNATS(ctx, options)
	if err != nil {
		return err
	}
	defer system.close()
	if system.server != nil {
		options.Service.Admit, options.Service.MaxEventBatch = system.server.Admit, system.server.MaxBatch()
		options.Service.Store, options.Service.OnShed = system.server, newFloodPacer().noteShed
	}

	if options.RecordFile != "" {
		trace, lastMS, err := openTrace(options.RecordFile)
		if err != nil {
			return fmt.Errorf("--record: %w", err)
		}
		defer trace.Close()
		options.Service.Record, options.Service.RecordAfterMS = trace, lastMS
	}
	return serve(ctx, options, system, site)
}

func serve(ctx context.Context, options Options, system *system, site *site) error {
	log := options.Service.Logger
	c, err := client.New(system.callers, client.Options{Prefix: options.Service.Prefix, JetStreamDomain: options.Service.JetStreamDomain})
	if err != nil {
		return err
	}
	defer c.Close()
	svc, err := service.Start(ctx, system.service, options.Service)
	if err != nil {
		return err
	}
	playerHTTP := site.attach(c, svc)
	log.Info("serving", "nats", system.url, "http", site.address)
	at := Endpoints{NATS: system.url, HTTP: site.address, PlayerHTTP: playerHTTP, DataDir: system.dataDir, Info: svc.Info(), Conn: system.service}
	if err := options.Ready(at); err != nil {
		return errors.Join(err, svc.Stop())
	}

	running, stop := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() { reload(running, options, svc, system) })
	if tokens := options.Service.PlayerTokens; tokens != nil {
		tasks.Go(func() { tokens.Watch(running, log) })
	}
	if options.Demo {
		tasks.Go(func() { demo.Play(running, c, options.Service.Config, log) })
	}
	select {
	case <-ctx.Done():
		log.Info("stopping")
	case <-svc.Done():
	case err = <-site.failed:
	}
	stop()
	tasks.Wait()
	site.close() // while the service can still answer the calls in progress
	return errors.Join(err, svc.Stop())
}

// reload follows the config's files, and on SIGHUP reads the NATS config again too.
func reload(ctx context.Context, options Options, svc *service.Service, system *system) {
	log, again := options.Service.Logger, make(chan os.Signal, 1)
	var watching sync.WaitGroup
	defer watching.Wait()
	if options.WatchConfig {
		watching.Go(func() {
			if err := config.Watch(ctx, options.Service.Config, again, svc.Reload); err != nil {
				log.Error("the config is not watched", "error", err)
			}
		})
	}
	for {
		select {
		case <-ctx.Done():
			return
		case signal := <-options.Reload:
			if options.Embedded.ConfigFile != "" {
				reloadNATS(system.server, log)
			}
			select {
			case again <- signal:
			default: // one is due already, or there is no file
			}
		}
	}
}

func reloadNATS(server *embedded.Server, log *slog.Logger) {
	if err := server.Reload(); err != nil {
		log.Error("keeping the old NATS config", "error", err)
		return
	}
	log.Info("reloaded the NATS config")
}
