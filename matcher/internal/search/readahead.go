package search

import "github.com/muster/muster/matcher/internal/pool"

// ticketsAhead is how many tickets of a walk are touched at a time: about as many as it usually takes.
const ticketsAhead = SmallPool

// readAhead touches what the rules will read of the next few tickets, so that their cache misses
// overlap. It changes no result, and takes an eighth off a match in a busy queue with roles or regions.
type readAhead struct {
	// touched keeps the compiler from dropping the reads.
	touched float64
}

func (r *readAhead) touch(x *pool.Index, p pool.Position, up bool) {
	sum := 0.0
	for left := ticketsAhead; left > 0 && x.Holds(p); left, p = left-1, x.Next(p, up) {
		party := x.At(p).Entry.Party
		for i := 0; party != nil && i < len(party.Facts); i++ {
			if fact := &party.Facts[i]; len(fact.Numbers) > 0 {
				sum += fact.Numbers[0] + fact.Numbers[len(fact.Numbers)-1]
			} else if len(fact.Values) > 0 {
				sum += float64(len(fact.Values[0]))
			}
		}
	}
	r.touched = sum
}
