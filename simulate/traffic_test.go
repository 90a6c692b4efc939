package simulate

import (
	"fmt"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

func wantNear(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 0.05*math.Abs(want)) {
		t.Errorf("%s is %.4g, want about %.4g", name, got, want)
	}
}

func TestGeneratedTrafficIsWhatWasAskedFor(t *testing.T) {
	traffic := lasting(1000*time.Second, DefaultTraffic())
	traffic.Daily, traffic.Parties, traffic.Leavers = []float64{1, 1, 5, 5}, []float64{3, 0, 1}, 0.2
	traffic.Roles, traffic.Regions = map[string]float64{"a": 2, "b": 1, "c": 1}, map[string]float64{"eu": 3, "us": 1}
	source, err := traffic.open("q")
	if err != nil {
		t.Fatal(err)
	}
	counts, latestMS := map[string]float64{}, int64(0)
	for request := range source.requests {
		if request.atMS < latestMS {
			t.Fatal("requests are out of order")
		}
		latestMS = request.atMS
		if latestMS >= source.untilMS {
			break
		}
		counts[string(request.Body.Op())]++
		join, ok := request.Body.(*codec.Join)
		if !ok {
			continue
		}
		firstChoices := map[string]bool{}
		for _, p := range join.Players {
			counts["players"]++
			counts[[]string{"night", "rise", "peak", "fall"}[latestMS*4/source.untilMS]]++
			counts["squares"] += (*p.Rating - 150) * (*p.Rating - 150)
			counts[nearestRegion(p.LatencyMS)]++
			firstChoices[p.Roles[0]] = true
			if *p.Rating < 0 || *p.Rating > 300 || *p.Tier != codec.Whole(*p.Rating/50) || len(p.Roles) != 2 || p.Roles[0] == p.Roles[1] {
				t.Fatalf("rating %v, tier %v, roles %v", *p.Rating, *p.Tier, p.Roles)
			}
		}
		if len(firstChoices) != len(join.Players) || len(join.Players) == 2 {
			t.Fatalf("party %+v", join.Players)
		}
	}
	wantNear(t, "the rate", counts["players"]/1000, 40)
	wantNear(t, "the peak over the night", counts["peak"]/counts["night"], 5)
	wantNear(t, "the deviation", math.Sqrt(counts["squares"]/counts["players"]), 50)
	wantNear(t, "the party size", counts["players"]/counts["join"], 1.5)
	wantNear(t, "the share in eu", counts["eu"]/counts["players"], 0.75)
	wantNear(t, "the share of leavers", counts["leave"]/counts["join"], 0.2)
}

func TestTrafficThatMakesNoSenseIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Traffic){
		"rate: must be above 0": func(t *Traffic) { t.Rate = math.NaN() },
		"the limit is":          func(t *Traffic) { t.Rate = 1e9 },
		"duration":              func(t *Traffic) { t.Duration = 0 },
		"ratings":               func(t *Traffic) { t.Ratings = Normal{Deviation: -1} },
		"daily: shares":         func(t *Traffic) { t.Daily = []float64{0, 0} },
		"parties: shares":       func(t *Traffic) { t.Parties = []float64{2, -1} },
		"roles: shares":         func(t *Traffic) { t.Roles = map[string]float64{"a": math.Inf(1)} },
		"leavers":               func(t *Traffic) { t.Leavers = 10 },
		"attributes":            func(t *Traffic) { t.Attributes = map[string]int{"map": 0} },
		"no attribute \"os\"":   func(t *Traffic) { t.RequireSame = map[string]float64{"os": 0.1} },
		"no fill":               func(t *Traffic) { t.NoFill = 20 },
		"attribute level":       func(t *Traffic) { t.PlayerAttributes = map[string]Values{"level": {Min: 9, Max: 1}} },
		"latency_ms":            func(t *Traffic) { t.Regions = map[string]float64{"": 1} },
	} {
		traffic := DefaultTraffic()
		spoil(&traffic)
		_, err := traffic.open("q")
		wantError(t, err, want)
	}
}

func TestGeneratedAttributesAndTermsAreWhatWasAskedFor(t *testing.T) {
	values := func(text string) (v Values) {
		if err := v.UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
		return v
	}
	side := func(value string) []matcher.Condition {
		return []matcher.Condition{{Attribute: "side", In: []string{value}}}
	}
	traffic := DefaultTraffic()
	traffic.Parties, traffic.NoFill, traffic.RequireSame = []float64{1, 1}, 0.3, map[string]float64{"platform": 0.4}
	traffic.OwnRange, traffic.OwnRangeShare, traffic.Also, traffic.AlsoShare = 10, 0.5, []string{"b", "c"}, 0.6
	traffic.TicketAttributes, traffic.PlayerAttributes = map[string]Values{"platform": values("pc:3,7")}, map[string]Values{"level": values("1..3")}
	source, err := traffic.Suiting(matcher.Rules{
		Shapes:     []matcher.Shape{{Size: 1, Require: side("killer")}, {Size: 3, Require: side("survivor")}},
		RatingFrom: "skill", Declared: []matcher.Rule{{Different: "hero"}},
	}).open("a")
	if err != nil {
		t.Fatal(err)
	}
	const tickets = 20_000
	shares, seen := map[string]float64{}, 0
	for request := range source.requests {
		join := request.Body.(*codec.Join)
		first, last := join.Players[0], join.Players[len(join.Players)-1]
		if len(join.Players) == 2 && first.Attributes["hero"][0] == last.Attributes["hero"][0] || first.Attributes["skill"][0] != attribute.Number(*first.Rating) {
			t.Fatalf("players %+v", join.Players)
		}
		for _, kind := range []string{
			"queue " + request.Queue, describeTerms(join), fmt.Sprint(len(join.Players), " ", join.Attributes["side"][0]),
			join.Attributes["platform"][0], last.Attributes["level"][0],
		} {
			shares[kind] += 1.0 / tickets
		}
		seen++
		if seen == tickets {
			break
		}
	}
	for kind, want := range map[string]float64{
		"queue b": 1.0 / 3, "1 killer": 1.5 / 4, "2 killer": 0, "pc": 0.75, attribute.Number(7): 0.25, attribute.Number(3): 1.0 / 3,
		"several queues": 0.6 * 0.7 * 0.6 * 0.5, "requires platform, requires rating, several queues": 0.4 * 0.5 * 0.6 * 0.7,
	} {
		wantNear(t, strconv.Quote(kind), shares[kind], want)
	}
}
