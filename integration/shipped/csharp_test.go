//go:build unix

package shipped

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

func TestCSharpClientAndWebhookAllocator(t *testing.T) {
	t.Parallel()
	needs(t, "mcs", "mono", "node")
	program, hook, players := filepath.Join(t.TempDir(), "player.exe"), freeAddress(), freeAddress()
	run(t, nil, "mcs", "-warnaserror", "-r:System.Net.Http", "-r:System.Runtime.Serialization", "-out:"+program,
		"docs/examples/csharp/MusterClient.cs", "docs/examples/csharp/Program.cs")

	env := []string{"HOOK_SECRET=" + hookSecret, "MUSTER_PLAYER_SECRET=" + playerSecret, "MUSTER_PLAYER_HTTP=" + players}
	server, _, _ := serve(t, rig.File(t, "muster.yaml", fmt.Sprintf(`
queues: {duel: {teams: [1, 1], rating_gap: 100, latency_ms: 50, accept_within: 1m}}
webhooks: {allocator: {url: "http://%s", events: [match.formed], secret_env: HOOK_SECRET}}`, hook)), env)
	player := func(id string, answers io.Reader, tokenFlags ...string) *process {
		token := run(t, env, append([]string{rig.Binary(t), "token", id, "--rating", "1500"}, tokenFlags...)...)
		c := command([]string{"MUSTER_PLAYER_TOKEN=" + strings.TrimSpace(token)}, "mono", program, "http://"+players, "duel")
		c.Stdin = answers
		return start(t, c)
	}
	allocator := start(t, command(env, "node", "docs/examples/webhook/allocator.mjs", hook, "game-1:7777"))
	expired := player("di", nil, "--ttl=-1s")

	// ana waits through a restart, and through a match that cy declines.
	ana := player("ana", nil)
	ana.await(`queued, \d+ to [1-9]\d* s to go`)
	expired.await("unauthorized: .*expired")
	server.stop()
	start(t, command(env, server.command.Args...)).await("Muster is ready")
	player("cy", strings.NewReader("n\n")).await("left: declined")
	for _, p := range []*process{player("steam:7656", nil), ana} {
		p.await("connect to game-1:7777")
		rig.Check(t, p.wait())
	}

	allocator.await(": game-1:7777")
	forged, err := http.Post("http://"+hook, "application/json", strings.NewReader(`{"event": "match.formed", "match": "m"}`))
	rig.Check(t, err)
	defer forged.Body.Close()
	if forged.StatusCode != http.StatusUnauthorized {
		t.Errorf("the allocator answered an unsigned event with %d", forged.StatusCode)
	}
}
