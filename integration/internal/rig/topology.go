package rig

import (
	"fmt"
	"strings"
	"testing"
)

// Shard is the running processes of one shard, and the NATS system under them.
type Shard struct {
	Musters []*Process
	// NATS is nil if the musters embed it.
	NATS *Process
	// URL lists the servers for clients, and Servers gives each embedded one's, in the order of Musters.
	URL     string
	Servers []string

	tb testing.TB
}

// Topology starts a shard with a config and an environment, and returns once every process is ready.
type Topology func(tb testing.TB, yaml string, env ...string) *Shard

// Single is one binary. Its link is the one that clients come through.
func Single(tb testing.TB, yaml string, env ...string) *Shard {
	tb.Helper()
	p, address := Embedding(tb, "single", yaml)
	p.Links = []*Link{NewLink(tb, address)}
	return (&Shard{tb: tb, Musters: []*Process{p}, URL: p.Links[0].Address, Servers: []string{address}}).start(env)
}

// Embedding prepares a muster with its own NATS server, and returns that server's address too.
func Embedding(tb testing.TB, name, yaml string, args ...string) (*Process, string) {
	tb.Helper()
	address := Address()
	return Muster(tb, name, append([]string{"--config", File(tb, "muster.yaml", yaml), "--listen", address}, args...)...), address
}

// Standbys is a leader and two standbys, each with its own link to a plain NATS server.
func Standbys(tb testing.TB, yaml string, env ...string) *Shard {
	tb.Helper()
	s := &Shard{tb: tb}
	s.NATS, s.URL = NATS(tb, JetStream(tb))
	Connect(tb, s.URL).Close()
	for _, name := range []string{"a", "b", "c"} {
		link := NewLink(tb, s.URL)
		p := Muster(tb, name, "--config", File(tb, "muster.yaml", yaml), "--server", link.Address)
		p.Links = []*Link{link}
		s.Musters = append(s.Musters, p)
	}
	return s.start(env)
}

// Cluster is three binaries that form one JetStream cluster. Every route runs through a link.
func Cluster(tb testing.TB, yaml string, env ...string) *Shard {
	tb.Helper()
	names, ports := []string{"a", "b", "c"}, []string{Address(), Address(), Address()}
	// The nodes tell each other of this address, so that none finds a way around its links.
	deadEnd := NewLink(tb, ports[0])
	deadEnd.Set(Cut)
	links, routes := make([][]*Link, len(names)), make([][]string, len(names))
	for from := range names {
		for to := range names {
			if from != to {
				link := NewLink(tb, ports[to])
				links[from], links[to] = append(links[from], link), append(links[to], link)
				routes[from] = append(routes[from], "nats://"+link.Address)
			}
		}
	}
	s := &Shard{tb: tb}
	for i, name := range names {
		config := fmt.Sprintf("server_name: %s\ncluster {name: muster, listen: %s, advertise: %q, routes: [%s]}",
			name, ports[i], deadEnd.Address, strings.Join(routes[i], ", "))
		p, address := Embedding(tb, name, yaml, "--nats-config", File(tb, "nats.conf", config))
		p.Links = links[i]
		s.Musters, s.Servers = append(s.Musters, p), append(s.Servers, address)
	}
	s.URL = strings.Join(s.Servers, ",")
	return s.start(env)
}

func (s *Shard) start(env []string) *Shard {
	for _, p := range s.Musters {
		p.Env = env
		p.Start()
	}
	s.AwaitReady()
	return s
}

// AwaitReady waits for each muster in turn.
func (s *Shard) AwaitReady() {
	for _, p := range s.Musters {
		p.AwaitReady()
	}
}

// Leader waits until exactly one process says that it leads.
func (s *Shard) Leader() *Process {
	var leaders []*Process
	Eventually(s.tb, "one process leads", func() bool {
		leaders = nil
		for _, p := range s.Musters {
			if p.Metric("muster_leader") == 1 {
				leaders = append(leaders, p)
			}
		}
		return len(leaders) == 1
	})
	return leaders[0]
}
