package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	// asMuster makes the test binary run as the command, which saves building it.
	asMuster = "RUN_AS_MUSTER"
	patience = time.Minute
	anyPort  = "127.0.0.1:0"
)

func TestMain(m *testing.M) {
	if os.Getenv(asMuster) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// shell runs muster in a folder of its own, with only the test's MUSTER_* and NATS_* variables.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	t.Helper()
	t.Parallel()
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "MUSTER_") || strings.HasPrefix(v, "NATS_") })
	return &shell{T: t, dir: t.TempDir(), env: append(inherited, asMuster+"=1", "GORACE=atexit_sleep_ms=0", "TMPDIR="+t.TempDir())}
}

func (s *shell) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shell) write(name, text string) {
	s.Helper()
	s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *shell) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	s.Cleanup(cancel)
	self, err := os.Executable()
	s.check(err)
	command := exec.CommandContext(ctx, self, args...)
	command.Dir, command.Env = s.dir, s.env
	return command
}

// expect runs a command to its end, and checks its success and that its output matches a pattern.
func (s *shell) expect(succeeds bool, pattern string, args ...string) string {
	s.Helper()
	output, err := s.command(args...).CombinedOutput()
	if (err == nil) != succeeds || !regexp.MustCompile(pattern).Match(output) {
		s.Fatalf("muster %q: %v; wanted %q in:\n%s", args, err, pattern, output)
	}
	return string(output)
}

func (s *shell) ok(pattern, line string) string {
	s.Helper()
	return s.expect(true, pattern, strings.Fields(line)...)
}

func (s *shell) fails(pattern, line string) {
	s.Helper()
	s.expect(false, pattern, strings.Fields(line)...)
}

// background is a command that is still running.
type background struct {
	*shell
	process *exec.Cmd
	lines   *bufio.Scanner
	seen    bytes.Buffer
	wait    func() error
}

func (s *shell) start(line string) *background {
	s.Helper()
	b := &background{shell: s, process: s.command(strings.Fields(line)...)}
	output, err := b.process.StdoutPipe()
	s.check(err)
	b.process.Stderr = b.process.Stdout
	s.check(b.process.Start())
	b.lines = bufio.NewScanner(io.TeeReader(output, &b.seen))
	b.wait = sync.OnceValue(func() error {
		_, err := io.Copy(&b.seen, output)
		return errors.Join(err, b.process.Wait())
	})
	s.Cleanup(func() { _, _ = b.process.Process.Kill(), b.wait() })
	return b
}

// await reads on to a line that matches, and returns the pattern's last group.
func (b *background) await(pattern string) string {
	b.Helper()
	wanted := regexp.MustCompile(pattern)
	for b.lines.Scan() {
		if found := wanted.FindStringSubmatch(b.lines.Text()); found != nil {
			return found[len(found)-1]
		}
	}
	b.Fatalf("no line matched %q in:\n%s", pattern, &b.seen)
	return ""
}

func (b *background) signal(signal syscall.Signal) {
	b.Helper()
	b.check(b.process.Process.Signal(signal))
}

// served is a muster serve that is ready. Later commands of its shell talk to it.
type served struct {
	*background
	nats, http string
}

func (s *shell) serve(flags string) served {
	s.Helper()
	b := s.start("serve --listen " + anyPort + " --http " + anyPort + " " + flags)
	at := served{b, b.await(`^  NATS +(\S+)`), b.await(`^  Dashboard +(\S+)`)}
	s.env = append(s.env, "NATS_URL="+at.nats)
	return at
}

func (s *shell) httpStatus(url string) int {
	s.Helper()
	response, err := http.Get(url)
	s.check(err)
	defer response.Body.Close()
	return response.StatusCode
}
