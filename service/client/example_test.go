package client_test

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/client"
)

// A backend queues a player and follows the ticket. Run it beside muster serve --demo. must panics on an error.
func Example() {
	nc := must(nats.Connect(nats.DefaultURL, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond)))
	defer nc.Close()
	muster := must(client.New(nc, client.Options{}))
	defer muster.Close()

	ctx := context.Background()
	ticket := must(muster.Join(ctx, "duel", codec.Join{Players: []codec.Player{{ID: "ana", Rating: new(1500.0)}}, Again: true}))
	for state, err := range muster.Follow(ctx, "duel", ticket.Ticket) {
		if must(state, err).State == codec.Matched {
			fmt.Println("matched in", state.Match.ID)
			break
		}
		if state.ETAMS != nil {
			fmt.Println("about", time.Duration(*state.ETAMS)*time.Millisecond, "to go")
		}
	}
}
