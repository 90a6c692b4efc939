package integration

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
)

// guest prepares a muster on an existing NATS system.
func guest(t *testing.T, address, yaml string) *node {
	t.Helper()
	args := []string{"--config", rig.File(t, "muster.yaml", yaml), "--server", address, "--events", "json"}
	return &node{rig.Muster(t, "muster", args...), wire{T: t, format: codec.JSON}, address}
}

// account is a NATS config whose clients are in an account with JetStream limits.
func account(limits string) string {
	return "accounts {A {users: [{user: a, password: a}], jetstream {" + limits + "}}}\nno_auth_user: a\n"
}

// joinAtOnce has so many pairs join in one request, so that their events are sent in one batch.
func (w wire) joinAtOnce(pairs int) {
	var joins []string
	for i := range 2 * pairs {
		joins = append(joins, `{"join": `+solo(fmt.Sprint("p", i), 0)+`}`)
	}
	w.ask("duel.batch", `{"requests": [`+strings.Join(joins, ", ")+`]}`, `{"error": null}`)
}

func TestItStartsInAnAccountThatRequiresMaxBytes(t *testing.T) {
	t.Parallel()
	for _, limits := range []string{"max_bytes_required: true", "max_bytes_required: true, max_file: 2GB, disk_max_stream_bytes: 1GB"} {
		_, address := rig.NATS(t, fmt.Sprintf("jetstream {store_dir: %q, max_file_store: 3GB}\n", t.TempDir())+account(limits))
		n := guest(t, address, damageConfig).serve()
		n.joinAtOnce(10)
		n.storedEvents(10)
	}
}

func TestItStartsOnALeafNode(t *testing.T) {
	t.Parallel()
	port := rig.Address()
	_, hubAddress := rig.NATS(t, fmt.Sprintf("jetstream {store_dir: %q, domain: hub}\nleafnodes {listen: %s}", t.TempDir(), port))
	remote := fmt.Sprintf("leafnodes {reconnect: 1, remotes: [{url: %q}]}\n", "nats://"+port)
	rig.Connect(t, hubAddress)
	t.Run("with its own JetStream", func(t *testing.T) {
		_, address := rig.NATS(t, fmt.Sprintf("server_name: leaf\njetstream {store_dir: %q, domain: leaf}\n", t.TempDir())+remote)
		n := guest(t, address, damageConfig).serve()
		n.joinAtOnce(10)
		n.storedEvents(10)
	})
	t.Run("with the hub's", func(t *testing.T) {
		_, address := rig.NATS(t, remote)
		n := guest(t, address, damageConfig)
		mustContain(t, n.refuses(), "--js-domain")
		n.serve("--js-domain", "hub").joinAtOnce(10)
		wire{t, rig.Connect(t, hubAddress), codec.JSON}.storedEvents(10)
	})
}

// posingAs is a proxy to a NATS server that gives another version in its greeting.
func posingAs(t *testing.T, version, target string) string {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	versionField := regexp.MustCompile(`^(INFO .*"version":")[^"]*`)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far := must(net.Dial("tcp", target))
			go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
			go func() {
				for lines := bufio.NewReader(far); ; {
					line, err := lines.ReadBytes('\n')
					if _, failure := near.Write(versionField.ReplaceAll(line, []byte("${1}"+version))); err != nil || failure != nil {
						return
					}
				}
			}()
		}
	}()
	return listener.Addr().String()
}

func TestAnOldNATSServerIsRefusedOrWarnedOf(t *testing.T) {
	t.Parallel()
	_, address := rig.NATS(t, rig.JetStream(t))
	rig.Connect(t, address)
	mustContain(t, guest(t, posingAs(t, "2.12.0", address), damageConfig).refuses(), "2.12.0 is too old", "2.12.1")
	mustContain(t, guest(t, posingAs(t, "2.12.1", address), damageConfig).serve().Log(), "level=WARN", "before 2.15")
}

