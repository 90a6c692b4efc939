package state_test

import (
	"fmt"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/state"
)

type printMatches struct{}

func (printMatches) Notify(string, *codec.TicketState) {}
func (printMatches) Matched(state.Quality)             {}

func (printMatches) Event(event codec.Event) {
	if match, isMatch := event.(*codec.MatchEvent); isMatch {
		fmt.Println(match.Event, match.ID, "at", match.AtMS)
	}
}

// A leader's records bring any other shard to the same state.
func Example() {
	leader := state.New().Lead(config.Builtin(), "term", 0, printMatches{})
	for _, id := range []string{"ana", "bob"} {
		leader.Post(codec.Request{Queue: "duel", Body: &codec.Join{Players: []codec.Player{{ID: id, Rating: new(1500.0)}}}}, 0)
	}
	leader.Tick(100)

	standby := state.New()
	events, err := standby.Apply(state.Version, leader.TakeRecords(nil))
	fmt.Println(len(events), err, standby.Size())
	// Output:
	// match.formed mterm-3 at 100
	// 1 <nil> 2
}
