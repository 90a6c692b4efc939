package rig

import (
	"net"
	"sync"
	"testing"
)

// LinkState is what a [Link] does with connections.
type LinkState int

// A Stalled link keeps its connections and holds their bytes until it is Up again. A Cut one closes them.
const (
	Up LinkState = iota
	Stalled
	Cut
)

// Link is a TCP proxy.
type Link struct {
	Address string

	mu      sync.Mutex
	changed sync.Cond
	state   LinkState
	open    map[net.Conn]bool
}

// NewLink starts a proxy to the target.
func NewLink(tb testing.TB, target string) *Link {
	tb.Helper()
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	l := &Link{Address: listener.Addr().String(), open: map[net.Conn]bool{}}
	l.changed.L = &l.mu
	tb.Cleanup(func() {
		_ = listener.Close() // nothing is lost if it fails
		l.Set(Cut)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.carry(near, target)
		}
	}()
	return l
}

// Set changes the link's state.
func (l *Link) Set(state LinkState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state = state
	if state == Cut {
		for conn := range l.open {
			_ = conn.Close() // its other end may have come first
		}
	}
	l.changed.Broadcast()
}

func (l *Link) carry(near net.Conn, target string) {
	defer near.Close()
	l.mu.Lock()
	l.open[near] = true
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, near)
	}()
	if !l.passes() {
		return
	}
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go l.copy(near, far)
	l.copy(far, near)
}

// passes waits out a stall.
func (l *Link) passes() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.state == Stalled {
		l.changed.Wait()
	}
	return l.state == Up
}

func (l *Link) copy(to, from net.Conn) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		size, err := from.Read(buffer)
		if !l.passes() || err != nil {
			return
		}
		if _, err := to.Write(buffer[:size]); err != nil {
			return
		}
	}
}
