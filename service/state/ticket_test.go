package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

const (
	duel     = "teams: [1, 1], rating_gap: .inf"
	twoOnTwo = "teams: [2, 2], rating_gap: .inf"
)

func TestAPlayerWhoJoinsTwiceDoesNotMeetThemself(t *testing.T) {
	tb := newTable(t, duel)
	tb.join("a")
	err := tb.refused(codec.AlreadyQueued, "join", `{"players":[{"id":"a"}]}`)
	tb.equal("the ticket in the way", err.Ticket+" in "+err.Queue, "ta in q")
	tb.refused(codec.AlreadyQueued, "other/join", `{"players":[{"id":"z"},{"id":"a"}]}`)
	tb.pass(1000)
	tb.matches(codec.MatchFormed, 0)
	tb.join("b")
	tb.pass(100)
	tb.equal("the match", seated(tb.matches(codec.MatchFormed, 1)[0].Match), "[a b]")
}

func TestTheSameJoinThreeTimesIsOneTicket(t *testing.T) {
	tb := newTable(t, duel)
	tb.join("a")
	tb.pass(10_000)
	tb.join("a", "b")
	tb.pass(100)
	third := tb.do("join", `{%s}`, party("a")).(*codec.TicketState)
	tb.equal("the third", []any{third.State, third.WaitedMS}, "[matched 10100]")
	tb.refused(codec.Invalid, "join", `{"ticket":"ta","players":[{"id":"z"}]}`)
	tb.pass(1000)
	tb.matches(codec.MatchFormed, 1)
	tb.equal("joined", tb.do("stats", "").(*codec.Counts).Joined, 2)
}

func TestALeaveThatRacesATickEitherLeavesOrIsMatched(t *testing.T) {
	tb, random := newTable(t, duel), rand.New(rand.NewPCG(1, 1))
	outcomes := map[bool]int{}
	for i := range 10_000 {
		a, b := fmt.Sprint("a", i), fmt.Sprint("b", i)
		tb.events = nil
		tb.join(a, b)
		tb.pass(random.Int64N(100))
		_, err := tb.leader.Handle(tb.request("leave", `{"player":%q}`, a), tb.now)
		tb.pass(100)
		matched := len(eventsNamed[*codec.MatchEvent](tb, codec.MatchFormed)) == 1
		if matched != (err != nil) || matched && err.Code != codec.AlreadyMatched {
			t.Fatalf("round %d: matched is %v, but the leave got %v", i, matched, err)
		}
		outcomes[matched]++
		tb.do("remove", `{"player":%q}`, b)
	}
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Errorf("the race went one way only: %v", outcomes)
	}
}

func TestAMatchedPlayerQueuesAgainOnlyOnPurpose(t *testing.T) {
	tb := newTable(t, twoOnTwo)
	tb.join("a+b", "c", "d")
	tb.pass(100)
	match := tb.matchOf("a")
	if err := tb.refused(codec.AlreadyMatched, "join", `{"players":[{"id":"a"}]}`); err.Match != match || !strings.Contains(err.Message, "again: true") {
		t.Errorf("got %+v", err)
	}
	tb.equal("removed", tb.do("remove", `{"player":"a"}`), "&{1}")
	tb.refused(codec.NotFound, "status", `{"player":"a"}`)
	tb.expect("matched", "b")
	tb.do("join", `{"players":[{"id":"a"}]}`)
	tb.do("join", `{"players":[{"id":"c"}],"again":true}`)
	tb.equal("removed of the rest", tb.do("remove", `{"match":%q}`, match), "&{2}")
	tb.expect("queued", "a", "c")
	tb.equal("removed of nobody", tb.do("remove", `{"ticket":"unknown"}`), "&{0}")
}

func TestALeaveEndsTheWholePartyAndBarsALateJoin(t *testing.T) {
	tb := newTable(t, twoOnTwo)
	tb.join("a+b")
	tb.do("leave", `{"player":"b"}`)
	tb.do("leave", `{"player":"b"}`)
	tb.expect("left:requested", "a")
	tb.do("leave", `{"ticket":"tlate"}`)
	tb.equal("the late join", tb.do("join", `{%s}`, party("late")).(*codec.TicketState).State, codec.Left)
	tb.refused(codec.NotFound, "leave", `{"player":"late"}`)
	tb.equal("ticket.left events", len(eventsNamed[*codec.TicketEvent](tb, codec.TicketLeft)), 2)
}

