package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script"
)

// Report is what a config did with some traffic.
type Report struct {
	// Name tells reports apart when they are shown side by side. [Run] leaves it to the caller.
	Name    string `json:"name"`
	Queue   string `json:"queue"`
	Traffic string `json:"traffic"`

	Matches       int    `json:"matches"`
	ForcedMatches int    `json:"forced_matches"`
	RefusedJoins  Faults `json:"refused_joins"`
	ScriptErrors  Faults `json:"script_errors"`

	Overall     Figures `json:"overall"`
	ByRating    []Row   `json:"by_rating"`
	ByPartySize []Row   `json:"by_party_size"`
	// ByRole goes by a player's first choice, and ByRegion by the nearest region.
	ByRole   []Row `json:"by_role"`
	ByRegion []Row `json:"by_region"`

	rules           matcher.Rules
	fromMS, untilMS int64
	visits          []visit
	matches         []formedMatch
}

// Faults counts what went wrong, and keeps the first cause.
type Faults struct {
	Count int    `json:"count"`
	First string `json:"first,omitzero"`
}

func (f *Faults) add(cause string) {
	if f.Count++; f.Count == 1 {
		f.First = cause
	}
}

// warn adds a line about the faults, if there are any.
func (f Faults) warn(lines []string, subject string) []string {
	if f.Count == 0 {
		return lines
	}
	return append(lines, fmt.Sprintf("%s: %s. The first: %s", subject, formatCount(f.Count), plain(f.First)))
}

func scriptErrors(rules matcher.Rules) Faults {
	if lua, ok := rules.Script.(*script.Script); ok {
		if count, first := lua.Failures(); first != nil {
			return Faults{int(count), first.Error()}
		}
	}
	return Faults{}
}

// Row is the figures of one kind of player.
type Row struct {
	Label string `json:"label"`
	Figures
}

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

func (o *observer) report(queue string, rules matcher.Rules, source stream) *Report {
	r := &Report{
		Queue: queue, Traffic: source.description, RefusedJoins: o.refused, ScriptErrors: scriptErrors(rules),
		rules: rules, fromMS: source.fromMS, untilMS: source.untilMS, matches: o.matches,
		visits: slices.DeleteFunc(o.visits, func(v visit) bool { return v.fate == replaced }),
	}
	for _, match := range o.matches {
		if match.measured {
			r.Matches++
			if match.forced {
				r.ForcedMatches++
			}
		}
	}

	waits := r.byWait()
	r.Overall = waits.split(func(*visit) int { return 0 })[0]
	bands := r.ratingBands()
	r.ByRating = rows(waits.split(func(v *visit) int { return bands.index(v.rating) }), bands.label)
	r.ByPartySize = rows(waits.split(func(v *visit) int { return int(v.partySize) }), strconv.Itoa)
	r.ByRole = o.namedRows(waits.split(func(v *visit) int { return int(v.role) }), "any")
	r.ByRegion = o.namedRows(waits.split(func(v *visit) int { return int(v.region) }), "none")
	return r
}

func rows(parts map[int]Figures, label func(int) string) (labelled []Row) {
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		labelled = append(labelled, Row{label(key), parts[key]})
	}
	return labelled
}

func (o *observer) namedRows(parts map[int]Figures, unnamed string) []Row {
	named := rows(parts, func(i int) string { return cmp.Or(o.names[i], unnamed) })
	slices.SortStableFunc(named, func(a, b Row) int { return cmp.Compare(a.Label, b.Label) })
	return named
}

// ranking is a report's visits, shortest wait first, so that every part of them comes sorted.
type ranking struct {
	*Report
	// order holds a wait's bits above its visit's index. Numbers from 0 up sort as their bits do.
	order []uint64
}

func (r *Report) byWait() ranking {
	order := make([]uint64, len(r.visits))
	for i := range r.visits {
		order[i] = uint64(math.Float32bits(r.visits[i].wait))<<32 | uint64(i)
	}
	slices.Sort(order)
	return ranking{r, order}
}

// split gives the figures of the visits that have each key.
func (r ranking) split(key func(*visit) int) map[int]Figures {
	tallies := map[int]*tally{}
	for _, entry := range r.order {
		v := &r.visits[uint32(entry)]
		k := key(v)
		t := tallies[k]
		if t == nil {
			t = new(tally)
			tallies[k] = t
		}
		t.add(v, r.matches)
	}
	parts := make(map[int]Figures, len(tallies))
	for k, t := range tallies {
		parts[k] = t.figures()
	}
	return parts
}

type tally struct {
	fates                                     [fates]float64
	waits                                     []float64 // in order
	etaError, deviation, teamGap, firstChoice float64
}

func (t *tally) add(v *visit, matches []formedMatch) {
	if t.fates[v.fate]++; v.fate != matched {
		return
	}
	t.waits = append(t.waits, math.Round(float64(v.wait)*1000)/1000)
	t.etaError += math.Abs(float64(v.promised - v.wait))
	t.deviation += matches[v.match].deviation
	t.teamGap += matches[v.match].teamGap
	if v.firstChoice {
		t.firstChoice++
	}
}

func (t *tally) figures() Figures {
	players := sum(t.fates[:])
	f := Figures{
		Players: int(players),
		Matched: t.fates[matched] / players, Left: t.fates[left] / players,
		Expired: t.fates[expired] / players, Refused: t.fates[refused] / players,
		Unfinished: t.fates[unfinished] / players,
	}
	if seated := t.fates[matched]; seated > 0 {
		f.WaitMean, f.WaitP50 = mean(t.waits), percentile(t.waits, 50)
		f.WaitP95, f.WaitP99 = percentile(t.waits, 95), percentile(t.waits, 99)
		f.ETAError, f.FirstChoice = t.etaError/seated, t.firstChoice/seated
		f.Deviation, f.TeamGap = t.deviation/seated, t.teamGap/seated
	}
	return f
}

// ratingBands covers all but the outermost ratings, which join the end bands.
// It depends only on the traffic, so the reports of two configs have the same bands.
func (r *Report) ratingBands() bins {
	const wantedBands, sampled = 10, 20_000
	var ratings []float64
	for i := 0; i < len(r.visits); i += 1 + len(r.visits)/sampled {
		ratings = append(ratings, r.visits[i].rating)
	}
	slices.Sort(ratings)
	return roundBins(percentile(ratings, 1), percentile(ratings, 99), wantedBands)
}
