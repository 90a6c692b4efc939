package script_test

import (
	"testing"
	"time"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

// BenchmarkFiveAgainstFive matches 10,000 tickets that join at once, under the example config.
// A floor is the time to put a player's id in a map and delete it again.
func BenchmarkFiveAgainstFive(b *testing.B) {
	cfg, err := config.Load("../../deploy/examples/muster.yaml")
	if err != nil {
		b.Fatal(err)
	}
	scripted := cfg.Queues["moba"].Rules
	plain := scripted
	plain.Script = nil
	tickets, ids := mobaTickets(b, 10_000)
	for name, rules := range map[string]matcher.Rules{"lua": scripted, "plain": plain} {
		b.Run(name, func(b *testing.B) {
			players := 0
			for b.Loop() {
				players += matchMost(b, rules, tickets)
			}
			perPlayer := float64(b.Elapsed()) / float64(players)
			b.ReportMetric(perPlayer, "ns/player")
			b.ReportMetric(perPlayer/floor(ids), "floors/player")
		})
	}
}

func mobaTickets(b *testing.B, count int) (tickets []matcher.Ticket, playerIDs []string) {
	b.Helper()
	joins, err := simulate.BuiltinTraffic("moba").Tickets()
	if err != nil {
		b.Fatal(err)
	}
	for join := range joins {
		ticket := matcher.Ticket{ID: join.Ticket}
		for _, p := range join.Players {
			ticket.Players = append(ticket.Players, matcher.Player{ID: p.ID, Rating: *p.Rating, Tier: int(*p.Tier), Roles: p.Roles})
			playerIDs = append(playerIDs, p.ID)
		}
		if tickets = append(tickets, ticket); len(tickets) == count {
			break
		}
	}
	return tickets, playerIDs
}

// matchMost ticks until 95% of the tickets are seated, and returns the number of their players.
func matchMost(b *testing.B, rules matcher.Rules, tickets []matcher.Ticket) (players int) {
	b.Helper()
	m, err := matcher.New(rules)
	if err != nil {
		b.Fatal(err)
	}
	for _, ticket := range tickets {
		if _, err := m.Join(ticket, 0); err != nil {
			b.Fatal(err)
		}
	}
	for now := rules.Tick; m.Len() > len(tickets)/20; now += rules.Tick {
		outcome := m.Tick(now)
		if len(outcome.Expired) > 0 {
			b.Fatalf("%d tickets expired", len(outcome.Expired))
		}
		for _, match := range outcome.Matches {
			players += len(match.Teams[0].Seats) + len(match.Teams[1].Seats)
		}
	}
	return players
}

// floor is in nanoseconds. It takes the best round on a map that has grown already, so noise cannot flatter the ratio.
func floor(ids []string) float64 {
	waiting, best := map[string]int{}, time.Hour
	for range 50 {
		start := time.Now()
		for i, id := range ids {
			waiting[id] = i
		}
		for _, id := range ids {
			delete(waiting, id)
		}
		best = min(best, time.Since(start))
	}
	return float64(best) / float64(len(ids))
}
