package matcher_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script"
)

type ticketMaker func(random *rand.Rand, id string) matcher.Ticket

func makeTickets(count int, prefix string, next ticketMaker) (tickets []matcher.Ticket) {
	random := seeded(1)
	for i := range count {
		tickets = append(tickets, next(random, fmt.Sprint(prefix, i)))
	}
	return tickets
}

func soloTicket(random *rand.Rand, id string) matcher.Ticket {
	return ticket(id, math.Floor(150+50*random.NormFloat64()))
}

func squadTicket(random *rand.Rand, id string) matcher.Ticket {
	return partyOf(id, 1+weighted(random, 45, 28, 12, 15), 150+50*random.NormFloat64())
}

func royale(teams ...int) matcher.Rules { return gapped(rising(20, 300, 85*second), teams...) }

// floor is the time that a Go map takes to insert and delete the tickets' players.
func floor(ids map[string]int, tickets []matcher.Ticket) time.Duration {
	start := time.Now()
	for i := range tickets {
		for p := range tickets[i].Players {
			ids[tickets[i].Players[p].ID] = i
		}
	}
	for i := range tickets {
		for p := range tickets[i].Players {
			delete(ids, tickets[i].Players[p].ID)
		}
	}
	return time.Since(start)
}

// joinToMatch times joining all the tickets and one tick. It reports the time for each matched player, also
// in floors, and the share matched. The floor and the work take turns on a map and a queue that have grown
// already, so that each finds the caches as the other left them, and each counts by its median round.
func joinToMatch(b *testing.B, rules matcher.Rules, tickets []matcher.Ticket) {
	b.Helper()
	q, ids, players := newQueue(b, rules), map[string]int{}, 0
	for i := range tickets {
		players += len(tickets[i].Players)
	}
	var floors, works, shares []float64
	round := func() {
		floors = append(floors, float64(floor(ids, tickets))/float64(players))
		start := time.Now()
		q.join(tickets...)
		out := q.tick()
		spent, matched := time.Since(start), 0
		for _, m := range out.Matches {
			for _, team := range m.Teams {
				matched += len(team.Seats)
			}
		}
		works, shares = append(works, float64(spent)/float64(matched)), append(shares, float64(matched)/float64(players))
		for i := 0; q.Len() > 0; i++ {
			q.Leave(tickets[i].ID)
		}
	}
	round()
	floors, works = nil, nil
	for b.Loop() {
		round()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(works), "ns/player")
	b.ReportMetric(median(floors), "ns/floor")
	b.ReportMetric(median(works)/median(floors), "floors")
	b.ReportMetric(100*median(shares), "%matched")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// declaredRules is a 5v5 game with one rule of each kind.
func declaredRules() matcher.Rules {
	r := gapped(rising(60, 660, 120*second), 5, 5)
	r.Declared = []matcher.Rule{
		{Same: "maps"},
		{Different: "hero", WithinTeam: true},
		{Gap: "level", OfTeams: true, MaxGap: flat(10)},
		{Count: &matcher.Condition{Attribute: "class", In: []string{"medic"}}, WithinTeam: true, Max: new(2)},
	}
	return r
}

// demandingTicket is a party for [declaredRules]. One in three refuses players of one platform.
func demandingTicket(random *rand.Rand, id string) matcher.Ticket {
	t := partyOf(id, 1+weighted(random, 60, 22, 10, 3, 5), 1500+300*random.NormFloat64())
	platform := []string{"pc", "console", "phone"}[weighted(random, 45, 45, 10)]
	t.Attributes = map[string][]string{"platform": {platform}, "maps": []string{"harbour", "forest", "desert"}[random.IntN(2):]}
	for i, hero := range random.Perm(40)[:len(t.Players)] {
		class := "fighter"
		if i < 2 && random.IntN(4) == 0 {
			class = "medic"
		}
		t.Players[i].Attributes = map[string][]string{"hero": {fmt.Sprint(hero)}, "level": {attribute.Number(float64(random.IntN(50)))}, "class": {class}}
	}
	if platform != "phone" && random.IntN(27) < 10 {
		t.Require = []matcher.Requirement{{Condition: matcher.Condition{Attribute: "platform", NotIn: []string{"phone"}}}}
	}
	return t
}

func BenchmarkJoinToMatch(b *testing.B) {
	scripted, builds, squadsWithRoles := mobaRules(), royale(5, 5), royale(slices.Repeat([]int{4}, 25)...)
	scripted.RoleWeights, builds.Shared, squadsWithRoles.Roles = weights, []string{"build"}, []string{"tank", "healer", "dps", "dps"}
	lua, err := script.Load("../deploy/examples/moba.lua", scripted)
	if err != nil {
		b.Fatal(err)
	}
	scripted.Script = lua
	for _, c := range []struct {
		name    string
		rules   matcher.Rules
		tickets int
		next    ticketMaker
	}{
		{"room25", royale(25), 10_000, soloTicket},
		{"room25-100k", royale(25), 100_000, soloTicket},
		{"room25-1M", royale(25), 1_000_000, soloTicket},
		{"duel", royale(1, 1), 10_000, soloTicket},
		{"moba", mobaRules(), 10_000, mobaTicket},
		{"moba-100k", mobaRules(), 100_000, mobaTicket},
		{"moba-lua", scripted, 10_000, mobaTicket},
		{"declared", declaredRules(), 10_000, demandingTicket},
		{"solo5v5", royale(5, 5), 10_000, soloTicket},
		{"room100", royale(100), 10_000, soloTicket},
		{"50v50", royale(50, 50), 10_000, soloTicket},
		{"squads", royale(slices.Repeat([]int{4}, 25)...), 10_000, squadTicket},
		{"squads-roles", squadsWithRoles, 10_000, func(random *rand.Rand, id string) matcher.Ticket {
			t := squadTicket(random, id)
			for i, seat := range random.Perm(4)[:len(t.Players)] {
				t.Players[i].Roles = []string{squadsWithRoles.Roles[seat], squadsWithRoles.Roles[random.IntN(4)]}
			}
			return t
		}},
		{"one-rating", royale(25), 10_000, func(_ *rand.Rand, id string) matcher.Ticket { return ticket(id, 150) }},
		{"1000-builds", builds, 100_000, func(random *rand.Rand, id string) matcher.Ticket {
			t := soloTicket(random, id)
			t.Attributes = map[string][]string{"build": {fmt.Sprint(random.IntN(1000))}}
			return t
		}},
	} {
		b.Run(c.name, func(b *testing.B) { joinToMatch(b, c.rules, makeTickets(c.tickets, "p", c.next)) })
	}
}

// loners are too far apart ever to match.
func loners(count int) []matcher.Ticket {
	rating := 0.0
	return makeTickets(count, "loner", func(_ *rand.Rand, id string) matcher.Ticket {
		rating += 1000
		return ticket(id, rating)
	})
}

func noSupport(random *rand.Rand, id string) matcher.Ticket {
	return playing(id, 1500+300*random.NormFloat64(), mobaRoles[random.IntN(4)], mobaRoles[random.IntN(4)])
}

// timeTicks times ticks that each follow 1,000 joins, and reports the mean and the worst.
func timeTicks(b *testing.B, q *queue, next ticketMaker) {
	b.Helper()
	var total, worst time.Duration
	for b.Loop() {
		if next != nil {
			q.join(makeTickets(1000, fmt.Sprint(q.now), next)...)
		}
		start := time.Now()
		q.tick()
		total, worst = total+time.Since(start), max(worst, time.Since(start))
	}
	b.ReportMetric(float64(total)/float64(b.N), "ns/op")
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}

func BenchmarkTick(b *testing.B) {
	stuck := func(rules matcher.Rules, tickets []matcher.Ticket) *queue {
		rules.MaxWait = 24 * 365 * time.Hour
		q := newQueue(b, rules, tickets...)
		q.tick()
		return q
	}
	b.Run("empty", func(b *testing.B) { timeTicks(b, stuck(royale(25), nil), nil) })
	b.Run("100k-loners", func(b *testing.B) { timeTicks(b, stuck(royale(25), loners(100_000)), soloTicket) })
	b.Run("1M-loners", func(b *testing.B) { timeTicks(b, stuck(royale(25), loners(1_000_000)), soloTicket) })
	b.Run("100k-no-support", func(b *testing.B) { timeTicks(b, stuck(mobaRules(), makeTickets(100_000, "p", noSupport)), noSupport) })
	b.Run("100k-trios", func(b *testing.B) {
		trio := func(random *rand.Rand, id string) matcher.Ticket { return partyOf(id, 3, 150+50*random.NormFloat64()) }
		timeTicks(b, stuck(royale(5, 5), makeTickets(100_000, "p", trio)), trio)
	})
	b.Run("100k-unrated-few-supports", func(b *testing.B) {
		unrated := func(supportsPercent int) ticketMaker {
			return func(random *rand.Rand, id string) matcher.Ticket {
				if random.IntN(100) < supportsPercent {
					return playing(id, 0, "support")
				}
				return playing(id, 0, mobaRoles[random.IntN(4)])
			}
		}
		timeTicks(b, stuck(mobaRules(), makeTickets(100_000, "p", unrated(0))), unrated(5))
	})
	b.Run("10k-games-out-of-range", func(b *testing.B) {
		q := stuck(gapped(flat(20), 25), nil)
		openGames(q, 10_000, func(i int) [][]matcher.Member {
			return [][]matcher.Member{members(1000+float64(i), make([]string, 24)...)}
		})
		timeTicks(b, q, soloTicket)
	})
	b.Run("10k-games-want-support", func(b *testing.B) {
		q := stuck(mobaRules(), nil)
		openGames(q, 10_000, func(i int) [][]matcher.Member {
			rating := 1000 + float64(i)/10
			return [][]matcher.Member{members(rating, mobaRoles...), members(rating, mobaRoles[:4]...)}
		})
		timeTicks(b, q, noSupport)
	})
}

var memberCount int

// members returns a team of new players of one rating, one in each of the roles.
func members(rating float64, roles ...string) (team []matcher.Member) {
	for _, role := range roles {
		memberCount++
		team = append(team, matcher.Member{Player: matcher.Player{ID: fmt.Sprint("member", memberCount), Rating: rating}, Role: role})
	}
	return team
}

func openGames(q *queue, count int, teams func(i int) [][]matcher.Member) {
	for i := range count {
		if _, err := q.SetGame(matcher.Game{ID: fmt.Sprint("game", i), Teams: teams(i)}, q.now); err != nil {
			q.tb.Fatal(err)
		}
	}
}

// BenchmarkSetRules changes the rules of 100,000 waiting tickets, there and back.
func BenchmarkSetRules(b *testing.B) {
	for name, other := range map[string]matcher.Rules{"curve": gapped(flat(30), 25), "teams": royale(5, 5)} {
		b.Run(name, func(b *testing.B) {
			q, rules := newQueue(b, royale(25), loners(100_000)...), [...]matcher.Rules{other, royale(25)}
			for i := 0; b.Loop(); i++ {
				if _, err := q.SetRules(rules[i%2], q.now); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkWaitingOn(b *testing.B) {
	tickets := makeTickets(10_000, "p", noSupport)
	q := newQueue(b, mobaRules(), tickets...)
	q.tick()
	for i := 0; b.Loop(); i++ {
		q.WaitingOn(tickets[i%len(tickets)].ID, q.now)
	}
}

// BenchmarkMemory reports the heap that a waiting solo ticket takes, beside the text of its ids.
func BenchmarkMemory(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, count := range []int{10_000, 140_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			tickets := loners(count)
			for b.Loop() {
				before := heap()
				q := newQueue(b, royale(25), tickets...)
				q.tick()
				b.ReportMetric((heap()-before)/float64(q.Len()), "B/ticket")
			}
			runtime.KeepAlive(tickets)
		})
	}
}
