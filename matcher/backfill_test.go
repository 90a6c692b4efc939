package matcher_test

import (
	"math"
	"slices"
	"testing"

	"github.com/muster/muster/matcher"
)

func roster(count int, rating float64) []matcher.Member {
	return members(rating, make([]string, count)...)
}

func (q *queue) setGame(id string, wantOpen int, teams ...[]matcher.Member) {
	q.tb.Helper()
	if got, err := q.SetGame(matcher.Game{ID: id, Teams: teams}, q.now); got != wantOpen || err != nil {
		q.tb.Fatalf("SetGame = %d, %v; want %d open seats", got, err, wantOpen)
	}
}

func TestAnOpenSeatIsFilledOnceAndAheadOfNewMatches(t *testing.T) {
	q := newQueue(t, open(3), equals(3)...)
	q.setGame("game", 1, roster(2, 0))
	m := q.only()
	wantTickets(t, m, "p0")
	if m.Game != "game" {
		t.Errorf("got %+v", m)
	}
	q.nothingUntil(second)
}

func TestAGameFillsBitByBit(t *testing.T) {
	q, team := newQueue(t, open(6)), roster(3, 0)
	q.setGame("game", 3, team)
	q.setGame("game", 4, team[:2])
	q.join(ticket("first", 0))
	wantTickets(t, q.only(), "first")
	q.join(equals(4)...)
	wantTickets(t, q.only(), "p0", "p1", "p2")
}

func TestTheOldestGameIsFilledFirst(t *testing.T) {
	q := newQueue(t, open(2))
	for _, id := range []string{"closed", "old", "new", "old"} {
		q.setGame(id, 1, roster(1, 0))
	}
	q.CloseGame("closed")
	q.join(ticket("a", 0))
	if m := q.only(); m.Game != "old" {
		t.Errorf("got %+v", m)
	}
}

func TestAFillKeepsRolesAndBalance(t *testing.T) {
	q := newQueue(t, mobaRules(), playing("mid", 1500, "mid"), playing("weak", 1480, "support"), playing("strong", 1520, "support"), playing("far", 900))
	q.setGame("game", 2, members(1505, mobaRoles[:4]...), members(1495, mobaRoles[:4]...))
	m := q.only()
	for i, want := range []string{"weak", "strong"} {
		if team := m.Teams[i]; team.Rating != 1500 || team.WinChance != 0.5 || len(team.Seats) != 1 || team.Seats[0].Ticket != want || team.Seats[0].Role != "support" {
			t.Errorf("got %+v, want %s as support", team, want)
		}
	}
}

func TestAGameWidensWithItsWaitAndMayStayAsWideAsItIs(t *testing.T) {
	q := newQueue(t, gapped(rising(0, 200, 100*second), 4))
	q.setGame("game", 2, slices.Concat(roster(1, 0), roster(1, 100)))
	q.join(ticket("inside", 30), ticket("outside", 120))
	wantTickets(t, q.only(), "inside")
	q.nothingUntil(60*second - tick)
	wantTickets(t, q.first(), "outside")
	if q.now > 61*second {
		t.Errorf("filled at %v", q.now)
	}
}

func TestAGameTakesNoneOfItsOwnPlayersAndNoneIntoAFullTeam(t *testing.T) {
	team := roster(1, 0)
	q := newQueue(t, open(2, 2), ticket(team[0].ID, 0))
	q.setGame("game", 1, roster(3, 0), team)
	q.nothingUntil(second)
	q.join(ticket("a", 0))
	if m := q.only(); !slices.Equal(ticketsOf(m.Teams[1]), []string{"a"}) {
		t.Errorf("got %+v", m)
	}
}

func TestTheScriptHasASayInFills(t *testing.T) {
	for _, refused := range []matcher.Relation{matcher.Teammates, matcher.AsTeam, matcher.Opponents} {
		rules, team := open(2, 2), roster(1, 0)
		rules.Script = ownRules{allows: func(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
			return relation != refused || !holds("p0", a, b) || !holds(team[0].ID, a, b), nil
		}}
		q := newQueue(t, rules, equals(2)...)
		q.setGame("game", 1, roster(2, 0), team)
		wantTickets(t, q.only(), "p1")
	}
}

func TestAnEmptyGameIsFilled(t *testing.T) {
	q := newQueue(t, gapped(flat(50), 2, 2), solos(1500, 1510, 1520, 1530)...)
	q.setGame("game", 4, nil, nil)
	if m := q.only(); m.Game != "game" || q.Len() != 0 {
		t.Errorf("got %+v", m)
	}
}

func TestEveryGameGetsItsTurnWhenTheBudgetIsShort(t *testing.T) {
	q := newQueue(t, gapped(flat(1), 2), ticket("a", -5))
	openGames(q, 30_000, func(i int) [][]matcher.Member { return [][]matcher.Member{roster(1, float64(i))} })
	q.setGame("last", 1, roster(1, -5))
	if m := q.first(); m.Game != "last" || q.now > second {
		t.Errorf("got %+v at %v", m, q.now)
	}
}

func TestABadRosterChangesNothing(t *testing.T) {
	rules := mobaRules()
	rules.LatencyMS, rules.Shared = flat(100), []string{"maps"}
	for field, spoil := range map[string]func(*matcher.Game){
		"game":                       func(g *matcher.Game) { g.ID = "" },
		"teams":                      func(g *matcher.Game) { g.Teams = g.Teams[:1] },
		"region":                     func(g *matcher.Game) { g.Region = "" },
		"attributes.maps":            func(g *matcher.Game) { g.Attributes = nil },
		"teams[1].players[0].id":     func(g *matcher.Game) { g.Teams[1][0].ID = g.Teams[0][0].ID },
		"teams[0].players[1].role":   func(g *matcher.Game) { g.Teams[0][1].Role = "" },
		"teams[0].players[2].rating": func(g *matcher.Game) { g.Teams[0][2].Rating = math.NaN() },
	} {
		q := newQueue(t, rules, located("a", map[string]float64{"eu": 1}, "dunes"))
		g := matcher.Game{
			ID: "game", Teams: [][]matcher.Member{members(0, mobaRoles...), members(0, "top")},
			Region: "eu", Attributes: map[string][]string{"maps": {"dunes"}},
		}
		if _, err := q.SetGame(g, q.now); err != nil {
			t.Fatal(err)
		}
		spoil(&g)
		_, err := q.SetGame(g, q.now)
		wantFieldError(t, err, field)
		wantTickets(t, q.only(), "a")
	}
}
