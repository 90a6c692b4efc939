package state

import (
	"reflect"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

func TestACardGivesBackAllThatItsJoinSaid(t *testing.T) {
	long := strings.Repeat("é", codec.MaxPlayerIDBytes/2)
	join := &codec.Join{
		Ticket: strings.Repeat("t", codec.MaxNameBytes), Notify: true,
		Players: []codec.Player{
			{ID: long, Rating: new(-0.25), Tier: new(codec.Whole(-1e9)), Roles: []string{"mid", "top"}, Data: strings.Repeat(long, 8)},
			{ID: "bare"},
			{ID: "far", Tier: new(codec.Whole(128)), Roles: []string{"top"}, LatencyMS: codec.Latencies{"eu": 9, "us": 120.5}},
		},
		Attributes: codec.Attributes{"map": {"dunes", "metro"}, "none": nil},
		Avoid:      strings.Split(strings.Repeat("foe ", 300)+long, " "),
	}
	want := matcher.Ticket{ID: join.Ticket, Attributes: join.Attributes, Avoid: join.Avoid}
	for _, p := range join.Players {
		want.Players = append(want.Players, matcher.Player{
			ID: p.ID, Rating: valueOf(p.Rating), Tier: int(valueOf(p.Tier)), Roles: p.Roles, LatencyMS: p.LatencyMS,
		})
	}
	c := newCard(new([]byte), join)
	if got := new(Leader).forMatcher(c); !reflect.DeepEqual(got, want) || !c.notifies() {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for p := c.members(); p.next(); {
		if said := join.Players[p.index]; p.data != said.Data || p.has(withRating) != (said.Rating != nil) || p.has(withTier) != (said.Tier != nil) {
			t.Errorf("got %+v, want %+v", p, said)
		}
	}

	left := c.stripped()
	if !reflect.DeepEqual(left.playerIDs(), c.playerIDs()) || left.id() != join.Ticket || !left.notifies() || len(left) > 2*len(long) {
		t.Errorf("stripped, it is %q", left)
	}
}
