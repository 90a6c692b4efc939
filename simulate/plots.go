package simulate

import (
	"slices"

	"github.com/muster/muster/internal/cause"
	"github.com/muster/muster/web/charts"
)

const (
	scatterMatches, maxScatterPlayers = 50, 3000
	distributionBins                  = 30
	timeSteps                         = 60
)

// scatter shows the same stretch of time whatever the config, so that two can be compared.
func scatter(r *Report) charts.Chart {
	chart := charts.Chart{
		Kind: charts.Scatter, Title: r.Name, Unrated: !r.rated,
		X: charts.Axis{Label: "Time of joining", Unit: charts.Seconds}, Y: charts.Axis{Label: "Rating"},
	}
	count := min(scatterMatches*seats(r.rules), maxScatterPlayers, len(r.results))
	if count == 0 {
		return chart
	}
	first := (len(r.results) - count) / 2
	inView := r.results[first : first+count]
	sinceFirst := func(atMS int64) float64 { return float64(atMS-inView[0].joinedMS) / 1000 }
	chart.X.Min, chart.X.Max = new(0.0), new(max(1, sinceFirst(inView[count-1].joinedMS)))

	shown := map[int32]int{} // the index in the chart of each match with a player in view
	for _, result := range inView {
		if _, known := shown[result.match]; result.outcome == matched && !known {
			match := r.matches[result.match]
			shown[result.match] = len(chart.Matches)
			chart.Matches = append(chart.Matches, charts.Match{Formed: sinceFirst(match.atMS), Players: match.players, Lowest: match.lowest, Highest: match.highest})
		}
	}
	unmatched := map[outcome]int{unfinished: charts.Waiting, expired: charts.Expired, left: charts.Left}
	for i, result := range r.results {
		// A match's players are all added, so that its outline runs off the edge where they do.
		match, drawn := shown[result.match]
		if result.outcome != matched {
			match, drawn = unmatched[result.outcome]
			drawn = drawn && first <= i && i < first+count
		}
		if drawn {
			dots := &chart.Players
			dots.Joined, dots.Rating, dots.Match = append(dots.Joined, sinceFirst(result.joinedMS)), append(dots.Rating, significant(result.rating, 6)), append(dots.Match, match)
		}
	}
	return chart
}

func waitOf(_ *Report, v playerResult) float64      { return float64(v.wait) }
func deviationOf(r *Report, v playerResult) float64 { return r.matches[v.match].deviation }

// distribution is a histogram over the matched players. Its last bin takes the top hundredth too.
func distribution(reports []*Report, title string, unit charts.Unit, of func(*Report, playerResult) float64) charts.Chart {
	values, highest := make([][]float64, len(reports)), 0.0
	for i, r := range reports {
		for _, v := range r.results {
			if v.outcome == matched {
				values[i] = append(values[i], of(r, v))
			}
		}
		slices.Sort(values[i])
		highest = max(highest, percentile(values[i], 99))
	}
	bins := roundBins(0, highest, distributionBins)
	chart := charts.Chart{Kind: charts.Bars, Title: title, Empty: "Nobody was matched", X: charts.Axis{Unit: unit}, Y: charts.Axis{Unit: charts.Share}}
	for i := range bins.count + 1 {
		chart.Edges = append(chart.Edges, bins.edge(i))
	}
	for i, r := range reports {
		shares := make([]*float64, bins.count)
		for _, value := range values[i] {
			bin := bins.index(value)
			if shares[bin] == nil {
				shares[bin] = new(float64)
			}
			*shares[bin] += 1 / float64(len(values[i]))
		}
		chart.Series = append(chart.Series, charts.Series{Name: r.Name, Values: shares})
	}
	return chart
}

// overTime divides the run into equal steps, and plots a value of the results that start in each.
func overTime(r *Report, value func(results []playerResult, seconds float64) *float64) charts.Series {
	series, rest := charts.Series{Name: r.Name}, r.results
	stepMS := float64(r.untilMS-r.fromMS) / timeSteps
	for step := range timeSteps {
		count := 0
		for count < len(rest) && float64(rest[count].joinedMS-r.fromMS) < float64(step+1)*stepMS {
			count++
		}
		series.Xs = append(series.Xs, (float64(step)+0.5)*stepMS/1000)
		series.Values, rest = append(series.Values, value(rest[:count], stepMS/1000)), rest[count:]
	}
	return series
}

func arrivalsOverTime(r *Report) charts.Chart {
	series := overTime(r, func(results []playerResult, seconds float64) *float64 { return new(float64(len(results)) / seconds) })
	series.Name, series.Style, series.Color = "Players a second", charts.Area, "series-5"
	return charts.Chart{Kind: charts.Lines, Title: "Arrivals", X: charts.Axis{Unit: charts.Seconds, Min: new(0.0)}, Series: []charts.Series{series}}
}

func waitsOverTime(reports []*Report) charts.Chart {
	chart := charts.Chart{Kind: charts.Lines, Title: "Wait through the run", X: charts.Axis{Unit: charts.Seconds, Min: new(0.0)}, Y: charts.Axis{Unit: charts.Seconds}}
	for _, r := range reports {
		chart.Series = append(chart.Series, overTime(r, func(results []playerResult, _ float64) *float64 {
			var step tally
			for i := range results {
				step.add(&results[i], r.matches)
			}
			if len(step.waits) == 0 {
				return nil
			}
			return new(mean(step.waits))
		}))
	}
	return chart
}

func causeBars(reports []*Report) charts.Chart {
	chart := charts.Chart{Kind: charts.Rows, Title: "Wait spent on", Empty: "Nobody waited", Y: charts.Axis{Unit: charts.Share}}
	codes := causesOf(reports)
	for _, code := range codes {
		chart.Labels = append(chart.Labels, cause.InWords(code))
	}
	for _, r := range reports {
		series := charts.Series{Name: r.Name}
		for _, code := range codes {
			series.Values = append(series.Values, new(r.WaitedOn[code]))
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

func (b breakdown) card(reports []*Report, m measure, unit charts.Unit) card {
	chart := charts.Chart{Kind: charts.Rows, Title: m.name, Empty: "Nobody was matched", Labels: b.labels(reports), Y: charts.Axis{Unit: unit}}
	if b.isSeries {
		chart.Kind = charts.Bars
	}
	for _, r := range reports {
		series := charts.Series{Name: r.Name, Values: make([]*float64, len(chart.Labels))}
		for i, label := range chart.Labels {
			if figures := b.figures(r, label); m.hasValue(figures) {
				series.Values[i] = new(m.value(figures))
			}
		}
		chart.Series = append(chart.Series, series)
	}
	return card{m.meaning, chart}
}
