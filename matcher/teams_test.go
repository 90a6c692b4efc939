package matcher_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/muster/muster/matcher"
)

func wantTeam(t *testing.T, m matcher.Match, want ...string) {
	t.Helper()
	if !slices.ContainsFunc(m.Teams, func(team matcher.Team) bool { return slices.Equal(ticketsOf(team), want) }) {
		t.Fatalf("no team of %+v is %v", m, want)
	}
}

func TestADuoStaysTogether(t *testing.T) {
	inEveryOrder([]matcher.Ticket{ticket("duo", 2000, 2000), ticket("a", 1000), ticket("b", 1000)}, func(tickets []matcher.Ticket) {
		wantTeam(t, newQueue(t, open(2, 2), tickets...).only(), "duo")
	})
}

func TestFullPartiesMeetEachOther(t *testing.T) {
	limited := open(5, 5)
	limited.PartyGap = flat(1)
	inEveryOrder(append(equals(3), partyOf("a", 5, 0), partyOf("b", 5, 0), partyOf("duo", 2, 0)), func(tickets []matcher.Ticket) {
		wantTickets(t, newQueue(t, limited, tickets...).only(), "a", "b")
	})
	preferred := newQueue(t, open(5, 5), slices.Concat([]matcher.Ticket{partyOf("a", 5, 0)}, equals(5), []matcher.Ticket{partyOf("b", 5, 0)})...)
	wantTickets(t, preferred.only(), "a", "b")
}

func TestRolesAreFoundInEveryOrder(t *testing.T) {
	rules := open(5)
	rules.Roles = []string{"tank", "healer", "dps", "dps", "dps"}
	inEveryOrder([]matcher.Ticket{
		playing("t", 0, "dps", "tank"), playing("h", 0, "dps", "healer"), playing("a", 0, "dps"), playing("b", 0, "dps"), playing("c", 0, "dps"),
	}, func(tickets []matcher.Ticket) {
		if seats := newQueue(t, rules, tickets...).only().Teams[0].Seats; !slices.ContainsFunc(seats, func(s matcher.Seat) bool { return s.Ticket == "t" && s.Role == "tank" }) {
			t.Fatalf("got %+v", seats)
		}
	})
}

func TestTenWhoTakeAnyRoleMatch(t *testing.T) {
	wantTickets(t, newQueue(t, mobaRules(), equals(10)...).only(), "p0", "p1", "p2", "p3", "p4", "p5", "p6", "p7", "p8", "p9")
}

func TestFirstChoicesArePreferred(t *testing.T) {
	q := newQueue(t, mobaRules())
	for i := range 10 {
		q.join(playing(fmt.Sprint(mobaRoles[i/2], i%2), 0, mobaRoles[i/2], mobaRoles[(i+1)%5]))
	}
	for _, team := range q.only().Teams {
		for _, seat := range team.Seats {
			if seat.Ticket[:len(seat.Ticket)-1] != seat.Role {
				t.Errorf("got %+v", seat)
			}
		}
	}
}

func TestALongWaitEndsWhenTheMatchIsOverdue(t *testing.T) {
	// The rating curve is too low for the match ever to be ripe, and the tier curve makes it legal at 40 s.
	rules, champion := gapped(flat(10), 1, 1), ticket("champion", 10)
	rules.TierGap, champion.Players[0].Tier = rising(0, 5, 50*second), 4
	q := newQueue(t, rules, ticket("a", 0), champion)
	q.nothingUntil(70 * second)
	q.first()
	if q.now > 80*second {
		t.Errorf("matched at %v", q.now)
	}
}

func TestAPartyCanBeRatedByItsBest(t *testing.T) {
	rules, tickets := gapped(flat(10), 2, 2), []matcher.Ticket{ticket("a", 0, 100), ticket("b", 100, 100)}
	newQueue(t, rules, tickets...).nothingUntil(second)
	rules.PartyRating = matcher.Max
	newQueue(t, rules, tickets...).only()
}

