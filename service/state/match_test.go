package state

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/codec"
)

const readyCheck = twoOnTwo + ", accept_within: 10s"

func proposedTable(t *testing.T) (tb *table, match string) {
	t.Helper()
	tb = newTable(t, readyCheck)
	tb.join("a+b", "c", "d")
	tb.pass(100)
	tb.expect("proposed", "a", "b", "c", "d")
	return tb, tb.matchOf("a")
}

func (tb *table) accept(match string, players ...string) {
	tb.Helper()
	for _, player := range players {
		tb.do("accept", `{"match":%q,"player":%q}`, match, player)
	}
}

func (tb *table) dissolution() string {
	tb.Helper()
	m := tb.matches(codec.MatchDissolved, 1)[0]
	return fmt.Sprintf("%s: declined %v, silent %v, dropped %v, %d requeued", m.Reason, m.Declined, m.Silent, m.Dropped, len(m.Requeued))
}

func TestAMatchThatAllAcceptFormsOnce(t *testing.T) {
	tb, match := proposedTable(t)
	tb.refused(codec.Conflict, "assign", `{"match":%q,"connection":"x"}`, match)
	tb.refused(codec.NotFound, "accept", `{"match":%q,"player":"stranger"}`, match)
	tb.accept(match, "a", "a", "b", "c")
	tb.equal("accepted", tb.matches(codec.MatchProposed, 4)[3].Accepted, "[a b c]")
	tb.accept(match, "d", "d")
	tb.refused(codec.AlreadyMatched, "decline", `{"match":%q,"player":"a"}`, match)
	tb.pass(60_000)
	tb.equal("the id", tb.matches(codec.MatchFormed, 1)[0].ID, match)
	tb.matches(codec.MatchProposed, 4)
	tb.matches(codec.MatchDissolved, 0)
}

func TestADeclineEndsOneTicketAndTheRestKeepTheirWait(t *testing.T) {
	tb, match := proposedTable(t)
	tb.pass(2000)
	for range 2 {
		tb.do("decline", `{"match":%q,"player":"b"}`, match)
	}
	tb.equal("the event", tb.dissolution(), "declined: declined [b], silent [], dropped [a], 2 requeued")
	tb.expect("left:declined", "a", "b")
	tb.accept(match, "c")
	tb.expect("queued", "c", "d")
	tb.equal("the wait", tb.status("c").WaitedMS, 2100)
}

func TestALeaveDissolvesAProposal(t *testing.T) {
	tb, _ := proposedTable(t)
	tb.do("leave", `{"player":"b"}`)
	tb.equal("the event", tb.dissolution(), "left: declined [b], silent [], dropped [a], 2 requeued")
	tb.expect("queued", "c", "d")
}

func TestADeclineThatComesSecondStillEndsItsTicket(t *testing.T) {
	tb, match := proposedTable(t)
	for _, player := range []string{"a", "c"} {
		tb.do("decline", `{"match":%q,"player":%q}`, match, player)
	}
	tb.expect("left:declined", "a", "c")
	tb.pass(1)
	tb.do("join", `{"players":[{"id":"c"}]}`)
	tb.do("decline", `{"match":%q,"player":"c"}`, match)
	tb.expect("queued", "c", "d")
}

func TestAReadyChecksTimeCountsAgainstNoTicket(t *testing.T) {
	tb := newTable(t, readyCheck+", max_wait: 8s")
	tb.join("a+b", "c", "d")
	tb.pass(9000)
	tb.do("join", `{"players":[{"id":"a"}],"replaces":"ta"}`)
	tb.pass(7000)
	tb.expect("queued", "a", "c")
	tb.pass(1000)
	tb.expect("expired:max_wait", "a", "c")
}

func TestPlayersHearOfATicksAnswersAtOnce(t *testing.T) {
	tb := newTable(t, readyCheck)
	tb.join("a+b", "c")
	tb.do("join", `{"players":[{"id":"d"}],"notify":true}`)
	tb.pass(100)
	before := len(tb.notices["d"])
	tb.accept(tb.matchOf("d"), "a", "b", "c")
	tb.pass(100)
	tb.equal("notices", len(tb.notices["d"]), before+1)
	tb.equal("accepted", tb.notices["d"][before].Match.Accepted, "[a b c]")
}

func TestSilenceEndsTicketsAtADeadlineThatATakeoverRestarts(t *testing.T) {
	tb, match := proposedTable(t)
	tb.accept(match, "a", "c", "d")
	tb.pass(9000)
	tb.restart()
	tb.pass(9999)
	tb.equal("the deadline", tb.status("b").Match.DeadlineMS, 19_100)
	tb.pass(1)
	tb.equal("the event", tb.dissolution(), "silent: declined [], silent [b], dropped [a], 2 requeued")
	tb.expect("expired:silent", "a")
	tb.expect("queued", "c", "d")
}

func TestTheFirstAssignWins(t *testing.T) {
	tb := newTable(t, duel)
	tb.join("a", "b")
	tb.pass(100)
	for range 2 {
		tb.do("assign", `{"ticket":"ta","connection":"first"}`)
	}
	tb.equal("the winner", tb.refused(codec.Conflict, "assign", `{"ticket":"tb","connection":"second"}`).Connection, "first")
	tb.matches(codec.MatchAssigned, 1)
	tb.restart()
	tb.equal("a reconnecting player's view", tb.status("b").Match.Connection, "first")
	tb.refused(codec.Conflict, "requeue", `{"ticket":"ta"}`)
	tb.do("requeue", `{"ticket":"ta","force":true}`)
	tb.expect("queued", "a", "b")
}

