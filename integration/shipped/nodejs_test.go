//go:build unix

package shipped

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

const nodeExample = "docs/examples/node/"

func needsNode(t *testing.T) {
	t.Helper()
	needs(t, "node")
	if _, err := os.Stat(filepath.Join(root, nodeExample, "node_modules")); err != nil {
		rig.Lacking(t, nodeExample+"node_modules")
	}
}

func TestNodeExample(t *testing.T) {
	t.Parallel()
	needsNode(t)
	t.Run("MessagePack events and a token", func(t *testing.T) {
		testNodeExample(t, []string{"MUSTER_TOKEN=" + token}, []string{"NATS_TOKEN=" + token})
	})
	t.Run("JSON events and a backend's permissions", func(t *testing.T) {
		testNodeExample(t,
			[]string{"MUSTER_EVENTS=json", "MUSTER_NATS_CONFIG=deploy/examples/nats-backends.conf", "BACKEND_PASSWORD=one", "STANDBY_PASSWORD=two"},
			[]string{"NATS_USER=backend", "NATS_PASSWORD=one", "MUSTER_INBOX_PREFIX=_INBOX_backend"})
	})
}

func testNodeExample(t *testing.T, serverEnv, env []string) {
	t.Helper()
	t.Parallel()
	config := rig.File(t, "muster.yaml", "queues: {duel: {teams: [1, 1], rating_gap: 100, accept_within: 1m}}")
	server, natsURL, _ := serve(t, config, serverEnv)
	env = append(env, "NATS_URL="+natsURL)
	node := func(script string, args ...string) *process {
		return start(t, command(env, append([]string{"node", nodeExample + script}, args...)...))
	}

	// The match forms across a restart, and before there is an allocator.
	ana := node("player.js", "duel", "ana", "1500")
	ana.await(`ana: queued, about \d+ s to go`)
	server.stop()
	start(t, command(serverEnv, server.command.Args...)).await("Muster is ready")
	bob := node("player.js", "duel", "bob", "1510.5")
	match := bob.await(`bob: matched in ([\w-]+)`)

	allocator := node("allocator.js", "game-1:7777")
	for _, player := range []*process{ana, bob} {
		player.await("matched in " + match + ", connect to game-1:7777")
		rig.Check(t, player.wait())
	}
	allocator.await(match + ": (?:ana vs bob|bob vs ana) on game-1:7777")
	allocator.stop()

	// The next allocator goes on where that one stopped.
	node("player.js", "duel", "ana", "1500")
	node("player.js", "duel", "bob", "1500")
	if allocator = node("allocator.js", "game-2:7777"); allocator.await(`([\w-]+): `) == match {
		t.Error("an acknowledged match came again")
	}
	refused(t, "not_found: there is no queue", env, "node", nodeExample+"player.js", "dual", "cy", "1500")
}

func TestNodeLockFileNamesNoRegistry(t *testing.T) {
	if lock := read(t, root, nodeExample, "package-lock.json"); strings.Contains(lock, `"resolved"`) {
		t.Errorf("it would tie everyone to one registry: %s", regexp.MustCompile(`"resolved".*`).FindString(lock))
	}
}
