package rig

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// shownLogBytes is how much of each process's output a failed test prints.
const shownLogBytes = 12 << 10

// Process is a program that can be stopped and started again with the same arguments.
type Process struct {
	Name string
	// Path, Args and Env take effect at the next start. The process gets no other environment.
	Path      string
	Args, Env []string
	// HTTP is the address of a muster's HTTP server.
	HTTP string
	// Links carry the process's connections to the others, if a test can cut them.
	Links []*Link

	tb      testing.TB
	log     string
	command *exec.Cmd
	exited  chan struct{}
}

func newProcess(tb testing.TB, name, path string) *Process {
	tb.Helper()
	p := &Process{Name: name, tb: tb, Path: path, log: File(tb, "log", "")}
	tb.Cleanup(func() {
		if p.command == nil {
			return
		}
		p.Stop(syscall.SIGKILL)
		log := p.Log()
		for _, sign := range []string{"WARNING: DATA RACE", "panic: ", "fatal error: "} {
			if at := strings.Index(log, sign); at >= 0 {
				tb.Errorf("%s crashed or raced:\n%s", name, log[at:min(len(log), at+shownLogBytes)])
			}
		}
		if tb.Failed() {
			tb.Logf("the last output of %s:\n%s", name, log[max(0, len(log)-shownLogBytes):])
		}
	})
	return p
}

// Muster prepares `muster serve` with the arguments.
func Muster(tb testing.TB, name string, args ...string) *Process {
	tb.Helper()
	p := newProcess(tb, name, Binary(tb))
	p.HTTP = Address()
	p.Args = append([]string{"serve", "--http", p.HTTP}, args...)
	return p
}

// NATS starts a plain nats-server with a config, and returns it and its address.
func NATS(tb testing.TB, config string) (*Process, string) {
	tb.Helper()
	p, address := newProcess(tb, "nats", Must(os.Executable())), Address()
	p.Env = []string{natsConfigVariable + "=" + File(tb, "nats.conf", "listen: "+address+"\n"+config)}
	return p.Start(), address
}

// JetStream is the part of a NATS config that turns JetStream on.
func JetStream(tb testing.TB) string {
	tb.Helper()
	return "jetstream {sync_interval: always, store_dir: " + strconv.Quote(tb.TempDir()) + "}\n"
}

// Start starts the process, which must not be running.
func (p *Process) Start() *Process {
	log := Must(os.OpenFile(p.log, os.O_WRONLY|os.O_APPEND, 0o600))
	defer log.Close()
	command, exited := exec.Command(p.Path, p.Args...), make(chan struct{})
	command.Dir, command.Env = filepath.Dir(p.log), append([]string{}, p.Env...)
	command.Stdout, command.Stderr = log, log
	Check(p.tb, command.Start())
	p.command, p.exited = command, exited
	go func() {
		defer close(exited)
		_ = command.Wait() // Wait reports the exit code
	}()
	return p
}

// Signal does nothing to a process that has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Stop sends a signal and returns what [Process.Wait] does.
func (p *Process) Stop(signal syscall.Signal) int {
	p.Signal(signal)
	return p.Wait()
}

// Wait returns the exit code, or -1 if a signal ended the process.
func (p *Process) Wait() int {
	Eventually(p.tb, p.Name+" ends", func() bool { return !p.Running() })
	return p.command.ProcessState.ExitCode()
}

// Running is true also of a frozen process.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// DataDir is where a muster keeps its store unless it is told another place.
func (p *Process) DataDir() string { return filepath.Join(filepath.Dir(p.log), "muster-data") }

// Log is the output of all of the process's lives.
func (p *Process) Log() string { return string(Must(os.ReadFile(p.log))) }

// Get returns a status of zero if the process does not answer.
func (p *Process) Get(path string) (status int, body string) {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + p.HTTP + path)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body) // a cut-off body fails whatever looks at it
	return response.StatusCode, string(data)
}

// Ready asks /readyz.
func (p *Process) Ready() bool {
	status, _ := p.Get("/readyz")
	return status == http.StatusOK
}

// AwaitReady fails the test at once if the process ends instead.
func (p *Process) AwaitReady() *Process {
	p.tb.Helper()
	Eventually(p.tb, p.Name+" is ready", func() bool {
		if !p.Running() {
			p.tb.Fatalf("%s ended by itself, with code %d", p.Name, p.Wait())
		}
		return p.Ready()
	})
	return p
}

// Metric returns one series of /metrics, or zero if it is not there.
func (p *Process) Metric(series string) float64 {
	_, body := p.Get("/metrics")
	_, rest, _ := strings.Cut(body, "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64)
	return value
}
