package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

func dial(t *testing.T, url string) wire {
	t.Helper()
	return wire{t, rig.Connect(t, url), codec.JSON}
}

// save replaces a file in one step, as an editor does.
func save(tb testing.TB, path, text string) {
	tb.Helper()
	rig.Check(tb, os.WriteFile(path+".new", []byte(text), 0o600))
	rig.Check(tb, os.Rename(path+".new", path))
}

func awaitLog(t *testing.T, p *rig.Process, text string) {
	t.Helper()
	rig.Eventually(t, p.Name+" logs "+text, func() bool { return strings.Contains(p.Log(), text) })
}

func TestConfigAndScriptsReloadWhileTicketsWait(t *testing.T) {
	t.Parallel()
	const rules = "queues: {duel: {teams: [1, 1], rating_gap: %d, tick: 10ms, max_wait: 1h, script: rules.lua}}"
	yaml, address := rig.File(t, "muster.yaml", fmt.Sprintf(rules, 10)), rig.Address()
	script := filepath.Join(filepath.Dir(yaml), "rules.lua")
	save(t, script, "function match() return true end")
	p := rig.Muster(t, "muster", "--config", yaml, "--listen", address).Start().AwaitReady()
	w := dial(t, address)
	w.ask("duel.join", solo("a", 0), queued)
	w.ask("duel.join", solo("b", 500), queued)

	save(t, yaml, "queues: {duel: {teams: [1, 1], rating_gap: 1000, max_wait: 180}}")
	awaitLog(t, p, "muster.yaml:1: queues.duel.max_wait")
	w.ask("duel.stats", "", `{"waiting": 2}`)
	save(t, yaml, fmt.Sprintf(rules, 1000))
	w.await("duel.status", `{"ticket": "a"}`, `{"state": "matched"}`)

	save(t, script, `function match(a, b, relation) return relation ~= "opponents" end`)
	rig.Eventually(t, "the script is in force", func() bool { return p.Metric(`muster_config_reloads_total{result="ok"}`) == 2 })
	w.ask("duel.join", solo("c", 0), queued)
	w.ask("duel.join", solo("d", 0), queued)
	save(t, script, "function match( return true end")
	awaitLog(t, p, "rules.lua:1")
	w.ask("duel.stats", "", `{"waiting": 2}`)
	save(t, script, "function match() return true end")
	w.await("duel.stats", "", `{"joined": 4, "matched": 4}`)
}

func TestShardsShareASystemAndAQueueMoves(t *testing.T) {
	t.Parallel()
	config := func(queues ...string) string {
		return "queues: {" + strings.Join(queues, ": {teams: [2], rating_gap: 1}, ") + ": {teams: [2], rating_gap: 1}}"
	}
	east, address := rig.Embedding(t, "east", config("duel", "chess"), "--shard", "east")
	east.Start().AwaitReady()
	yaml := rig.File(t, "west.yaml", config("royale", "chess"))
	west := rig.Muster(t, "west", "--config", yaml, "--shard", "west", "--server", address).Start()
	if west.Wait() == 0 {
		t.Error("two shards took one queue")
	}
	mustContain(t, west.Log(), "shard east has queue chess", "muster move chess west")

	save(t, yaml, config("royale"))
	west.Start().AwaitReady()
	w := dial(t, address)
	ended := wire{t, w.nc, codec.MessagePack}
	expired := ended.subscribe("mm.ticket.expired.*")
	w.ask("chess.join", solo("ana", 0), queued)
	w.await("royale.join", solo("ana", 0), queued) // one ticket a player holds within a shard

	move := func(flags ...string) string {
		output, _ := exec.Command(rig.Binary(t), append([]string{"move", "chess", "west", "--server", address}, flags...)...).CombinedOutput()
		return string(output)
	}
	mustContain(t, move(), "live tickets", "--force")
	mustContain(t, move("--force"), "west")
	ended.hear(expired, `{"queue": "chess", "ticket": "ana", "reason": "config_changed"}`)
	save(t, yaml, config("royale", "chess"))
	w.await("chess.join", solo("bo", 0), queued)
	w.ask("royale.status", `{"player": "bo"}`, `{"queue": "chess"}`)
	w.ask("duel.status", `{"player": "bo"}`, refused("not_found"))
}

func TestARollingRestartLosesNoCall(t *testing.T) {
	t.Parallel()
	shard := rig.Standbys(t, duelConfig)
	c, done := patientClient(t, rig.Connect(t, shard.URL)), make(chan struct{})
	var joining sync.WaitGroup
	var joins int64
	joining.Go(func() {
		for ; ; joins++ {
			select {
			case <-done:
				return
			default:
			}
			if _, err := c.Join(t.Context(), "duel", codec.Join{Players: []codec.Player{{ID: fmt.Sprint(joins), Rating: new(0.0)}}}); err != nil {
				t.Error(err)
				return
			}
		}
	})
	stop := sync.OnceFunc(func() { close(done); joining.Wait() })
	defer stop()
	for _, p := range append([]*rig.Process{shard.Leader()}, shard.Musters...) {
		if code := p.Stop(syscall.SIGTERM); code != 0 {
			t.Errorf("%s exited with code %d", p.Name, code)
		}
		p.Start().AwaitReady()
	}
	stop()
	dial(t, shard.URL).await("duel.stats", "", fmt.Sprintf(`{"joined": %d, "matches": %d}`, joins, joins/2))
}
