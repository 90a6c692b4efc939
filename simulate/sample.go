package simulate

import (
	"fmt"
	"io"
	"slices"
)

const maxSampled = 20_000_000

// Sample is real players' ratings, each drawn as often as it occurs.
type Sample struct {
	sorted  []float64
	columns header
	unrated int
}

func (s *Sample) quantile(share float64) float64 {
	return s.sorted[min(int(share*float64(len(s.sorted))), len(s.sorted)-1)]
}

func (s *Sample) String() string {
	text := fmt.Sprintf("%s ratings from %s, %g to %g", formatCount(len(s.sorted)), s.columns, s.quantile(0), s.quantile(1))
	if s.unrated > 0 {
		text += fmt.Sprintf(" (rows without one: %s)", formatCount(s.unrated))
	}
	return text
}

// ReadRatings reads CSV with a row for each player or game. It takes the ratings from the
// columns given, or else from the one whose name says that it holds them. The name is for errors.
func ReadRatings(name string, file io.Reader, columns ...string) (*Sample, error) {
	sample, err := readSample(file, columns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return sample, nil
}

func readSample(file io.Reader, given []string) (*Sample, error) {
	table, err := openCSV(file)
	if err != nil {
		return nil, err
	}
	columns, err := findHeader(table, func(names []string) ([]int, error) { return ratingColumns(names, given) })
	if err != nil {
		return nil, err
	}
	sample, mark := new(Sample), table.decimalMark(columns...)
	for _, column := range columns {
		sample.columns = append(sample.columns, table.header.cells[column])
	}
	err = table.eachRow(func(row csvRow) error {
		for _, column := range columns {
			if err := sample.add(row.cell(column), mark); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && len(sample.sorted) == 0 {
		err = fmt.Errorf("there is no rating in %s; the columns are %s, and --column chooses another", sample.columns, header(table.header.cells))
	}
	slices.Sort(sample.sorted)
	return sample, err
}

func (s *Sample) add(cell string, mark decimalMark) error {
	if !hasDigit(cell) {
		s.unrated++
		return nil
	}
	if len(s.sorted) == maxSampled {
		return fmt.Errorf("the limit is %s ratings; a sample of the rows will do", formatCount(maxSampled))
	}
	rating, err := mark.parse(cell)
	if err != nil {
		return fmt.Errorf("the rating %w", err)
	}
	s.sorted = append(s.sorted, rating)
	return nil
}

func ratingColumns(h header, given []string) (columns []int, err error) {
	if len(given) == 0 {
		if _, err := (HistogramColumns{}).layout(h); err == nil {
			return nil, fmt.Errorf("the columns %s look like a histogram's: use --histogram, or --column if each row is a player or a game", h)
		}
		given = []string{""}
	}
	for _, name := range given {
		column, err := h.choose("ratings", "--column", name, columnName.isPlainRating, columnName.isRating)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, nil
}
