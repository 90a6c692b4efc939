package matcher_test

import (
	"errors"
	"math"
	"testing"

	"github.com/muster/muster/matcher"
)

func wantFieldError(t *testing.T, err error, field string) {
	t.Helper()
	if got, ok := errors.AsType[*matcher.FieldError](err); !ok || got.Field != field {
		t.Errorf("got %v, want an error about %s", err, field)
	}
}

func TestBadRulesNameTheirField(t *testing.T) {
	type rules = matcher.Rules
	for field, spoilers := range map[string][]func(*rules){
		"teams": {
			func(r *rules) { r.Teams = nil }, func(r *rules) { r.Teams = []int{5, 0} },
			func(r *rules) { r.Teams = []int{101, 100} }, func(r *rules) { r.Teams = []int{math.MaxInt, math.MaxInt} },
		},
		"roles": {func(r *rules) { r.Teams = []int{5, 4} }, func(r *rules) { r.Roles = []string{"a", "b", "c", "d", ""} }},
		"role_weights": {
			func(r *rules) { r.RoleWeights = map[string]float64{"top": 1} },
			func(r *rules) { r.Roles, r.RoleWeights = nil, weights },
			func(r *rules) { r.Teams, r.Roles, r.RoleWeights = []int{1}, []string{"a"}, map[string]float64{"a": 0} },
		},
		"rating_gap":   {func(r *rules) { r.RatingGap = nil }, func(r *rules) { r.RatingGap = flat(math.NaN()) }},
		"team_gap":     {func(r *rules) { r.TeamGap = rising(9, 1, second) }},
		"tier_gap":     {func(r *rules) { r.TierGap = flat(-1) }},
		"party_gap":    {func(r *rules) { r.PartyGap = rising(1, 2, 0) }},
		"latency_ms":   {func(r *rules) { r.LatencyMS = matcher.Curve{{Wait: -second}} }},
		"widen_by":     {func(r *rules) { r.WidenBy = 9 }},
		"party_rating": {func(r *rules) { r.PartyRating = 9 }},
		"shared":       {func(r *rules) { r.Shared = []string{"a", "a"} }, func(r *rules) { r.Shared = []string{""} }},
		"load_factor":  {func(r *rules) { r.LoadFactor = -1 }, func(r *rules) { r.LoadFactor = math.Inf(1) }},
		"tick":         {func(r *rules) { r.Tick = -1 }},
		"max_wait":     {func(r *rules) { r.MaxWait = 0 }, func(r *rules) { r.MaxWait = math.MaxInt64 }},
		"on_timeout":   {func(r *rules) { r.OnTimeout = 9 }},
		"min_players":  {func(r *rules) { r.OnTimeout = matcher.Start }, func(r *rules) { r.MinPlayers = 11 }},
	} {
		for _, spoil := range spoilers {
			r := mobaRules()
			spoil(&r)
			_, err := matcher.New(r)
			wantFieldError(t, err, field)
		}
	}
}

func TestTicketsThatCouldNeverBeSeatedAreRefused(t *testing.T) {
	type tk = matcher.Ticket
	rules := open(2, 2)
	rules.Roles, rules.Shared, rules.LatencyMS = []string{"tank", "dps"}, []string{"maps"}, flat(100)
	q := newQueue(t, rules)
	for field, spoilers := range map[string][]func(*tk){
		"ticket": {func(t *tk) { t.ID = "" }},
		"players": {
			func(t *tk) { t.Players = nil },
			func(t *tk) { t.Players = partyOf("four", 4, 0).Players },
			func(t *tk) { t.Players[0].Roles, t.Players[1].Roles = []string{"tank"}, []string{"tank"} },
			func(t *tk) { t.Players[1].LatencyMS = map[string]float64{"eu": 101, "us": 1} },
		},
		"players[1].id":         {func(t *tk) { t.Players[1].ID = "" }, func(t *tk) { t.Players[1].ID = "duo" }},
		"players[1].rating":     {func(t *tk) { t.Players[1].Rating = math.NaN() }, func(t *tk) { t.Players[1].Rating = math.Inf(-1) }},
		"players[0].roles":      {func(t *tk) { t.Players[0].Roles = []string{"tank", "bard"} }},
		"players[0].latency_ms": {func(t *tk) { t.Players[0].LatencyMS["us"] = math.NaN() }},
		"attributes.maps":       {func(t *tk) { t.Attributes = nil }},
		"avoid":                 {func(t *tk) { t.Avoid = []string{"duo+1"} }},
	} {
		for _, spoil := range spoilers {
			duo := located("duo", map[string]float64{"eu": 100}, "dunes")
			duo.Players = append(duo.Players, matcher.Player{ID: "duo+1", LatencyMS: map[string]float64{"eu": 1}})
			if err := q.Check(duo); err != nil {
				t.Fatal(err)
			}
			spoil(&duo)
			_, err := q.Join(duo, q.now)
			wantFieldError(t, err, field)
		}
	}
	if q.Len() != 0 {
		t.Errorf("%d refused tickets wait", q.Len())
	}
}
