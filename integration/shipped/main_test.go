//go:build unix

package shipped

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

// root is the top of the checkout.
var root = rig.Must(filepath.Abs("../.."))

func TestMain(m *testing.M) {
	// These tests mostly wait for other processes, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "6") // the flag exists, and the command line overrides it
	rig.Main(m)
}

func needs(t *testing.T, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			rig.Lacking(t, tool)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	rig.Check(t, err)
	return string(text)
}

func write(t *testing.T, text string, path ...string) {
	t.Helper()
	rig.Check(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o700))
	rig.Check(t, os.WriteFile(filepath.Join(path...), []byte(text), 0o600))
}

// command runs at the top of the checkout, without the developer's own settings for Muster and NATS.
func command(env []string, args ...string) *exec.Cmd {
	c := exec.Command(args[0], args[1:]...)
	c.Dir = root
	c.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "MUSTER_") || strings.HasPrefix(v, "NATS_")
	}), env...)
	c.Env = append(c.Env, "GORACE=atexit_sleep_ms=0", "MUSTER_TIMEOUT="+rig.Patience.String())
	return c
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, env []string, args ...string) string {
	t.Helper()
	c, complaints := command(env, args...), new(bytes.Buffer)
	c.Stderr = complaints
	output, err := c.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", args, err, output, complaints)
	}
	return string(output)
}

func refused(t *testing.T, why string, env []string, args ...string) {
	t.Helper()
	p := start(t, command(env, args...))
	if err := p.wait(); err == nil || !strings.Contains(p.output(), why) {
		t.Fatalf("%q: %v; wanted a failure that says %q", args, err, why)
	}
}
