package client_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/embedded"
)

func Example() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "muster"))
	defer os.RemoveAll(dir)
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: dir}))
	defer server.Close()
	nc := must(server.Connect()) // or nats.Connect, for a service that runs elsewhere
	defer nc.Close()
	svc := must(service.Start(ctx, nc, service.Options{Logger: slog.New(slog.DiscardHandler)}))
	defer svc.Stop() //nolint:errcheck // the example is over

	c := must(client.New(nc, client.Options{}))
	defer c.Close()
	must(c.Join(ctx, "duel", codec.Join{Players: []codec.Player{{ID: "ana", Rating: new(1500.0)}}}))
	bob := must(c.Join(ctx, "duel", codec.Join{Players: []codec.Player{{ID: "bob", Rating: new(1510.0)}}}))

	match, err := c.Wait(ctx, "duel", bob.Ticket)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(match.State, "with", len(match.Teams), "teams")
	// Output: formed with 2 teams
}
