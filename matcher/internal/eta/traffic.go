package eta

import (
	"math"
	"slices"
	"time"
)

// remembered is how many arrivals Traffic keeps. It is a power of two.
const remembered = 2048

// Traffic is a queue's latest arrivals. Its zero value is ready.
type Traffic struct {
	// ring holds arrival i at i % remembered.
	ring  []arrival
	count int
	// players counts the players of all arrivals.
	players int

	// ratings is the sorted ratings of ring, as of the arrival and the time below.
	ratings     []float64
	sortedCount int
	sortedAt    time.Duration
}

type arrival struct {
	at     time.Duration
	rating float64
	// before counts the players who came earlier.
	before int
}

// Add notes a ticket's arrival.
func (t *Traffic) Add(rating float64, players int, now time.Duration) {
	a := arrival{now, rating, t.players}
	if t.count < remembered {
		t.ring = append(t.ring, a)
	} else {
		t.ring[t.count&(remembered-1)] = a
	}
	t.count++
	t.players += players
}

// latest returns the nth latest arrival, counting from 1.
func (t *Traffic) latest(n int) arrival { return t.ring[(t.count-n)&(remembered-1)] }

// Silence is the time since the last arrival, or 0 before the first.
func (t *Traffic) Silence(now time.Duration) time.Duration {
	if t.count == 0 {
		return 0
	}
	return now - t.latest(1).at
}

// Rate returns the players who arrive in a second, or 0 until two tickets have come.
//
// It measures over the last 1, 2, 4 ... arrivals, each stretch counting as at
// least shortest. The longest stretch is the most precise, and is used unless it
// contradicts a shorter one. Then the traffic has changed, and that one is used.
func (t *Traffic) Rate(now, shortest time.Duration) float64 {
	// With this offset, the root of a Poisson count has a standard deviation of 1/2 at any rate.
	// Chance seldom takes it further than leeway.
	const offset, leeway = 3.0 / 8, 1.75
	// A bound is the tightest limit so far on the root of the rate, and the rate of the stretch that set it.
	type bound struct{ root, rate float64 }
	low, high, rate := bound{}, bound{root: math.Inf(1)}, 0.0
	for n := 1; t.count > 1; n = min(2*n, len(t.ring)) {
		first := t.latest(n)
		seconds, tickets := max(now-first.at, shortest).Seconds(), float64(n-1)+offset
		rate = tickets / seconds * float64(t.players-first.before) / float64(n)
		root, margin := math.Sqrt(tickets/seconds), leeway/math.Sqrt(seconds)
		switch {
		case root-margin > high.root:
			return high.rate
		case root+margin < low.root:
			return low.rate
		case n == len(t.ring):
			return rate
		}
		if root-margin > low.root {
			low = bound{root - margin, rate}
		}
		if root+margin < high.root && now-first.at >= shortest {
			high = bound{root + margin, rate}
		}
	}
	return rate
}

// Resort brings Share and Ratings up to date if that is worth its cost, and reports whether it did.
func (t *Traffic) Resort(now time.Duration) bool {
	const restPerRating = 2 * time.Millisecond
	fresh, known := t.count-t.sortedCount, len(t.ratings)
	doubled := fresh >= known && known < remembered
	stale := fresh > known/8 && now-t.sortedAt >= time.Duration(known)*restPerRating
	if fresh == 0 || !doubled && !stale {
		return false
	}
	t.ratings = t.ratings[:0]
	for _, a := range t.ring {
		t.ratings = append(t.ratings, a.rating)
	}
	slices.Sort(t.ratings)
	t.sortedCount, t.sortedAt = t.count, now
	return true
}

// Ratings returns the recent arrivals' ratings in rising order.
func (t *Traffic) Ratings() []float64 { return t.ratings }

// Share is the part of arrivals whose rating is from low to high. It is never 0.
func (t *Traffic) Share(low, high float64) float64 {
	// Two binary searches in step and without branches: they are most of a forecast's cost.
	from, to := 0, 0
	for n := len(t.ratings); n > 0; n /= 2 {
		half := (n + 1) / 2
		from += half * oneIf(t.ratings[from+half-1] < low)
		to += half * oneIf(t.ratings[to+half-1] <= high)
	}
	return share(float64(to-from), float64(len(t.ratings)))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
