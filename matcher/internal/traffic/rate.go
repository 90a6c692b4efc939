// Package traffic remembers who has lately joined a queue: how fast they came, with what
// ratings, and the latest tickets themselves. The policy prices tickets from it, and the ETA
// takes it as evidence of who will come next. Its memory is bounded.
package traffic

import (
	"cmp"
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// remembered is how many arrivals and ratings are kept, and sampled how many tickets. Both are powers of two.
const remembered, sampled = 2048, 128

// Traffic is a queue's latest arrivals. Its zero value is ready.
type Traffic struct {
	Ratings Ratings
	// ring holds arrival i at i % remembered, and sample its ticket at i % sampled.
	ring   []arrival
	sample [sampled]*model.Entry
	count  int
	// players counts the players of all arrivals.
	players int
}

type arrival struct {
	at time.Duration
	// before counts the players who came earlier.
	before int
}

// Add notes a ticket's arrival, which was at the start of its time limit.
func (t *Traffic) Add(e *model.Entry) {
	t.ring = putInRing(t.ring, t.count, arrival{e.Place.Since, t.players})
	t.sample[t.count&(sampled-1)] = e
	t.count++
	t.players += e.Size()
}

func putInRing[T any](ring []T, n int, item T) []T {
	if n < remembered {
		return append(ring, item)
	}
	ring[n&(remembered-1)] = item
	return ring
}

// Arrivals counts all that have come.
func (t *Traffic) Arrivals() int { return t.count }

// Sample appends the latest tickets, latest first.
func (t *Traffic) Sample(tickets []*model.Entry) []*model.Entry {
	for n := 1; n <= min(sampled, t.count) && t.sample[(t.count-n)&(sampled-1)] != nil; n++ {
		tickets = append(tickets, t.sample[(t.count-n)&(sampled-1)])
	}
	return tickets
}

// Commonest returns the sampled ticket nearest to a rating among those of the commonest kind, or nil.
func (t *Traffic) Commonest(rating float64) (best *model.Entry) {
	sample, counts := t.Sample(nil), map[uint64]int{}
	for _, e := range sample {
		counts[e.Kind()]++
	}
	for _, e := range sample {
		if best == nil || cmp.Or(counts[best.Kind()]-counts[e.Kind()], cmp.Compare(math.Abs(e.Rating-rating), math.Abs(best.Rating-rating))) < 0 {
			best = e
		}
	}
	return best
}

// Readmit replaces each sampled ticket, as when the rules change. A nil result ends the sample there.
func (t *Traffic) Readmit(admit func(*model.Entry) *model.Entry) {
	for i, e := range t.sample {
		if e != nil {
			t.sample[i] = admit(e)
		}
	}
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

// UsualGap is the mean time between the latest few arrivals.
func (t *Traffic) UsualGap() time.Duration {
	const few = 32
	n := min(t.count, few)
	if n < 2 {
		return 0
	}
	return (t.latest(1).at - t.latest(n).at) / time.Duration(n-1)
}

// SteadyRate returns the players a second over a stretch of time, or over the last so many arrivals if those
// go further back. It is slower to change than Rate, and so less often wrong by chance. There must have been an arrival.
func (t *Traffic) SteadyRate(now, stretch time.Duration, arrivals int) float64 {
	n := min(arrivals, len(t.ring))
	for n < len(t.ring) && now-t.latest(n).at < stretch {
		n = min(2*n, len(t.ring))
	}
	first := t.latest(n)
	return float64(t.players-first.before) / max(now-first.at, time.Millisecond).Seconds()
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
