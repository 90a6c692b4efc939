package simulate

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// table is figures ready to show, in a terminal or a page. Its first Labels columns name the row.
type table struct {
	Head   []string
	Rows   [][]string
	Labels int
}

// measure is one of a [Figures]' values, and when it is worth showing.
type measure struct {
	name   string
	value  func(Figures) float64
	format func(float64) string
	// ofMatched says that it has no value where nobody was matched.
	ofMatched bool
	applies   func(*Report) bool
}

func (m measure) show(f Figures) string {
	if f.Players == 0 || m.ofMatched && f.Matched == 0 {
		return "-"
	}
	return m.format(m.value(f))
}

func always(*Report) bool { return true }

var (
	playersMeasure    = measure{"Players", func(f Figures) float64 { return float64(f.Players) }, func(n float64) string { return formatCount(int(n)) }, false, always}
	matchedMeasure    = measure{"Matched", func(f Figures) float64 { return f.Matched }, formatShare, false, always}
	expiredMeasure    = measure{"Expired", func(f Figures) float64 { return f.Expired }, formatShare, false, always}
	leftMeasure       = measure{"Left", func(f Figures) float64 { return f.Left }, formatShare, false, func(r *Report) bool { return r.Overall.Left > 0 }}
	refusedMeasure    = measure{"Refused", func(f Figures) float64 { return f.Refused }, formatShare, false, func(r *Report) bool { return r.Overall.Refused > 0 }}
	unfinishedMeasure = measure{"Unfinished", func(f Figures) float64 { return f.Unfinished }, formatShare, false, func(r *Report) bool { return r.Overall.Unfinished > 0 }}

	meanWaitMeasure   = measure{"Mean wait", func(f Figures) float64 { return f.WaitMean }, formatSeconds, true, always}
	medianWaitMeasure = measure{"Median wait", func(f Figures) float64 { return f.WaitP50 }, formatSeconds, true, always}
	p95WaitMeasure    = measure{"p95 wait", func(f Figures) float64 { return f.WaitP95 }, formatSeconds, true, always}
	p99WaitMeasure    = measure{"p99 wait", func(f Figures) float64 { return f.WaitP99 }, formatSeconds, true, always}
	etaErrorMeasure   = measure{"ETA error", func(f Figures) float64 { return f.ETAError }, formatSeconds, true, always}

	deviationMeasure   = measure{"Deviation", func(f Figures) float64 { return f.Deviation }, formatNumber, true, always}
	teamGapMeasure     = measure{"Team gap", func(f Figures) float64 { return f.TeamGap }, formatNumber, true, func(r *Report) bool { return len(r.rules.Teams) > 1 }}
	firstChoiceMeasure = measure{"First choice", func(f Figures) float64 { return f.FirstChoice }, formatShare, true, func(r *Report) bool { return len(r.rules.Roles) > 0 }}
)

// applicable keeps the measures that mean something for one of the reports.
func applicable(reports []*Report, measures ...measure) []measure {
	return slices.DeleteFunc(measures, func(m measure) bool { return !slices.ContainsFunc(reports, m.applies) })
}

// overview has a row for each measure and a column for each report.
func overview(reports []*Report) table {
	t := table{Head: []string{"Overall"}, Labels: 1}
	addRow := func(name string, show func(*Report) string) {
		row := []string{name}
		for _, r := range reports {
			row = append(row, show(r))
		}
		t.Rows = append(t.Rows, row)
	}
	for _, r := range reports {
		t.Head = append(t.Head, r.Name)
	}
	for _, m := range applicable(reports, playersMeasure, matchedMeasure, expiredMeasure, leftMeasure, refusedMeasure, unfinishedMeasure,
		meanWaitMeasure, medianWaitMeasure, p95WaitMeasure, p99WaitMeasure, etaErrorMeasure, deviationMeasure, teamGapMeasure, firstChoiceMeasure) {
		addRow(m.name, func(r *Report) string { return m.show(r.Overall) })
	}
	addRow("Matches", func(r *Report) string { return formatCount(r.Matches) })
	addRow("Forced matches", func(r *Report) string { return formatCount(r.ForcedMatches) })
	return t
}

