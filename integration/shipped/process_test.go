//go:build unix

package shipped

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/integration/internal/rig"
)

// process is a running command. It and its children end with the test.
type process struct {
	*testing.T
	command *exec.Cmd
	log     string
	done    chan struct{}
	err     error
}

func start(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	p := &process{T: t, command: command, log: filepath.Join(t.TempDir(), "log"), done: make(chan struct{})}
	log, err := os.Create(p.log)
	rig.Check(t, err)
	defer log.Close()
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	rig.Check(t, command.Start())
	go func() {
		p.err = command.Wait()
		close(p.done)
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // fails if they have all ended
		if <-p.done; t.Failed() {
			t.Logf("%q printed:\n%s", command.Args, p.output())
		}
	})
	return p
}

func (p *process) output() string { return read(p.T, p.log) }

func (p *process) wait() error {
	select {
	case <-p.done:
		return p.err
	case <-time.After(rig.Patience):
		return errors.New("it is still running")
	}
}

func (p *process) stop() {
	p.Helper()
	rig.Check(p.T, p.command.Process.Signal(syscall.SIGTERM))
	rig.Check(p.T, p.wait())
}

// await waits for the output to match a pattern, and returns its last group.
func (p *process) await(pattern string) string {
	p.Helper()
	var found []string
	rig.Eventually(p.T, pattern, func() (ended bool) {
		select {
		case <-p.done:
			ended = true
		default:
		}
		found = regexp.MustCompile(pattern).FindStringSubmatch(p.output())
		return ended || found != nil
	})
	if found == nil {
		p.Fatalf("it ended (%v) before printing %s", p.err, pattern)
	}
	return found[len(found)-1]
}

const firstPort = 10_000

func freeAddress() string { return rig.AddressFrom(firstPort) }

// network gives each host and port that a file names its own address on loopback.
type network map[string]string

func (n network) address(host, port string) string {
	key := net.JoinHostPort(host, port)
	if n[key] == "" {
		n[key] = freeAddress()
	}
	return n[key]
}

var hostAndPort = regexp.MustCompile(`\b(localhost|127\.0\.0\.1|0\.0\.0\.0|muster[\w.-]*):(\d{4,5})\b`)

// localize rewrites the addresses in a text that is read on the host self.
func (n network) localize(text, self string) string {
	return hostAndPort.ReplaceAllStringFunc(text, func(address string) string {
		host, port, _ := net.SplitHostPort(address)
		if host == "localhost" || net.ParseIP(host) != nil {
			host = self
		}
		return n.address(host, port)
	})
}

// get returns the status 0 if nothing answers.
func get(t *testing.T, url, token string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	rig.Check(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	rig.Check(t, err)
	return response.StatusCode, string(text)
}
