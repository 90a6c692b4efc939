package integration

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service"
)

func awaitRed(t *testing.T, p *rig.Process) (reason string) {
	t.Helper()
	rig.Eventually(t, "/readyz is red", func() bool {
		var status int
		status, reason = p.Get("/readyz")
		return status == http.StatusServiceUnavailable
	})
	if status, _ := p.Get("/healthz"); status != http.StatusOK {
		t.Errorf("/healthz gives %d, which would get the process restarted", status)
	}
	return reason
}

func TestALostConnectionTurnsReadyzRedUntilItIsBack(t *testing.T) {
	t.Parallel()
	_, address := rig.NATS(t, rig.JetStream(t))
	w, link := dial(t, address), rig.NewLink(t, address)
	p := rig.Muster(t, "muster", "--config", rig.File(t, "muster.yaml", duelConfig), "--server", link.Address).Start().AwaitReady()
	w.ask("duel.join", solo("a", 0), queued)
	for _, outage := range []rig.LinkState{rig.Cut, rig.Stalled} {
		link.Set(outage)
		awaitRed(t, p)
		if status, _ := p.Get("/servingz"); status == http.StatusOK {
			t.Error("/servingz is green")
		}
		link.Set(rig.Up)
		p.AwaitReady()
		w.await("duel.status", `{"ticket": "a"}`, queued)
	}
}

// brittleDialer's first large write finds the connection broken.
type brittleDialer struct{ broken atomic.Bool }

type brittleConn struct {
	net.Conn
	*brittleDialer
}

func (d *brittleDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return brittleConn{conn, d}, err
}

func (c brittleConn) Write(data []byte) (int, error) {
	if len(data) > codec.MaxBodyBytes/2 && !c.broken.Swap(true) {
		_ = c.Close() // the write reports it
	}
	return c.Conn.Write(data)
}

func TestTheClientResendsARequestThatFoundItsConnectionBroken(t *testing.T) {
	t.Parallel()
	l, dialer := servedLab(t, codec.JSON, duelConfig), new(brittleDialer)
	c := patientClient(t, rig.Connect(t, l.server.URL(), nats.SetCustomDialer(dialer)))
	large := codec.Join{Players: []codec.Player{{ID: "a", Rating: new(0.0)}}, Avoid: slices.Repeat([]string{strings.Repeat("x", 100)}, 500)}
	if _, err := c.Join(t.Context(), "duel", large); err != nil || !dialer.broken.Load() {
		t.Errorf("got %v; the connection broke: %v", err, dialer.broken.Load())
	}
}

// smallDisk returns a folder on a file system of its own, and a function that leaves it only so many bytes.
func smallDisk(t *testing.T) (dir string, leave func(free int64)) {
	t.Helper()
	dir = t.TempDir()
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", dir).CombinedOutput(); err != nil {
		t.Skipf("it needs the right to mount a tmpfs: %s", strings.Join(strings.Fields(string(output)), " "))
	}
	t.Cleanup(func() { rig.Check(t, exec.Command("umount", dir).Run()) })
	return dir, func(free int64) {
		filler := must(os.Create(filepath.Join(dir, "filler")))
		defer filler.Close()
		size, _ := filler.Write(make([]byte, 32<<20)) // it is meant to run out of space
		rig.Check(t, filler.Truncate(max(0, max(int64(size), must(filler.Stat()).Size())-free)))
	}
}

func TestAFullDiskRefusesWorkUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	dir, leave := smallDisk(t)
	p, address := rig.Embedding(t, "muster", duelConfig, "--data", dir)
	p.Start().AwaitReady()
	w := dial(t, address)
	w.ask("duel.join", solo("stays", 0), queued)
	w.ask("duel.join", solo("goes", 1000), queued)

	leave(2 << 20)
	mustContain(t, awaitRed(t, p), "disk")
	if status, reason := p.Get("/servingz"); status != http.StatusOK {
		t.Errorf("/servingz says %s, which would cut off leaves and consumers", reason)
	}
	w.ask("duel.join", solo("new", 0), refused("busy"))
	w.ask("duel.leave", `{"ticket": "goes"}`, `{"state": "left"}`)

	leave(0)
	var acknowledged []string
	rig.Eventually(t, "a write fails", func() bool {
		ticket := fmt.Sprintf("%064d", len(acknowledged))
		msg, err := w.nc.Request("mm.queue.duel.leave", fmt.Appendf(nil, `{"ticket": %q}`, ticket), time.Second)
		if err == nil && w.decode(msg)["state"] == "left" {
			acknowledged = append(acknowledged, ticket)
			return false
		}
		return true
	})
	awaitRed(t, p)

	leave(32 << 20)
	p.AwaitReady()
	for _, ticket := range append(acknowledged, "goes") {
		w.await("duel.status", fmt.Sprintf(`{"ticket": %q}`, ticket), `{"state": "left"}`)
	}
	formed := w.subscribe("mm.match.formed.duel")
	w.await("duel.join", solo("new", 0), `{"state": "*"}`)
	wire{t, w.nc, codec.MessagePack}.hear(formed, `{"queue": "duel"}`)
	w.ask("duel.status", `{"ticket": "stays"}`, `{"state": "matched"}`)
}

