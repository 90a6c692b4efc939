package simulate

import (
	"slices"

	"github.com/muster/muster/web/charts"
)

const (
	scatterMatches, maxScatterPlayers = 50, 3000
	distributionBins                  = 30
	timeSteps                         = 60
)

// scatter shows the same stretch of players whatever the config, so that two can be compared.
func scatter(r *Report) charts.Chart {
	chart := charts.Chart{
		Kind: charts.Scatter, Title: r.Name,
		X: charts.Axis{Label: "Time of joining", Unit: charts.Seconds}, Y: charts.Axis{Label: "Rating"},
	}
	count := min(scatterMatches*seats(r.rules), maxScatterPlayers, len(r.visits))
	shown := r.visits[(len(r.visits)-count)/2:][:count]
	colours := map[int32]int{}
	for _, v := range shown {
		if v.fate == refused {
			continue
		}
		sinceFirst := func(atMS int64) float64 { return float64(atMS-shown[0].joinedMS) / 1000 }
		colour, known := colours[v.match]
		if v.fate != matched {
			colour = -1
		} else if !known {
			colour, colours[v.match] = len(chart.Matches), len(chart.Matches)
			chart.Matches = append(chart.Matches, charts.Match{Formed: sinceFirst(r.matches[v.match].atMS)})
		}
		dots := &chart.Players
		dots.Joined, dots.Rating, dots.Match = append(dots.Joined, sinceFirst(v.joinedMS)), append(dots.Rating, significant(v.rating, 6)), append(dots.Match, colour)
	}
	return chart
}

func waitOf(_ *Report, v visit) float64      { return float64(v.wait) }
func deviationOf(r *Report, v visit) float64 { return r.matches[v.match].deviation }

// distribution is a histogram over the matched players. Its last bin takes the top hundredth too.
func distribution(reports []*Report, title string, unit charts.Unit, of func(*Report, visit) float64) charts.Chart {
	values, highest := make([][]float64, len(reports)), 0.0
	for i, r := range reports {
		for _, v := range r.visits {
			if v.fate == matched {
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

// overTime divides the run into equal steps, and plots a value of the visits that start in each.
func overTime(r *Report, value func(visits []visit, seconds float64) *float64) charts.Series {
	series, rest := charts.Series{Name: r.Name}, r.visits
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
	series := overTime(r, func(visits []visit, seconds float64) *float64 { return new(float64(len(visits)) / seconds) })
	series.Name, series.Style, series.Color = "Players a second", charts.Area, "series-5"
	return charts.Chart{Kind: charts.Lines, Title: "Arrivals", X: charts.Axis{Unit: charts.Seconds, Min: new(0.0)}, Series: []charts.Series{series}}
}

func waitsOverTime(reports []*Report) charts.Chart {
	chart := charts.Chart{Kind: charts.Lines, Title: "Wait through the run", X: charts.Axis{Unit: charts.Seconds, Min: new(0.0)}, Y: charts.Axis{Unit: charts.Seconds}}
	for _, r := range reports {
		chart.Series = append(chart.Series, overTime(r, func(visits []visit, _ float64) *float64 {
			var step tally
			for i := range visits {
				step.add(&visits[i], r.matches)
			}
			if len(step.waits) == 0 {
				return nil
			}
			return new(mean(step.waits))
		}))
	}
	return chart
}

func (b breakdown) bars(reports []*Report, m measure, unit charts.Unit) charts.Chart {
	chart := charts.Chart{Kind: charts.Bars, Title: m.name, Empty: "Nobody was matched", Labels: b.labels(reports), Y: charts.Axis{Unit: unit}}
	for _, r := range reports {
		series := charts.Series{Name: r.Name, Values: make([]*float64, len(chart.Labels))}
		for i, label := range chart.Labels {
			if figures := b.figures(r, label); figures.Matched > 0 {
				series.Values[i] = new(m.value(figures))
			}
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}