func TestAvoidHoldsInForcedMatches(t *testing.T) {
	a := ticket("a", 0)
	a.Avoid = []string{"b"}
	inEveryOrder([]matcher.Ticket{a, ticket("b", 0)}, func(tickets []matcher.Ticket) {
		q := newQueue(t, starting(open(1, 1), 2), tickets...)
		q.nothingUntil(20*second - tick)
		if out := q.tick(); len(out.Expired) != 2 {
			t.Fatalf("got %+v", out)
		}
	})
}

func located(id string, ms map[string]float64, maps ...string) matcher.Ticket {
	t := ticket(id, 0)
	t.Players[0].LatencyMS, t.Attributes = ms, map[string][]string{"maps": maps}
	return t
}

func TestAMatchNamesItsBestRegionAndCommonValues(t *testing.T) {
	rules := open(1, 1)
	rules.LatencyMS, rules.Shared = rising(50, 150, 100*second), []string{"maps"}
	q := newQueue(t, rules,
		located("a", map[string]float64{"eu": 10, "us": 60, "asia": 200}, "metro", "dunes", "harbor"),
		located("b", map[string]float64{"eu": 90, "us": 20}, "dunes", "summit", "metro", "metro"))
	q.nothingUntil(10*second - tick)
	if m := q.only(); m.Region != "us" || !reflect.DeepEqual(m.Attributes, map[string][]string{"maps": {"dunes", "metro"}}) {
		t.Errorf("got %+v", m)
	}
}

func TestManySmallGroupsAllMatchAtOnce(t *testing.T) {
	rules := open(2, 2)
	rules.Shared = []string{"maps"}
	q := newQueue(t, rules)
	for i := range 3000 {
		next := partyOf(fmt.Sprint("p", i), 1+i/2000, float64(i%7))
		next.Attributes = map[string][]string{"maps": {fmt.Sprint(i % 1000)}}
		q.join(next)
	}
	if matches := q.tick().Matches; len(matches) != 1000 {
		t.Errorf("got %d matches, want 1000", len(matches))
	}
}

func TestScarceTicketsAreFoundBehindACrowd(t *testing.T) {
	rules := open(5, 5)
	rules.Roles = mobaRoles
	q := newQueue(t, rules, makeTickets(5000, "p", noSupport)...)
	q.join(playing("low", 1000, "support"))
	q.nothingUntil(second)
	q.join(playing("high", 2000, "support"))
	q.only()

	q = newQueue(t, open(5, 5), makeTickets(5000, "p", func(random *rand.Rand, id string) matcher.Ticket { return partyOf(id, 4, random.Float64()) })...)
	q.join(ticket("low", 0.1))
	q.nothingUntil(second)
	q.join(ticket("high", 0.9))
	q.only()
}

func TestPartiesThatAddUpOnlyOneWay(t *testing.T) {
	for _, c := range []struct{ teams, sizes []int }{
		{slices.Repeat([]int{4}, 25), slices.Repeat([]int{3, 2}, 50)},
		{[]int{7, 7}, slices.Repeat([]int{3, 2, 2}, 6)},
		{[]int{1, 4}, []int{3, 2, 3, 3, 1, 2}},
	} {
		q := newQueue(t, open(c.teams...))
		for i, size := range c.sizes {
			q.join(partyOf(fmt.Sprint("p", i), size, float64(i)))
		}
		if len(q.tick().Matches) == 0 {
			t.Errorf("parties of %v make no teams of %v", c.sizes, c.teams)
		}
	}
}

// ownRules is a Script made of Go functions.
type ownRules struct {
	allows func(a, b *matcher.Group, relation matcher.Relation) (bool, error)
	score  func(*matcher.Group) (float64, error)
	chance func(a, b *matcher.Group) (float64, error)
}

func (r ownRules) Defines() matcher.Hooks {
	return matcher.Hooks{Allows: r.allows != nil, Score: r.score != nil, WinChance: r.chance != nil}
}