func TestReplacesKeepsTheWaitOnlyInTheSameQueue(t *testing.T) {
	tb := newTable(t, twoOnTwo)
	tb.join("a")
	tb.pass(5000)
	tb.refused(codec.Invalid, "join", `{%s,"replaces":"ta"}`, party("x+a+y"))
	tb.do("join", `{%s,"replaces":"ta"}`, party("b+a"))
	tb.equal("the wait", tb.status("b").WaitedMS, 5000)
	tb.equal("the old ticket", tb.do("status", `{"ticket":"ta"}`).(*codec.TicketState).Reason, codec.ReasonReplaced)
	tb.do("other/join", `{"players":[{"id":"a"}],"replaces":"tb"}`)
	tb.equal("the wait elsewhere", tb.status("a").WaitedMS, 0)
	tb.expect("left:replaced", "b")
}

func TestATicketWhoseClientDiesExpiresUnmatched(t *testing.T) {
	tb := newTable(t, "teams: [3], rating_gap: .inf, ticket_ttl: 10s")
	tb.join("dead", "alive")
	tb.pass(9000)
	tb.restart()
	tb.pass(9000)
	tb.equal("the ttl", tb.status("alive").TTLMS, 10_000)
	tb.equal("expired before a whole ttl had passed since the takeover", len(eventsNamed[codec.Event](tb, codec.TicketExpired)), 0)
	tb.pass(1000)
	tb.join("c", "d")
	tb.pass(100)
	tb.expect("expired:ticket_ttl", "dead")
	tb.equal("the match", seated(tb.matches(codec.MatchFormed, 1)[0].Match), "[alive c d]")
}

func TestAQueuesStateGovernsJoinsAndMatches(t *testing.T) {
	tb := newTable(t, duel+", state: paused")
	tb.join("a", "b")
	tb.pass(1000)
	tb.equal("waiting on", tb.status("a").WaitingOn.Code, "paused")
	tb.reload(duel + ", state: draining")
	tb.refused(codec.Closed, "join", `{%s}`, party("c"))
	tb.pass(100)
	tb.expect("matched", "a", "b")
}

func TestATicketThatNewRulesCannotSeatExpires(t *testing.T) {
	tb := newTable(t, "teams: [3, 3], rating_gap: .inf")
	tb.join("a+b+c", "d")
	tb.do("join", `{"players":[{"id":"unrated"}]}`)
	tb.reload("teams: [2, 2], rating_gap: 100")
	tb.expect("expired:config_changed", "a", "unrated")
	tb.expect("queued", "d")
	delete(tb.config.Queues, "q")
	tb.restart()
	tb.expect("expired:config_changed", "d")
}

func TestEveryIndexEmptiesOnceRetainHasPassed(t *testing.T) {
	tb := newTable(t, duel+", retain: 20s, max_wait: 5s")
	tb.config.MaxRetained = 20_000
	for i := range 200_000 {
		id := strconv.Itoa(i)
		if _, err := tb.leader.Handle(codec.Request{Queue: "q", Body: &codec.Join{Ticket: id, Players: []codec.Player{{ID: id}}}}, tb.now); err != nil {
			t.Fatal(err)
		}
		if i%10 != 0 {
			if _, err := tb.leader.Handle(codec.Request{Queue: "q", Body: &codec.Leave{Ticket: id}}, tb.now); err != nil {
				t.Fatal(err)
			}
		}
		if i%1010 == 0 {
			tb.events = tb.events[:0]
			tb.leader.TakeRecords(tb.leader.records.Data)
			tb.pass(100)
			checkSum(t, tb.leader.Counts()[1])
			if retained := tb.leader.store.Usage().Retained; retained > tb.config.MaxRetained {
				t.Fatalf("%d retained", retained)
			}
		}
	}
	tb.pass(30_000)
	checkEmpty(t, tb.leader)
}

