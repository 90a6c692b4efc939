package traffic

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/muster/muster/internal/indicator"
	"github.com/muster/muster/matcher/internal/model"
)

// Ratings are those of a queue's latest tickets. Its zero value is ready.
type Ratings struct {
	ring  []rated
	count int

	// The rest is as of the last sorting.
	sorted      []float64
	sortedCount int
	sortedAt    time.Duration
	// WithinParties is the variance that a match's ratings have from within its parties, however close its tickets.
	WithinParties float64
	// PartySize is the size of the usual player's party.
	PartySize float64
	// Elsewhere is the part of the players who wait in other queues too.
	Elsewhere float64
}

type rated struct {
	rating, scatter    float64
	players, elsewhere int32
}

// Add notes a ticket's rating.
func (r *Ratings) Add(e *model.Entry) {
	item := rated{rating: e.Rating, players: int32(e.Size())}
	if e.Elsewhere {
		item.elsewhere = item.players
	}
	if e.Party != nil {
		item.scatter = e.Party.Scatter
	}
	r.ring = putInRing(r.ring, r.count, item)
	r.count++
}

// Sort brings the other methods up to date if that is worth its cost, and reports whether it did.
func (r *Ratings) Sort(now time.Duration) bool {
	const few, restPerRating = 32, 2 * time.Millisecond
	fresh, known := r.count-r.sortedCount, len(r.sorted)
	doubled := known < few || fresh >= known && known < remembered
	stale := fresh > known/8 && now-r.sortedAt >= time.Duration(known)*restPerRating
	if fresh == 0 || !doubled && !stale {
		return false
	}
	r.sorted = r.sorted[:0]
	var scatter, players, squares, elsewhere float64
	for _, item := range r.ring {
		size := float64(item.players)
		r.sorted, scatter, players, squares = append(r.sorted, item.rating), scatter+item.scatter, players+size, squares+size*size
		elsewhere += float64(item.elsewhere)
	}
	slices.Sort(r.sorted)
	r.WithinParties, r.PartySize, r.Elsewhere = scatter/players, squares/players, elsewhere/players
	r.sortedCount, r.sortedAt = r.count, now
	return true
}

// Sorted returns the ratings in rising order.
func (r *Ratings) Sorted() []float64 { return r.sorted }

// Between counts the ratings from low to high.
func (r *Ratings) Between(low, high float64) int {
	// Two binary searches in step and without branches: they are most of a forecast's cost.
	from, to := 0, 0
	for n := len(r.sorted); n > 0; n /= 2 {
		half := (n + 1) / 2
		from += half * indicator.Of[int](r.sorted[from+half-1] < low)
		to += half * indicator.Of[int](r.sorted[to+half-1] <= high)
	}
	return to - from
}

// Rank is the part of the ratings that lie below one.
func (r *Ratings) Rank(rating float64) float64 {
	below, _ := slices.BinarySearch(r.sorted, rating)
	return float64(below) / float64(max(1, len(r.sorted)))
}

// Scale is the width of the middle nine tenths of the ratings. If that is 0 it is their whole range, or else 1.
func (r *Ratings) Scale() float64 {
	if len(r.sorted) == 0 {
		return 1
	}
	last, cut := len(r.sorted)-1, len(r.sorted)/20
	return cmp.Or(r.sorted[last-cut]-r.sorted[cut], r.sorted[last]-r.sorted[0], 1)
}

// Radius is how far from a rating one must reach to hold n of the ratings, which must be from 1 to all.
func (r *Ratings) Radius(rating float64, n int) float64 {
	first := sort.Search(len(r.sorted)-n, func(i int) bool { return rating-r.sorted[i] <= r.sorted[i+n]-rating })
	return max(rating-r.sorted[first], r.sorted[first+n-1]-rating)
}