func (r ownRules) Allows(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
	return r.allows(a, b, relation)
}
func (r ownRules) Score(team *matcher.Group) (float64, error)     { return r.score(team) }
func (r ownRules) WinChance(a, b *matcher.Group) (float64, error) { return r.chance(a, b) }

func TestWorkedExample(t *testing.T) {
	player := func(id string, tier int, rating float64, role string) matcher.Player {
		return matcher.Player{ID: id, Tier: tier, Rating: rating, Roles: []string{role}}
	}
	tickets := []matcher.Ticket{
		{ID: "a", Players: []matcher.Player{player("a0", 1, 10, "top"), player("a1", 2, 20, "bot")}},
		{ID: "b", Players: []matcher.Player{player("b0", 2, 10, "mid"), player("b1", 3, 30, "jungle"), player("b2", 2, 20, "support")}},
		{ID: "c", Players: []matcher.Player{player("c0", 3, 20, "jungle")}},
		{ID: "d", Players: []matcher.Player{player("d0", 1, 12, "top"), player("d1", 2, 20, "bot"), player("d2", 3, 30, "mid"), player("d3", 2, 13, "support")}},
	}
	byWeights := open(5, 5)
	byWeights.Roles, byWeights.TierGap = mobaRoles, flat(2)
	byScript := byWeights
	byWeights.RoleWeights = weights
	byScript.Script = ownRules{score: func(team *matcher.Group) (score float64, _ error) {
		for _, member := range team.Members {
			score += weights[member.Role] * member.Rating
		}
		return score, nil
	}}
	describe := func(teams []matcher.Team) string {
		if len(teams[0].Seats) > 0 && !slices.Contains(ticketsOf(teams[0]), "a") {
			slices.Reverse(teams)
		}
		return fmt.Sprintf("%.1f %.1f %.2f %.2f", teams[0].Rating, teams[1].Rating, teams[0].WinChance, teams[1].WinChance)
	}
	for _, rules := range []matcher.Rules{byWeights, byScript} {
		q := newQueue(t, rules, tickets...)
		if got := describe(q.only().Teams); got != "17.0 18.9 0.50 0.50" {
			t.Errorf("got %s", got)
		}
		swapped := make([][]matcher.Member, 2)
		for i, party := range tickets {
			for _, p := range party.Players {
				swapped[i/2] = append(swapped[i/2], matcher.Member{Player: p, Role: p.Roles[0]})
			}
		}
		swapped[0][0].Role, swapped[0][3].Role = "jungle", "top"
		if teams, err := q.Rate(swapped); err != nil || describe(teams) != "19.0 18.9 0.50 0.50" {
			t.Errorf("after the swap: %+v, %v", teams, err)
		}
	}
}

func holds(id string, groups ...*matcher.Group) bool {
	return slices.ContainsFunc(groups, func(g *matcher.Group) bool {
		return g != nil && slices.ContainsFunc(g.Members, func(m matcher.Member) bool { return m.ID == id })
	})
}

func TestAScriptThatFailsForOneTicketLetsTheOthersMatch(t *testing.T) {
	failFor := func(groups ...*matcher.Group) error {
		if holds("p3", groups...) {
			return errors.New("broken")
		}
		return nil
	}
	scripts := []ownRules{
		{score: func(team *matcher.Group) (float64, error) { return 1, failFor(team) }},
		{chance: func(a, b *matcher.Group) (float64, error) { return 0.5, failFor(a, b) }},
		{score: func(team *matcher.Group) (float64, error) {
			if holds("p3", team) {
				return math.NaN(), nil
			}
			return 1, nil
		}},
	}
	for _, failing := range []matcher.Relation{matcher.Teammates, matcher.AsTeam, matcher.Opponents} {
		scripts = append(scripts, ownRules{allows: func(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
			if relation != failing {
				return true, nil
			}
			return true, failFor(a, b)
		}})
	}
	for i, script := range scripts {
		for _, players := range []int{11, 41} {
			rules := open(5, 5)
			rules.Script = script
			q := newQueue(t, rules, equals(players)...)
			for q.now < 2*second {
				q.tick()
			}
			if q.Len() != 1 || !q.Leave("p3") {
				t.Errorf("script %d, %d players: %d still wait", i, players, q.Len())
			}
		}
	}
}

