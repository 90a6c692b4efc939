package simulate

import (
	"math"
	"slices"

	"github.com/muster/muster/internal/indicator"
)

// Figures describes some players.
type Figures struct {
	Players int `json:"players"`
	// These five are shares of Players, and add up to 1.
	Matched float64 `json:"matched"`
	Left    float64 `json:"left"`
	Expired float64 `json:"expired"`
	Refused float64 `json:"refused"`
	// Unfinished players still waited when the traffic ended.
	Unfinished float64 `json:"unfinished"`

	// These three are shares of Players too, and parts of Matched: those in a forced match, in a match
	// with open seats, and in a match of one of their ticket's other queues.
	Forced           float64 `json:"forced"`
	Short            float64 `json:"short"`
	MatchedElsewhere float64 `json:"matched_elsewhere"`

	// The rest are over the matched players, and zero if there are none. Times are in seconds.
	WaitMean float64 `json:"wait_mean"`
	WaitP50  float64 `json:"wait_p50"`
	WaitP95  float64 `json:"wait_p95"`
	WaitP99  float64 `json:"wait_p99"`
	// ETAError is the mean distance between the ETA given at the join and the wait.
	ETAError float64 `json:"eta_error"`
	// Deviation is the standard deviation of the ratings in a player's match.
	Deviation float64 `json:"deviation"`
	// TeamGap is the match's highest minus its lowest team rating.
	TeamGap float64 `json:"team_gap"`
	// FirstChoice is the share who got the role that they listed first.
	FirstChoice float64 `json:"first_choice"`
}

// lost is the share who got no match.
func (f Figures) lost() float64 { return f.Expired + f.Left + f.Refused }

// timedOut is the share whom the rules gave no match within max_wait.
func (f Figures) timedOut() float64 { return f.Expired + f.Forced }

// sortedResults is a report's results, shortest wait first, so that every part of them comes sorted.
type sortedResults struct {
	*Report
	// order holds a wait's bits above its result's index. Numbers from 0 up sort as their bits do.
	order []uint64
}

func (r *Report) sortByWait() sortedResults {
	order := make([]uint64, len(r.results))
	for i := range r.results {
		order[i] = uint64(math.Float32bits(r.results[i].wait))<<32 | uint64(i)
	}
	slices.Sort(order)
	return sortedResults{r, order}
}

// rows gives the figures of the results that have each key, in the keys' order. Keys are small and not negative.
func (r sortedResults) rows(key func(*playerResult) int, label func(key int) string) (rows []Row) {
	var tallies []tally
	for _, entry := range r.order {
		result := &r.results[uint32(entry)]
		k := key(result)
		for len(tallies) <= k {
			tallies = append(tallies, tally{})
		}
		tallies[k].add(result, r.matches)
	}
	for k := range tallies {
		if sum(tallies[k].outcomes[:]) > 0 {
			rows = append(rows, Row{label(k), tallies[k].figures()})
		}
	}
	return rows
}

type tally struct {
	outcomes                                  [outcomes]float64
	waits                                     []float64 // in order
	forced, short, elsewhere                  float64
	etaError, deviation, teamGap, firstChoice float64
}

func (t *tally) add(result *playerResult, matches []formedMatch) {
	t.outcomes[result.outcome]++
	if result.outcome != matched {
		return
	}
	match := &matches[result.match]
	t.waits = append(t.waits, math.Round(float64(result.wait)*1000)/1000)
	t.etaError += math.Abs(float64(result.promised - result.wait))
	t.deviation += match.deviation
	t.teamGap += match.teamGap
	t.forced += indicator.Of[float64](match.forced)
	t.short += indicator.Of[float64](match.short)
	t.elsewhere += indicator.Of[float64](match.elsewhere)
	t.firstChoice += indicator.Of[float64](result.firstChoice)
}

func (t *tally) figures() Figures {
	players := sum(t.outcomes[:])
	f := Figures{
		Players: int(players),
		Matched: t.outcomes[matched] / players, Left: t.outcomes[left] / players,
		Expired: t.outcomes[expired] / players, Refused: t.outcomes[refused] / players,
		Unfinished: t.outcomes[unfinished] / players,
		Forced:     t.forced / players, Short: t.short / players, MatchedElsewhere: t.elsewhere / players,
	}
	if seated := t.outcomes[matched]; seated > 0 {
		f.WaitMean, f.WaitP50 = mean(t.waits), percentile(t.waits, 50)
		f.WaitP95, f.WaitP99 = percentile(t.waits, 95), percentile(t.waits, 99)
		f.ETAError, f.FirstChoice = t.etaError/seated, t.firstChoice/seated
		f.Deviation, f.TeamGap = t.deviation/seated, t.teamGap/seated
	}
	return f
}
