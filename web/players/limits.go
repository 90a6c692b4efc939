package players

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/ratelimit"
)

const (
	// maxInProgress bounds one player's requests, long polls among them.
	maxInProgress = 8
	// mostConnections holds where the system allows more open files than that.
	mostConnections = 100_000
)

// limits keeps one player from using up what all share.
type limits struct {
	rate       ratelimit.Limiter
	mu         sync.Mutex
	inProgress map[string]int
}

// enter admits a request, which must then leave.
func (l *limits) enter(player string) *codec.Error {
	if !l.rate.Allow(player, time.Now()) {
		return codec.Errorf(codec.Busy, "a player may send %d requests a second", ratelimit.PerSecond)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inProgress[player] >= maxInProgress {
		return codec.Errorf(codec.Busy, "a player may have %d requests in progress", maxInProgress)
	}
	if l.inProgress == nil {
		l.inProgress = map[string]int{}
	}
	l.inProgress[player]++
	return nil
}

func (l *limits) leave(player string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inProgress[player]--
	if l.inProgress[player] == 0 {
		delete(l.inProgress, player)
	}
}

// maxConnections leaves a quarter of the process's files to the store and the backends.
func maxConnections() int64 { return int64(min(fileLimit()/4*3, mostConnections)) }

// limitConnections closes at once each connection past the limit. detached counts those that long polls have taken from the server.
func limitConnections(limit int64, detached func() int64) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			if open.Add(1)+detached() > limit {
				_ = conn.Close() // the server's first read fails, and it reports the connection closed
			}
		case http.StateClosed, http.StateHijacked:
			open.Add(-1)
		}
	}
}
