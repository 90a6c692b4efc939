package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/cmd/muster/internal/daemon"
	"github.com/muster/muster/cmd/muster/internal/dial"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
)

const freePort = "127.0.0.1:0"

// extraQueues match any two tickets at once, for the ops that need a match.
const extraQueues = `
default_queue: pairs
queues:
  pairs: {teams: [2], roles: [left, right], rating_gap: .inf}
  ready: {teams: [2], rating_gap: .inf, accept_within: 2m}
`

// hostSettings travel on standard input, which keeps credentials out of the list of processes.
type hostSettings struct {
	NATS    dial.Flags
	Prefix  codec.Prefix
	DataDir string
	// NATSConfig, if set, is the file that makes the embedded server a node of a cluster.
	NATSConfig string
	// LiveGame adds the live game's queues.
	LiveGame bool
	// Players, if set, turn on the players' listener.
	Players daemon.PlayerFlags
	// MaxRetained, if set, replaces the default.
	MaxRetained int
}

type hostAddresses struct {
	NATS, HTTP, PlayerHTTP, BareHTTP string
	Leads                            bool
}

// pipe joins the benchmark and its host.
type pipe struct {
	*json.Decoder
	*json.Encoder
}

func newPipe(in io.Reader, out io.Writer) pipe {
	return pipe{json.NewDecoder(in), json.NewEncoder(out)}
}

func echoSubject(prefix codec.Prefix) string { return string(prefix) + ".echo" }

// Host runs the service as muster serve does, beside the bare responders, until in ends.
func Host(ctx context.Context, in io.Reader, out io.Writer) error {
	var settings hostSettings
	parent := newPipe(in, out)
	if err := parent.Decode(&settings); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx)) // the parent says when, so that it can clean up after
	defer stop()
	go func() {
		profileOnRequest(parent)
		stop()
	}()
	cfg, err := benchConfig(settings)
	if err != nil {
		return err
	}
	cfg.MaxRetained = cmp.Or(settings.MaxRetained, cfg.MaxRetained)
	bare, err := net.Listen("tcp", freePort)
	if err != nil {
		return err
	}
	defer bare.Close()
	go http.Serve(bare, http.HandlerFunc(bareHandler)) //nolint:errcheck // ends with the listener

	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if settings.NATSConfig != "" { // each node would report the others as down while they start and stop
		log = slog.New(slog.DiscardHandler)
	}
	return daemon.Run(ctx, daemon.Options{
		Service:  service.Options{Config: cfg, Shard: "bench", Prefix: settings.Prefix, Logger: log},
		NATS:     settings.NATS,
		Embedded: embedded.Options{Listen: freePort, DataDir: settings.DataDir, ConfigFile: settings.NATSConfig},
		HTTP:     freePort,
		Players:  settings.Players,
		Ready: func(at daemon.Endpoints) error {
			// In a queue group, a server prefers its own process's responder to those of the other nodes.
			_, err := at.Conn.QueueSubscribe(echoSubject(settings.Prefix), "echo", func(msg *nats.Msg) { _ = msg.Respond(msg.Data) })
			if err := errors.Join(err, at.Conn.Flush()); err != nil {
				return err
			}
			return parent.Encode(hostAddresses{at.NATS, at.HTTP, at.PlayerHTTP, bare.Addr().String(), at.Info.Role == service.Leader})
		},
	})
}

func benchConfig(settings hostSettings) (*config.Config, error) {
	cfg, yaml := config.Builtin(), extraQueues
	if settings.LiveGame {
		yaml += gameQueues
	}
	extra, err := config.Parse([]byte(yaml))
	if err != nil {
		return nil, err
	}
	maps.Copy(cfg.Queues, extra.Queues)
	return cfg, nil
}

func bareHandler(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header()["Content-Type"] = []string{"application/json"}
	_, _ = io.WriteString(w, `{"code":0,"msg":"OK","data":{"wait_time":1}}`)
}
