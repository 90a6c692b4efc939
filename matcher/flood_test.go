package matcher_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

// flood is a built-in queue that gets thousands of tickets between ticks, as under muster bench.
type flood struct {
	*queue
	// sample is joined over and over under new ids. A ticket's tag is its number.
	sample []matcher.Ticket
	joined []time.Duration

	joining, ticking time.Duration
	quality
}

// quality sums up matches.
type quality struct {
	matches, players, firstRoles        float64
	deviation, teamGap, partyGap, waits float64
}

func newFlood(tb testing.TB, name string) *flood {
	tb.Helper()
	rules, traffic := config.Builtin().Queues[name].Rules, simulate.BuiltinTraffic(name)
	joins, err := traffic.Suiting(rules).Tickets()
	if err != nil {
		tb.Fatal(err)
	}
	f := &flood{queue: newQueue(tb, rules)}
	for join := range joins {
		var t matcher.Ticket
		for _, p := range join.Players {
			t.Players = append(t.Players, matcher.Player{Rating: math.Round(*p.Rating), Roles: p.Roles})
		}
		if f.sample = append(f.sample, t); len(f.sample) == 1<<14 {
			break
		}
	}
	return f
}

// next returns the tickets that come next.
func (f *flood) next(count int) []matcher.Ticket {
	tickets := make([]matcher.Ticket, count)
	for i := range tickets {
		number := len(f.joined) + i
		t := &tickets[i]
		t.ID, t.Tag, t.Players = "t"+strconv.Itoa(number), uint32(number), slices.Clone(f.sample[number%len(f.sample)].Players)
		for p := range t.Players {
			t.Players[p].ID = t.ID + "+" + strconv.Itoa(p)
		}
	}
	return tickets
}

// play joins tickets at an even pace until the next tick, and takes it.
func (f *flood) play(count int) {
	tickets, end := f.next(count), f.now+tick
	at := func(i int) time.Duration {
		return f.now + (tick * time.Duration(i) / time.Duration(count)).Truncate(time.Millisecond)
	}
	for i := range tickets {
		f.joined = append(f.joined, at(i))
	}
	start := time.Now()
	for _, t := range tickets {
		if _, err := f.Join(t, f.joined[t.Tag]); err != nil {
			f.tb.Fatal(err)
		}
	}
	joined := time.Now()
	out := f.Tick(end)
	f.now, f.joining, f.ticking = end, f.joining+joined.Sub(start), f.ticking+time.Since(joined)
	for _, match := range out.Matches {
		f.note(match)
	}
}

func (f *flood) note(match matcher.Match) {
	var ratings, teamRatings, largest []float64
	for _, team := range match.Teams {
		most := 0
		for _, seat := range team.Seats {
			p := f.sample[int(seat.Tag)%len(f.sample)].Players[seat.Player]
			ratings, most, f.waits = append(ratings, p.Rating), max(most, seat.Player+1), f.waits+(f.now-f.joined[seat.Tag]).Seconds()
			if len(p.Roles) == 0 || p.Roles[0] == seat.Role {
				f.firstRoles++
			}
		}
		teamRatings, largest = append(teamRatings, team.Rating), append(largest, float64(most))
	}
	players, squares := float64(len(ratings)), 0.0
	mean := sum(ratings) / players
	for _, rating := range ratings {
		squares += (rating - mean) * (rating - mean)
	}
	f.matches, f.players, f.deviation = f.matches+1, f.players+players, f.deviation+math.Sqrt(squares/players)
	f.teamGap, f.partyGap = f.teamGap+width(teamRatings), f.partyGap+width(largest)
}

// BenchmarkFlood reports what a ticket costs once a flood is steady, and how good the matches are.
func BenchmarkFlood(b *testing.B) {
	const warmUp = 10
	for _, name := range []string{"royale", "duel", "moba"} {
		for _, perTick := range []int{1000, 10_000} {
			b.Run(name+"-"+strconv.Itoa(perTick), func(b *testing.B) {
				f := newFlood(b, name)
				for range warmUp {
					f.play(perTick)
				}
				f.joining, f.ticking, f.quality = 0, 0, quality{}
				for b.Loop() {
					f.play(perTick)
				}
				f.report(b, float64(b.N*perTick))
			})
		}
	}
}

