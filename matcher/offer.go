package matcher

import (
	"math/bits"
	"slices"
)

// seatCounts holds a count of seats for each of up to draftRoles roles, a byte each, so that they add as one number.
type seatCounts uint64

const bitsPerCount = 8

func oneSeat(role int) seatCounts { return 1 << (bitsPerCount * role) }

// holds reports whether no count of some is larger than that of c.
func (c seatCounts) holds(some seatCounts) bool {
	// A count that is too small borrows the top bit of its byte.
	const tops = 0x8080808080808080
	return (c|tops-some)&tops == tops
}

// firstRole returns the first role that has a seat.
func (c seatCounts) firstRole() int { return bits.TrailingZeros64(uint64(c)) / bitsPerCount }

// offer is some seats that a ticket could take in a team, with its players in the roles that they like best there.
type offer struct {
	seats  seatCounts
	misses float64
	// share is the seats' part in the team's rating. The ticket adds that part of its own rating, and lean.
	share, lean float64
}

// offersOf returns all of a ticket's offers, which it works out once.
func (r *ruleset) offersOf(e *entry) []offer {
	p := e.party
	if len(p.offers) > 0 {
		return p.offers
	}
	offers := []offer{{}}
	for i, w := range p.wishes {
		offers = r.withPlayer(offers, w, p.players[i].Rating-e.rating, r.offers[i%2][:0])
		r.offers[i%2] = offers
	}
	p.offers = append(p.offers, offers...)
	return p.offers
}

// withPlayer appends to out the offers that have one more player, whose rating is at an offset from the ticket's.
func (r *ruleset) withPlayer(offers []offer, w *wish, offset float64, out []offer) []offer {
	for _, o := range offers {
		for rank, role := range w.roles {
			share := r.seatShares[role]
			next := offer{o.seats + oneSeat(int(role)), o.misses + w.miss(rank), o.share + share, o.lean + share*offset}
			if !r.teamSeats.holds(next.seats) {
				continue
			}
			if at := slices.IndexFunc(out, func(o offer) bool { return o.seats == next.seats }); at < 0 {
				out = append(out, next)
			} else if next.misses < out[at].misses {
				out[at] = next
			}
		}
	}
	return out
}
