package service_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/embedded"
)

// A program embeds the service on any NATS connection with JetStream. must panics on an error.
func ExampleStart() {
	ctx := context.Background()
	folder := must(os.MkdirTemp("", "muster"))
	defer os.RemoveAll(folder)
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: folder}))
	defer server.Close()
	nc := must(server.Connect())
	defer nc.Close()

	muster := must(service.Start(ctx, nc, service.Options{Logger: slog.New(slog.DiscardHandler)}))

	backend := must(client.New(nc, client.Options{}))
	defer backend.Close()
	must(backend.Join(ctx, "duel", codec.Join{Players: []codec.Player{{ID: "ana", Rating: new(1500.0)}}}))
	bob := must(backend.Join(ctx, "duel", codec.Join{Players: []codec.Player{{ID: "bob", Rating: new(1500.0)}}}))
	fmt.Println(len(must(backend.Wait(ctx, "duel", bob.Ticket)).Teams), "teams")

	fmt.Println(muster.Stop())
	// Output:
	// 2 teams
	// <nil>
}
