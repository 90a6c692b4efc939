package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/muster/muster/codec"
)

var errNoServer = errors.New("every game server is in use")

// pool is the simplest fleet: a fixed list of servers, each free again a game's length after it was reserved.
type pool struct {
	addresses  []string
	gameLength time.Duration

	mu     sync.Mutex
	leases map[string]lease
}

type lease struct {
	match string
	until time.Time
}

func newPool(addresses []string, gameLength time.Duration) *pool {
	return &pool{addresses: addresses, gameLength: gameLength, leases: map[string]lease{}}
}

func (p *pool) reserve(_ context.Context, match *codec.Match) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, held := range p.leases {
		if held.match == match.ID {
			return address, nil
		}
	}
	for _, address := range p.addresses {
		if now := time.Now(); now.After(p.leases[address].until) {
			p.leases[address] = lease{match.ID, now.Add(p.gameLength)}
			return address, nil
		}
	}
	return "", errNoServer
}

func (p *pool) release(match, keep string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for address, held := range p.leases {
		if held.match == match && address != keep {
			delete(p.leases, address)
		}
	}
}
