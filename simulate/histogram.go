package simulate

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxBins     = 1_000_000
	ratingsHint = "if each row is a player or a game, use --ratings instead"
)

// Histogram is ratings in bins, spread evenly within each.
type Histogram struct {
	bins []bin
	// upTo holds the share of the players in each bin and those before it.
	upTo []float64
}

type bin struct {
	from, to, count float64
	line            int
}

func (h *Histogram) quantile(share float64) float64 {
	i, _ := slices.BinarySearch(h.upTo, share)
	i = min(i, len(h.bins)-1)
	below := 0.0
	if i > 0 {
		below = h.upTo[i-1]
	}
	return h.bins[i].from + (h.bins[i].to-h.bins[i].from)*(share-below)/(h.upTo[i]-below)
}

func (h *Histogram) String() string {
	return fmt.Sprintf("ratings from a histogram of %d bins, %g to %g", len(h.bins), h.bins[0].from, h.bins[len(h.bins)-1].to)
}

// ReadHistogram reads CSV with the columns rating and count, or from, to and count, under those or
// like names. Without to, each bin starts at its rating and is as wide as the smallest step between
// two rows. The name is for errors.
func ReadHistogram(name string, file io.Reader) (*Histogram, error) {
	return HistogramColumns{}.Read(name, file)
}

// HistogramColumns names a histogram's columns. One that is left empty is recognised by its name.
type HistogramColumns struct{ Rating, Count string }

// Read is [ReadHistogram] with these columns.
func (c HistogramColumns) Read(name string, file io.Reader) (*Histogram, error) {
	bins, err := c.readBins(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	histogram, total := &Histogram{}, 0.0
	for _, b := range bins {
		if b.count > 0 {
			total += b.count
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

// binLayout holds the position of each value in a row. Where bins have no ends, to equals from.
type binLayout struct{ from, to, count int }

func (c HistogramColumns) layout(names []string) (binLayout, error) {
	h := header(names)
	count, err := h.choose("number of players", "--count-column", c.Count, columnName.isCount)
	if err != nil {
		return binLayout{}, fmt.Errorf("%w, or %s", err, ratingsHint)
	}
	from, to := h.matching(columnName.isFrom), h.matching(columnName.isTo)
	if c.Rating == "" && len(from) == 1 && len(to) == 1 && h.matching(columnName.isPlainRating) == nil {
		return binLayout{from[0], to[0], count}, nil
	}
	rating, err := h.choose("rating", "--column", c.Rating, columnName.isPlainRating, columnName.isBin)
	return binLayout{rating, rating, count}, err
}

func (c HistogramColumns) readBins(file io.Reader) ([]bin, error) {
	table, err := openCSV(file)
	if err != nil {
		return nil, err
	}
	layout, err := findHeader(table, c.layout)
	if err != nil {
		return nil, err
	}
	var bins []bin
	mark := table.decimalMark(layout.from, layout.to, layout.count)
	err = table.eachRow(func(row csvRow) error {
		if len(bins) == maxBins {
			return fmt.Errorf("a histogram has at most %s bins; %s", formatCount(maxBins), ratingsHint)
		}
		if !hasDigit(row.cell(layout.from) + row.cell(layout.count)) { // such as a row of units
			return nil
		}
		b, err := layout.read(row, mark)
		bins = append(bins, b)
		return err
	})
	if err != nil {
		return nil, err
	}
	return orderBins(bins)
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// binLabel is a bin in one cell, such as 1000-1099.
var binLabel = regexp.MustCompile(`^(.*\d)\s*(?:-|–|to)\s*(.+)$`)

func (l binLayout) read(row csvRow, mark decimalMark) (bin, error) {
	fromCell, toCell := row.cell(l.from), row.cell(l.to)
	if ends := binLabel.FindStringSubmatch(fromCell); ends != nil && l.from == l.to {
		fromCell, toCell = ends[1], ends[2]
	}
	from, fromErr := mark.parse(fromCell)
	to, toErr := mark.parse(toCell)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return bin{}, fmt.Errorf("the rating %w", err)
	}
	if to < from {
		return bin{}, fmt.Errorf("the bin ends at %g, before its start at %g", to, from)
	}
	count, err := mark.parse(row.cell(l.count))
	if err != nil || count < 0 || count != math.Trunc(count) {
		return bin{}, fmt.Errorf("the count %.40q must be a whole number in plain digits, such as 12500", row.cell(l.count))
	}
	return bin{from, to, count, row.line}, nil
}

// orderBins sorts the bins, refuses any that overlap, and gives them ends if none has one.
func orderBins(bins []bin) ([]bin, error) {
	slices.SortStableFunc(bins, func(a, b bin) int { return cmp.Compare(a.from, b.from) })
	width := math.Inf(1)
	for i := 1; i < len(bins); i++ {
		before, b := bins[i-1], bins[i]
		if b.from == before.from || b.from < before.to {
			return nil, fmt.Errorf("line %d: the bin at %g overlaps the one on line %d; %s", b.line, b.from, before.line, ratingsHint)
		}
		width = min(width, b.from-before.from)
	}
	if len(bins) > 1 && !slices.ContainsFunc(bins, func(b bin) bool { return b.to > b.from }) {
		for i := range bins {
			bins[i].to += width
		}
	}
	return bins, nil
}
