package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
)

// roster states a one-team game g.
func (tb *table) roster(revision int, players ...string) *codec.Game {
	tb.Helper()
	return tb.do("backfill", `{"game":"g","revision":%d,"connection":"game:1","teams":[{"players":[{"id":"%s"}]}]}`,
		revision, strings.Join(players, `"},{"id":"`)).(*codec.Game)
}

func TestAStaleRosterCannotOverfillAGame(t *testing.T) {
	tb := newTable(t, "teams: [4], rating_gap: .inf")
	tb.equal("open seats", tb.roster(1, "x", "y", "z").OpenSeats, 1)
	tb.join("a", "b", "c")
	for _, revision := range []int{1, 0, 2} {
		tb.pass(1000)
		tb.restart()
		game := tb.roster(revision, "x", "y", "z")
		tb.equal("open and reserved", []any{game.OpenSeats, game.Reserved}, "[0 [a]]")
	}
	tb.pass(1000)
	fill := tb.matches(codec.MatchFilled, 1)[0]
	tb.equal("the fill", []any{seated(fill.Match), fill.Game, fill.Connection}, "[[a] g game:1]")
	tb.equal("reserved once shown", tb.roster(3, "x", "y", "z", "a").Reserved, "[]")
	tb.refused(codec.Conflict, "backfill", `{"game":"g","revision":3,"teams":[{"players":[]}]}`)
	tb.expect("queued", "b", "c")
}

func TestARosterOutlivesTheMemoryOfItsRequest(t *testing.T) {
	tb := newTable(t, "teams: [6], rating_gap: 50")
	tb.do("join", `{"players":[{"id":"far","rating":9000}],"avoid":["x","y"],"require":[{"attribute":"rating","min":1,"max":9999}]}`)
	tb.do("backfill", `{"game":"g","avoid":["foe"],"teams":[{"players":[
		{"id":"host","rating":1500,"require":[{"attribute":"rating","min":1490,"max":1510}]}]}]}`)
	// Each fill has the game offered to the matcher anew.
	for _, p := range []struct {
		id     string
		rating int
	}{{"a", 1500}, {"foe", 1500}, {"high", 1530}, {"low", 1470}, {"b", 1505}} {
		tb.do("join", `{"ticket":"t%s","players":[{"id":%[1]q,"rating":%d}]}`, p.id, p.rating)
		tb.pass(1000)
	}
	tb.expect("matched", "a", "b")
	tb.expect("queued", "foe", "high", "low")
}

func TestEverySeatThatOpensIsFilled(t *testing.T) {
	tb := newTable(t, "teams: [6], rating_gap: .inf")
	tb.roster(1, "x", "y", "z")
	tb.roster(2, "x", "y")
	tb.join("a", "b", "c", "d")
	tb.pass(100)
	tb.expect("matched", "a", "b", "c", "d")
}

func TestASeatOpensAgainWhenItsFillIsRequeuedOrTimesOut(t *testing.T) {
	tb := newTable(t, "teams: [4], rating_gap: .inf")
	tb.roster(1, "x", "y", "z")
	tb.join("a", "b", "c")
	tb.pass(100)
	tb.do("requeue", `{"ticket":"ta","without":["a"]}`)
	tb.pass(100)
	tb.expect("matched", "b")
	tb.pass(defaultReserveMS - 100)
	tb.expect("queued", "c")
	tb.pass(100)
	tb.expect("matched", "c")
}

func TestOnlyNewcomersDoTheReadyCheck(t *testing.T) {
	tb := newTable(t, "teams: [4], rating_gap: .inf, accept_within: 100s")
	tb.roster(1, "x", "y", "z")
	tb.join("a", "b")
	tb.pass(99_000)
	tb.equal("the connection before the answer", tb.status("a").Match.Connection, "")
	tb.expect("queued", "b")
	tb.accept(tb.matchOf("a"), "a")
	tb.equal("the connection", tb.matches(codec.MatchFilled, 1)[0].Connection, "game:1")

	tb.roster(2, "x", "y")
	tb.pass(100)
	tb.expect("proposed", "b")
	tb.roster(3, "x", "y", "walk-in")
	tb.equal("once the seat is gone", tb.dissolution(), "game_closed: declined [], silent [], dropped [], 1 requeued")
}

func TestARequestIsCancelledOrExpires(t *testing.T) {
	tb := newTable(t, "teams: [4], rating_gap: .inf, max_wait: 10s")
	tb.roster(1, "x")
	tb.pass(10_000)
	tb.join("a")
	tb.pass(1000)
	tb.equal("after expiry", eventsNamed[*codec.BackfillEvent](tb, codec.BackfillUpdated)[1].State, codec.GameExpired)
	tb.equal("sent again", tb.roster(1, "x").State, codec.GameOpen)
	tb.do("backfill", `{"game":"g","cancel":true}`)
	tb.equal("a late roster", tb.roster(1, "x").State, codec.GameCancelled)
	tb.pass(1000)
	tb.expect("queued", "a")
	tb.roster(2, "x")
	tb.pass(100)
	tb.expect("matched", "a")
}

func TestAFillThatARosterHasShownNeedsForceToBeRequeued(t *testing.T) {
	tb := newTable(t, "teams: [4], rating_gap: .inf")
	tb.roster(1, "x", "y", "z")
	tb.join("a")
	tb.pass(100)
	tb.roster(2, "x", "y", "z", "a")
	tb.refused(codec.Conflict, "requeue", `{"ticket":"ta"}`)
	tb.do("requeue", `{"ticket":"ta","force":true}`)
}

// The game's server takes in newcomers late, loses players, and sends any of its rosters in any order.
func TestNoOrderOfRostersOverfillsAGame(t *testing.T) {
	for seed := range uint64(20) {
		const seats = 4
		tb, random := newTable(t, "teams: [4], rating_gap: .inf, max_wait: 1h"), rand.New(rand.NewPCG(seed, 0))
		rosters, arriving, fills := [][]string{{"host"}}, []string{}, 0
		for step := range 300 {
			playing := rosters[len(rosters)-1]
			switch random.IntN(6) {
			case 0:
				tb.join(fmt.Sprint("p", step))
			case 1:
				rosters, arriving = append(rosters, slices.Concat(playing, arriving)), nil
			case 2:
				rosters = append(rosters, playing[:max(1, len(playing)-1)])
			case 3:
				tb.restart()
			default:
				revision := max(0, len(rosters)-1-random.IntN(3))
				tb.roster(revision, rosters[revision]...)
			}
			tb.events = nil
			tb.pass(100)
			for _, fill := range eventsNamed[*codec.MatchEvent](tb, codec.MatchFilled) {
				arriving, fills = append(arriving, seated(fill.Match)...), fills+1
			}
			playing = rosters[len(rosters)-1]
			if len(playing)+len(arriving) > seats {
				t.Fatalf("seed %d, step %d: %v play and %v are on their way", seed, step, playing, arriving)
			}
		}
		if fills < 3 {
			t.Errorf("seed %d made only %d fills", seed, fills)
		}
	}
}