// slowDisk holds up every commit, just before its replies, until it is released.
type slowDisk struct {
	*io.PipeWriter
	reader *io.PipeReader
}

func newSlowDisk(t *testing.T) slowDisk {
	t.Helper()
	reader, writer := io.Pipe()
	t.Cleanup(func() { _ = reader.Close() })
	return slowDisk{writer, reader}
}

// awaitCommit returns once one is being held up.
func (d slowDisk) awaitCommit() { must(d.reader.Read(make([]byte, 1))) }

func (d slowDisk) release() { go func() { _, _ = io.Copy(io.Discard, d.reader) }() }

func TestOverloadRefusesJoinsAtOnceAndLetsLeavesIn(t *testing.T) {
	t.Parallel()
	const pending, flood = 100, 5000
	l := newLab(t, codec.JSON)
	options := l.options(fmt.Sprintf("max_pending: %d\n%s", pending, duelConfig))
	disk := newSlowDisk(t)
	options.Record = disk
	l.serve(l.server.URL(), options)
	defer disk.release()
	rig.Check(t, l.nc.PublishRequest("mm.queue.duel.join", "unheard", []byte(solo("first", 0))))
	disk.awaitCommit()

	replies := l.subscribe("replies")
	for i := range flood {
		rig.Check(t, l.nc.PublishRequest("mm.queue.duel.join", "replies", []byte(solo(fmt.Sprint(i), 0))))
	}
	rig.Check(t, l.nc.PublishRequest("mm.queue.duel.leave", "replies", []byte(`{"ticket": "first"}`)))
	for range flood - pending { // all before the journal has moved
		l.match(l.decode(must(replies.NextMsg(rig.Patience))), refused("busy"))
	}
	disk.release()
	states := map[any]int{}
	for range pending + 1 {
		states[l.decode(must(replies.NextMsg(rig.Patience)))["state"]]++
	}
	l.ask("duel.stats", "", fmt.Sprintf(`{"waiting": %d, "left": 1}`, states["queued"]))
}

func TestAStandbyReplacesALeaderThatAnswersPingsButHangs(t *testing.T) {
	t.Parallel()
	l := newLab(t, codec.JSON)
	options := l.options(duelConfig)
	disk := newSlowDisk(t)
	options.Record = disk
	l.serve(l.server.URL(), options)
	defer disk.release()
	l.serve(l.server.URL(), l.options(duelConfig))
	rig.Check(t, l.nc.PublishRequest("mm.queue.duel.join", "unheard", []byte(solo("a", 0))))
	disk.awaitCommit()
	l.await("duel.status", `{"ticket": "a"}`, queued)
}

func TestALeaderThatRefusesJoinsHandsOverToAStandbyThatWouldNot(t *testing.T) {
	t.Parallel()
	l := newLab(t, codec.JSON)
	full := l.options(duelConfig)
	full.Admit = func() error { return errors.New("the disk is full") }
	first, second := l.serve(l.server.URL(), full), l.serve(l.server.URL(), full)
	l.ask("duel.join", solo("a", 0), refused("busy"))
	if first.Info().Role != service.Leader || second.Ready() == nil {
		t.Errorf("with both disks full, the first is %s and the second says %v", first.Info().Role, second.Ready())
	}
	l.serve(l.server.URL(), l.options(duelConfig))
	l.await("duel.join", solo("a", 0), queued)
}

func TestDeletedStreamsComeBack(t *testing.T) {
	t.Parallel()
	l := servedLab(t, codec.JSON, duelConfig)
	js, left := must(jetstream.New(l.nc)), l.subscribe("mm.ticket.left.duel")
	rig.Check(t, js.DeleteStream(t.Context(), "MM_EVENTS"))
	l.ask("duel.leave", `{"ticket": "a"}`, `{"state": "left"}`)
	l.hear(left, `{"ticket": "a"}`)

	rig.Check(t, js.DeleteStream(t.Context(), "MM_REGISTRY"))
	rig.Eventually(t, "the queue is claimed again", func() bool {
		claims, _ := service.Queues(t.Context(), l.nc, codec.DefaultPrefix)
		return claims["duel"] == "main"
	})
}
