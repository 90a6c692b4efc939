package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/muster/muster/cmd/muster/internal/daemon"
	"github.com/muster/muster/cmd/muster/internal/dial"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/embedded"
)

// Listen and Data have no default here, so that a NATS config can supply them.
type serveCmd struct {
	configFlag
	Demo     bool         `env:"MUSTER_DEMO" help:"Add simulated players, on a throwaway store."`
	HTTP     string       `env:"MUSTER_HTTP" default:"127.0.0.1:8000" help:"Address of the dashboard, the HTTP API, /metrics, /healthz and /readyz."`
	HTTPHost []string     `env:"MUSTER_HTTP_HOST" placeholder:"NAME" help:"A host name, besides localhost, under which HTTP is served without a token."`
	Shard    string       `env:"MUSTER_SHARD" default:"main" help:"Processes with the same name are one leader and its standbys."`
	Prefix   codec.Prefix `env:"MUSTER_PREFIX" default:"mm" help:"First token of every subject; in upper case, of every stream name."`
	Events   codec.Format `env:"MUSTER_EVENTS" default:"msgpack" help:"Encoding of events: msgpack or json."`
	Replicas int          `env:"MUSTER_REPLICAS" placeholder:"N" help:"Stream replicas; by default 1, or 3 on a cluster."`
	Recover  int          `env:"MUSTER_RECOVER" placeholder:"N" help:"Accept a loss of stored data, and carry on from what is left. The message about the loss gives N."`
	Record   string       `env:"MUSTER_RECORD" placeholder:"FILE" help:"Add the requests to this file, as a trace for replay and simulate."`

	MaxLongPolls int `env:"MUSTER_MAX_LONG_POLLS" default:"20000" placeholder:"N" help:"Status calls that each HTTP listener holds at most."`

	LogLevel  slog.Level `env:"MUSTER_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`
	LogFormat string     `env:"MUSTER_LOG_FORMAT" default:"text" enum:"text,json" help:"text or json."`

	Players daemon.PlayerFlags `group:"Game clients" embed:""`

	Listen      string `group:"Embedded NATS server" env:"MUSTER_LISTEN" placeholder:"ADDR" help:"The clients' address; by default the NATS config's, or ${default_listen}."`
	Data        string `group:"Embedded NATS server" env:"MUSTER_DATA" placeholder:"DIR" help:"The store; by default the NATS config's, or ${default_data}."`
	NATSConfig  string `group:"Embedded NATS server" name:"nats-config" env:"MUSTER_NATS_CONFIG" placeholder:"FILE" help:"An ordinary nats-server config: TLS, accounts, cluster, WebSocket."`
	NATSAccount string `group:"Embedded NATS server" name:"nats-account" env:"MUSTER_NATS_ACCOUNT" placeholder:"NAME" help:"Muster's account, if several in the NATS config have JetStream."`

	NATS dial.Flags `group:"Existing NATS system, and the token" embed:"" set:"server_help=Use these NATS servers, comma separated, and embed none."`
}

func (c *serveCmd) Run(ctx context.Context) error {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	for flag, name := range map[string]string{"--shard": c.Shard, "--prefix": string(c.Prefix)} {
		if !codec.IsName(name) {
			return fmt.Errorf("%s %q must match %s", flag, name, codec.NamePattern)
		}
	}
	cfg, err := c.load()
	if err != nil {
		return err
	}
	options := daemon.Options{
		Service: service.Options{
			Config: cfg, Shard: c.Shard, Prefix: c.Prefix, Events: c.Events, Replicas: c.Replicas,
			JetStreamDomain: c.NATS.JSDomain, Recover: c.Recover, Version: buildVersion(), Logger: c.logger(),
		},
		WatchConfig:  c.Config != "",
		NATS:         c.NATS,
		Embedded:     embedded.Options{Listen: c.Listen, DataDir: c.Data, ConfigFile: c.NATSConfig, Account: c.NATSAccount},
		HTTP:         c.HTTP,
		HTTPHosts:    c.HTTPHost,
		Players:      c.Players,
		MaxLongPolls: c.MaxLongPolls,
		RecordFile:   c.Record,
		Demo:         c.Demo,
		Reload:       reload,
	}
	options.Ready = func(at daemon.Endpoints) error { return daemon.Announce(os.Stdout, options, at) }
	return daemon.Run(ctx, options)
}

func (c *serveCmd) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
