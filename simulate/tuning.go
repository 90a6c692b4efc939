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
	text := fmt.Sprintf("queues:\n  %s:\n    rating_gap: %s\n", t.Tuned.Queue, formatCurve(t.RatingGap))
	if t.Current.rules.TargetWait > 0 {
		text += "    # and take out target_wait, which would hold players within this curve\n"
	}
	return text
}

// reports are those to show side by side.
func (t *Tuning) reports() []*Report {
	if t.Target == nil {
		return []*Report{t.Current, t.Tuned}
	}
	return []*Report{t.Current, t.Tuned, t.Target}
}

// targetNote says how to get the figures of [Tuning.Target].
func (t *Tuning) targetNote() string {
	if t.Target == nil {
		return ""
	}
	return fmt.Sprintf("A curve fits only this traffic. The column target_wait is the queue with target_wait: %s and rating_gap: %s instead, which follows the traffic as it changes.",
		formatDuration(t.Goal.Wait), formatLimit(lastPoint(t.RatingGap).Limit))
}

// tradeOffTable lists the trials, with each one's deviation also as a bar of at most barWidth characters.
func (t *Tuning) tradeOffTable(barWidth int) table {
	wait, widest := t.Goal.measure(), math.SmallestNonzeroFloat64
	for _, trial := range t.TradeOff {
		widest = max(widest, trial.Deviation)
	}
	measures := []measure{expiredMeasure, wait, deviationMeasure}
	if slices.ContainsFunc(t.TradeOff, func(trial Trial) bool { return trial.Forced > 0 }) {
		measures = slices.Insert(measures, 1, forcedMeasure)
	}
	rows := table{Head: []string{"rating_gap", ""}, Labels: 2}
	for _, m := range measures {
		rows.Head = append(rows.Head, m.name)
	}
	for _, trial := range t.TradeOff {
		row := []string{formatCurve(trial.RatingGap), ""}
		for _, m := range measures {
			row = append(row, m.show(trial.Figures))
		}
		if t.losesPlayers(trial) {
			row[1] = "loses players"
		}
		if slices.Equal(trial.RatingGap, t.RatingGap) {
			row[1] = t.Tuned.Name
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
	parts := append(opening(t.reports()...), t.tradeOffTable(barWidth).String(), overview(t.reports()).String())
	if note := t.targetNote(); note != "" {
		parts = append(parts, note+"\n")
	}
	parts = append(parts, fmt.Sprintf("# The closest matches for %s\n%s", t.Goal, t.Config()))
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

// WriteHTML writes a self-contained page: the curve, wait against quality, and the current and tuned configs side by side.
func (t *Tuning) WriteHTML(w io.Writer) error {
	p := newPage(t.reports())
	p.Title = fmt.Sprintf("%s, tuned for %s", t.Tuned.Queue, t.Goal)
	p.Sections = slices.Insert(p.Sections, 0, section{
		Title:  "The curve",
		Config: t.Config(),
		Note:   t.targetNote(),
		Cards: []card{
			{"Lower and further left is better. Curves that lose players are left out.", t.tradeOffChart()},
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
	safe := slices.DeleteFunc(slices.Clone(t.TradeOff), t.losesPlayers)
	chart := charts.Chart{
		Kind: charts.Lines, Title: "Wait against quality",
		X: charts.Axis{Label: wait.name, Unit: charts.Seconds, Min: new(0.0)}, Y: charts.Axis{Label: deviationMeasure.name},
		Series: []charts.Series{plot(charts.Series{Name: "wider and narrower curves", Style: charts.Marked, Color: "waiting"}, safe...)},
	}
	for i, r := range t.reports() {
		if trial := (Trial{Figures: r.Overall}); !t.losesPlayers(trial) {
			chart.Series = append(chart.Series, plot(charts.Series{Name: r.Name, Style: charts.Dots, Color: fmt.Sprint("series-", i)}, trial))
		}
	}
	return chart
}

func (t *Tuning) losesPlayers(trial Trial) bool {
	return trial.timedOut() > t.Tuned.Overall.timedOut()+notableLoss
}

// curveChart draws each report's rating_gap up to its max_wait, or to where it lifts the limit.
func curveChart(reports ...*Report) charts.Chart {
	chart := charts.Chart{Kind: charts.Lines, Title: "rating_gap", Y: charts.Axis{Label: "Rating gap"}}
	for _, r := range reports {
		chart.X = charts.Axis{Label: "Wait", Unit: charts.Seconds, Min: new(0.0), Max: new(r.rules.MaxWait.Seconds())}
		series, curve := charts.Series{Name: r.Name}, r.rules.RatingGap
		for _, point := range slices.Concat(matcher.Curve{{}}, curve, matcher.Curve{{Wait: r.rules.MaxWait}}) {
			wait := min(point.Wait, r.rules.MaxWait)
			limit := curve.At(wait)
			if math.IsInf(limit, 1) {
				series.UnlimitedFrom = new(wait.Seconds())
				limit = curve.At(max(0, wait-1))
			}
			if !math.IsInf(limit, 1) && !slices.Contains(series.Xs, wait.Seconds()) {
				series.Xs, series.Values = append(series.Xs, wait.Seconds()), append(series.Values, &limit)
			}
			if series.UnlimitedFrom != nil {
				break
			}
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}
