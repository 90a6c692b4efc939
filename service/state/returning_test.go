package state

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/muster/muster/codec"
)

func TestPlayersLeaveAnArchivedMatchInAnyOrder(t *testing.T) {
	for seed := range uint64(20) {
		tb := newTable(t, "teams: [4, 4], rating_gap: .inf")
		tb.join("a+b+c", "d", "e+f", "g", "h")
		tb.pass(100)
		match := tb.matchOf("a")
		tb.do("remove", `{"player":"f"}`)
		before := tb.encode(tb.do("status", `{"match":%q}`, match))
		held := []string{"a", "b", "c", "d", "e", "g", "h"}

		players := append(slices.Clone(held), "f")
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(players), func(i, j int) { players[i], players[j] = players[j], players[i] })
		for _, player := range players[:1+seed%8] {
			tb.do("other/join", `{"again":true,"players":[{"id":%q}]}`, player)
			held = slices.DeleteFunc(held, func(id string) bool { return id == player })
			counts := tb.do("stats", "").(*codec.Counts)
			tb.equal("held players and matches", []int64{counts.HeldPlayers, counts.HeldMatches}, []int{len(held), min(len(held), 1)})
		}
		for range 2 {
			tb.expect("matched", held...)
			tb.expect("queued", players[:1+seed%8]...)
			tb.equal("the match", string(tb.encode(tb.do("status", `{"match":%q}`, match))), string(before))
			tb.leader.TakeRecords(nil)
			tb.journal, _ = tb.leader.store.Snapshot().Next(1 << 20)
			tb.restart()
		}
	}
}