func TestRequeuedTicketsWaitInTheirOldPlacesWithFreshDeadlines(t *testing.T) {
	tb := newTable(t, duel+", max_wait: 10s")
	tb.join("a", "b")
	tb.pass(60_000)
	match := tb.matchOf("a")
	tb.join("late1", "late2")
	tb.refused(codec.Invalid, "requeue", `{"match":%q,"without":["late1"]}`, match)
	for range 2 {
		tb.do("requeue", `{"match":%q,"without":["b"],"reason":"no server"}`, match)
	}
	tb.equal("the event", tb.dissolution(), "no server: declined [], silent [], dropped [b], 1 requeued")
	tb.refused(codec.Conflict, "assign", `{"match":%q,"connection":"x"}`, match)
	tb.pass(100)
	tb.equal("the next match", seated(tb.matches(codec.MatchFormed, 2)[1].Match), "[a late1]")
	tb.expect("left:dropped", "b")
}

func TestARequeueHonoursItsDelayAndSkipsWhoHasQueuedAgain(t *testing.T) {
	tb := newTable(t, duel)
	tb.join("a", "b")
	tb.pass(100)
	tb.do("join", `{"ticket":"again","players":[{"id":"b"}],"again":true}`)
	tb.do("requeue", `{"ticket":"ta","delay_ms":5000}`)
	tb.equal("b's old ticket", tb.do("status", `{"ticket":"tb"}`).(*codec.TicketState).Reason, codec.ReasonQueuedAgain)
	tb.restart()
	tb.pass(4900)
	tb.equal("waiting on", tb.status("a").WaitingOn.Code, "delayed")
	tb.pass(100)
	tb.equal("b's ticket", []any{tb.status("b").Ticket, tb.status("b").State}, "[again matched]")
}

func TestASwapRatesTheTeamsAfresh(t *testing.T) {
	tb := newTable(t, `teams: [5, 5], roles: [top, bot, mid, jungle, support], rating_gap: .inf, tier_gap: 2,
		role_weights: {top: 0.3, bot: 0.2, mid: 0.2, jungle: 0.2, support: 0.1}`)
	player := func(id string, tier, rating int, role string) string {
		return fmt.Sprintf(`{"id":%q,"tier":%d,"rating":%d,"roles":[%q]}`, id, tier, rating, role)
	}
	tb.do("join", `{"players":[%s,%s]}`, player("top", 1, 10, "top"), player("b", 2, 20, "bot"))
	tb.do("join", `{"players":[%s,%s,%s]}`, player("c", 2, 10, "mid"), player("jungle", 3, 30, "jungle"), player("e", 2, 20, "support"))
	tb.do("join", `{"players":[%s]}`, player("f", 3, 20, "jungle"))
	tb.do("join", `{"players":[%s,%s,%s,%s]}`, player("g", 1, 12, "top"), player("h", 2, 20, "bot"), player("i", 3, 30, "mid"), player("j", 2, 13, "support"))
	tb.pass(100)
	figures := func(m *codec.MatchEvent) string {
		a, b := m.Teams[0], m.Teams[1]
		if slices.ContainsFunc(b.Players, func(s codec.Seat) bool { return s.ID == "top" }) {
			a, b = b, a
		}
		return fmt.Sprintf("%.1f and %.1f at %.2f and %.2f", *a.Rating, *b.Rating, *a.WinChance, *b.WinChance)
	}
	match := tb.matches(codec.MatchFormed, 1)[0]
	tb.equal("formed", figures(match), "17.0 and 18.9 at 0.50 and 0.50")

	tb.refused(codec.Invalid, "swap", `{"match":%q,"players":["top","g"]}`, match.ID)
	for range 2 {
		tb.do("swap", `{"match":%q,"players":["top","jungle"],"id":"once"}`, match.ID)
		tb.restart()
	}
	tb.equal("updated", figures(tb.matches(codec.MatchUpdated, 1)[0]), "19.0 and 18.9 at 0.50 and 0.50")
	tb.equal("the first event, since", figures(match), "17.0 and 18.9 at 0.50 and 0.50")
}

func TestABackendsRemoveDuringAReadyCheckIsNoDodge(t *testing.T) {
	for _, c := range []struct{ subject, body, want string }{
		{"remove", `{"player":"a"}`, "removed: declined [], silent [], dropped [a b], 2 requeued"},
		{"remove", `{"ticket":"ta"}`, "removed: declined [], silent [], dropped [a b], 2 requeued"},
		{"remove.a", `{}`, "left: declined [a], silent [], dropped [b], 2 requeued"},
	} {
		tb, _ := proposedTable(t)
		tb.do(c.subject, "%s", c.body)
		tb.equal(c.subject+c.body, tb.dissolution(), c.want)
		tb.expect("left:removed", "a", "b")
	}
}

func TestAReadyCheckStoresBytesLinearInItsSeats(t *testing.T) {
	bytesPerSeat := func(seats int) int {
		tb := newTable(t, fmt.Sprintf("teams: [%d], rating_gap: .inf, accept_within: 10s", seats))
		var players []string
		for i := range seats {
			players = append(players, fmt.Sprint(1000+i))
		}
		tb.join(players...)
		tb.pass(100)
		tb.accept(tb.matchOf(players[0]), players...)
		tb.matches(codec.MatchFormed, 1)
		return (len(tb.encode(tb.events)) + len(tb.leader.records.Data)) / seats
	}
	if small, large := bytesPerSeat(20), bytesPerSeat(200); large > small || large > 1000 {
		t.Errorf("a seat takes %d bytes among 20, and %d among 200", small, large)
	}
}
