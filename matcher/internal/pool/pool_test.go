package pool

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

func TestAnIndexStaysInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var x Index
	var want []*model.Entry
	for step := range 12_000 {
		if growing := step/2000%2 == 0; len(want) == 0 || (random.IntN(10) > 0) == growing {
			e := &model.Entry{Players: 1, ID: fmt.Sprint(step), Rating: float64(random.IntN(40)), Place: model.Place{Order: uint64(step)}}
			latest := random.IntN(4) > 0
			if !latest {
				e.Place.Order = random.Uint64N(e.Place.Order + 1)
			}
			x.insert(e, latest)
			at := slices.IndexFunc(want, func(o *model.Entry) bool { return o.Rating > e.Rating || o.Rating == e.Rating && e.Before(o) })
			if at < 0 {
				at = len(want)
			}
			want = slices.Insert(want, at, e)
		} else {
			from := random.IntN(len(want))
			to := min(from+1+random.IntN(3), len(want))
			n, beside := x.removeRun(want[from:to])
			padded := slices.Concat([]*model.Entry{nil}, want, []*model.Entry{nil})
			if beside != [2]*model.Entry{padded[from], padded[from+n+1]} {
				t.Fatalf("step %d: the wrong tickets stood beside %d from %d", step, n, from)
			}
			want = slices.Delete(want, from, from+n)
		}
		if step%100 == 0 {
			wantEntries(t, &x, want)
		}
	}
}

// wantEntries walks an index up and down, and seeks each rating.
func wantEntries(t *testing.T, x *Index, want []*model.Entry) {
	t.Helper()
	if x.Players != len(want) || !slices.EqualFunc(slices.Collect(x.From(Position{})), want, func(item *Item, e *model.Entry) bool { return item.Entry == e }) {
		t.Fatalf("it counts %d of %d players, or is out of order", x.Players, len(want))
	}
	for i, e := range want {
		p := x.Find(e)
		if x.At(p).Entry != e || x.Between(Position{}, p) != i || x.Holds(x.Below(p)) != (i > 0) || i > 0 && x.At(x.Below(p)).Entry != want[i-1] {
			t.Fatalf("%s is not found at %d, after the one before it", e.ID, i)
		}
		if first := i == 0 || want[i-1].Rating < e.Rating; first != (x.Seek(e.Rating) == p) {
			t.Fatalf("seeking %v does not give its first ticket", e.Rating)
		}
	}
}

func TestTimersComeDueInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var h Timers
	entries, due := make([]model.Entry, 200), map[*model.Entry]time.Duration{}
	for range 2000 {
		e := &entries[random.IntN(len(entries))]
		if random.IntN(3) == 0 {
			h.Remove(e)
			delete(due, e)
		} else {
			due[e] = time.Duration(random.IntN(50))
			h.Set(e, due[e])
		}
	}
	for now := range time.Duration(50) {
		for e := h.Pop(now); e != nil; e = h.Pop(now) {
			if at, set := due[e]; !set || at != now {
				t.Fatalf("at %d came a timer for %d, set: %v", now, at, set)
			}
			delete(due, e)
		}
	}
	if len(due) > 0 {
		t.Errorf("%d timers never came due", len(due))
	}
}

func TestEveryIndexEmpties(t *testing.T) {
	const demands, largestParty = 2, 3
	p := New([]func(*model.Entry) []string{func(e *model.Entry) []string { return e.Party.Attributes["maps"] }}, demands, largestParty)
	random := rand.New(rand.NewPCG(1, 0))
	var waiting []*model.Entry
	for i := range 5000 {
		party := &model.Party{
			Attributes: map[string][]string{"maps": []string{fmt.Sprint(random.IntN(20)), "any"}[:1+i%2]},
			Supply:     []uint8{uint8(random.IntN(2)), uint8(random.IntN(3))}, Likeness: random.Uint64N(30),
		}
		for n := range 1 + random.IntN(largestParty) {
			party.Players = append(party.Players, model.Player{ID: fmt.Sprint(i, "+", n)})
		}
		e := &model.Entry{
			ID: fmt.Sprint(i), FirstPlayer: party.Players[0].ID, Players: uint8(len(party.Players)), Party: party,
			Rating: float64(random.IntN(50)), Place: model.Place{Order: uint64(i)},
		}
		if err := p.Add(e); err != nil {
			t.Fatal(err)
		}
		if i%3 > 0 {
			p.IndexSupply(e)
			p.Turns.Set(e, time.Duration(random.IntN(100)))
			p.Deadlines.Set(e, time.Duration(i))
		}
		waiting = append(waiting, e)
		if n := random.IntN(2 * len(waiting)); n < len(waiting) {
			p.Remove(waiting[n])
			waiting = slices.Delete(waiting, n, n+1)
		}
	}
	if p.Len() != len(waiting) || len(p.partitions) == 0 || len(p.alike) == 0 || p.Supplying(1).Players == 0 || p.OfSize(largestParty).Players == 0 {
		t.Fatalf("it holds %d of %d tickets, or an index is unused", p.Len(), len(waiting))
	}
	p.Remove(waiting...)
	left := append([]int{p.tickets.len, p.players.len, p.NotPlain, len(p.partitions), len(p.alike), p.Turns.Len(), p.Deadlines.Len()}, p.Supply...)
	for _, x := range slices.Concat(p.bySupply, p.bySize, []Index{p.All}) {
		left = append(left, x.Players, len(x.blocks), len(x.tops))
	}
	if slices.ContainsFunc(left, func(n int) bool { return n != 0 }) {
		t.Errorf("left over: %v", left)
	}
}
