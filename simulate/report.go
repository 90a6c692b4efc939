package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/muster/muster/internal/indicator"
	"github.com/muster/muster/matcher"
)

// Report is what a config did with the players who waited in one queue.
type Report struct {
	// Name tells reports apart when they are shown side by side. [Run] leaves it to the caller.
	Name    string `json:"name"`
	Queue   string `json:"queue"`
	Traffic string `json:"traffic"`
	// Warnings say why the figures would mislead by themselves, any loss of players first.
	Warnings []string `json:"warnings"`

	Matches       int    `json:"matches"`
	ForcedMatches int    `json:"forced_matches"`
	ShortMatches  int    `json:"short_matches"`
	RefusedJoins  Faults `json:"refused_joins"`
	ScriptErrors  Faults `json:"script_errors"`

	Overall Figures `json:"overall"`
	// WaitedOn holds, for each code of waited_on, its share of all the time that ended players waited.
	WaitedOn map[string]float64 `json:"waited_on"`

	ByRating    []Row `json:"by_rating"`
	ByPartySize []Row `json:"by_party_size"`
	// ByRole goes by a player's first choice, and ByRegion by the nearest region.
	ByRole   []Row `json:"by_role"`
	ByRegion []Row `json:"by_region"`
	// ByTerms goes by a ticket's require, fill and also.
	ByTerms []Row `json:"by_terms"`
	// ByAttribute has up to five attributes that hold text and have few values. A list counts as its first value.
	ByAttribute map[string][]Row `json:"by_attribute"`
	// ByHour goes by the time of day of the join.
	ByHour []Row `json:"by_hour"`

	rules           matcher.Rules
	rated           bool
	fromMS, untilMS int64
	results         []playerResult
	matches         []formedMatch
}

// Row is the figures of one kind of player.
type Row struct {
	Label string `json:"label"`
	Figures
}

func (o *observer) report(source stream) *Report {
	r := &Report{
		Queue: o.queue, Traffic: source.description, RefusedJoins: o.refused, ScriptErrors: scriptErrors(o.rules), WaitedOn: sharesOf(o.waitedOnMS),
		rules: o.rules, rated: o.rated, fromMS: source.fromMS, untilMS: source.untilMS, matches: o.matches,
		results: slices.DeleteFunc(o.results, func(result playerResult) bool { return result.outcome == replaced }),
	}
	for _, match := range o.matches {
		if match.measured {
			r.Matches++
			r.ForcedMatches += int(indicator.Of[float64](match.forced))
			r.ShortMatches += int(indicator.Of[float64](match.short))
		}
	}
	r.divide(&o.groups, source.dayMS)
	r.Warnings = r.warnings()
	return r
}

func (r *Report) divide(groups *groups, dayMS int64) {
	const hours, mostAttributeValues = 24, 16
	sorted, bands := r.sortByWait(), r.ratingBands()
	everyone := sorted.rows(func(*playerResult) int { return 0 }, strconv.Itoa)
	if len(everyone) == 0 {
		return
	}
	r.Overall = everyone[0].Figures
	grouped := func(by int) []Row {
		labels := groups[by].labels
		if len(labels) == 1 {
			return []Row{{labels[0], r.Overall}}
		}
		rows := sorted.rows(func(p *playerResult) int { return int(p.groups[by]) }, func(i int) string { return labels[i] })
		slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.Label, b.Label) })
		return rows
	}
	r.ByRating = sorted.rows(func(p *playerResult) int { return bands.index(p.rating) }, bands.label)
	r.ByPartySize = sorted.rows(func(p *playerResult) int { return int(p.partySize) }, strconv.Itoa)
	r.ByRole, r.ByRegion, r.ByTerms = grouped(byRole), grouped(byRegion), grouped(byTerms)
	r.ByHour = sorted.rows(func(p *playerResult) int { return int(p.joinedMS % dayMS * hours / dayMS) }, func(hour int) string { return fmt.Sprintf("%02d:00", hour) })
	r.ByAttribute = map[string][]Row{}
	for by, grouping := range groups {
		if grouping.attribute != "" && len(grouping.labels) <= 1+mostAttributeValues {
			r.ByAttribute[grouping.attribute] = grouped(by)
		}
	}
}

func sharesOf(times map[string]int64) map[string]float64 {
	total, shares := int64(0), map[string]float64{}
	for _, ms := range times {
		total += ms
	}
	for code, ms := range times {
		if ms > 0 {
			shares[code] = float64(ms) / float64(total)
		}
	}
	return shares
}

// ratingBands covers all but the outermost ratings, which join the end bands.
// It depends only on the traffic, so the reports of two configs have the same bands.
func (r *Report) ratingBands() bins {
	const wantedBands, sampled = 10, 20_000
	var ratings []float64
	for i := 0; i < len(r.results); i += 1 + len(r.results)/sampled {
		ratings = append(ratings, r.results[i].rating)
	}
	slices.Sort(ratings)
	return roundBins(percentile(ratings, 1), percentile(ratings, 99), wantedBands)
}
