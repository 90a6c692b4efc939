//go:build unix

package shipped

import (
	"bufio"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/integration/internal/rig"
)

const (
	token        = "a-token-for-tests"
	playerSecret = "a-secret-of-thirty-two-bytes-for-tests"
	hookSecret   = "whsec_dGhlIHNlY3JldCBvZiB0aGVzZSB0ZXN0cw=="
	// routePassword would be read as a size, were it not quoted on its way into a NATS config.
	routePassword = "512kb"
)

// node is one muster serve as a deployment describes it.
type node struct {
	// host is the name by which its peers reach it.
	host string
	args []string
	env  map[string]string
	// files holds the text of each mounted file by its path, and volumes the writable folders.
	files   map[string]string
	volumes []string
	// probes are the HTTP paths that say whether it lives and is ready, and healthcheck a command that does.
	probes, healthcheck []string
}

// running is a node with its addresses moved to loopback, and its paths into a temporary folder.
type running struct {
	*process
	node
	folder, nats, http, routes string
	localArgs, localEnv        []string
}

func launch(t *testing.T, n node, addresses network) *running {
	t.Helper()
	r := &running{
		node: n, folder: t.TempDir(), localArgs: []string{rig.Binary(t)},
		nats: addresses.address(n.host, "4222"), http: "http://" + addresses.address(n.host, "8000"), routes: addresses.address(n.host, "6222"),
	}
	for path, text := range n.files {
		write(t, addresses.localize(text, n.host), r.folder, path)
	}
	for _, path := range n.volumes {
		rig.Check(t, os.MkdirAll(filepath.Join(r.folder, path), 0o700))
	}
	localize := func(value string) string {
		if !filepath.IsAbs(value) {
			return addresses.localize(value, n.host)
		}
		if _, err := os.Stat(r.folder + value); err != nil && n.env["MUSTER_SERVER"] == "" {
			t.Fatalf("%s: nothing is mounted at %s", n.host, value)
		}
		return r.folder + value
	}
	for _, arg := range n.args {
		r.localArgs = append(r.localArgs, localize(arg))
	}
	for name, value := range n.env {
		r.localEnv = append(r.localEnv, name+"="+localize(value))
	}
	r.process = start(t, command(r.localEnv, r.localArgs...))
	return r
}

func (r *running) awaitReady() {
	r.Helper()
	r.await("Muster is ready")
	for _, path := range r.probes {
		rig.Eventually(r.T, path, func() bool {
			status, _ := get(r.T, r.http+path, "")
			return status == http.StatusOK
		})
	}
}

// clientEnv is what a command has inside the node's container.
func (r *running) clientEnv() []string { return append([]string{"NATS_URL=" + r.nats}, r.localEnv...) }

func (r *running) call(args ...string) string {
	r.Helper()
	return run(r.T, r.clientEnv(), append([]string{rig.Binary(r.T)}, args...)...)
}

// exercise does with a deployment what its operator would, and returns its nodes.
func exercise(t *testing.T, nodes ...node) (all []*running) {
	t.Helper()
	addresses := network{}
	for _, n := range nodes {
		all = append(all, launch(t, n, addresses))
	}
	for _, r := range all {
		r.awaitReady()
		r.checkGuards(len(all) > 1)
		if r.healthcheck != nil {
			rig.Eventually(t, "the health check passes", func() bool {
				return command(r.clientEnv(), append([]string{rig.Binary(t)}, r.healthcheck...)...).Run() == nil
			})
		}
	}
	first, last := all[0], all[len(all)-1]
	first.checkReplicas(len(all))

	first.call("join", "duel", "ana", "--rating", "1500")
	first.stop()
	first.process = start(t, command(first.localEnv, first.localArgs...))
	first.awaitReady()
	if output := last.call("join", "duel", "bob", "--rating", "1500", "--wait"); !strings.Contains(output, "ana") {
		t.Fatalf("bob did not meet ana, who joined before a restart:\n%s", output)
	}

	const configPath = "/etc/muster/muster.yaml"
	if _, mounted := first.files[configPath]; mounted {
		write(t, "queues: {added: {teams: [2], rating_gap: 1}}", first.folder, configPath)
		first.await(`config reloaded.*added`)
	}
	return all
}

func (r *running) checkGuards(clustered bool) {
	r.Helper()
	refused(r.T, "refused the login", nil, rig.Binary(r.T), "stats", "--server", r.nats)
	for given, want := range map[string]int{"": http.StatusUnauthorized, r.env["MUSTER_TOKEN"]: http.StatusOK} {
		if status, _ := get(r.T, r.http+"/metrics", given); status != want {
			r.Fatalf("/metrics with the token %q gave %d, not %d", given, status, want)
		}
	}
	if !clustered {
		return
	}
	route, err := net.Dial("tcp", r.routes)
	rig.Check(r.T, err)
	defer route.Close()
	if greeting, err := bufio.NewReader(route).ReadString('\n'); !strings.Contains(greeting, `"auth_required":true`) {
		r.Fatalf("the route port asks for no login: %s %v", greeting, err)
	}
}

// checkPlayers has a game client ask the node's listener about a player who has no ticket.
func (r *running) checkPlayers(secret string) {
	r.Helper()
	needs(r.T, "curl")
	signed := strings.TrimSpace(r.call("token", "cy", "--player-secret", secret))
	reply := run(r.T, nil, "curl", "-sS", "-X", "POST", "-H", "Authorization: Bearer "+signed, r.await(`Players +(\S+)\n`)+"/v1/queues/duel/status")
	if !strings.Contains(reply, "has no ticket") {
		r.Fatalf("the players' listener says %s", reply)
	}
}

func (r *running) checkReplicas(want int) {
	r.Helper()
	nc := rig.Connect(r.T, r.nats, nats.Token(r.env["MUSTER_TOKEN"]))
	js, err := jetstream.New(nc)
	rig.Check(r.T, err)
	var journal jetstream.Stream
	rig.Eventually(r.T, "the journal has a leader", func() bool {
		journal, err = js.Stream(r.Context(), "MM_JOURNAL_main")
		return err == nil
	})
	if replicas := journal.CachedInfo().Config.Replicas; replicas != want {
		r.Fatalf("the journal has %d replicas, not %d", replicas, want)
	}
}

// mount gives the node a copy of a file, or of a folder's files.
func (n *node) mount(t *testing.T, source, target string) {
	t.Helper()
	entries, err := os.ReadDir(source)
	if err != nil {
		n.files[target] = read(t, source)
	}
	for _, entry := range entries {
		n.mount(t, filepath.Join(source, entry.Name()), filepath.Join(target, entry.Name()))
	}
}

// setAll takes NAME=value pairs.
func (n *node) setAll(pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		n.env[name] = value
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
