package simulate

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxHistogramBytes = 16 << 20
	maxRating         = 1e14
	histogramLayout   = `the first row must name the columns "rating" and "count", or "from", "to" and "count"`
)

// ReadHistogram reads CSV with the columns rating and count, or from, to and count. Without
// to, each bin starts at its rating and is as wide as the smallest step between two rows.
// The name is for errors.
func ReadHistogram(name string, file io.Reader) (*Histogram, error) {
	text, err := io.ReadAll(io.LimitReader(asText(file), maxHistogramBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > maxHistogramBytes {
		return nil, fmt.Errorf("%s: the file is over the limit of %d bytes", name, maxHistogramBytes)
	}
	bins, err := readBins(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	histogram, total := &Histogram{}, 0.0
	for _, b := range bins {
		if b.count > 0 {
			total += float64(b.count)
			histogram.bins, histogram.upTo = append(histogram.bins, b), append(histogram.upTo, total)
		}
	}
	if total == 0 {
		return nil, fmt.Errorf("%s: the histogram counts no players", name)
	}
	for i := range histogram.upTo {
		histogram.upTo[i] /= total
	}
	return histogram, nil
}

// columns holds the position of each value in a row.
type columns struct{ from, to, count, width int }

func (c columns) hasEnds() bool { return c.to != c.from }

func readBins(text []byte) ([]bin, error) {
	rows := csv.NewReader(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))))
	rows.FieldsPerRecord = -1
	if i := bytes.IndexAny(text, ",;\t"); i >= 0 {
		rows.Comma = rune(text[i])
	}
	var bins []bin
	var layout columns
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return orderBins(bins, layout)
		}
		if err != nil {
			return nil, err
		}
		line, _ := rows.FieldPos(0)
		switch {
		case strings.TrimSpace(strings.Join(row, "")) == "":
		case layout == columns{}:
			layout, err = findColumns(row)
		default:
			bins = append(bins, bin{line: line})
			err = bins[len(bins)-1].read(row, layout)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
}

func findColumns(header []string) (columns, error) {
	names := make([]string, len(header))
	for i, cell := range header {
		names[i] = strings.ToLower(strings.TrimSpace(cell))
		if names[i] != "" && slices.Contains(names[:i], names[i]) {
			return columns{}, fmt.Errorf("two columns are named %.40q", names[i])
		}
	}
	found := columns{slices.Index(names, "from"), slices.Index(names, "to"), slices.Index(names, "count"), len(names)}
	if rating := slices.Index(names, "rating"); rating >= 0 {
		found.from, found.to = rating, rating
	}
	if min(found.from, found.to, found.count) < 0 {
		return columns{}, fmt.Errorf("%s, but it has %.40q", histogramLayout, header)
	}
	return found, nil
}

func (b *bin) read(row []string, layout columns) (err error) {
	if len(row) <= max(layout.from, layout.to, layout.count) || strings.TrimSpace(strings.Join(row[min(len(row), layout.width):], "")) != "" {
		return fmt.Errorf("the row has %d values and the first row has %d", len(row), layout.width)
	}
	if b.from, err = parseRating(row[layout.from]); err != nil {
		return err
	}
	if b.to, err = parseRating(row[layout.to]); err != nil {
		return err
	}
	if b.to < b.from {
		return fmt.Errorf("the bin ends at %g, before its start at %g", b.to, b.from)
	}
	// Whole counts only: 1.234 could be a thousand times more than it reads.
	if b.count, err = strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(row[layout.count]), ".0"), 10, 64); err != nil {
		return fmt.Errorf("the count %.40q must be a whole number in plain digits, such as 12500", row[layout.count])
	}
	return nil
}

func parseRating(cell string) (float64, error) {
	rating, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
	if err != nil || math.IsNaN(rating) || math.Abs(rating) > maxRating {
		return 0, fmt.Errorf("the rating %.40q must be a plain number, such as 1500 or 24.5", cell)
	}
	return rating, nil
}

// orderBins sorts the bins, refuses any that overlap, and gives ends to those that have none.
func orderBins(bins []bin, layout columns) ([]bin, error) {
	slices.SortStableFunc(bins, func(a, b bin) int { return cmp.Compare(a.from, b.from) })
	width := math.Inf(1)
	for i := 1; i < len(bins); i++ {
		before, b := bins[i-1], bins[i]
		if b.from == before.from || b.from < before.to {
			return nil, fmt.Errorf("line %d: the bin at %g overlaps the one on line %d", b.line, b.from, before.line)
		}
		width = min(width, b.from-before.from)
	}
	if !layout.hasEnds() && len(bins) > 1 {
		for i := range bins {
			bins[i].to += width
		}
	}
	return bins, nil
}
