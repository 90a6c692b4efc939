package simulate

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/web/charts"
)

// Config is the tuned curve as a part of a config file.
func (t *Tuning) Config() string {
	return fmt.Sprintf("queues:\n  %s:\n    rating_gap: %s\n", t.Tuned.Queue, formatCurve(t.RatingGap))
}

// tradeOffTable lists the trials, with each one's deviation also as a bar of at most barWidth characters.
func (t *Tuning) tradeOffTable(barWidth int) table {
	wait, widest := t.Goal.measure(), math.SmallestNonzeroFloat64
	for _, trial := range t.TradeOff {
		widest = max(widest, trial.Deviation)
	}
	rows := table{Head: []string{"", "rating_gap", wait.name, expiredMeasure.name, deviationMeasure.name}, Labels: 2}
	for _, trial := range t.TradeOff {
		row := []string{"", formatCurve(trial.RatingGap), wait.show(trial.Figures), expiredMeasure.show(trial.Figures), deviationMeasure.show(trial.Figures)}
		if slices.Equal(trial.RatingGap, t.RatingGap) {
			row[0] = t.Tuned.Name
		}
		if barWidth > 0 {
			row = append(row, fmt.Sprintf("%-*s", barWidth, strings.Repeat("█", int(math.Ceil(trial.Deviation/widest*float64(barWidth))))))
		}
		rows.Rows = append(rows.Rows, row)
	}
	if barWidth > 0 {
		rows.Head = append(rows.Head, "")
	}
	return rows
}

// WriteText writes the trade-off, the figures before and after, and last the curve as config.
func (t *Tuning) WriteText(w io.Writer) error {
	const barWidth = 20
	parts := []string{heading(t.Tuned), t.tradeOffTable(barWidth).String(), overview([]*Report{t.Current, t.Tuned}).String()}
	for _, warning := range warnings(t.Tuned) {
		parts = append(parts, warning+"\n")
	}
	parts = append(parts, fmt.Sprintf("# The closest matches for %s\n%s", t.Goal, t.Config()))
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// WriteHTML writes a self-contained page: the curve, wait against quality, and the current and tuned configs side by side.
func (t *Tuning) WriteHTML(w io.Writer) error {
	p := newPage([]*Report{t.Current, t.Tuned})
	p.Title = fmt.Sprintf("%s, tuned for %s", t.Tuned.Queue, t.Goal)
	p.Sections = slices.Insert(p.Sections, 0, section{
		Title:  "The curve",
		Config: t.Config(),
		Cards: []card{
			{"Lower and further left is better.", t.tradeOffChart()},
			{"The widest match allowed after each wait.", curveChart(t.Current, t.Tuned)},
		},
		Table: t.tradeOffTable(0),
	})
	return p.write(w)
}

func (t *Tuning) tradeOffChart() charts.Chart {
	wait := t.Goal.measure()
	plot := func(series charts.Series, trials ...Trial) charts.Series {
		for _, trial := range trials {
			if trial.Matched > 0 {
				series.Xs, series.Values = append(series.Xs, wait.value(trial.Figures)), append(series.Values, &trial.Deviation)
			}
		}
		return series
	}
	return charts.Chart{
		Kind: charts.Lines, Title: "Wait against quality",
		X: charts.Axis{Label: wait.name, Unit: charts.Seconds, Min: new(0.0)}, Y: charts.Axis{Label: deviationMeasure.name},
		Series: []charts.Series{
			plot(charts.Series{Name: "wider and narrower curves", Style: charts.Marked, Color: "waiting"}, t.TradeOff...),
			plot(charts.Series{Name: t.Current.Name, Style: charts.Dots, Color: "series-0"}, Trial{Figures: t.Current.Overall}),
			plot(charts.Series{Name: t.Tuned.Name, Style: charts.Dots, Color: "series-1"}, Trial{Figures: t.Tuned.Overall}),
		},
	}
}

// curveChart draws each report's rating_gap up to its max_wait, or to where it lifts the limit.
func curveChart(reports ...*Report) charts.Chart {
	chart := charts.Chart{Kind: charts.Lines, Title: "rating_gap", X: charts.Axis{Label: "Wait", Unit: charts.Seconds}, Y: charts.Axis{Label: "Rating gap"}}
	for _, r := range reports {
		series, curve := charts.Series{Name: r.Name}, r.rules.RatingGap
		for _, point := range slices.Concat(matcher.Curve{{}}, curve, matcher.Curve{{Wait: r.rules.MaxWait}}) {
			wait := min(point.Wait, r.rules.MaxWait)
			if limit := curve.At(wait); !math.IsInf(limit, 1) && !slices.Contains(series.Xs, wait.Seconds()) {
				series.Xs, series.Values = append(series.Xs, wait.Seconds()), append(series.Values, &limit)
			}
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}
