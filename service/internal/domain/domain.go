// Package domain opens the JetStream of a NATS connection, or that of another domain.
package domain

import (
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Open returns a domain's JetStream, such as a hub's from one of its leaf nodes. An empty name means the connection's own.
func Open(nc *nats.Conn, name string) (jetstream.JetStream, error) {
	if name == "" {
		return jetstream.New(nc)
	}
	return jetstream.NewWithDomain(nc, name)
}