func TestAFailedBatchIsLoggedAndCounted(t *testing.T) {
	t.Parallel()
	_, address := rig.NATS(t, fmt.Sprintf("jetstream {store_dir: %q, limits {batch {max_msgs: 5}}}", t.TempDir()))
	n := guest(t, address, damageConfig).serve()
	n.joinAtOnce(10)
	n.storedEvents(10)
	mustContain(t, n.Log(), "did not store a batch of events")
	if failures := n.Metric("muster_event_batch_failures_total"); failures != 1 {
		t.Errorf("%v failures are counted", failures)
	}
}

func TestAUsersStreamOnTheMatchSubjectsGetsEveryMatch(t *testing.T) {
	t.Parallel()
	n := newNode(t, t.TempDir()).serve()
	must(must(jetstream.New(n.nc)).CreateStream(t.Context(), jetstream.StreamConfig{Name: "MATCHES", Subjects: []string{"mm.match.formed.*"}}))
	n.joinAtOnce(20)
	rig.Eventually(t, "it has every match", func() bool { return streamInfo(t, n.nc, "MATCHES").State.Msgs == 20 })
	rig.Eventually(t, "the log gives advice", func() bool { return strings.Contains(n.Log(), "source from MM_EVENTS") })
}

func TestAStoreLimitRefusesJoinsWhileAllElseStillWorks(t *testing.T) {
	t.Parallel()
	const yaml = "event_max_bytes: 1MiB\n" + damageConfig
	embedding := func(natsConfig string) func(*testing.T) *node {
		return func(t *testing.T) *node {
			t.Helper()
			p, address := rig.Embedding(t, "muster", yaml, "--events", "json", "--nats-config", rig.File(t, "nats.conf", natsConfig))
			return &node{p, wire{T: t, format: codec.JSON}, address}
		}
	}
	inAccount := func(limits string) func(*testing.T) *node {
		return func(t *testing.T) *node {
			t.Helper()
			_, address := rig.NATS(t, rig.JetStream(t)+account(limits))
			return guest(t, address, yaml)
		}
	}
	for setting, prepare := range map[string]func(*testing.T) *node{
		"max_file_store":               embedding("jetstream {max_file_store: 6MB}"),
		"max_file of the NATS account": inAccount("max_file: 6MB"),
		"max_bytes of the stream":      inAccount("max_bytes_required: true, disk_max_stream_bytes: 4MB"),
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			n, joined := prepare(t).serve(), 0
			join := func() object { return n.ask("duel.join", largeJoin(joined+1), `{}`) }
			reply := join()
			for ; reply["error"] == nil; reply = join() {
				joined++
			}
			mustContain(t, fmt.Sprint(reply["error"]), "busy", "nearly full", setting)

			n.Stop(syscall.SIGKILL)
			n.Start()
			n.await("duel.stats", "", fmt.Sprintf(`{"waiting": %d}`, joined))
			for i := range joined {
				n.ask("duel.leave", fmt.Sprintf(`{"ticket": "t%d"}`, i+1), `{"state": "left"}`)
			}
			n.storedEvents(joined)
		})
	}
}

// NATS does not tell a client of the server's own limit, so there is no warning: the first sign is a write that fails.
func TestAFullExistingNATSServerIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	_, address := rig.NATS(t, fmt.Sprintf("jetstream {store_dir: %q, max_file_store: 4MB}", t.TempDir()))
	n, joined := guest(t, address, "event_max_bytes: 1MiB\n"+damageConfig).serve(), 0
	js := must(jetstream.New(n.nc))
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OTHER", Subjects: []string{"other"}}))
	for range 3 {
		must(js.Publish(t.Context(), "other", make([]byte, 1_000_000)))
	}
	join := func() object { return n.ask("duel.join", largeJoin(joined+1), `{}`) }
	reply := join()
	for ; reply["error"] == nil; reply = join() {
		joined++
	}
	mustContain(t, fmt.Sprint(reply["error"]), "busy", "max_file_store")

	n.Stop(syscall.SIGKILL)
	before := len(n.Log())
	n.Start()
	rig.Eventually(t, "the restart names the setting", func() bool { return strings.Contains(n.Log()[before:], "max_file_store") })
	rig.Check(t, js.DeleteStream(t.Context(), "OTHER"))
	n.await("duel.stats", "", fmt.Sprintf(`{"waiting": %d}`, joined))
	n.ask("duel.leave", `{"ticket": "t1"}`, `{"state": "left"}`)
}
