package integration

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

func TestAShardUpgradesFromFormat2OneProcessAtATime(t *testing.T) {
	t.Parallel()
	released, err := exec.LookPath("muster-format-2")
	if err != nil {
		rig.Lacking(t, "muster-format-2")
	}
	_, address := rig.NATS(t, rig.JetStream(t))
	old := func() *node {
		n := guest(t, address, damageConfig)
		n.Path = released
		return n
	}
	first, second, upgraded := old().serve(), old().serve(), guest(t, address, damageConfig).serve()
	w, tickets := upgraded.wire, 0
	play := func() { // leaves a match and a waiting ticket
		for _, rating := range []int{-1000, -1000, 100 * tickets} {
			w.await("duel.join", solo(fmt.Sprint(tickets), rating), `{"error": null}`)
			tickets++
		}
		w.await("duel.stats", "", fmt.Sprintf(`{"joined": %d, "waiting": %d, "matches": %[2]d}`, tickets, tickets/3))
		w.storedEvents(tickets / 3)
	}
	play()

	first.Stop(syscall.SIGKILL)
	play()
	if !second.Running() || second.Metric("muster_leader") != 1 {
		t.Fatal("the upgraded process has taken over while an older one could")
	}
	second.Stop(syscall.SIGTERM)
	play()

	mustContain(t, old().refuses(), `format "3"`, "a newer one")
	upgraded.Stop(syscall.SIGKILL)
	upgraded.serve()
	play()
}