func (f *flood) report(b *testing.B, tickets float64) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(f.joining)/tickets, "ns/join")
	b.ReportMetric(float64(f.ticking)/tickets, "ns/tick/ticket")
	b.ReportMetric(f.deviation/f.matches, "deviation")
	b.ReportMetric(f.teamGap/f.matches, "team-gap")
	b.ReportMetric(f.partyGap/f.matches, "party-gap")
	b.ReportMetric(100*f.firstRoles/f.players, "%first-role")
	b.ReportMetric(1000*f.waits/f.players, "wait-ms")
	b.ReportMetric(float64(f.Len()), "left-over")
}

func TestAFloodIsSeatedFairlyAndMostlyInFirstRoles(t *testing.T) {
	const perTick = 4000
	f := newFlood(t, "moba")
	for range 4 {
		f.play(perTick)
	}
	firstRoles, teamGap := f.firstRoles/f.players, f.teamGap/f.matches
	if firstRoles < 0.85 || teamGap > 4 || f.Len() > perTick/20 {
		t.Errorf("%.2f have their first role, the team gap is %.1f, and %d are left over", firstRoles, teamGap, f.Len())
	}
}

// The supports come last and lie far apart, so no ticket has two among its nearest.
func TestAFloodFindsItsFewSupports(t *testing.T) {
	const supports = 40
	random := seeded(1)
	q := newQueue(t, mobaRules(), makeTickets(5000, "p", func(random *rand.Rand, id string) matcher.Ticket {
		return playing(id, 1500+50*random.Float64(), mobaRoles[random.IntN(4)])
	})...)
	for i := range supports {
		q.join(playing("support"+strconv.Itoa(i), 1500+50*random.Float64(), "support"))
	}
	if got := len(q.tick().Matches); got != supports/2 {
		t.Errorf("got %d matches, want %d", got, supports/2)
	}
}

// The script keeps two tiers from sharing a team.
func TestAFloodIsMatchedWhenTheScriptRefusesMostTeams(t *testing.T) {
	const tickets = 3000
	rules := mobaRules()
	rules.Script = ownRules{allows: func(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
		return relation != matcher.Teammates || a.Members[0].Tier == b.Members[0].Tier, nil
	}}
	q := newQueue(t, rules, makeTickets(tickets, "p", func(random *rand.Rand, id string) matcher.Ticket {
		t := ticket(id, 1500+50*random.NormFloat64())
		t.Players[0].Tier = random.IntN(2)
		return t
	})...)
	if q.tick(); q.Len() > tickets/3 {
		t.Errorf("%d of %d are left over", q.Len(), tickets)
	}
}

// Two solo players of one rating and the same roles can change places under any team gap.
func TestATightTeamGapLetsNobodyOvertakeAnEqual(t *testing.T) {
	for _, roleWeights := range []map[string]float64{nil, weights} {
		rules := mobaRules()
		rules.TeamGap, rules.RoleWeights = flat(0.5), roleWeights
		q, random := newQueue(t, rules), seeded(1)
		// lines holds the waiting tickets of each rating and roles, earliest first.
		lines := map[string][]string{}
		for round := range 3 {
			for i := range 2000 {
				role := weighted(random, 22, 22, 28, 18, 10)
				next := playing(fmt.Sprint(round, "-", i), math.Round(1500+30*random.NormFloat64()), mobaRoles[role], mobaRoles[(role+1)%4])
				kind := fmt.Sprint(next.Players[0].Rating, role)
				lines[kind] = append(lines[kind], next.ID)
				q.join(next)
			}
			seated := map[string]bool{}
			for _, match := range q.tick().Matches {
				for _, id := range ticketsOf(match.Teams...) {
					seated[id] = true
				}
			}
			if len(seated) < 500 {
				t.Fatalf("only %d are seated", len(seated))
			}
			for kind, line := range lines {
				for len(line) > 0 && seated[line[0]] {
					line = line[1:]
				}
				if i := slices.IndexFunc(line, func(id string) bool { return seated[id] }); i >= 0 {
					t.Fatalf("with the weights %v, %s overtook %s", roleWeights, line[i], line[0])
				}
				lines[kind] = line
			}
		}
	}
}