func TestAPostedRequestHasOneTicketEvent(t *testing.T) {
	tb := newTable(t, duel)
	for _, c := range []struct {
		op, body string
		want     codec.EventName
	}{
		{"join", "{" + party("a") + "}", codec.TicketQueued},
		{"join", "{" + party("a") + "}", codec.TicketQueued},
		{"join", `{"ticket":"t2","players":[{"id":"a"}]}`, codec.TicketRejected},
		{"status", `{"ticket":"ta"}`, codec.TicketAnswered},
		{"stats", ``, codec.TicketAnswered},
		{"eta", `{"rating":1}`, codec.TicketAnswered},
		{"leave", `{"ticket":"ta"}`, codec.TicketLeft},
		{"leave", `{"ticket":"ta"}`, codec.TicketAnswered},
		{"join", "{" + party("a") + "}", codec.TicketAnswered},
		{"batch", `{"requests":[{"leave":{}}]}`, codec.TicketRejected},
	} {
		tb.events = nil
		tb.leader.Post(tb.request(c.op, "%s", c.body), tb.now)
		if len(tb.events) != 1 || len(eventsNamed[codec.Event](tb, c.want)) != 1 {
			t.Errorf("%s %s: got %v, want one %s", c.op, c.body, tb.events, c.want)
		}
	}
}

func TestAPlayerSeesAndTouchesOnlyTheirOwn(t *testing.T) {
	tb := newTable(t, duel)
	for _, id := range []string{"a", "b"} {
		tb.do("join."+id, `{"ticket":"t%s","notify":true,"players":[{"id":%q,"rating":7,"data":"secret"}]}`, id, id)
	}
	tb.refused(codec.NotFound, "leave.b", `{"ticket":"ta"}`)
	tb.refused(codec.NotFound, "status.b", `{"ticket":"ta"}`)
	tb.equal("removed", tb.do("remove.b", `{"ticket":"ta"}`), "&{0}")
	tb.do("other/join.c", `{"players":[{"id":"c"}],"replaces":"ta"}`)
	tb.pass(100)
	tb.refused(codec.NotFound, "status.c", `{"match":%q}`, tb.matchOf("a"))
	tb.do("assign", `{"ticket":"ta","connection":"game:1"}`)

	notices := tb.notices["a"]
	tb.equal("the first notice", notices[0].State, codec.Queued)
	for _, state := range []*codec.TicketState{notices[len(notices)-1], tb.do("status.a", "").(*codec.TicketState)} {
		tb.equal("the connection", state.Match.Connection, "game:1")
		for _, team := range state.Match.Teams {
			seat := team.Players[0]
			if own := seat.ID == "a"; (seat.Rating != nil) != own || (seat.Data != "") != own || team.Rating != nil || team.WinChance != nil {
				t.Errorf("a sees %+v in %+v", seat, team)
			}
		}
	}
}

func TestAPlayerCannotSwallowAnothersJoin(t *testing.T) {
	tb := newTable(t, duel)
	tb.join("a")
	tb.do("leave.a", `{"ticket":"tb"}`)
	tb.refused(codec.Invalid, "join", `{%s}`, party("b"))
	tb.equal("their own late join", tb.do("join.a", `{"ticket":"tb","players":[{"id":"a"}]}`).(*codec.TicketState).State, codec.Left)
	tb.expect("queued", "a")
}

func TestEachResultOfABatchOutlastsTheLaterOnes(t *testing.T) {
	tb := newTable(t, duel)
	tb.join("a", "b")
	tb.pass(100)
	reply := tb.do("batch", `{"requests":[{"join":{%s}},{"join":{%s}},{"leave":{"ticket":"tc"}}]}`, party("a"), party("c"))
	var got []string
	for _, outcome := range reply.(*codec.BatchReply).Replies {
		got = append(got, outcome.Result.Ticket+" "+string(outcome.Result.State))
	}
	tb.equal("the results", got, "[ta matched tc queued tc left]")
}

func TestABatchStopsBeforeItsReplyOutgrowsAMessage(t *testing.T) {
	tb := newTable(t, duel)
	tb.join("a", "b")
	tb.pass(100)
	retry := `{"join":{` + party("a") + `}},`
	replies := tb.do("batch", `{"requests":[%s{"join":{%s}}]}`, strings.Repeat(retry, 500), party("c")).(*codec.BatchReply).Replies
	tb.equal("the first and last", []any{replies[0].Result.State, replies[500].Error.Code}, "[matched too_large]")
	tb.refused(codec.NotFound, "status", `{"player":"c"}`)
}

