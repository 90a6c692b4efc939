//go:build unix

package shipped

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const nodeExample = "docs/examples/node/"

func needsNode(t *testing.T) {
	t.Helper()
	needs(t, "node")
	if _, err := os.Stat(filepath.Join(root, nodeExample, "node_modules")); err != nil {
		lacking(t, nodeExample+"node_modules")
	}
}

func TestNodeExample(t *testing.T) {
	t.Parallel()
	needsNode(t)
	for _, format := range []string{"msgpack", "json"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			testNodeExample(t, format)
		})
	}
}

func testNodeExample(t *testing.T, format string) {
	t.Helper()
	config := filepath.Join(t.TempDir(), "muster.yaml")
	write(t, "queues: {duel: {teams: [1, 1], rating_gap: 100, accept_within: 1m}}", config)
	server, natsURL, _ := serve(t, config, "--events", format, "--token", token)
	env := []string{"NATS_URL=" + natsURL, "NATS_TOKEN=" + token}
	node := func(script string, args ...string) *process {
		return start(t, command(env, append([]string{"node", nodeExample + script}, args...)...))
	}

	// The match forms across a restart, and before there is an allocator.
	ana := node("player.js", "duel", "ana", "1500")
	ana.await(`ana: queued, about \d+ s to go`)
	server.stop()
	start(t, command(nil, server.command.Args...)).await("Muster is ready")
	bob := node("player.js", "duel", "bob", "1510.5")
	match := bob.await(`bob: matched in ([\w-]+)`)

	allocator := node("allocator.js", "game-1:7777")
	for _, player := range []*process{ana, bob} {
		player.await("matched in " + match + ", connect to game-1:7777")
		check(t, player.wait())
	}
	allocator.await(match + ": ana vs bob on game-1:7777")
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
