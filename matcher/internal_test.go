package matcher

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestALadderStaysInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var l ladder
	var want []*entry
	for step := range 20_000 {
		if growing := step/2000%2 == 0; len(want) == 0 || (random.IntN(10) > 0) == growing {
			e, latest := &entry{players: 1, id: fmt.Sprint(step), rating: float64(random.IntN(40)), place: Place{Order: uint64(step)}}, random.IntN(4) > 0
			if !latest {
				e.place.Order = random.Uint64N(e.place.Order + 1)
			}
			l.insert(e, latest)
			at := slices.IndexFunc(want, func(o *entry) bool { return o.rating > e.rating || o.rating == e.rating && byAge(o, e) > 0 })
			if at < 0 {
				at = len(want)
			}
			want = slices.Insert(want, at, e)
		} else {
			at := random.IntN(len(want))
			l.remove(want[at])
			want = slices.Delete(want, at, at+1)
		}
		if step%100 == 0 && !slices.EqualFunc(slices.Collect(l.up(position{})), want, func(r rung, e *entry) bool { return r.entry == e }) {
			t.Fatalf("out of order after step %d", step)
		}
	}
}

func TestAnEntryFitsItsSizeClass(t *testing.T) {
	if size := reflect.TypeFor[entry]().Size(); size > 96 {
		t.Errorf("an entry takes %d bytes; the next size class costs every waiting ticket 16 more", size)
	}
}

func TestEveryIndexEmpties(t *testing.T) {
	m, err := New(Rules{
		Teams: []int{2, 2}, Roles: []string{"a", "b"}, RatingGap: Curve{{Limit: 1}}, LatencyMS: Curve{{Limit: 50}},
		Shared: []string{"build"}, MaxWait: time.Minute,
	})
	if err != nil {
		t.Fatal(err)
	}
	random, now := rand.New(rand.NewPCG(1, 0)), time.Duration(0)
	for i := range 20_000 {
		ticket := Ticket{ID: fmt.Sprint(i), Vouched: i%7 > 0, Attributes: map[string][]string{"build": {fmt.Sprint(random.IntN(20))}}}
		for p := range 1 + i%2 {
			ticket.Players = append(ticket.Players, Player{ID: fmt.Sprint(i, "+", p), Rating: float64(random.IntN(50)), LatencyMS: map[string]float64{"eu": 1}})
		}
		if _, err := m.Join(ticket, now); err != nil {
			t.Fatal(err)
		}
		if m.Leave(fmt.Sprint(i - random.IntN(500))); i%100 == 0 {
			now += time.Second
			m.Tick(now)
		}
	}
	m.Tick(now + time.Hour)
	left := []int{m.tickets.len, m.players.len, len(m.vouched), len(m.lanes), m.awkward, len(m.newcomers), len(m.turns.bookings), len(m.deadlines.bookings)}
	left = slices.Concat(left, m.shelves.takers, m.shelves.sized)
	for _, l := range slices.Concat(m.shelves.byRole, m.shelves.bySize, []ladder{m.everyone}) {
		left = append(left, l.players, len(l.blocks))
	}
	if slices.ContainsFunc(left, func(n int) bool { return n != 0 }) {
		t.Errorf("left over: %v", left)
	}
}

func TestOffersAreTheBestCastsOfEachSetOfSeats(t *testing.T) {
	names := []string{"tank", "healer", "dps", "dps", "scout"}
	rules, err := compile(Rules{Teams: []int{5, 5}, Roles: names, RatingGap: Curve{{Limit: 1}}, MaxWait: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		ticket := Ticket{Players: make([]Player, 1+random.IntN(len(names)))}
		for i := range ticket.Players {
			for range random.IntN(4) {
				ticket.Players[i].Roles = append(ticket.Players[i].Roles, names[random.IntN(len(names))])
			}
		}
		e, got, want := new(entry), map[seatCounts]float64{}, map[seatCounts]float64{}
		rules.fill(e, &ticket, Place{})
		for _, o := range rules.offersOf(e) {
			got[o.seats] = o.misses
		}
		var cast func(wishes []*wish, roles []uint8, seats seatCounts, misses float64)
		cast = func(wishes []*wish, roles []uint8, seats seatCounts, misses float64) {
			if len(wishes) == 0 {
				if best, ok := want[seats]; !ok || misses < best {
					want[seats] = misses
				}
				return
			}
			for rank, role := range wishes[0].roles {
				if bytes.Count(roles, []byte{role}) < rules.roleSeats[role] {
					cast(wishes[1:], append(roles, role), seats+oneSeat(int(role)), misses+wishes[0].miss(rank))
				}
			}
		}
		if cast(e.party.wishes, nil, 0, 0); !maps.Equal(got, want) {
			t.Fatalf("%v has the offers %x, want %x", ticket.Players, got, want)
		}
	}
}

func TestAFloodListsNoOffersOfPartiesThatHaveHundreds(t *testing.T) {
	roles := []string{"a", "b", "c", "d", "e", "f", "g", "h", "a", "b", "c", "d"}
	m, err := New(Rules{Teams: []int{len(roles)}, Roles: roles, RatingGap: Curve{{Limit: 1}}, MaxWait: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	var entries []*entry
	for i := range floodTurns {
		ticket := Ticket{ID: fmt.Sprint(i)}
		for p := range len(roles) / 2 {
			ticket.Players = append(ticket.Players, Player{ID: fmt.Sprint(i, "+", p)})
		}
		if _, err := m.Join(ticket, 0); err != nil {
			t.Fatal(err)
		}
		entries = append(entries, m.waiting(ticket.ID))
	}
	m.Tick(0)
	if listed := slices.ContainsFunc(entries, func(e *entry) bool { return len(e.party.offers) > mostOffers }); listed || m.Len() > 0 {
		t.Errorf("a party listed its offers: %v; %d are left over", listed, m.Len())
	}
}