func TestLargeTicketsMeetALimitInBytes(t *testing.T) {
	tb := newTable(t, duel+", state: paused")
	tb.config.MaxWaiting, tb.config.MaxRetained = 5000, 5000
	avoid := slices.Repeat([]string{strings.Repeat("x", 100)}, 600)
	join := func(id string) *codec.Error {
		tb.leader.TakeRecords(tb.leader.records.Data)
		_, err := tb.leader.Handle(codec.Request{Queue: "q", Body: &codec.Join{Players: []codec.Player{{ID: id}}, Avoid: avoid}}, tb.now)
		return err
	}
	taken := 0
	for join(strconv.Itoa(taken)) == nil {
		taken++
	}
	if taken > 1000 {
		t.Fatalf("took %d tickets of 60 kB", taken)
	}
	for i := range 100 {
		tb.do("leave", `{"player":"%d"}`, i)
	}
	if bytes := tb.leader.store.Usage().ArchiveBytes; bytes > 100*100 {
		t.Errorf("100 tickets that left take %d bytes", bytes)
	}

	queue := tb.config.Queues["q"]
	queue.State = config.Open
	tb.config.Queues["q"] = queue
	tb.leader.Configure(tb.config, tb.now)
	for i := range 2000 {
		tb.pass(100)
		if join("more"+strconv.Itoa(i)) != nil {
			t.Fatal("no room, though the others have matched")
		}
	}
	if usage := tb.leader.store.Usage(); usage.Retained > 1200 || usage.Retained < 1000 {
		t.Errorf("%d retained, in %d bytes", usage.Retained, usage.ArchiveBytes)
	}
}

func TestAListingIsBounded(t *testing.T) {
	tb := newTable(t, duel)
	joinMany := func(prefix string) {
		for i := range 6000 {
			tb.do("join", `{"players":[{"id":"%s%s%d"}]}`, prefix, strings.Repeat(`\u0001`, 100), i)
		}
	}
	joinMany("matched")
	tb.pass(1000)
	joinMany("waiting")
	listing := tb.do("inspect", `{"waiting":5000,"matched":5000}`).(*codec.Listing)
	data, err := codec.JSON.Append(nil, listing)
	if err != nil || len(data) > 1<<20 || len(listing.Waiting) == 0 || len(listing.Matches) == 0 {
		t.Errorf("%d bytes, %d waiting, %d matches: %v", len(data), len(listing.Waiting), len(listing.Matches), err)
	}
}

func TestALeaderWithNobodyWaitingMaySleepThroughTicks(t *testing.T) {
	tb := newTable(t, "teams: [3], rating_gap: .inf")
	tb.pass(100)
	tb.equal("with nobody waiting", tb.leader.WakeAt(), 1100)
	tb.do("backfill", `{"game":"g","expires_in_ms":450,"teams":[{"players":[{"id":"x"},{"id":"y"},{"id":"z"}]}]}`)
	tb.equal("with a backfill to expire", tb.leader.WakeAt(), 550)
	tb.join("a")
	tb.equal("with a ticket", tb.leader.WakeAt(), 200)
}

func TestSleepingThroughTicksChangesNoETA(t *testing.T) {
	const rules = "teams: [1, 1], rating_gap: {0s: 50, 10s: 500}, max_wait: 20s"
	awake, sleepy, random := newTable(t, rules), newTable(t, rules), rand.New(rand.NewPCG(1, 1))
	for i := range 300 {
		gap := random.Int64N(4000)
		awake.pass(gap)
		for sleepy.now += gap; sleepy.leader.WakeAt() <= sleepy.now; {
			sleepy.leader.Tick(sleepy.leader.WakeAt())
		}
		sleepy.leader.Tick(sleepy.now)
		join := fmt.Sprintf(`{"players":[{"id":"p%d","rating":%d}]}`, i, random.IntN(100))
		eta := func(tb *table) int64 { return *tb.do("join", "%s", join).(*codec.TicketState).ETAMS }
		awake.equal(fmt.Sprint("ETA ", i), eta(sleepy), eta(awake))
	}
}

func TestNoRequestFinishesATick(t *testing.T) {
	tb := newTable(t, "teams: [2], rating_gap: .inf")
	tb.join("a", "b", "c")
	tb.leader.StartTick(100)
	tb.expect("queued", "a")
	tb.do("leave", `{"player":"b"}`)
	tb.equal("ticking", tb.leader.Ticking(), true)
	tb.leader.finishTick()
	tb.expect("matched", "a", "c")
}
