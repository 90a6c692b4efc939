package integration

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

func onlyInLongRuns(t *testing.T) {
	t.Helper()
	if *faultCount == 0 {
		t.Skip("it waits for several elections, so it runs only with -faults")
	}
}

// playedCluster has had its pairs meet, and one more ticket join.
func playedCluster(t *testing.T) (*rig.Shard, wire) {
	t.Helper()
	onlyInLongRuns(t)
	shard := rig.Cluster(t, damageConfig, "MUSTER_EVENTS=json")
	w := wire{t, rig.Connect(t, shard.URL), codec.JSON}
	w.joinPairs()
	w.storedEvents(pairs)
	w.ask("duel.join", solo("late", 9000), queued)
	return shard, w
}

func TestOneWholeNodeWinsOverTwoDamagedOnes(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			shard, w := playedCluster(t)
			for _, p := range shard.Musters {
				p.Stop(signal)
			}
			for i, kind := range []string{"flipped", "deleted"} { // these two make a majority before the third is back
				p := shard.Musters[i]
				rig.Damages[kind](t, lastBlock(p.DataDir(), journalName))
				p.Start()
			}
			streamInfo(t, w.nc, "MM_REGISTRY")
			shard.Musters[2].Start()
			shard.AwaitReady()
			w.await("duel.stats", "", fmt.Sprintf(`{"waiting": 2, "matches": %d}`, pairs))
			w.meetNobodyTwice()
		})
	}
}

func TestAClusterThatHasLostItsJournalWaitsForTheDecision(t *testing.T) {
	t.Parallel()
	shard, w := playedCluster(t)
	for _, p := range shard.Musters {
		p.Stop(syscall.SIGTERM)
	}
	for _, p := range shard.Musters {
		rig.Damages["halved"](t, lastBlock(p.DataDir(), journalName))
		p.Start()
	}
	streamInfo(t, w.nc, "MM_REGISTRY")
	rig.Eventually(t, "it names the first step", func() bool { return strings.Contains(shard.Musters[0].Log(), "nats stream rm") })
	rig.Check(t, must(jetstream.New(w.nc, jetstream.WithDefaultTimeout(rig.Patience))).DeleteStream(t.Context(), journalName))
	for _, p := range shard.Musters {
		rig.Eventually(t, p.Name+" names the way on", func() bool { return strings.Contains(p.Log(), wayOn) })
		if p.Ready() {
			t.Errorf("%s is ready", p.Name)
		}
	}
	first := shard.Musters[0]
	first.Stop(syscall.SIGTERM)
	first.Args = append(first.Args, "--recover", "1")
	first.Start()
	shard.AwaitReady()
	w.await("duel.status", `{"ticket": "b19"}`, `{"state": "matched"}`)
	w.meetNobodyTwice()
}
