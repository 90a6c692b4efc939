package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/cmd/muster/internal/dial"
	"github.com/muster/muster/cmd/muster/internal/render"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
)

// connectionFlags are shared by every command that talks to a running service.
type connectionFlags struct {
	JSON    bool          `env:"MUSTER_JSON" help:"Print JSON, one value a line. A refusal is printed as JSON too."`
	Prefix  codec.Prefix  `group:"Connection" env:"MUSTER_PREFIX" default:"mm" help:"The service's --prefix."`
	Timeout time.Duration `group:"Connection" env:"MUSTER_TIMEOUT,NATS_TIMEOUT" default:"20s" help:"How long to retry a request that gets no reply."`
	NATS    dial.Flags    `group:"Connection" embed:"" set:"server_help=NATS servers, comma separated; by default nats://127.0.0.1:4222."`
}

// session is a command's link to the service.
type session struct {
	*client.Client
	nc    *nats.Conn
	print render.Printer
}

// connect runs work with a client. A player, if given, is the only one that it may act for.
func (f *connectionFlags) connect(player string, work func(session) error) error {
	nc, err := f.NATS.Connect()
	if dial.Unreachable(err) {
		return fmt.Errorf("%w; start the service with muster serve, or say where it is with --server", err)
	} else if err != nil {
		return err
	}
	defer nc.Close()
	c, err := client.New(nc, client.Options{Prefix: f.Prefix, JetStreamDomain: f.NATS.JSDomain, Player: player, Patience: f.Timeout})
	if err != nil {
		return err
	}
	defer c.Close()
	s := session{c, nc, render.Printer{Out: os.Stdout, JSON: f.JSON}}
	err = work(s)
	if refusal, refused := errors.AsType[*codec.Error](err); refused && f.JSON {
		return errors.Join(err, s.print.Reply(&codec.Refusal{Error: refusal}))
	}
	if errors.Is(err, client.ErrNotServed) {
		return fmt.Errorf("%w; muster stats lists the queues", err)
	}
	return err
}

func (f *connectionFlags) system(nc *nats.Conn) service.System {
	return service.System{Conn: nc, Prefix: f.Prefix, JetStreamDomain: f.NATS.JSDomain}
}

// queueFlags start every command that sends one request to a queue.
type queueFlags struct {
	Queue string `arg:"" help:"The queue, such as duel."`
	connectionFlags
}

func (f *queueFlags) request(ctx context.Context, player string, body codec.Body) error {
	return f.connect(player, func(s session) error {
		reply, err := s.Do(ctx, f.Queue, body)
		if err != nil {
			return err
		}
		return s.print.Reply(reply)
	})
}

// playerFlag is on the commands that a game client may send itself.
type playerFlag struct {
	As string `placeholder:"PLAYER" help:"Send on that player's own subject, as their game client would."`
}
