package simulate

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/internal/cause"
)

// table is figures ready to show, in a terminal or a page. Its first Labels columns name the row.
type table struct {
	Head   []string
	Rows   [][]string
	Labels int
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
	for _, m := range applicable(reports, overallMeasures...) {
		addRow(m.name, func(r *Report) string { return m.show(r.Overall) })
	}
	addRow("Matches", func(r *Report) string { return formatCount(r.Matches) })
	addRow("Forced matches", func(r *Report) string { return formatCount(r.ForcedMatches) })
	addRow("Short matches", func(r *Report) string { return formatCount(r.ShortMatches) })
	return t
}

// causesOf lists the codes that the reports' players waited on, the longest first.
func causesOf(reports []*Report) []string {
	totals := map[string]float64{}
	for _, r := range reports {
		for code, share := range r.WaitedOn {
			totals[code] += share
		}
	}
	return slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(cmp.Compare(totals[b], totals[a]), cmp.Compare(a, b)) })
}

// causeTable has a row for each cause of waiting and a column for each report.
func causeTable(reports []*Report) table {
	t := table{Head: []string{"Wait spent on"}, Labels: 1}
	for _, r := range reports {
		t.Head = append(t.Head, r.Name)
	}
	for _, code := range causesOf(reports) {
		row := []string{cause.InWords(code)}
		for _, r := range reports {
			row = append(row, formatShare(r.WaitedOn[code]))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// breakdown is one way to divide the players.
type breakdown struct {
	name string
	rows func(*Report) []Row
	// isSeries says that the rows follow each other in time, so that a chart need not name each.
	isSeries bool
}

// breakdownsOf returns those that tell some of the players apart.
func breakdownsOf(reports []*Report) []breakdown {
	all := []breakdown{
		{name: "Rating", rows: func(r *Report) []Row { return r.ByRating }},
		{name: "Party size", rows: func(r *Report) []Row { return r.ByPartySize }},
		{name: "First role", rows: func(r *Report) []Row { return r.ByRole }},
		{name: "Region", rows: func(r *Report) []Row { return r.ByRegion }},
		{name: "Ticket's terms", rows: func(r *Report) []Row { return r.ByTerms }},
	}
	for _, name := range slices.Sorted(maps.Keys(reports[0].ByAttribute)) {
		all = append(all, breakdown{name: plain(name), rows: func(r *Report) []Row { return r.ByAttribute[name] }})
	}
	all = append(all, breakdown{name: "Time of day", rows: func(r *Report) []Row { return r.ByHour }, isSeries: true})
	return slices.DeleteFunc(all, func(b breakdown) bool { return len(b.labels(reports)) <= 1 })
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
	measures := applicable(reports, rowMeasures...)
	t := table{Labels: min(2, len(reports))}
	t.Head = []string{b.name, "Config"}[:t.Labels]
	for _, m := range measures {
		t.Head = append(t.Head, m.name)
	}
	for _, label := range b.labels(reports) {
		for _, r := range reports {
			row := []string{plain(label), r.Name}[:t.Labels]
			for _, m := range measures {
				row = append(row, m.show(b.figures(r, label)))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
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
			width := widths[i]
			if i < t.Labels {
				width = -width
			}
			cells[i] = fmt.Sprintf("%*s", width, cell)
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return text.String()
}

// opening is a report's first paragraphs: what was run, and its warnings.
func opening(reports ...*Report) []string {
	parts := []string{fmt.Sprintf("Queue %s: %s.\n", reports[0].Queue, reports[0].Traffic)}
	if warnings := warningsOf(reports...); len(warnings) > 0 {
		parts = append(parts, "Warning: "+strings.Join(warnings, "\nWarning: ")+"\n")
	}
	return parts
}

// WriteText writes one report, or several of the same traffic side by side, as tables.
func WriteText(w io.Writer, reports ...*Report) error {
	parts := append(opening(reports...), overview(reports).String())
	if causes := causeTable(reports); len(causes.Rows) > 0 {
		parts = append(parts, causes.String())
	}
	for _, b := range breakdownsOf(reports) {
		parts = append(parts, b.table(reports).String())
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}
