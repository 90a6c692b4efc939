// Package servicetest runs a real Muster inside a test: an embedded NATS server on a free loopback
// port, the service and a client, all stopped when the test ends.
package servicetest

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
)

// Muster is a running system.
type Muster struct {
	Server  *embedded.Server
	Service *service.Service
	Client  *client.Client

	t       testing.TB
	yaml    string
	adjust  []func(*service.Options)
	log     *slog.Logger
	skipped atomic.Int64
}

// Start serves the queues of a YAML config, or the built-in ones if it is empty.
// adjust may change the options of each service before it starts.
func Start(tb testing.TB, yaml string, adjust ...func(*service.Options)) *Muster {
	tb.Helper()
	m := &Muster{t: tb, yaml: yaml, adjust: adjust, log: slog.New(slog.NewTextHandler(tb.Output(), nil))}
	var err error
	m.Server, err = embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: tb.TempDir(), Logger: m.log})
	m.check(err)
	tb.Cleanup(m.Server.Close)
	m.Service = m.StartService()
	m.Client = m.NewClient(client.Options{})
	return m
}

// StartService starts another service of the shard: a standby, or the leader if the others have stopped.
func (m *Muster) StartService() *service.Service {
	m.t.Helper()
	options := service.Options{Logger: m.log, Now: func() time.Time { return time.Now().Add(time.Duration(m.skipped.Load())) }}
	var err error
	if m.yaml != "" {
		options.Config, err = config.Parse([]byte(m.yaml))
		m.check(err)
	}
	for _, adjust := range m.adjust {
		adjust(&options)
	}
	started, err := service.Start(m.t.Context(), m.Connect(), options)
	m.check(err)
	m.t.Cleanup(func() { m.check(started.Stop()) })
	return started
}

// Connect opens another connection.
func (m *Muster) Connect() *nats.Conn {
	m.t.Helper()
	nc, err := m.Server.Connect()
	m.check(err)
	m.t.Cleanup(nc.Close)
	return nc
}

// NewClient makes another client, on its own connection.
func (m *Muster) NewClient(options client.Options) *client.Client {
	m.t.Helper()
	c, err := client.New(m.Connect(), options)
	m.check(err)
	m.t.Cleanup(c.Close)
	return c
}

// Advance moves the services' clock on, so that a test need not wait for a curve to widen or a deadline to pass.
func (m *Muster) Advance(d time.Duration) { m.skipped.Add(int64(d)) }

func (m *Muster) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}
