package state

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

type silence struct{}

func (silence) Event(codec.Event)                 {}
func (silence) Notify(string, *codec.TicketState) {}
func (silence) Matched(Quality)                   {}

// BenchmarkJoinToForgotten times a ticket's whole life in a shard that retains its full million.
func BenchmarkJoinToForgotten(b *testing.B) {
	for _, queue := range []string{"royale", "duel"} {
		b.Run(queue, func(b *testing.B) {
			const joinsPerTick = 20_000
			cfg, random := config.Builtin(), rand.New(rand.NewPCG(1, 1))
			leader, joins := New().Lead(cfg, "term", 0, silence{}), 0
			join := func() {
				joins++
				id, now := strconv.Itoa(joins), int64(joins/joinsPerTick*100)
				if now >= leader.NextTick() {
					leader.Tick(now)
					leader.TakeRecords(leader.records.Data)
				}
				body := &codec.Join{Ticket: id, Players: []codec.Player{{ID: id, Rating: new(150 + 50*random.NormFloat64())}}}
				if _, err := leader.Handle(codec.Request{Queue: queue, Body: body}, now); err != nil {
					b.Fatal(err)
				}
			}
			for range cfg.MaxRetained {
				join()
			}
			b.ReportAllocs()
			for b.Loop() {
				join()
			}
		})
	}
}
