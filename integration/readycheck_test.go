package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

func TestAPlayerWhomABackendRemovesFromAReadyCheckIsNoDodger(t *testing.T) {
	t.Parallel()
	l := servedLab(t, codec.JSON, tourConfig)
	dissolved, left := l.subscribe("mm.match.dissolved.ready"), l.subscribe("mm.ticket.left.ready")
	l.ask("ready.join", solo("ana", 0), queued)
	l.ask("ready.join", solo("bo", 0), queued)
	l.advance(time.Second)
	l.await("ready.status", `{"ticket": "ana"}`, `{"state": "proposed"}`)

	l.ask("ready.remove", `{"player": "ana"}`, `{"removed": 1}`)
	l.hear(dissolved, `{"reason": "removed", "declined": [], "dropped": ["ana"], "requeued": ["bo"]}`)
	l.hear(left, `{"ticket": "ana", "reason": "removed"}`)
}

// storedBytesPerSeat plays a ready check whose players each accept in a tick of their own, and weighs its stored events.
func storedBytesPerSeat(t *testing.T, seats int) int {
	t.Helper()
	l := servedLab(t, codec.JSON, fmt.Sprintf("queues: {room: {teams: [%d], rating_gap: .inf, tick: 10ms, accept_within: 1m}}", seats))
	id := func(seat int) string { return fmt.Sprint(1000 + seat) }
	for seat := range seats {
		l.ask("room.join", solo(id(seat), 0), queued)
	}
	l.advance(time.Second)
	l.await("room.status", `{"ticket": "1000"}`, `{"state": "proposed"}`)
	for seat := range seats {
		l.ask("room.accept", fmt.Sprintf(`{"ticket": %q, "player": %[1]q}`, id(seat)), `{"error": null}`)
		l.advance(100 * time.Millisecond)
	}
	stream := must(must(jetstream.New(l.nc)).Stream(t.Context(), "MM_EVENTS"))
	rig.Eventually(t, "the match is stored", func() bool {
		_, err := stream.GetLastMsgForSubject(t.Context(), "mm.match.formed.room")
		return err == nil
	})
	return int(streamInfo(t, l.nc, "MM_EVENTS").State.Bytes) / seats
}

func TestTheStoredEventsOfAReadyCheckAreLinearInItsSeats(t *testing.T) {
	t.Parallel()
	small, large := storedBytesPerSeat(t, 20), storedBytesPerSeat(t, 100)
	if large > small || large > 1000 {
		t.Errorf("a seat takes %d bytes among 20, and %d among 100", small, large)
	}
}
