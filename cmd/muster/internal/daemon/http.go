package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/embedded"
	"github.com/muster/muster/web"
	"github.com/muster/muster/web/players"
)

// drainFor is how long HTTP calls in progress get to finish at a stop.
const drainFor = time.Second

// site is the HTTP listeners: the backends', and the players' if there is one.
type site struct {
	options Options
	handler *web.Handler
	address string
	players net.Listener
	// stops end the serving of each listener.
	stops  []func(context.Context)
	failed chan error
}

// openSite serves backends at once. Players wait for [site.attach].
func openSite(options Options, registry *prometheus.Registry) (*site, error) {
	listener, err := listenForBackends(options.HTTP, options.NATS.Token)
	if err != nil {
		return nil, err
	}
	const listeners = 2
	s := &site{options: options, address: listener.Addr().String(), failed: make(chan error, listeners)}
	s.players, err = options.Players.listen()
	if err != nil {
		_ = listener.Close() // nobody has been served
		return nil, err
	}
	s.handler = web.New(web.Options{Token: options.NATS.Token, Hosts: options.HTTPHosts, MaxLongPolls: options.MaxLongPolls, Metrics: registry})
	s.serve(s.handler, listener)
	return s, nil
}

func listenForBackends(address, token string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--http %q: write host:port, such as 127.0.0.1:8000", address)
	}
	if token == "" && !embedded.IsLoopback(host) {
		return nil, fmt.Errorf("refusing to listen for HTTP on %s without authentication: set --token, or use --http 127.0.0.1:8000", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http", err)
	}
	return listener, nil
}

type handler interface {
	Server() *http.Server
	Close()
}

func (s *site) serve(h handler, listener net.Listener) {
	server := h.Server()
	server.ErrorLog = slog.NewLogLogger(s.options.Service.Logger.Handler(), slog.LevelWarn)
	s.stops = append(s.stops, func(ctx context.Context) {
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // its callers are cut off, which is all that can be done
		}
		h.Close()
	})
	go func() { s.failed <- server.Serve(listener) }()
}

// attach gives the listeners the started service, and returns the players' address if they have one.
func (s *site) attach(c *client.Client, own web.Service) (playersAddress string) {
	s.handler.Attach(c, own)
	if s.players == nil {
		return ""
	}
	handler := players.New(players.Options{
		Tokens: s.options.Service.PlayerTokens, Client: c, Service: own,
		MaxLongPolls: s.options.MaxLongPolls, Metrics: s.options.Service.Metrics,
	})
	s.serve(handler, s.players)
	return s.players.Addr().String()
}

func (s *site) close() {
	ctx, cancel := context.WithTimeout(context.Background(), drainFor)
	defer cancel()
	var closing sync.WaitGroup
	for _, stop := range s.stops {
		closing.Go(func() { stop(ctx) })
	}
	closing.Wait()
	if s.players != nil {
		_ = s.players.Close() // fails if its server has closed it
	}
}
