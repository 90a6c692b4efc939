package matcher_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/matcher"
)

// These are about matches that must not form, or not in that way.

func TestAForcedMatchIsNeverLopsided(t *testing.T) {
	newQueue(t, starting(open(5, 5), 6), partyOf("five", 5, 0), ticket("solo", 0)).expireAll()
	newQueue(t, starting(open(5, 5), 4), partyOf("four", 4, 0)).expireAll()

	m := newQueue(t, starting(open(5, 5), 6), partyOf("four", 4, 0), partyOf("duo", 2, 0), ticket("solo", 0)).first()
	if seats := []int{m.Teams[0].OpenSeats, m.Teams[1].OpenSeats}; !m.Forced || slices.Min(seats) != 1 || slices.Max(seats) != 2 {
		t.Errorf("got %s, want four against three", describeMatch(m))
	}
}

func TestAForcedMatchKeepsEveryRuleButTheGaps(t *testing.T) {
	const duel = "teams: [1, 1], rating_gap: 10, max_wait: 5s, on_timeout: start, min_players: 2"
	scripted := configured(t, "{"+duel+"}")
	scripted.Script = ownRules{allows: func(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
		return relation != matcher.Opponents || holds("novice", a, b) == holds("gentle", a, b), nil
	}}
	for name, rules := range map[string]matcher.Rules{
		"script":      scripted,
		"rule":        configured(t, "{"+duel+", rules: [{gap: level, max: 5}]}"),
		"requirement": configured(t, "{"+duel+"}"),
	} {
		t.Run(name, func(t *testing.T) {
			novice := having(ticket("novice", 1000), "level", numbers(1)...)
			if name == "requirement" {
				novice.Require = []matcher.Requirement{{Condition: matcher.Condition{Attribute: "level", Max: new(5.0)}}}
			}
			veteran := having(ticket("veteran", 1100), "level", numbers(60)...)
			newQueue(t, rules, veteran, novice).expireAll()
			wantTickets(t, newQueue(t, rules, novice, veteran, having(ticket("gentle", 3000), "level", numbers(2)...)).first(), "novice", "gentle")
		})
	}
}

func TestAFillIsNeverLopsided(t *testing.T) {
	q := newQueue(t, open(10, 10), partyOf("five", 5, 0))
	q.setGame("game", 11, roster(4, 0), roster(5, 0))
	q.nothingUntil(3 * second)

	q.join(ticket("solo", 0))
	wantTeams(t, q.only(), []string{"solo"}, nil)

	// Two parties that keep the game even come in together, and each is told so.
	q.join(partyOf("four", 4, 0))
	if got, _ := q.WaitingOn("five", q.now); got.Code != matcher.NeedsTick {
		t.Errorf("before the fill it waits on %+v", got)
	}
	wantTickets(t, q.only(), "five", "four")
}

func wantTeams(t *testing.T, m matcher.Match, want ...[]string) {
	t.Helper()
	if !slices.EqualFunc(m.Teams, want, func(team matcher.Team, ids []string) bool { return slices.Equal(ticketsOf(team), ids) }) {
		t.Errorf("got %s, want %v", describeMatch(m), want)
	}
}

func TestTwoRegularsTakeBothSides(t *testing.T) {
	q, earlierFirst := newQueue(t, open(1, 1)), 0
	for range 20 {
		q.join(ticket("earlier", 1500))
		q.nothingUntil(q.now + 7*tick)
		q.join(ticket("later", 1500))
		if q.only().Teams[0].Seats[0].Ticket == "earlier" {
			earlierFirst++
		}
	}
	if earlierFirst < 4 || earlierFirst > 16 {
		t.Errorf("the earlier player was team 0 in %d of 20 games", earlierFirst)
	}
}

func pinging(id string, rating, eu, us float64) matcher.Ticket {
	t := ticket(id, rating)
	t.Players[0].LatencyMS = map[string]float64{"eu": eu, "us": us}
	return t
}

func TestTheRegionHasTheLeastMeanPing(t *testing.T) {
	q := newQueue(t, configured(t, "{teams: [5, 5], rating_gap: 100, latency_ms: 150}"), pinging("far", 0, 110, 30))
	for i := range 9 {
		q.join(pinging(fmt.Sprint("p", i), 0, 45, 105))
	}
	if m := q.only(); m.Region != "eu" {
		t.Errorf("the match is in %s", m.Region)
	}
}

func TestAMuchBetterPingOutweighsAPointOfRating(t *testing.T) {
	tickets := []matcher.Ticket{pinging("eu1", 1500, 20, 140), pinging("us1", 1500, 140, 20), pinging("eu2", 1501, 20, 140), pinging("us2", 1501, 140, 20)}
	inEveryOrder(tickets, func(tickets []matcher.Ticket) {
		matches := newQueue(t, configured(t, "{teams: [1, 1], rating_gap: 100, latency_ms: 150}"), tickets...).tick().Matches
		if len(matches) != 2 {
			t.Fatalf("got %d matches", len(matches))
		}
		for _, m := range matches {
			wantTickets(t, m, m.Region+"1", m.Region+"2")
		}
	})
}

func TestAScriptSeesATeamsCommonValuesAndEachPlayersOwn(t *testing.T) {
	var seen []string
	rules := open(2)
	rules.Script = ownRules{allows: func(team, _ *matcher.Group, relation matcher.Relation) (bool, error) {
		if relation == matcher.AsTeam {
			seen = []string{fmt.Sprint("team", team.Attributes["maps"])}
			for _, member := range team.Members {
				seen = append(seen, fmt.Sprint(member.ID, member.Attributes["maps"]))
			}
		}
		return true, nil
	}}
	newQueue(t, rules, having(ticket("ana", 0), "maps", "dunes", "metro"), having(ticket("bob", 0), "maps", "metro")).only()
	slices.Sort(seen)
	if want := []string{"ana[dunes metro]", "bob[metro]", "team[metro]"}; !slices.Equal(seen, want) {
		t.Errorf("the script saw %q, want %q", seen, want)
	}
}
