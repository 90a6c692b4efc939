package ratelimit

import (
	"testing"
	"time"
)

func TestAFloodGetsItsRateAndHindersNobodyElse(t *testing.T) {
	const seconds = 30
	var l Limiter
	start, allowed := time.Now(), 0
	l.Allow("gone", start)
	for ms := range seconds * 1000 {
		now := start.Add(time.Duration(ms) * time.Millisecond)
		if l.Allow("flood", now) {
			allowed++
		}
		if ms%100 == 0 && !l.Allow("calm", now) {
			t.Fatalf("a calm player was refused at %d ms", ms)
		}
	}
	if want := Burst + seconds*PerSecond; allowed < want-1 || allowed > want {
		t.Errorf("%d were allowed, want %d", allowed, want)
	}
	if l.recent["gone"] != nil || l.earlier["gone"] != nil {
		t.Error("a quiet player is remembered")
	}
}
