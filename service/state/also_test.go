package state

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

func (tb *table) joinAlso(name string, also ...string) *codec.TicketState {
	tb.Helper()
	return tb.do("join", `{%s,"also":["%s"]}`, party(name), strings.Join(also, `","`)).(*codec.TicketState)
}

func (tb *table) stats(queue string) *codec.Counts {
	tb.Helper()
	counts := tb.do(queue+"/stats", `{}`).(*codec.Counts)
	checkSum(tb.T, *counts)
	return counts
}

func TestTheFirstMatchTakesATicketOutOfItsOtherQueues(t *testing.T) {
	tb := newTable(t, twoOnTwo)
	tb.leader.Post(tb.request("join", `{%s,"also":["other","q"]}`, party("a")), tb.now)
	tb.equal("the one event's queues", eventsNamed[*codec.TicketEvent](tb, codec.TicketQueued)[0].Queues, "[q other]")
	tb.restart()
	tb.do("other/join", `{%s}`, party("b"))
	tb.pass(100)
	tb.restart()
	tb.join("c", "d", "e")
	tb.pass(100)

	state := tb.status("a")
	tb.equal("its state", fmt.Sprint(state.State, " ", state.Queue, state.Queues), "matched other[q other]")
	tb.expect("queued", "c", "d", "e")
	tb.equal("taken from q", tb.stats("q").MatchedElsewhere, 1)
	tb.equal("matched in other", tb.stats("other").Matched, 2)

	tb.do("requeue", `{"ticket":"ta","without":["b"]}`)
	tb.pass(100)
	tb.equal("after a requeue", tb.status("a").Queue, "q")
	tb.expect("matched", "a", "c")
	tb.equal("taken from other", tb.stats("other").MatchedElsewhere, 1)
}

func TestTheLargerMatchChoosesFirst(t *testing.T) {
	tb := newTable(t, twoOnTwo)
	for _, name := range []string{"a", "b", "c", "d"} {
		tb.joinAlso(name, "other")
	}
	tb.pass(100)
	tb.equal("the queue", tb.matches(codec.MatchFormed, 1)[0].Queue, "q")
}

// starved has a player who waits only in the 2v2 queue, and has done so for 30 s. Two more then join it and the duel queue.
func starved(t *testing.T) *table {
	t.Helper()
	tb := newTable(t, twoOnTwo)
	tb.join("only")
	tb.pass(30_000)
	tb.joinAlso("a", "other")
	tb.joinAlso("b", "other")
	tb.pass(9000)
	tb.expect("queued", "a", "b")
	return tb
}

func TestAQuickModeLeavesSharedPlayersToAStarvedLargerOne(t *testing.T) {
	tb := starved(t)
	tb.joinAlso("c", "other")
	tb.pass(100)
	tb.expect("matched", "only", "a", "b", "c")
}

func TestSharedPlayersYieldOnlyForAWhile(t *testing.T) {
	tb := starved(t)
	tb.pass(1100)
	tb.equal("the queue", tb.matches(codec.MatchFormed, 1)[0].Queue, "other")
}

func TestAPlayerOfTheQuickModeAloneIsNotHeldBySharedOnes(t *testing.T) {
	tb := starved(t)
	tb.do("other/join", `{%s}`, party("duellist"))
	tb.pass(100)
	tb.expect("matched", "duellist")
	tb.expect("queued", "a")
}

func TestAFailedReadyCheckReturnsATicketToAllItsQueues(t *testing.T) {
	tb := newTable(t, duel+", accept_within: 10s")
	tb.joinAlso("a", "other")
	tb.join("b")
	tb.pass(100)
	tb.do("other/join", `{%s}`, party("c"))
	tb.pass(1000)
	tb.expect("queued", "c")
	tb.do("decline", `{"ticket":"tb","player":"b"}`)
	tb.pass(100)
	tb.equal("the match", seated(tb.matches(codec.MatchFormed, 1)[0].Match), "[a c]")
}

func TestATicketEndsOnceWithItsLastQueue(t *testing.T) {
	tb := newTable(t, duel+", max_wait: 2s")
	tb.joinAlso("a", "third")
	tb.pass(3000)
	tb.equal("where it still waits", tb.do("third/status", `{"ticket":"ta"}`).(*codec.TicketState).Queues, "[third]")
	tb.restart()
	tb.join("b")
	tb.pass(1100)
	expired := eventsNamed[*codec.TicketEvent](tb, codec.TicketExpired)
	tb.equal("the ends", len(expired), 1)
	tb.equal("the end", fmt.Sprint(expired[0].Ticket, " ", expired[0].Queue, " ", *expired[0].WaitedMS), "ta q 4000")
	tb.equal("expired", tb.stats("q").Expired+tb.stats("third").Expired, 2)

	tb.do("third/join", `{%s,"also":["other"]}`, party("c"))
	tb.do("other/leave", `{"player":"c"}`)
	tb.equal("leaves", len(eventsNamed[*codec.TicketEvent](tb, codec.TicketLeft)), 1)
	tb.equal("still waiting", tb.stats("third").Waiting+tb.stats("other").Waiting, 0)
}

func TestAReloadTakesOnlyThePlacesThatItMust(t *testing.T) {
	tb := newTable(t, twoOnTwo)
	tb.joinAlso("a+b", "third")
	tb.reload(duel)
	tb.equal("the party's queues", tb.status("a").Queues, "[third]")
}

func TestAlsoIsCheckedInEveryQueue(t *testing.T) {
	tb := newTable(t, twoOnTwo)
	if err := tb.refused(codec.Invalid, "join", `{%s,"also":["other"]}`, party("a+b")); !strings.HasPrefix(err.Message, "also: in queue other, players") {
		t.Error(err.Message)
	}
	tb.refused(codec.Invalid, "join", `{%s,"also":["nowhere"]}`, party("a"))
	tb.equal("in the matcher", tb.leader.served[0].matcher.Len(), 0)

	tb.reload(twoOnTwo + ", state: draining")
	tb.equal("without the one that drains", tb.joinAlso("a", "other").Queues, "[other]")
	tb.refused(codec.Closed, "join", `{%s}`, party("b"))
}

func TestATicketNeedsTheShortestTTLOfItsQueues(t *testing.T) {
	tb := newTable(t, twoOnTwo+", ticket_ttl: 2s")
	tb.equal("the ttl", tb.do("other/join", `{%s,"also":["q"]}`, party("a")).(*codec.TicketState).TTLMS, 2000)
	for range 3 { // a look-up keeps nothing alive
		tb.do("inspect", `{"player":"a"}`)
		tb.pass(700)
	}
	tb.expect("expired:ticket_ttl", "a")
}

func TestAPausedQueueDoesNotSpeakForATicketThatWaitsElsewhere(t *testing.T) {
	tb := newTable(t, duel+", state: paused")
	tb.joinAlso("a", "other")
	tb.pass(1000)
	state := tb.status("a")
	tb.equal("what it waits on", state.WaitingOn.Code, "players")
	tb.equal("time spent paused", state.WaitedOn.MS(matcher.NeedsResume), 0)
}
