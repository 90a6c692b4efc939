package matcher_test

import (
	"fmt"
	"log"
	"time"

	"github.com/muster/muster/matcher"
)

// Two close players meet at once. The third waits until the gap has widened enough for the fourth.
func Example() {
	queue, err := matcher.New(matcher.Rules{
		Teams:     []int{1, 1},
		RatingGap: matcher.Curve{{Wait: 0, Limit: 50}, {Wait: time.Minute, Limit: 650}},
		Tick:      time.Second,
		MaxWait:   3 * time.Minute,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range []matcher.Player{{ID: "ana", Rating: 1500}, {ID: "bob", Rating: 1900}, {ID: "cy", Rating: 1520}, {ID: "di", Rating: 2050}} {
		if _, err := queue.Join(matcher.Ticket{ID: p.ID, Players: []matcher.Player{p}}, 0); err != nil {
			log.Fatal(err)
		}
	}
	for now := time.Second; queue.Len() > 0; now += time.Second {
		for _, match := range queue.Tick(now).Matches {
			a, b := match.Teams[0], match.Teams[1]
			fmt.Printf("%s beats %s with a chance of %.2f\n", a.Seats[0].Ticket, b.Seats[0].Ticket, a.WinChance)
		}
	}
	// Output:
	// ana beats cy with a chance of 0.47
	// di beats bob with a chance of 0.70
}

// A running game has lost its healer.
func ExampleMatcher_SetGame() {
	queue, err := matcher.New(matcher.Rules{
		Teams: []int{2}, Roles: []string{"tank", "healer"}, RatingGap: matcher.Curve{{Limit: 100}}, MaxWait: time.Minute,
	})
	if err != nil {
		log.Fatal(err)
	}
	tank := matcher.Member{Player: matcher.Player{ID: "ana", Rating: 1500}, Role: "tank"}
	if _, err := queue.SetGame(matcher.Game{ID: "raid-7", Teams: [][]matcher.Member{{tank}}}, 0); err != nil {
		log.Fatal(err)
	}
	bob := matcher.Player{ID: "bob", Rating: 1540, Roles: []string{"tank", "healer"}}
	if _, err := queue.Join(matcher.Ticket{ID: "bob", Players: []matcher.Player{bob}}, 0); err != nil {
		log.Fatal(err)
	}
	fill := queue.Tick(time.Second).Matches[0]
	fmt.Println(fill.Teams[0].Seats[0].Ticket, "joins", fill.Game, "as", fill.Teams[0].Seats[0].Role)
	// Output: bob joins raid-7 as healer
}
