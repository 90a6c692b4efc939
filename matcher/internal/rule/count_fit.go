package rule

import (
	"math/bits"
	"strings"

	"github.com/muster/muster/matcher/internal/model"
)

// checkCountsFit refuses lasting count rules whose minimums need more seats than there are, since no player counts for two of them.
func checkCountsFit(j *Judge) error {
	var ofTeam, ofMatch seatClaims
	for _, r := range j.rules {
		switch c, ok := r.(*count); {
		case !ok || c.least == 0 || c.Until > 0:
		case c.WithinTeam:
			ofTeam.add(c, c.least)
			ofMatch.add(c, c.least*len(j.Teams))
		default:
			ofMatch.add(c, c.least)
		}
	}
	if err := ofTeam.fit(j.smallestTeam(), "a team"); err != nil {
		return err
	}
	return ofMatch.fit(j.Seats, "a match")
}

// seatClaims are the minimums of some count rules. A set of them is a bit mask, which has room for [model.MaxRules].
type seatClaims []seatClaim

type seatClaim struct {
	rule  *count
	seats int
	// excluded is the set of earlier claims that none of its players can count for.
	excluded uint64
}

func (all *seatClaims) add(r *count, seats int) {
	claim := seatClaim{rule: r, seats: seats}
	for i, earlier := range *all {
		if excludes(r.condition, earlier.rule.condition) {
			claim.excluded |= 1 << i
		}
	}
	*all = append(*all, claim)
}

func (all *seatClaims) fit(seats int, where string) error {
	most := all.largest(1<<len(*all)-1, map[uint64]exclusiveClaims{0: {}})
	if most.seats <= seats {
		return nil
	}
	var keys []string
	for i, claim := range *all {
		if most.set&(1<<i) != 0 {
			keys = append(keys, claim.rule.key)
		}
	}
	return model.Errorf(keys[len(keys)-1]+".min", "can never be met: %s count different players and need %d seats, but %s has %d",
		strings.Join(keys, " and "), most.seats, where, seats)
}

// exclusiveClaims is a set of claims that all exclude each other, and the sum of their seats.
type exclusiveClaims struct {
	set   uint64
	seats int
}

// largest returns the exclusive claims of a set that need the most seats. With known, 32 claims make at most 2^17 sets to try, not 2^32.
func (all *seatClaims) largest(among uint64, known map[uint64]exclusiveClaims) exclusiveClaims {
	if most, ok := known[among]; ok {
		return most
	}
	last := bits.Len64(among) - 1
	claim, rest := (*all)[last], among&^(1<<last)
	most, with := all.largest(rest, known), all.largest(rest&claim.excluded, known)
	if with.seats+claim.seats > most.seats {
		most = exclusiveClaims{with.set | 1<<last, with.seats + claim.seats}
	}
	known[among] = most
	return most
}
