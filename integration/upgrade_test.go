package integration

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

func releasedMuster(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath("muster-format-2")
	if err != nil {
		rig.Lacking(t, "muster-format-2")
	}
	return path
}

// newRounds returns a function that adds a match and a waiting ticket, and checks that all the earlier ones are still there.
func newRounds(w wire) (play func()) {
	tickets := 0
	return func() {
		w.Helper()
		for _, rating := range []int{-1000, -1000, 100 * tickets} {
			w.await("duel.join", solo(fmt.Sprint(tickets), rating), `{"error": null}`)
			tickets++
		}
		w.await("duel.stats", "", fmt.Sprintf(`{"joined": %d, "waiting": %d, "matches": %[2]d}`, tickets, tickets/3))
		w.storedEvents(tickets / 3)
	}
}

func TestAShardUpgradesFromFormat2OneProcessAtATime(t *testing.T) {
	t.Parallel()
	released := releasedMuster(t)
	_, address := rig.NATS(t, rig.JetStream(t))
	old := func() *node {
		n := guest(t, address, damageConfig)
		n.Path = released
		return n
	}
	first, second, upgraded := old().serve(), old().serve(), guest(t, address, damageConfig).serve()
	play := newRounds(upgraded.wire)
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

// Each turn is for the leader, which is the worst order: an older process that met the new format would take its NATS node with it.
func TestAClusterUpgradesFromFormat2OneNodeAtATime(t *testing.T) {
	t.Parallel()
	onlyInLongRuns(t)
	released, shard := releasedMuster(t), rig.Cluster(t, damageConfig, "MUSTER_EVENTS=json")
	for _, p := range shard.Musters {
		p.Stop(syscall.SIGKILL)
	}
	for _, p := range shard.Musters {
		rig.Check(t, os.RemoveAll(p.DataDir()))
		p.Path = released
		p.Start()
	}
	shard.AwaitReady()
	play := newRounds(wire{t, rig.Connect(t, shard.URL), codec.JSON})
	for range shard.Musters {
		play()
		leader := shard.Leader()
		if leader.Path != released {
			t.Fatal("an upgraded process has taken over while an older one could")
		}
		leader.Stop(syscall.SIGTERM)
		leader.Path = rig.Binary(t)
		leader.Start()
		shard.AwaitReady()
	}
	play()
}
