// Package rig owns the machinery of tests on real processes: the muster binary, plain NATS
// servers, ports, and links that can be cut. Everything listens on loopback.
package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Patience bounds every wait. It is long because a test must pass on a starved machine.
const Patience = 90 * time.Second

// natsConfigVariable turns the test binary into a plain NATS server.
const natsConfigVariable = "RIG_NATS_CONFIG"

var binaryDir string

// Main runs the tests of a package that starts processes. Call it from TestMain.
func Main(m *testing.M) {
	if config := os.Getenv(natsConfigVariable); config != "" {
		srv := Must(server.NewServer(Must(server.ProcessConfigFile(config))))
		srv.ConfigureLogger()
		srv.Start()
		srv.WaitForShutdown()
		return
	}
	binaryDir = Must(os.MkdirTemp("", "muster-binary-"))
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// Binary returns the path of muster, built once, and with the race detector if the tests have it.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	Check(tb, err)
	return path
}

// HasRaceDetector reports whether the tests, and so the binary, are built with it.
func HasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "muster")
	command := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", fmt.Sprint("-race=", HasRaceDetector()), "-o", path, "github.com/muster/muster/cmd/muster")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return path, nil
})

// Lacking skips a test for want of a tool, or fails it if MUSTER_REQUIRE_TOOLS is 1.
func Lacking(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("MUSTER_REQUIRE_TOOLS") == "1" {
		tb.Fatalf("MUSTER_REQUIRE_TOOLS is set, but there is no %s", what)
	}
	tb.Skipf("there is no %s; `source .ci/tools` installs it", what)
}

// Must is for calls that fail only if the test itself is wrong.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check ends the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Eventually waits for something that happens in the background.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

// The system gives out no port of this range by itself, so none is taken while its process restarts.
const firstPort, portCount = 20_000, 10_000

var (
	portOffset = rand.Int32N(portCount)
	portsUsed  atomic.Int32
)

// Address returns a free loopback address.
func Address() string { return AddressFrom(firstPort) }

// AddressFrom is for another package of tests, which runs at the same time and so needs a range of its own.
func AddressFrom(firstPort int32) string {
	for {
		address := fmt.Sprint("127.0.0.1:", firstPort+(portOffset+portsUsed.Add(1))%portCount)
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close() // it was only a look
			return address
		}
	}
}

// File writes a file in a new temporary folder and returns its path.
func File(tb testing.TB, name, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	Check(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Connect waits for a server, and returns a connection that notices a dead link and reconnects for ever.
func Connect(tb testing.TB, url string, options ...nats.Option) *nats.Conn {
	tb.Helper()
	nc, err := nats.Connect(url, append([]nats.Option{
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.ReconnectWait(20 * time.Millisecond), nats.ReconnectJitter(0, 0),
		nats.PingInterval(2 * time.Second), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, options...)...)
	Check(tb, err)
	tb.Cleanup(nc.Close)
	Eventually(tb, "NATS takes a connection", nc.IsConnected)
	return nc
}
