package rule

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// latency is the rule that a match has a region within the limit for every player, each at their own ticket's wait.
// Of such regions it chooses the one with the least mean ping.
//
// A ticket's fact lists the regions that can ever open to it, in the order of their codes. For each it has three numbers:
// the code, the wait at which it opens, and how much worse its players' pings are in sum than in their best region.
type latency struct {
	slot
	curve   model.Curve
	regions running[[]region]
}

// The places of a region's numbers.
const (
	regionCode = iota
	regionOpens
	regionExcess
	regionNumbers
)

// region is a place where the tickets so far could all play.
type region struct {
	code  float64
	delay time.Duration
	// excess is in ms, summed over the players.
	excess float64
	// nth is its place among the last ticket's.
	nth int
}

// A player's penalty is 1 for each msPerPenalty more ping than in their best region.
const msPerPenalty = 60.7

func addLatency(j *Judge) error {
	curve := j.Config.LatencyMS
	if len(curve) > 0 {
		r := &latency{slot: j.newSlot(), curve: curve}
		j.add(r, Traits{
			Obstacle: model.Obstacle{Code: model.NeedsRegion, Message: "no common region yet"},
			NameFor:  func(e *model.Entry) string { return r.fact(e).Group }, // its nearest region
			Keys:     func(e *model.Entry) []string { return r.fact(e).Values },
		})
	}
	return checkRising("latency_ms", curve)
}

func (r *latency) Admit(e *model.Entry) error {
	players, fact := e.Party.Players, r.fact(e)
	for i := range players {
		for _, ms := range players[i].LatencyMS {
			if !(ms >= 0) {
				return model.Errorf(playerKey(i, "latency_ms"), "must be 0 or more in every region")
			}
		}
	}
	names, best := slices.AppendSeq(make([]string, 0, len(players[0].LatencyMS)), maps.Keys(players[0].LatencyMS)), math.Inf(1)
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(model.CodeOf(a), model.CodeOf(b)) })
	fact.Values, fact.Numbers = names[:0], make([]float64, 0, regionNumbers*len(names))
	for _, name := range names {
		worst, sum := pings(players, name)
		opens := r.curve.Reaches(worst)
		if opens == model.Never || math.IsInf(worst, 1) {
			continue
		}
		fact.Values, fact.Numbers = append(fact.Values, name), append(fact.Numbers, model.CodeOf(name), float64(opens), sum)
		if sum < best || sum == best && name < fact.Group {
			fact.Group, best = name, sum
		}
	}
	if len(fact.Values) == 0 {
		return model.Errorf("players", "no region in latency_ms is within this queue's limit of %v ms for every player", r.curve.At(model.Never))
	}
	for i := range fact.Values {
		fact.Numbers[regionNumbers*i+regionExcess] -= best
	}
	return nil
}

// pings returns the worst of some players' pings to a region, and their sum. A missing one is +Inf.
func pings(players []model.Player, region string) (worst, sum float64) {
	for i := range players {
		ms, ok := players[i].LatencyMS[region]
		if !ok {
			ms = math.Inf(1)
		}
		worst, sum = max(worst, ms), sum+ms
	}
	return worst, sum
}

func (r *latency) checkGame(g *model.Game) error {
	if g.Region == "" {
		return model.Errorf("region", "is required, because this queue limits latency")
	}
	return nil
}

func (r *latency) Add(l *model.Lineup) Verdict {
	before, after := r.regions.step(l, false)
	if l.InRoster {
		return Verdict{}
	}
	e := l.Top().Entry
	fact, common := r.fact(e), *before
	if len(l.Picks) == l.Roster+1 {
		common = r.firstRegions(l, fact, before)
	}
	*after = (*after)[:0]
	soonest, least, leastBefore := model.Never, math.Inf(1), math.Inf(1)
	own, nth, wait := fact.Numbers, 0, e.Wait(l.Now)
	for _, so := range common {
		leastBefore = min(leastBefore, so.excess)
		for len(own) > 0 && own[regionCode] < so.code {
			own, nth = own[regionNumbers:], nth+1
		}
		if len(own) > 0 && own[regionCode] == so.code {
			so.delay, so.excess, so.nth = max(so.delay, time.Duration(own[regionOpens])-wait), so.excess+own[regionExcess], nth
			*after, soonest, least = append(*after, so), min(soonest, so.delay), min(least, so.excess)
		}
	}
	l.Steps += len(common) / 4
	if len(*after) == 0 {
		return never
	}
	return Verdict{Delay: soonest, Penalty: (least - leastBefore) / msPerPenalty}
}

// firstRegions sets those among which the first ticket chooses: its own, or the game's.
func (r *latency) firstRegions(l *model.Lineup, fact *model.Fact, regions *[]region) []region {
	*regions = (*regions)[:0]
	if l.Game != nil {
		*regions = append(*regions, region{code: model.CodeOf(l.Game.Region)})
		return *regions
	}
	for numbers := range slices.Chunk(fact.Numbers, regionNumbers) {
		*regions = append(*regions, region{code: numbers[regionCode]})
	}
	return *regions
}

// Check chooses the region: the best of those that open first.
func (r *latency) Check(l *model.Lineup) Verdict {
	if l.InRoster {
		return Verdict{}
	}
	regions, names := *r.regions.ofMatch(l), r.fact(l.Top().Entry).Values
	best, least := regions[0], regions[0].excess
	for _, other := range regions[1:] {
		least = min(least, other.excess)
		if cmp.Or(cmp.Compare(other.delay, best.delay), cmp.Compare(other.excess, best.excess), cmp.Compare(names[other.nth], names[best.nth])) < 0 {
			best = other
		}
	}
	l.Region = names[best.nth]
	return Verdict{Penalty: (best.excess - least) / msPerPenalty}
}
