package matcher_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

// These are about legal matches that are easy to miss.

// within ticks until a match forms, which must be soon.
func (q *queue) within(span time.Duration) matcher.Match {
	q.tb.Helper()
	for end := q.now + span; q.now < end; {
		if matches := q.tick().Matches; len(matches) > 0 {
			return matches[0]
		}
	}
	q.tb.Fatalf("no match within %v", span)
	return matcher.Match{}
}

// skipTo ticks once a second up to a time, and wants no match.
func (q *queue) skipTo(end time.Duration) {
	q.tb.Helper()
	for q.now < end {
		q.now += second - tick
		q.nothingUntil(q.now + tick)
	}
}

func TestAFewOfOneFactionFindACrowdOfTheOther(t *testing.T) {
	factionOf := func(g *matcher.Group) string { return g.Attributes["faction"][0] }
	script := ownRules{allows: func(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
		return relation == matcher.AsTeam || (factionOf(a) == factionOf(b)) == (relation == matcher.Teammates), nil
	}}
	for _, c := range []struct{ size, crowd int }{{5, 30}, {10, 110}} {
		scripted, declared := gapped(flat(500), c.size, c.size), gapped(flat(500), c.size, c.size)
		scripted.Script, declared.Declared = script, []matcher.Rule{{Same: "faction", WithinTeam: true}, {Different: "faction", OfTeams: true}}
		for name, rules := range map[string]matcher.Rules{"script": scripted, "rules": declared} {
			t.Run(fmt.Sprint(name, c.size), func(t *testing.T) {
				q, random := newQueue(t, rules), seeded(1)
				join := func(faction string, count int) {
					for i := range count {
						q.join(having(ticket(fmt.Sprint(faction, i), 1300+400*random.Float64()), "faction", faction))
					}
				}
				join("horde", c.crowd)
				q.skipTo(10 * second)
				join("alliance", c.size)
				q.within(tick)
			})
		}
	}
}

func TestTwoWhoAcceptEachOtherMeetAcrossThoseWhoAcceptNobody(t *testing.T) {
	rules := gapped(flat(500), 1, 1)
	rules.Script = ownRules{allows: func(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
		return relation != matcher.Opponents || holds("low", a, b) && holds("high", a, b), nil
	}}
	for _, picky := range []int{20, 120} {
		q := newQueue(t, rules, ticket("low", 1000))
		for i := range picky {
			q.join(ticket(fmt.Sprint("picky", i), 1001+float64(i)))
		}
		q.skipTo(2 * second)
		q.join(ticket("high", 1450))
		wantTickets(t, q.within(second), "low", "high")
	}
}

// wholeMatches is a script that judges nothing else.
type wholeMatches struct {
	ownRules
	allow func(teams []matcher.Group) bool
}

func (wholeMatches) Defines() matcher.Hooks { return matcher.Hooks{AllowsMatch: true} }

func (s wholeMatches) AllowsMatch(teams []matcher.Group) (bool, error) { return s.allow(teams), nil }

// Thirteen players make 17,160 matches of three against three. The script allows one, and gives no hint of which.
func TestASearchThatRunsOutOfStepsGoesOnToFindARareMatch(t *testing.T) {
	const matches = 17_160
	wanted := []string{"p0 p11 p12", "p1 p2 p6"}
	rules, asked := gapped(flat(500), 3, 3), 0
	rules.Script = wholeMatches{allow: func(teams []matcher.Group) bool {
		asked++
		return !slices.ContainsFunc(teams, func(team matcher.Group) bool {
			var ids []string
			for _, member := range team.Members {
				ids = append(ids, member.ID)
			}
			slices.Sort(ids)
			return !slices.Contains(wanted, strings.Join(ids, " "))
		})
	}}
	q := newQueue(t, rules, solos(0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120)...)
	q.now += tick
	q.StartTick(q.now)
	var found []string
	taken := 0
	for ; q.Ticking() && found == nil; taken++ {
		for _, m := range q.Continue().Matches {
			found = ticketsOf(m.Teams...)
		}
	}
	if len(found) != 6 || taken < 3 || asked > matches {
		t.Errorf("found %v in %d slices, having asked about %d matches", found, taken, asked)
	}
}

func TestAGameFindsAReturningTicketWhoeverElseWaits(t *testing.T) {
	for _, bystanders := range [][]matcher.Ticket{nil, {ticket("bystander", 90_000)}} {
		q := newQueue(t, gapped(rising(50, 650, time.Minute), 2, 2))
		q.now = time.Minute
		q.join(bystanders...)
		q.setGame("game", 1, roster(2, 1500), roster(1, 1500))
		if _, err := q.JoinAt(ticket("back", 2000), matcher.Place{Order: 9, Since: q.now}, q.now); err != nil {
			t.Fatal(err)
		}
		wantTickets(t, q.only(), "back")
	}
}

func TestAnEmptyGameLooksAtEveryRating(t *testing.T) {
	q := newQueue(t, gapped(flat(10), 1, 1), solos(0, 1000, 2000)...)
	if _, err := q.SetGame(matcher.Game{ID: "game", Teams: make([][]matcher.Member, 2), Avoid: []string{"p1", "p2"}}, q.now); err != nil {
		t.Fatal(err)
	}
	wantTickets(t, q.only(), "p0")
}

// No two teams of these players are even, so only one of them can come in.
func TestAGameTakesOnePlayerWhenEveryLargerFillIsUnfair(t *testing.T) {
	q := newQueue(t, configured(t, "{teams: [2, 2, 2], rating_gap: .inf, team_gap: 0}"), solos(1, 3, 9, 27, 81, 243, 729, 2187, 6561, 19683)...)
	q.setGame("game", 6, nil, nil, nil)
	if m := q.only(); len(ticketsOf(m.Teams...)) != 1 {
		t.Errorf("got %s", describeMatch(m))
	}
}

func TestAGameIsFilledAroundItsPartiesRatings(t *testing.T) {
	rules := gapped(flat(20), 3)
	rules.PartyRating = matcher.Max
	q, duo := newQueue(t, rules, ticket("solo", 2010)), slices.Concat(roster(1, 1000), roster(1, 2000))
	duo[0].Ticket, duo[1].Ticket = "duo", "duo"
	q.setGame("game", 1, duo)
	wantTickets(t, q.only(), "solo")
}

// Old prefers near, and may be held for a closer one still. Its match with far must not be missed on that account.
func TestALastTurnLooksPastItsNeighbours(t *testing.T) {
	q := newQueue(t, configured(t, "{teams: [1, 1], rating_gap: {0s: 10, 200s: 110}, max_wait: 20s}"))
	q.now = time.Hour
	for i, c := range []struct {
		ticket        matcher.Ticket
		waited, since time.Duration
	}{{ticket("far", 0), 20 * second, 20 * second}, {ticket("near", 25), 0, 0}, {ticket("old", 100), 190 * second, 0}} {
		if _, err := q.JoinAt(c.ticket, matcher.Place{Joined: q.now - c.waited, Order: uint64(i), Since: q.now - c.since}, q.now); err != nil {
			t.Fatal(err)
		}
	}
	wantTickets(t, q.only(), "far", "old")
}
