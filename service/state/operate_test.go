package state

import (
	"testing"

	"github.com/muster/muster/codec"
)

func (tb *table) expectState(state, reason string) {
	tb.Helper()
	counts := tb.do("stats", "").(*codec.Counts)
	tb.equal("the queue's state", []string{counts.State, counts.StateReason}, []string{state, reason})
}

func TestASetStateHoldsUntilItOrTheConfigsStateChanges(t *testing.T) {
	const rules = "teams: [1, 1], rating_gap: 10"
	tb := newTable(t, rules)
	tb.do("set_state", `{"state":"paused","reason":"patch day"}`)
	tb.join("a", "b")
	tb.reload(rules + ", max_wait: 1h")
	tb.restart()
	snapshot, _ := tb.leader.store.Snapshot().Next(1 << 20)
	tb.leader.TakeRecords(nil)
	tb.journal = snapshot
	tb.restart()
	tb.pass(1000)
	tb.expectState("paused", "patch day")
	tb.equal("waiting on", tb.status("a").WaitingOn.Message, "the queue is paused: patch day")

	tb.do("set_state", `{"state":"draining","reason":"closing"}`)
	tb.equal("refusal", tb.refused(codec.Closed, "join", `{%s}`, party("c")).Message, "queue q is draining and takes no new tickets: closing")
	tb.pass(1000)
	tb.expect("matched", "a", "b")

	tb.reload(rules + ", state: paused")
	tb.expectState("paused", "")
	tb.reload(rules)
	tb.restart()
	tb.expectState("open", "")

	tb.reload(rules + ", state: paused")
	tb.do("set_state", `{"state":"open"}`)
	tb.restart()
	tb.expectState("open", "")
}

func TestAQueueThatLeavesTheConfigStaysPaused(t *testing.T) {
	tb := newTable(t, "teams: [1, 1], rating_gap: 10")
	tb.do("set_state", `{"state":"paused"}`)
	tb.join("a", "b")
	q := tb.config.Queues["q"]
	q.Removed = true
	tb.config.Queues["q"] = q
	tb.restart()
	tb.pass(1000)
	tb.expect("queued", "a", "b")
	tb.refused(codec.Closed, "join", `{%s}`, party("c"))
	tb.refused(codec.Conflict, "set_state", `{"state":"open"}`)
	tb.do("set_state", `{"state":"draining"}`)
	tb.pass(1000)
	tb.expect("matched", "a", "b")
}
