package eta

import (
	"maps"
	"math"
)

// halfLife is the number of players after which a Tally's counts are halved.
const halfLife = 1024

// Tally counts recent arrivals by kind, and forgets the kinds that no longer come.
// Its zero value is ready.
type Tally[K comparable] struct {
	kinds   map[K]*Kind
	players float64
}

// Kind is what is known about tickets that have something in common.
type Kind struct {
	Bias Bias
	// Usual compares their forecasts with those of all tickets.
	Usual Mean
	count float64
}

// Arrive counts some players, of whatever kinds.
func (t *Tally[K]) Arrive(players int) {
	if t.players += float64(players); t.players < 2*halfLife {
		return
	}
	const forgotten = 0.2
	t.players /= 2
	maps.DeleteFunc(t.kinds, func(_ K, kind *Kind) bool {
		kind.count /= 2
		return kind.count < forgotten
	})
}

// Add counts n more of a kind.
func (t *Tally[K]) Add(key K, n int) {
	if t.kinds[key] == nil {
		if t.kinds == nil {
			t.kinds = map[K]*Kind{}
		}
		t.kinds[key] = &Kind{}
	}
	t.kinds[key].count += float64(n)
}

// Kind returns what is known of a kind, or nil.
func (t *Tally[K]) Kind(key K) *Kind { return t.kinds[key] }

// Share is how many of a kind come for each player. It is never 0.
func (t *Tally[K]) Share(key K) float64 {
	count := 0.0
	if kind := t.kinds[key]; kind != nil {
		count = kind.count
	}
	return share(count, t.players)
}

// share counts half of one more, since what has not been seen yet may still come.
func share(some, all float64) float64 { return (some + 0.5) / (all + 0.5) }

// Mean is the geometric mean of the latest few dozen ratios. Its zero value is 1.
type Mean struct{ log, count, value float64 }

// Add takes in a ratio above 0.
func (m *Mean) Add(ratio float64) {
	const memory = 32
	m.count = min(m.count+1, memory)
	m.log += (math.Log(ratio) - m.log) / m.count
	m.value = math.Exp(m.log)
}

// Value returns the mean.
func (m *Mean) Value() float64 {
	if !m.Known() {
		return 1
	}
	return m.value
}

// Known reports whether a ratio has been added.
func (m *Mean) Known() bool { return m.count > 0 }
