// Package ratelimit limits the rate of each player's requests, in memory that follows the players of the last few seconds.
package ratelimit

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A game client needs a few requests a second at most. These leave room for a careless one.
const (
	PerSecond = 20
	Burst     = 100
	// refill is how long a player must be quiet to count as new.
	refill = Burst / PerSecond * time.Second
)

// Limiter is safe to call from any goroutine. The zero value is ready.
type Limiter struct {
	mu sync.Mutex
	// recent holds the players seen since rotated, and earlier those of the period before.
	recent, earlier map[string]*rate.Limiter
	rotated         time.Time
}

// Allow counts a request, unless the player is past the limit.
func (l *Limiter) Allow(player string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.rotated) >= refill {
		l.recent, l.earlier, l.rotated = map[string]*rate.Limiter{}, l.recent, now
	}
	bucket := l.recent[player]
	if bucket == nil {
		bucket = l.earlier[player]
	}
	if bucket == nil {
		bucket = rate.NewLimiter(PerSecond, Burst)
	}
	l.recent[player] = bucket
	return bucket.AllowN(now, 1)
}
