package embedded

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

// writer stores messages through the server's own connection.
type writer struct {
	*testing.T
	js    jetstream.JetStream
	acked uint64
}

func startWriter(t *testing.T, dir string, measure func(string) (space, error)) (*Server, *writer) {
	t.Helper()
	srv, err := start(Options{Listen: "127.0.0.1:0", DataDir: dir, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}, measure)
	check(t, err)
	t.Cleanup(srv.Close)
	nc, err := srv.Connect()
	check(t, err)
	t.Cleanup(nc.Close)
	js, err := jetstream.New(nc)
	check(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "JOURNAL"})
	check(t, err)
	return srv, &writer{T: t, js: js}
}

// store fails the test if an acknowledged message has been lost.
func (w *writer) store(size int) bool {
	ctx, cancel := context.WithTimeout(w.Context(), time.Second)
	defer cancel()
	ack, err := w.js.Publish(ctx, "JOURNAL", make([]byte, size))
	if err != nil {
		return false
	}
	if ack.Sequence <= w.acked {
		w.Fatalf("message %d was acknowledged, but the next is %d", w.acked, ack.Sequence)
	}
	w.acked = ack.Sequence
	return true
}

func TestAdmitKeepsRoomForASnapshotAndJetStreamComesBack(t *testing.T) {
	t.Parallel()
	var free atomic.Uint64
	free.Store(marginBytes + mebibyte)
	measure := func(string) (space, error) { return space{free: free.Load(), total: 1 << 40}, nil }
	srv, w := startWriter(t, t.TempDir(), measure)
	check(t, srv.Admit())
	eventually(t, "a write", func() bool { return w.store(mebibyte * 3 / 4) })
	eventually(t, "a refusal", func() bool { return srv.Admit() != nil })

	free.Store(0)
	if _, err := start(Options{Listen: "127.0.0.1:0", DataDir: t.TempDir()}, measure); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Errorf("starting on a full disk: %v", err)
	}
	// This is what a clustered server does on a full disk.
	check(t, srv.current.Load().ShutdownJetStream())
	free.Store(1 << 30)
	eventually(t, "a write", func() bool { return w.store(1) })
	eventually(t, "admission", func() bool { return srv.Admit() == nil })
}

func TestARealFullDisk(t *testing.T) {
	disk := os.Getenv("SMALL_DISK")
	if disk == "" {
		t.Skip("set SMALL_DISK to a folder on a file system of a few dozen MiB, such as a tmpfs, which this test fills")
	}
	dir := filepath.Join(disk, t.Name())
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	srv, w := startWriter(t, dir, diskSpace)
	eventually(t, "a write", func() bool { return w.store(1) })
	room, err := diskSpace(dir)
	check(t, err)
	if room.free > 256*mebibyte {
		t.Fatalf("%s is not small", disk)
	}
	filler := filepath.Join(dir, "filler")
	_ = os.WriteFile(filler, bytes.Repeat([]byte{1}, int(room.free)), 0o600) // may run out of space, as wanted
	eventually(t, "a failed write", func() bool { return !w.store(1 << 16) })
	eventually(t, "a refusal", func() bool { return srv.Admit() != nil })
	check(t, os.Remove(filler))
	eventually(t, "a write", func() bool { return w.store(1) })
	eventually(t, "admission", func() bool { return srv.Admit() == nil })
}
