package matcher

import (
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"testing"
	"time"
)

// Each tick brings ten tanks and far more damage dealers than they can take, all unrated.
func TestMatchesTakeTheEarliestOfACrowdWithoutPassingItAll(t *testing.T) {
	const tanks, dealers, ticks = 10, 500, 40
	m, err := New(Rules{Teams: []int{2}, Roles: []string{"tank", "dps"}, RatingGap: Curve{{Limit: 1}}, MaxWait: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	joined, next, indexed := map[string]int{}, map[string]int{}, 0
	join := func(role string, count int, now time.Duration) {
		for range count {
			id := fmt.Sprint(role, joined[role])
			if _, err := m.Join(Ticket{ID: id, Players: []Player{{ID: id, Roles: []string{role}}}}, now); err != nil {
				t.Fatal(err)
			}
			joined[role]++
		}
	}
	for now := time.Duration(0); now < ticks*time.Second; now += time.Second {
		join("dps", dealers, now)
		join("tank", tanks, now)
		for _, match := range m.Tick(now).Matches {
			for _, seat := range match.Teams[0].Seats {
				if want := fmt.Sprint(seat.Role, next[seat.Role]); seat.Ticket != want {
					t.Fatalf("%s is seated before %s", seat.Ticket, want)
				}
				next[seat.Role]++
			}
		}
		indexed += oneIf(m.twins.byLikeness != nil && len(m.search.passed) <= 2)
	}
	if next["tank"] != tanks*ticks || indexed < ticks/2 {
		t.Errorf("%d tanks are seated, and %d of %d ticks passed only the earliest", next["tank"], indexed, ticks)
	}
	if m.Tick(2 * time.Hour); len(m.twins.byLikeness) > 0 {
		t.Errorf("%d ladders of twins are left over", len(m.twins.byLikeness))
	}
}

func TestTicketsHaveOneLikenessJustWhenTheyAreAlike(t *testing.T) {
	random, seed := rand.New(rand.NewPCG(1, 0)), maphash.MakeSeed()
	list := func() []string { return [][]string{{"a"}, {"a", "b"}, {"b", "a"}}[random.IntN(3)] }
	for _, r := range []*ruleset{
		{},
		{Rules: Rules{TierGap: Curve{{}}, Shared: []string{"maps"}}},
		{Rules: Rules{LatencyMS: Curve{{}}}, roles: []string{"a", "b"}, wishes: map[string]*wish{}},
		{hooks: Hooks{Allows: true}},
	} {
		var entries []*entry
		for range 300 {
			ticket := Ticket{Avoid: list(), Attributes: map[string][]string{"maps": list(), "mode": list()}}
			for range 1 + random.IntN(2) {
				latency := map[string]float64{"eu": float64(random.IntN(2))}
				ticket.Players = append(ticket.Players, Player{Rating: random.Float64(), Tier: random.IntN(2), Roles: list(), LatencyMS: latency})
			}
			e := new(entry)
			r.fill(e, &ticket, Place{})
			for _, other := range entries {
				if same := r.likeness(e, seed) == r.likeness(other, seed); same != r.alike(e, other) {
					t.Fatalf("%+v and %+v: one likeness %v, alike %v", ticket, other.ticket(), same, !same)
				}
			}
			entries = append(entries, e)
		}
	}
}
