package state

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

type silence struct{}

func (silence) Event(codec.Event)                 {}
func (silence) Notify(string, *codec.TicketState) {}
func (silence) Matched(Quality)                   {}

// bench is a leader of queues q0, q1... that all have the same rules.
type bench struct {
	*testing.B
	*Leader
	random *rand.Rand
	joins  int
}

func newBench(b *testing.B, queues int, rules string) *bench {
	b.Helper()
	var yaml strings.Builder
	for i := range queues {
		fmt.Fprintf(&yaml, "  q%d: {%s}\n", i, rules)
	}
	cfg, err := config.Parse([]byte("queues:\n" + yaml.String()))
	if err != nil {
		b.Fatal(err)
	}
	return &bench{B: b, Leader: New().Lead(cfg, "term", 0, silence{}), random: rand.New(rand.NewPCG(1, 1))}
}

func (b *bench) ask(queue string, body codec.Body) {
	if _, err := b.Handle(codec.Request{Queue: queue, Body: body}, b.now); err != nil {
		b.Fatal(err)
	}
}

func (b *bench) joinAt(rating float64) {
	b.joins++
	id := strconv.Itoa(b.joins)
	b.ask(b.queues[b.joins%len(b.queues)].Name, &codec.Join{Ticket: id, Players: []codec.Player{{ID: id, Rating: &rating}}})
}

func (b *bench) tick() {
	b.Tick(b.NextTick())
	b.TakeRecords(b.records.Data)
}

// flow joins one player of a busy queue.
func (b *bench) flow() {
	const joinsPerTick = 10_000
	b.joinAt(150 + 50*b.random.NormFloat64())
	if b.joins%joinsPerTick == 0 {
		b.tick()
	}
}

const rooms = "teams: [25], rating_gap: {0s: 20, 85s: 300}, max_wait: 1000h"

// BenchmarkJoinToForgotten times a ticket's whole life in a shard that retains its full million.
func BenchmarkJoinToForgotten(b *testing.B) {
	for _, c := range []struct {
		name, rules string
		queues      int
	}{{"rooms of 25", rooms, 1}, {"duels", "teams: [1, 1], rating_gap: 10", 1}, {"200 queues", rooms, 200}} {
		b.Run(c.name, func(b *testing.B) {
			shard := newBench(b, c.queues, c.rules)
			for range shard.config.MaxRetained {
				shard.flow()
			}
			for b.Loop() {
				shard.flow()
			}
		})
	}
}

// BenchmarkWaitedOn works out, stores and encodes each ticket's waited_on once more, and gives that as a share of the state's
// work from join to match. It is an upper bound: a match's record holds the account, and the service also pays for NATS and the disk.
func BenchmarkWaitedOn(b *testing.B) {
	const joinsPerTick = 10_000
	shard := newBench(b, 1, "teams: [1, 1], rating_gap: 10")
	q := shard.served[0]
	var accounting time.Duration
	var encoded []byte
	var seat struct {
		WaitedOn codec.WaitedOn `json:"waited_on"`
	}
	for b.Loop() {
		for range joinsPerTick {
			shard.joinAt(150 + 50*shard.random.NormFloat64())
		}
		shard.advance(shard.NextTick() - 1)
		start := time.Now()
		for _, t := range q.Live {
			seat.WaitedOn = shard.waitedIn(q, t, q.matcher.WaitedOn(t.ID, shard.clock()))
			shard.saveWait(t, seat.WaitedOn)
			encoded, _ = codec.MessagePack.Append(encoded[:0], &seat) // it always encodes
		}
		accounting += time.Since(start)
		shard.tick()
	}
	b.ReportMetric(float64(accounting.Nanoseconds())/float64(shard.joins), "ns/ticket")
	b.ReportMetric(100*accounting.Seconds()/(b.Elapsed()-accounting).Seconds(), "%")
}

// BenchmarkReturningPlayers times the same life for players whose last match is archived, as in any game that people play twice.
func BenchmarkReturningPlayers(b *testing.B) {
	const players, joinsPerTick = 200_000, 10_000
	for _, seats := range []int{2, 25, 100} {
		b.Run(fmt.Sprint("rooms of ", seats), func(b *testing.B) {
			shard := newBench(b, 1, fmt.Sprintf("teams: [%d], rating_gap: .inf", seats))
			join := func() {
				player := codec.Player{ID: strconv.Itoa(shard.joins % players), Rating: new(shard.random.NormFloat64())}
				shard.ask("q0", &codec.Join{Players: []codec.Player{player}, Again: true})
				shard.joins++
				if shard.joins%joinsPerTick == 0 {
					shard.tick()
				}
			}
			for range players {
				join()
			}
			for b.Loop() {
				join()
			}
		})
	}
}

// BenchmarkCrowded times what stops the loop, in a shard with 100,000 tickets waiting and as many retained.
func BenchmarkCrowded(b *testing.B) {
	const crowd = 100_000
	shard := newBench(b, 1, "teams: [50, 50], rating_gap: 20, max_wait: 1000h, retain: 1000h")
	for range crowd {
		shard.joinAt(0)
	}
	for shard.Live() > 0 {
		shard.tick()
	}
	for i := range crowd {
		shard.joinAt(float64(100 * i))
	}
	status := func(first int) {
		shard.ask("q0", &codec.Status{Ticket: strconv.Itoa(first + shard.random.IntN(crowd))})
	}
	for _, c := range []struct {
		name string
		work func()
	}{
		{"tick", shard.tick},
		{"reload", func() { shard.Configure(shard.config, shard.now) }},
		{"reload and tick", func() { shard.Configure(shard.config, shard.now); shard.tick() }},
		{"start of a snapshot", func() { shard.store.Snapshot() }},
		{"largest listing", func() { shard.ask("q0", &codec.Inspect{Waiting: codec.MaxListed, Matched: codec.MaxListed}) }},
		{"status while waiting", func() { status(crowd + 1) }},
		{"status in a archived match of 100", func() { status(1) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for shard.B = b; b.Loop(); {
				c.work()
			}
		})
	}
}

func BenchmarkIdleTickOf200Queues(b *testing.B) {
	shard := newBench(b, 200, rooms)
	for range 100_000 {
		shard.flow()
	}
	for b.Loop() {
		shard.tick()
	}
}

// BenchmarkBackfillTick times a tick with 10,000 open requests, of which some are filled and as many open.
func BenchmarkBackfillTick(b *testing.B) {
	for _, fills := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(fills, " fills"), func(b *testing.B) {
			shard := newBench(b, 1, "teams: [5, 5], rating_gap: 50, max_wait: 20h")
			games := 0
			open := func() {
				games++
				teams, rating := make([]codec.RosterTeam, 2), 1500+300*shard.random.NormFloat64()
				for i := range 9 {
					teams[i%2].Players = append(teams[i%2].Players, codec.RosterPlayer{ID: fmt.Sprint(games, "-", i), Rating: &rating})
				}
				shard.ask("q0", &codec.Backfill{Game: strconv.Itoa(games), Teams: teams, ReserveMS: 20 * 3600_000})
			}
			for range 10_000 {
				open()
			}
			for b.Loop() {
				b.StopTimer()
				for range fills {
					open()
					shard.joinAt(1500 + 300*shard.random.NormFloat64())
				}
				b.StartTimer()
				shard.tick()
			}
			b.ReportMetric(float64(shard.Counts()[0].Matched)/float64(b.N), "fills/op")
		})
	}
}