func TestAScriptKeepsPartiesApartAndGivesTheOdds(t *testing.T) {
	rules := open(2, 2)
	rules.Script = ownRules{
		allows: func(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
			return relation != matcher.Teammates || math.Abs(a.Rating-b.Rating) <= 10, nil
		},
		chance: func(a, b *matcher.Group) (float64, error) { return a.Rating / (a.Rating + b.Rating), nil },
	}
	m := newQueue(t, rules, solos(95, 295, 105, 305)...).only()
	wantTeam(t, m, "p0", "p2")
	if weaker := slices.MinFunc(m.Teams, func(a, b matcher.Team) int { return int(a.Rating - b.Rating) }); weaker.WinChance != 0.25 {
		t.Errorf("got %+v", m)
	}
}

func TestAScriptThatAlwaysFailsIsAskedLittle(t *testing.T) {
	for _, players := range []int{14, 2000} {
		calls, rules := 0, open(5, 5)
		rules.Script = ownRules{
			allows: func(_, _ *matcher.Group, _ matcher.Relation) (bool, error) {
				calls++
				return false, errors.New("broken")
			},
			score: func(*matcher.Group) (float64, error) { calls++; return 0, errors.New("broken") },
		}
		q := newQueue(t, rules, solos(slices.Repeat([]float64{7}, players)...)...)
		for range 20 {
			calls = 0
			q.nothingUntil(q.now + tick)
			if calls > 1000+10*players {
				t.Fatalf("%d players: %d calls in the tick at %v", players, calls, q.now)
			}
		}
	}
}

func TestAForcedMatchDoesWithoutAScoreThatFails(t *testing.T) {
	rules := starting(open(5, 5), 2)
	rules.Script = ownRules{score: func(*matcher.Group) (float64, error) { return 0, errors.New("broken") }}
	q := newQueue(t, rules, solos(slices.Repeat([]float64{7}, 10)...)...)
	if m := q.first(); !m.Forced || m.Teams[0].Rating != 7 {
		t.Errorf("got %+v", m)
	}
}

func TestAJoinKeepsItsTagButNotItsPlayersOrRoles(t *testing.T) {
	rules := open(2)
	rules.Roles = []string{"tank", "healer"}
	for name, atJoin := range map[string]matcher.Rules{"roles": rules, "no roles": open(2)} {
		q, reused := newQueue(t, atJoin), playing("", 0, "")
		for i, role := range rules.Roles {
			reused.ID, reused.Tag, reused.Players[0].ID, reused.Players[0].Roles[0] = role, uint32(7+i), role, role
			q.join(reused)
		}
		reused.Players[0].Roles[0] = "bard"
		if dropped, err := q.SetRules(rules, q.now); err != nil || len(dropped) > 0 {
			t.Fatalf("%s: SetRules = %v, %v", name, dropped, err)
		}
		want := []matcher.Seat{{Ticket: "tank", Role: "tank", Tag: 7}, {Ticket: "healer", Role: "healer", Tag: 8}}
		same := func(a, b matcher.Seat) bool { return a.Ticket == b.Ticket && a.Role == b.Role && a.Tag == b.Tag }
		if got := q.only().Teams[0].Seats; !slices.EqualFunc(got, want, same) {
			t.Errorf("%s: the seats are %v, want %v", name, got, want)
		}
	}
}

func TestACrowdOfTriosMatchesOnceItsFillersHaveCome(t *testing.T) {
	q := newQueue(t, open(5, 5))
	for i := range 300 {
		q.join(partyOf(fmt.Sprint("trio", i), 3, 0))
	}
	q.join(partyOf("duo", 2, 0), ticket("solo", 0))
	q.nothingUntil(second)
	q.join(ticket("last", 0))
	wantTickets(t, q.only(), "trio0", "trio1", "duo", "solo", "last")
}
