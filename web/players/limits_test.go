package players

import (
	"net"
	"net/http"
	"testing"
)

type conn struct {
	net.Conn
	closed bool
}

func (c *conn) Close() error {
	c.closed = true
	return nil
}

func TestConnectionsPastTheLimitAreClosed(t *testing.T) {
	var first, second, third conn
	report := limitConnections(2, func() int64 { return 1 })
	report(&first, http.StateNew)
	report(&second, http.StateNew)
	report(&second, http.StateClosed)
	report(&first, http.StateClosed)
	report(&third, http.StateNew)
	if first.closed || !second.closed || third.closed {
		t.Errorf("closed: %v, %v, %v", first.closed, second.closed, third.closed)
	}
}
