package main

import (
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nkeys"

	"github.com/muster/muster/service/embedded"
)

func (s *shell) unusedAddress() string {
	s.Helper()
	listener, err := net.Listen("tcp", anyPort)
	s.check(err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestServeKeepsTicketsAcrossAStopAndRecordsThem(t *testing.T) {
	s := newShell(t)
	bare := s.env
	first := s.serve("--record trace.jsonl")
	s.ok(`queued`, first.await(`^Try: muster (.*)`))
	s.env = bare
	s.fails(`in use by another process`, "serve --listen "+anyPort+" --http "+anyPort)
	first.signal(syscall.SIGTERM)
	s.check(first.wait())
	s.ok(`"event":"ticket.queued"`, "replay trace.jsonl")

	second := s.serve("--record trace.jsonl")
	s.ok(`queued`, "status duel ana")
	s.ok(`queued`, "join duel bo --rating 1500")
	second.signal(syscall.SIGINT)
	s.check(second.wait())
	s.ok(`"event":"match.formed".*"ana"`, "replay trace.jsonl")
}

func TestSIGHUPReloadsBothConfigs(t *testing.T) {
	s := newShell(t)
	s.write("muster.yaml", "queues: {old: {teams: [2], rating_gap: 1}}")
	s.write("nats.conf", "authorization {users: [{user: ana, password: old}]}")
	server := s.serve("--config muster.yaml --nats-config nats.conf --log-format json")
	s.write("nats.conf", "authorization {users: [{user: ana, password: new}]}")
	server.signal(syscall.SIGHUP)
	server.await(`"msg":"reloaded the NATS config"`)
	server.await(`"msg":".*(reloaded.*config|config.*reloaded)`)
	s.fails(`refused the login`, "stats --user ana --password old")
	s.ok(`old +open`, "stats --user ana --password new")
}

func TestTheTokenGuardsBothDoorsAndStaysSecret(t *testing.T) {
	s := newShell(t)
	const token = "hunter2"
	bare := slices.Clone(s.env)
	s.env = append(s.env, "MUSTER_TOKEN="+token)
	server := s.serve("--log-level debug")
	s.ok(`royale`, "stats")
	help := s.ok(`MUSTER_TOKEN`, "serve --help")
	s.env = bare
	s.fails(`refused the login`, "stats -s "+server.nats)
	if got := s.httpStatus(server.http + "/stats"); got != http.StatusUnauthorized {
		t.Errorf("HTTP without the token: %d", got)
	}
	server.signal(syscall.SIGTERM)
	s.check(server.wait())
	if output := help + server.seen.String(); strings.Contains(output, token) {
		t.Errorf("the token is in:\n%s", output)
	}
}

func TestServeRefusesWithTheFix(t *testing.T) {
	s := newShell(t)
	s.env = append(s.env, "MUSTER_HTTP="+anyPort, "MUSTER_LISTEN="+anyPort)
	s.fails(`HTTP on :0 without authentication: set --token`, "serve --http :0")
	s.fails(`NATS clients on 0.0.0.0:0 without authentication: set --token`, "serve --listen 0.0.0.0:0")
	s.fails(`drop --server`, "serve --demo --server "+s.unusedAddress())
	s.fails(`--prefix "a.b" must match`, "serve --prefix a.b")
	s.fails(`msgpack or json`, "serve --events xml")
}

func TestServeIsHealthyWhileItWaitsForNATS(t *testing.T) {
	s := newShell(t)
	natsAddress, site := s.unusedAddress(), s.unusedAddress()
	user, err := nkeys.CreateUser()
	s.check(err)
	seed, _ := user.Seed()
	public, _ := user.PublicKey()
	s.write("user.nk", string(seed))
	s.write("nats.conf", "authorization {users: [{nkey: "+public+"}]}")
	s.env = append(s.env, "NATS_URL="+natsAddress, "NATS_NKEY=user.nk")

	server := s.start("serve --http " + site)
	server.await(`waiting for NATS`)
	if health, ready := s.httpStatus("http://"+site+"/healthz"), s.httpStatus("http://"+site+"/readyz"); health != http.StatusOK || ready == http.StatusOK {
		t.Errorf("/healthz %d, /readyz %d", health, ready)
	}
	system, err := embedded.Start(embedded.Options{
		Listen: natsAddress, DataDir: t.TempDir(), ConfigFile: filepath.Join(s.dir, "nats.conf"), Logger: slog.New(slog.DiscardHandler),
	})
	s.check(err)
	defer system.Close()
	server.await(`sync_interval: always`)
	server.await(`Muster is ready`)
	if ready := s.httpStatus("http://" + site + "/readyz"); ready != http.StatusOK {
		t.Errorf("/readyz %d", ready)
	}
	s.ok(`queued`, "join duel ana -r 1")
}

func TestTheDemoFormsMatchesInEveryQueueAndLeavesNothing(t *testing.T) {
	s := newShell(t)
	temporary := t.TempDir()
	s.env = append(s.env, "TMPDIR="+temporary)
	server := s.serve("--demo")
	events := s.start("watch -e match.formed")
	for queues := map[string]bool{}; len(queues) < 4; {
		queues[events.await(`match.formed +(\w+)`)] = true
	}
	server.signal(syscall.SIGINT)
	s.check(server.wait())
	for _, dir := range []string{s.dir, temporary} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
	// A busy machine can hold the process up, and it is right to say so.
	if log := server.seen.String(); strings.Count(log, "WARN") > strings.Count(log, "the service was held up") {
		t.Errorf("it warned:\n%s", &server.seen)
	}
}

func TestEveryFlagOfServeHasAVariable(t *testing.T) {
	for _, command := range newParser(t.Context()).Model.Children {
		for _, flag := range command.Flags {
			if want := "MUSTER_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_")); command.Name == "serve" && !slices.Contains(flag.Envs, want) {
				t.Errorf("--%s does not read %s", flag.Name, want)
			}
		}
	}
}
