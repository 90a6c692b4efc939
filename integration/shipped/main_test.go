//go:build unix

package shipped

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const patience = 90 * time.Second

// root is the top of the checkout, and binary is muster built from it.
var root, binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	folder, err := os.MkdirTemp("", "muster-shipped-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if root, err = filepath.Abs("../.."); err != nil {
		return err
	}
	binary = filepath.Join(folder, "muster")
	if output, err := exec.Command("go", "build", "-C", root, "-ldflags=-s -w", "-o", binary, "./cmd/muster").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	m.Run()
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("MUSTER_REQUIRE_TOOLS") == "1" {
		t.Fatalf("MUSTER_REQUIRE_TOOLS is set, but there is no %s", what)
	}
	t.Skipf("there is no %s; `source .ci/tools` installs it", what)
}

func needs(t *testing.T, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			lacking(t, tool)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(text)
}

func write(t *testing.T, text string, path ...string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o700))
	check(t, os.WriteFile(filepath.Join(path...), []byte(text), 0o600))
}

// command runs at the top of the checkout, without the developer's own settings for Muster and NATS.
func command(env []string, args ...string) *exec.Cmd {
	c := exec.Command(args[0], args[1:]...)
	c.Dir = root
	c.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "MUSTER_") || strings.HasPrefix(v, "NATS_")
	}), env...)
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

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}
