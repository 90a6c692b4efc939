package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/muster/muster/service/embedded"
	"github.com/muster/muster/web"
)

// drainFor is how long HTTP calls in progress get to finish at a stop.
const drainFor = time.Second

// site is the HTTP listener.
type site struct {
	handler *web.Handler
	server  *http.Server
	address string
	failed  chan error
}

func openSite(address string, options web.Options, log *slog.Logger) (*site, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--http %q: write host:port, such as 127.0.0.1:8000", address)
	}
	if options.Token == "" && !embedded.IsLoopback(host) {
		return nil, fmt.Errorf("refusing to listen for HTTP on %s without authentication: set --token, or use --http 127.0.0.1:8000", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http", err)
	}
	s := &site{handler: web.New(options), address: listener.Addr().String(), failed: make(chan error, 1)}
	s.server = s.handler.Server()
	s.server.ErrorLog = slog.NewLogLogger(log.Handler(), slog.LevelWarn)
	go func() { s.failed <- s.server.Serve(listener) }()
	return s, nil
}

func (s *site) close() {
	ctx, cancel := context.WithTimeout(context.Background(), drainFor)
	defer cancel()
	if s.server.Shutdown(ctx) != nil {
		_ = s.server.Close() // its callers are cut off, which is all that can be done
	}
}
