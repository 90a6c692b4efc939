package state

import (
	"fmt"
	"testing"

	"github.com/muster/muster/codec"
)

func newSeparatedTable(t *testing.T) *table {
	t.Helper()
	tb := newTable(t, "teams: [1, 1], rating_gap: 0")
	tb.leader.SeparateIDs()
	return tb
}

func soloAs(ticket, player string, rating int) string {
	return fmt.Sprintf(`{"ticket": %q, "players": [{"id": %q, "rating": %d}]}`, ticket, player, rating)
}

// pick joins under an id of the player's choice, and returns the one that the ticket got.
func (tb *table) pick(ticket, player string, rating int) string {
	tb.Helper()
	request := tb.request("join."+player, "%s", soloAs(ticket, player, rating))
	request.PickedID = true
	reply, err := tb.leader.Handle(request, tb.now)
	if err != nil {
		tb.Fatal(err)
	}
	return reply.(*codec.TicketState).Ticket
}

func (tb *table) ticketOf(subject, body string, args ...any) string {
	tb.Helper()
	return tb.do(subject, body, args...).(*codec.TicketState).Ticket
}

func TestAPlayersPickBlocksNobody(t *testing.T) {
	for name, victim := range map[string]struct {
		join func(*table) string
		// as ends the subjects of those who know the victim's ticket by the id that was asked for.
		as []string
	}{
		"a player":  {func(tb *table) string { return tb.pick("x", "ana", 1) }, []string{".ana"}},
		"a backend": {func(tb *table) string { return tb.ticketOf("join", "%s", soloAs("x", "ana", 1)) }, []string{"", ".ana"}},
		"a token":   {func(tb *table) string { return tb.ticketOf("join.ana", "%s", soloAs("x", "ana", 1)) }, []string{"", ".ana"}},
	} {
		t.Run(name, func(t *testing.T) {
			tb := newSeparatedTable(t)
			for _, guess := range []string{idInSpace("ana", "x"), idInSpace(backends, "x"), "x"} {
				tb.do("remove.eve", "")
				tb.pick(guess, "eve", 9)
			}
			tb.restart()
			tb.leader.SeparateIDs()

			id := victim.join(tb)
			tb.equal("a retry", victim.join(tb), id)
			for _, as := range victim.as {
				tb.equal("status"+as, tb.ticketOf("status"+as, `{"ticket": "x"}`), id)
			}
			tb.refused(codec.NotFound, "leave.mal", `{"ticket": %q}`, id)
			tb.equal("eve's own", tb.ticketOf("leave.eve", `{"ticket": "x"}`), "x")
			tb.expect("queued", "ana")

			tb.do("join"+victim.as[0], `{"replaces": "x", "players": [{"id": "ana", "rating": 2}]}`)
			tb.equal("a late retry", victim.join(tb), id)
		})
	}
}

func TestAPlayersLeaveBarsOnlyTheirOwnJoin(t *testing.T) {
	tb := newSeparatedTable(t)
	tb.do("leave.eve", `{"ticket": "x"}`)
	tb.do("leave.eve", `{"ticket": %q}`, idInSpace("ana", "x"))
	tb.equal("ana's ticket", tb.pick("x", "ana", 1), "x")
	tb.expect("queued", "ana")

	tb.pick("x", "eve", 1)
	tb.equal("a backend's late join", tb.do("join", "%s", soloAs("x", "eve", 1)).(*codec.TicketState).State, codec.Left)
	tb.refused(codec.NotFound, "status.eve", "")
}

func TestABackendReachesItsTicketPastAPlayersPick(t *testing.T) {
	tb := newSeparatedTable(t)
	tb.pick("x", "eve", 9)
	tb.pick("y", "mal", 9)
	tb.do("batch", `{"requests": [{"join": %s}, {"join": %s}, {"leave": {"ticket": "y"}}]}`, soloAs("x", "ana", 1), soloAs("y", "cy", 1))
	tb.join("bob")
	tb.pass(1000)
	tb.equal("the match assigned", seated(*tb.do("assign", `{"ticket": "x", "connection": "c"}`).(*codec.Match)), []string{"ana", "bob"})
	tb.expect("matched", "mal")
	for _, reused := range []string{"x", "tbob"} {
		tb.refused(codec.Invalid, "join", "%s", soloAs(reused, "di", 1))
	}
}

func TestATraceHasTheIDThatATicketGot(t *testing.T) {
	tb := newSeparatedTable(t)
	tb.pick("x", "eve", 9)
	request := tb.request("join.ana", "%s", soloAs("x", "ana", 1))
	request.PickedID = true
	recorded := tb.leader.Replayable(request)[0].TicketID()
	if _, err := tb.leader.Handle(request, tb.now); err != nil {
		t.Fatal(err)
	}
	tb.equal("the recorded id", recorded, tb.status("ana").Ticket)
}

func TestARefusalNamesNoTicketOfAnotherPlayer(t *testing.T) {
	tb := newTable(t, "teams: [2, 2], rating_gap: 0")
	tb.do("other/join", "%s", soloAs("secret", "bob", 1))
	tb.equal("while bob waits", tb.refused(codec.AlreadyQueued, "join.ana", `{%s}`, party("ana+bob")),
		codec.Error{Code: codec.AlreadyQueued, Message: `player "bob" is on another ticket`})
	tb.do("other/join", "%s", soloAs("t", "cy", 1))
	tb.pass(1000)
	tb.equal("while bob plays", tb.refused(codec.AlreadyMatched, "join.ana", `{%s}`, party("ana+bob")),
		codec.Error{Code: codec.AlreadyMatched, Message: `player "bob" is on another ticket`})
}
