package state

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/muster/muster/codec"
)

// BenchmarkSteadyTraffic times a ticket from join to match, in traffic that keeps about so many waiting for 10 s each.
// It compares a target wait with a curve that gives such a wait, and a ticket in one queue with one in three.
func BenchmarkSteadyTraffic(b *testing.B) {
	for _, game := range []struct {
		name, teams  string
		largestParty int
		// span is the rating gap that keeps a single ticket waiting.
		span float64
	}{{"duel", "[1, 1]", 1, 500}, {"4v4", "[4, 4]", 3, 4000}} {
		for _, waiting := range []int{100, 1000, 10_000, 100_000} {
			gap := game.span / float64(waiting)
			curve := fmt.Sprintf("rating_gap: {0s: %f, 100s: %f}", gap/2, 8*gap)
			for _, c := range []struct {
				name, rules string
				also        []string
			}{{"curve", curve, nil}, {"target", "target_wait: 10s", nil}, {"three queues", "target_wait: 10s", []string{"q1", "q2"}}} {
				b.Run(fmt.Sprint(game.name, "/", waiting, "/", c.name), func(b *testing.B) {
					shard := newBench(b, 1+len(c.also), "teams: "+game.teams+", "+c.rules)
					shard.steadyTraffic(waiting, game.largestParty, c.also)
				})
			}
		}
	}
}

func (b *bench) steadyTraffic(waiting, largestParty int, also []string) {
	const ticksPerWait = 100
	join := func() {
		b.joins++
		id, rating := strconv.Itoa(b.joins), 1500+300*b.random.NormFloat64()
		players := make([]codec.Player, 1+b.random.IntN(1+b.random.IntN(largestParty)))
		for i := range players {
			players[i] = codec.Player{ID: id + "+" + strconv.Itoa(i), Rating: &rating}
		}
		b.ask("q0", &codec.Join{Ticket: id, Players: players, Also: also})
		if b.joins%(waiting/ticksPerWait) == 0 {
			b.tick()
		}
	}
	for range max(2*waiting, 1000) {
		join()
	}
	for b.Loop() {
		join()
	}
	b.ReportMetric(float64(b.Live()), "waiting")
}
