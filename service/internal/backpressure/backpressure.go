// Package backpressure lets the user of an in-process NATS connection hold up its reader.
//
// The client library reads as fast as it can and bounds a channel only by count. Over a pipe it never waits for
// the network, so it can read 50 MB before the goroutine that empties the channel is next scheduled. What it
// does not read stays with the server, which has a limit in bytes and slows the publishers down before that.
package backpressure

import (
	"net"
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

// WindowBytes is how much a connection reads between two waits.
const WindowBytes = 1 << 20

// Provider makes the pipes of one [nats.Conn].
type Provider struct {
	Server nats.InProcessConnProvider
	wait   atomic.Pointer[func()]
}

// InProcessConn implements [nats.InProcessConnProvider].
func (p *Provider) InProcessConn() (net.Conn, error) {
	conn, err := p.Server.InProcessConn()
	if err != nil {
		return nil, err
	}
	return &pipe{Conn: conn, provider: p}, nil
}

// Apply has a connection call wait after each window, until the returned function is called. The connection
// hears nothing meanwhile, so wait must return soon. It has no effect on one that was made without a [Provider].
func Apply(nc *nats.Conn, wait func()) (stop func()) {
	p, isProvided := nc.Opts.InProcessServer.(*Provider)
	if !isProvided {
		return func() {}
	}
	p.wait.Store(&wait)
	return func() { p.wait.CompareAndSwap(&wait, nil) }
}

type pipe struct {
	net.Conn
	provider *Provider
	// read counts the bytes of this window.
	read int
}

func (p *pipe) Read(into []byte) (int, error) {
	if wait := p.provider.wait.Load(); wait != nil && p.read >= WindowBytes {
		p.read = 0
		(*wait)()
	}
	n, err := p.Conn.Read(into)
	p.read += n
	return n, err
}
