package integration

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service"
)

// rankedFiles writes a config whose script keeps apart the players whose ids differ in length.
func rankedFiles(t *testing.T) (path string) {
	t.Helper()
	path = rig.File(t, "muster.yaml", `event_retention: 168h
queues: {ranked: {teams: [1, 1], rating_gap: 10, tick: 10ms, max_wait: 1h, script: rules.lua}}`)
	save(t, filepath.Join(filepath.Dir(path), "rules.lua"), `function match(a, b) return not b or #a.players[1].id == #b.players[1].id end`)
	return path
}

func (w wire) fillRanked() {
	w.Helper()
	w.ask("ranked.set_state", `{"state": "paused"}`, `{"state": "paused"}`)
	for _, id := range []string{"a", "bb", "cc", "ddd"} {
		w.ask("ranked.join", solo(id, 0), queued)
	}
}

// expectRankedDrains shows that a leader without the config has the queue's rules and script.
func (w wire) expectRankedDrains() {
	w.Helper()
	w.await("ranked.stats", "", `{"state": "paused", "waiting": 4}`)
	w.ask("ranked.join", solo("e", 0), refused("closed"))
	w.ask("ranked.set_state", `{"state": "draining"}`, `{"state": "draining"}`)
	w.await("ranked.status", `{"ticket": "bb"}`, `{"state": "matched"}`)
	w.ask("ranked.stats", "", `{"waiting": 2, "expired": 0}`)
	w.expectAWeeksRetention()
}

func (w wire) expectAWeeksRetention() {
	w.Helper()
	if age := streamInfo(w, w.nc, "MM_EVENTS").Config.MaxAge; age != 168*time.Hour {
		w.Errorf("events are kept for %v", age)
	}
}

func TestAStartWithoutTheConfigLosesNothing(t *testing.T) {
	t.Parallel()
	path, address := rankedFiles(t), rig.Address()
	p := rig.Muster(t, "muster", "--listen", address, "--config", path).Start().AwaitReady()
	w := dial(t, address)
	w.fillRanked()
	p.Stop(syscall.SIGKILL)
	rig.Check(t, os.RemoveAll(filepath.Dir(path)))

	p.Args = slices.DeleteFunc(p.Args, func(arg string) bool { return arg == "--config" || arg == path })
	p.Start().AwaitReady()
	w.expectRankedDrains()
	mustContain(t, p.Log(), "queues.ranked is in force, but missing here", "--config")
	p.Stop(syscall.SIGTERM)

	p.Args = append(p.Args, "--config", rankedFiles(t))
	p.Start().AwaitReady()
	w.await("ranked.set_state", `{"state": "open"}`, `{"state": "open", "waiting": 2}`)
}

func TestAStandbyWithoutTheConfigChangesNothing(t *testing.T) {
	t.Parallel()
	_, address := rig.NATS(t, rig.JetStream(t))
	w := dial(t, address)
	leader := rig.Muster(t, "leader", "--server", address, "--config", rankedFiles(t)).Start().AwaitReady()
	w.fillRanked()

	standby := rig.Muster(t, "standby", "--server", address).Start().AwaitReady()
	_, info := standby.Get("/v1/info")
	for _, shown := range []string{info, standby.Log()} {
		mustContain(t, shown, "queues.ranked is in force, but missing here", "event_retention is 24h0m0s here, but 168h0m0s in force")
	}
	if standby.Metric("muster_config_differs") != 1 || leader.Metric("muster_config_differs") != 0 {
		t.Error("muster_config_differs does not tell the standby from the leader")
	}
	if claims := must(service.Queues(t.Context(), w.nc, codec.DefaultPrefix)); len(claims) != 1 {
		t.Errorf("the standby claimed its queues: %v", claims)
	}
	w.expectAWeeksRetention()
	leader.Stop(syscall.SIGKILL)
	w.expectRankedDrains()
}
