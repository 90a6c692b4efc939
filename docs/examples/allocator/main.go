// Allocator gives each formed match a game server, or puts its players back in the queue if there is none.
// Run any number of them, each with its own servers:
//
//	go run ./docs/examples/allocator 10.0.0.1:7777 10.0.0.2:7777
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/service/client"
)

const (
	gameLength = 30 * time.Second
	backOff    = 5 * time.Second
	workers    = 8
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(servers []string) error {
	if len(servers) == 0 {
		return errors.New("give the game servers' addresses as arguments; NATS_URL says where Muster is")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	nc, err := nats.Connect(cmp.Or(os.Getenv("NATS_URL"), nats.DefaultURL), nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer nc.Close()
	muster, err := client.New(nc, client.Options{})
	if err != nil {
		return err
	}
	defer muster.Close()
	a := &allocator{muster: muster, fleet: newPool(servers, gameLength), backOff: backOff, log: slog.Default()}
	return a.run(ctx, client.Group{Name: "allocators", Workers: workers})
}
