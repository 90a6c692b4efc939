package state

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
)

// joinWith queues a solo. player and ticket are further fields of each, with a comma before each field.
func (tb *table) joinWith(id, player, ticket string) {
	tb.Helper()
	tb.do("join", `{"ticket":"t%s","players":[{"id":%q%s}]%s}`, id, id, player, ticket)
}

func TestATicketsTermsHoldAfterAFailoverAndARequeue(t *testing.T) {
	tb := newTable(t, duel)
	tb.joinWith("picky", "", `,"require":[{"attribute":"level","min":5}]`)
	tb.joinWith("low", `,"attributes":{"level":4}`, "")
	tb.restart()
	tb.pass(1000)
	state := tb.status("picky")
	tb.equal("what it waits on", state.WaitingOn.Code, "requirement")
	tb.equal("its terms", *state.JoinedAs.Require[0].Min, 5)
	tb.equal("the blockers", tb.do("inspect", `{}`).(*codec.Listing).Blockers[0].Code, "requirement")
	tb.equal("what its player is shown", tb.do("status.picky", `{}`).(*codec.TicketState).JoinedAs == nil, true)

	tb.joinWith("high", "", `,"attributes":{"level":5},"avoid":["low"]`)
	tb.pass(100)
	tb.expect("matched", "picky", "high")
	tb.restart()
	tb.do("requeue", `{"ticket":"tpicky","without":["high"]}`)
	tb.pass(1000)
	tb.expect("queued", "picky", "low")
}

func TestAHeadStartWidensTheRangeButNotTheWait(t *testing.T) {
	tb := newTable(t, "teams: [1, 1], rating_gap: {0s: 10, 100s: 110}")
	tb.joinWith("a", `,"rating":7`, `,"head_start_ms":50000`)
	tb.pass(10_000)
	tb.restart()
	state := tb.status("a")
	tb.equal("its wait and range", fmt.Sprint(state.WaitedMS, state.Ranges[0].Rating, *state.Ranges[0].Gap), "10000 7 70")
	if *state.ETAHighMS < *state.ETAMS {
		t.Errorf("its ETA is %d, and at most %d", *state.ETAMS, *state.ETAHighMS)
	}
}

func TestAMatchKeepsItsTeamsNamesSeatsAndRatings(t *testing.T) {
	tb := newTable(t, `teams: [{name: red, size: 2, min_size: 1}, {name: blue, size: 2, min_size: 1}], size_gap: 1, rating_gap: 50,
		rating_from: skill, defaults: {skill: 20}, rules: [{same: side, within: team}, {different: side, of: teams}]`)
	tb.joinWith("a", `,"rating":9000,"attributes":{"skill":30,"side":"orc"}`, `,"fill":false`)
	tb.equal("its listed rating", *tb.do("inspect", `{"waiting":1}`).(*codec.Listing).Waiting[0].Rating, 30)
	tb.joinWith("gone", "", `,"attributes":{"side":"orc"}`)
	tb.do("leave", `{"player":"gone"}`)
	tb.equal("its last rating", *eventsNamed[*codec.TicketEvent](tb, codec.TicketLeft)[0].Ratings[0], 20)
	tb.joinWith("b", "", `,"attributes":{"side":"elf"}`)
	tb.pass(60_000)
	tb.restart()

	var names []string
	teams := map[string]string{}
	for _, team := range tb.status("a").Match.Teams {
		names = append(names, team.Name)
		teams[team.Players[0].ID] = fmt.Sprint(*team.Players[0].Rating, team.Attributes["side"])
		if team.Players[0].ID == "b" {
			tb.equal("open seats", team.OpenSeats, 1)
		}
	}
	tb.equal("the names", names, "[red blue]")
	tb.equal("the teams", teams, "map[a:30 [orc] b:20 [elf]]")
}

func TestASwapRatesTeamsByTheQueuesRating(t *testing.T) {
	tb := newTable(t, "teams: [2], roles: [x, y], role_weights: {x: 3, y: 1}, rating_gap: .inf, rating_from: skill")
	tb.joinWith("a", `,"roles":["x"],"attributes":{"skill":100}`, "")
	tb.joinWith("b", `,"roles":["y"]`, `,"attributes":{"skill":20}`)
	tb.pass(100)
	tb.equal("before", *tb.status("a").Match.Teams[0].Rating, 80)
	tb.equal("after", *tb.do("swap", `{"ticket":"ta","players":["a","b"]}`).(*codec.Match).Teams[0].Rating, 40)
}

func TestAGameKeepsItsPlayersTermsThoughNoRosterStatesThem(t *testing.T) {
	tb := newTable(t, "teams: [4], rating_gap: .inf, retain: 5s")
	const onConsole = `,"attributes":{"platform":"console"}`
	tb.joinWith("a", onConsole, `,"require":[{"attribute":"platform","in":["console"]}]`)
	for _, id := range []string{"b", "c", "d"} {
		tb.joinWith(id, onConsole, "")
	}
	tb.pass(100)
	roster := func(revision int, players ...string) {
		tb.do("backfill", `{"game":"g","revision":%d,"teams":[{"players":[{"id":"%s"}]}]}`, revision, strings.Join(players, `"},{"id":"`))
	}
	roster(1, "a", "b")
	tb.pass(10_000) // their tickets are forgotten
	roster(2, "a")
	tb.restart()
	tb.joinWith("pc", `,"attributes":{"platform":"pc"}`, "")
	tb.joinWith("wary", onConsole, `,"require":[{"attribute":"platform","in":["console"]},{"attribute":"id","not_in":["rude"]}]`)
	tb.pass(100)
	tb.expect("matched", "wary")
	tb.joinWith("rude", onConsole, "")
	tb.restart()
	tb.pass(100)
	roster(3, "a", "wary")
	tb.pass(1000)
	tb.expect("queued", "pc", "rude")
	roster(4, "a")
	tb.pass(1000)
	tb.expect("matched", "rude")
}

func TestStatsTellOfTheTargetWait(t *testing.T) {
	tb := newTable(t, "teams: [1, 1], rating_gap: .inf, target_wait: 2s, max_wait: 10m")
	for i := range 40 {
		tb.join(fmt.Sprint("p", i))
		tb.pass(60_000)
	}
	if c := tb.stats("q"); c.TargetWaitMS != 2000 || c.RecentWaitMS < 20_000 || c.RecentWaitMS > 40_000 || !c.MissesTarget {
		t.Errorf("with a join a minute: %+v", c)
	}
}

func TestTeamAttributesStayWithinAMessage(t *testing.T) {
	long := strings.Split(strings.Repeat(strings.Repeat("v", 60)+" ", 200)+"last", " ")
	copied := copyAttributes(map[string][]string{"a": long, "b": {"x", "y"}}, 1000)
	if len(copied["a"]) != 8 || len(copied["b"]) != 2 {
		t.Errorf("kept %d and %d values", len(copied["a"]), len(copied["b"]))
	}
}
