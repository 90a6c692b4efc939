package integration

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

// A leave by player finds nothing if it overtakes its join, and a join in another queue is refused if it overtakes the leave.
func TestRequestsOfOneConnectionKeepTheirOrder(t *testing.T) {
	t.Parallel()
	l := servedLab(t, codec.JSON, tourConfig)
	const players = 2000
	for i := range players {
		player := fmt.Sprint("p", i)
		for _, queue := range []string{"duel", "room"} {
			rig.Check(t, l.nc.Publish("mm.queue."+queue+".join", fmt.Appendf(nil, `{"players": [{"id": %q, "rating": 0}]}`, player)))
			rig.Check(t, l.nc.Publish("mm.queue."+queue+".leave."+player, nil))
		}
	}
	for _, queue := range []string{"duel", "room"} {
		l.ask(queue+".stats", "", fmt.Sprintf(`{"joined": %d, "left": %d, "waiting": 0}`, players, players))
	}
}

func TestALeaveThatRacesATickHasOneOutcome(t *testing.T) {
	t.Parallel()
	const racers, races, tick = 100, 10_000, 20 * time.Millisecond
	l := newLab(t, codec.JSON)
	options := l.options(fmt.Sprintf("queues: {duel: {teams: [1, 1], rating_gap: .inf, tick: %v}}", tick))
	options.Now = time.Now
	l.serve(l.server.URL(), options)
	formed := l.subscribe("mm.match.formed.duel")

	// told holds the match that each leave was refused for, or nil if it left.
	told := make([]any, races)
	var running sync.WaitGroup
	for racer := range racers {
		running.Go(func() {
			for race := racer; race < races; race += racers {
				ticket := fmt.Sprint(race)
				rig.Check(t, l.nc.Publish("mm.queue.duel.join", []byte(solo(ticket, 0))))
				time.Sleep(rand.N(tick))
				reply := l.decode(must(l.nc.Request("mm.queue.duel.leave", fmt.Appendf(nil, `{"ticket": %q}`, ticket), rig.Patience)))
				if holds(reply, parse(refused("already_matched"))) {
					told[race] = reply["error"].(object)["match"]
				} else if reply["state"] != "left" {
					t.Errorf("leave %s: %v", ticket, reply)
				}
			}
		})
	}
	running.Wait()

	counts := l.ask("duel.stats", "", fmt.Sprintf(`{"joined": %d, "waiting": 0}`, races))
	seated := map[any]any{}
	for range int(counts["matches"].(float64)) {
		match := l.hear(formed, `{}`)
		for _, team := range match["teams"].([]any) {
			seated[team.(object)["players"].([]any)[0].(object)["ticket"]] = match["match"]
		}
	}
	for race, match := range told {
		if got := seated[fmt.Sprint(race)]; got != match {
			t.Fatalf("ticket %d is in match %v, but its leave said %v", race, got, match)
		}
	}
	if len(seated) == 0 || len(seated) == races || counts["left"] != float64(races-len(seated)) {
		t.Errorf("%d of %d were seated, and the counts are %v", len(seated), races, counts)
	}
}