// breakdown is one way to divide the players.
type breakdown struct {
	name string
	rows func(*Report) []Row
}

var breakdowns = []breakdown{
	{"Rating", func(r *Report) []Row { return r.ByRating }},
	{"Party size", func(r *Report) []Row { return r.ByPartySize }},
	{"First role", func(r *Report) []Row { return r.ByRole }},
	{"Region", func(r *Report) []Row { return r.ByRegion }},
}

func (b breakdown) labels(reports []*Report) (labels []string) {
	for _, r := range reports {
		for _, row := range b.rows(r) {
			if !slices.Contains(labels, row.Label) {
				labels = append(labels, row.Label)
			}
		}
	}
	return labels
}

func (b breakdown) figures(r *Report, label string) Figures {
	for _, row := range b.rows(r) {
		if row.Label == label {
			return row.Figures
		}
	}
	return Figures{}
}

// table has a row for each kind of player under each config.
func (b breakdown) table(reports []*Report) table {
	measures := applicable(reports, playersMeasure, matchedMeasure, expiredMeasure, leftMeasure, refusedMeasure, unfinishedMeasure,
		meanWaitMeasure, p95WaitMeasure, etaErrorMeasure, deviationMeasure, teamGapMeasure, firstChoiceMeasure)
	t := table{Labels: min(2, len(reports))}
	t.Head = []string{b.name, "Config"}[:t.Labels]
	for _, m := range measures {
		t.Head = append(t.Head, m.name)
	}
	for _, label := range b.labels(reports) {
		for i, r := range reports {
			row := []string{plain(label), r.Name}[:t.Labels]
			if i > 0 {
				row[0] = ""
			}
			for _, m := range measures {
				row = append(row, m.show(b.figures(r, label)))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}

// plain escapes the control characters in text that came from a trace or a script.
func plain(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// warnings names the faults that would make a report's figures mislead.
func warnings(reports ...*Report) (lines []string) {
	const fewUnfinished = 0.02
	for _, r := range reports {
		lines = r.RefusedJoins.warn(lines, "Joins refused under "+r.Name)
		lines = r.ScriptErrors.warn(lines, "Script errors under "+r.Name)
		if share := r.Overall.Unfinished; share > fewUnfinished {
			lines = append(lines, fmt.Sprintf("Under %s, %s of the players still wait when the traffic ends, so the waits read too short. Use longer traffic.", r.Name, formatShare(share)))
		}
	}
	return lines
}

func (t table) transposed() table {
	lines := make([][]string, len(t.Head))
	for _, row := range append([][]string{t.Head}, t.Rows...) {
		for i, cell := range row {
			lines[i] = append(lines[i], cell)
		}
	}
	return table{lines[0], lines[1:], 1}
}

// String aligns labels to the left and figures to the right.
func (t table) String() string {
	lines, widths := append([][]string{t.Head}, t.Rows...), make([]int, len(t.Head))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var text strings.Builder
	for _, line := range lines {
		cells := make([]string, len(line))
		for i, cell := range line {
			if cells[i] = fmt.Sprintf("%*s", widths[i], cell); i < t.Labels {
				cells[i] = fmt.Sprintf("%-*s", widths[i], cell)
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return text.String()
}

func heading(r *Report) string { return fmt.Sprintf("Queue %s: %s.\n", r.Queue, r.Traffic) }

// WriteText writes one report, or several of the same traffic side by side, as tables.
func WriteText(w io.Writer, reports ...*Report) error {
	parts := []string{heading(reports[0]), overview(reports).String()}
	for _, b := range breakdowns {
		if len(b.labels(reports)) > 1 {
			parts = append(parts, b.table(reports).String())
		}
	}
	for _, warning := range warnings(reports...) {
		parts = append(parts, warning+"\n")
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}
