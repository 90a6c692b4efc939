package simulate

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	maxTableBytes = 1 << 30
	// The separator, the header and the decimal mark are judged from this much of a file.
	previewBytes = 256 << 10
)

// csvTable is a CSV file as people save it: with any usual separator, and with titles and notes around the table.
type csvTable struct {
	input     io.LimitedReader
	separator rune
	// preview holds the first rows that are not blank, and width the number of cells that most of them have.
	preview []csvRow
	width   int
	header  csvRow
}

type csvRow struct {
	line  int
	cells []string
}

// cell is empty past the end of a short row.
func (r csvRow) cell(column int) string {
	if column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func (r csvRow) filled() (count int) {
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

func openCSV(file io.Reader) (*csvTable, error) {
	text := bufio.NewReaderSize(asText(file), previewBytes)
	start, err := text.Peek(previewBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	t := &csvTable{input: io.LimitedReader{R: text, N: maxTableBytes + 1}}
	if !bytes.ContainsRune(start, '\n') { // as spreadsheets on a Mac may end lines
		start = bytes.ReplaceAll(start, []byte("\r"), []byte("\n"))
		t.input.R = transform.NewReader(text, runes.Map(returnToNewline))
	}
	if len(start) == previewBytes {
		start = start[:bytes.LastIndexByte(start, '\n')+1]
	}
	mostAlike := -1
	for _, separator := range ",;\t|" {
		var preview []csvRow
		for row, err := range csvRows(bytes.NewReader(start), separator) {
			if err == nil {
				preview = append(preview, row)
			}
		}
		if width, alike := usualWidth(preview); alike > mostAlike {
			t.separator, t.preview, t.width, mostAlike = separator, preview, width, alike
		}
	}
	return t, nil
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// usualWidth returns the commonest number of cells, and how many rows have it. Rows of
// one cell count as none, since a wrong separator gives nothing else.
func usualWidth(rows []csvRow) (width, alike int) {
	counts := map[int]int{}
	for _, row := range rows {
		counts[len(row.cells)]++
		if counts[len(row.cells)] >= counts[width] {
			width = len(row.cells)
		}
	}
	if width <= 1 {
		return 1, 0
	}
	return width, counts[width]
}

// csvRows yields the rows that are not blank, with their cells trimmed.
func csvRows(text io.Reader, separator rune) iter.Seq2[csvRow, error] {
	return func(yield func(csvRow, error) bool) {
		reader := csv.NewReader(text)
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		for {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			row := csvRow{cells: cells}
			if err == nil {
				row.line, _ = reader.FieldPos(0)
			}
			for i, cell := range cells {
				cells[i] = strings.TrimSpace(cell)
			}
			if (err != nil || row.filled() > 0) && !yield(row, err) {
				return
			}
		}
	}
}

// findHeader takes the last row of names above the data whose columns choose accepts. If
// there is none, it returns what choose said of the likeliest.
func findHeader[Columns any](t *csvTable, choose func(names []string) (Columns, error)) (Columns, error) {
	var chosen Columns
	var fault error
	widest := 0
	for _, row := range t.preview {
		if slices.ContainsFunc(row.cells, numberLike.MatchString) {
			if t.header.line > 0 {
				break
			}
			continue
		}
		columns, err := choose(row.cells)
		switch {
		case row.filled() < min(t.width, 2): // a title
		case err == nil:
			chosen, t.header = columns, row
		case row.filled() > widest:
			fault, widest = fmt.Errorf("line %d: %w", row.line, err), row.filled()
		}
	}
	if t.header.line > 0 {
		return chosen, nil
	}
	return chosen, cmp.Or(fault, errors.New("no row names the columns; put one above the numbers, such as rating,count or player,rating"))
}

// eachRow visits the rows below the header that hold data.
func (t *csvTable) eachRow(visit func(csvRow) error) error {
	for row, err := range csvRows(&t.input, t.separator) {
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok && malformed.Line < t.header.line {
			continue
		}
		switch {
		case t.input.N == 0:
			return fmt.Errorf("the file is over the limit of %d bytes", maxTableBytes)
		case err != nil:
			return err
		case !t.isData(row):
			continue
		case len(row.cells) > len(t.header.cells) && (csvRow{cells: row.cells[len(t.header.cells):]}).filled() > 0:
			err = fmt.Errorf("the row has %d values and the header has %d", len(row.cells), len(t.header.cells))
		default:
			err = visit(row)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", row.line, err)
		}
	}
	return nil
}

func (t *csvTable) isData(row csvRow) bool {
	isNote := t.width > 1 && row.filled() == 1 && row.cells[0] != "" && !numberLike.MatchString(row.cells[0])
	return row.line > t.header.line && !isNote && !totalLabel.MatchString(row.cells[0]) && !slices.Equal(row.cells, t.header.cells)
}

var (
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|average):?$`)
	numberLike = regexp.MustCompile(`^[-+−]?[.,]?\d[\d.,'’\pZ]*([eE][-+]?\d+)?$`)
	// eitherWay is a number such as 1,500 or 1.500, which may be a thousand times more or less than it seems.
	eitherWay = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}[.,]\d{3}$`)
	inGroups  = regexp.MustCompile(`^[-+−]?\d{1,3}([.,'’\pZ]\d{3})+$`)
)

// decimalMark is '.' or ',', or 0 where nothing in a file tells which.
type decimalMark byte

// decimalMark judges by the first number in the columns that can be read in only one way, or else by the separator.
func (t *csvTable) decimalMark(columns ...int) decimalMark {
	for _, row := range t.preview {
		for _, column := range columns {
			cell := row.cell(column)
			last := strings.LastIndexAny(cell, ".,")
			if row.line <= t.header.line || last < 0 || !numberLike.MatchString(cell) || eitherWay.MatchString(cell) {
				continue
			}
			if strings.Count(cell, cell[last:last+1]) == 1 {
				return decimalMark(cell[last])
			}
		}
	}
	if t.separator == ',' {
		return '.'
	}
	return 0
}

// parse reads a number whose digits may be in groups of three.
func (mark decimalMark) parse(cell string) (float64, error) {
	if mark == 0 && eitherWay.MatchString(cell) {
		return 0, fmt.Errorf("%q may be whole or a fraction; save the file without thousands separators, or with commas between the columns", cell)
	}
	whole, fraction, hasFraction := strings.Cut(cell, string(cmp.Or(mark, '.')))
	if strings.ContainsFunc(whole, isGroupMark) && inGroups.MatchString(whole) {
		whole = strings.Join(strings.FieldsFunc(whole, isGroupMark), "")
	}
	if hasFraction {
		whole += "." + fraction
	}
	value, err := strconv.ParseFloat(strings.Replace(whole, "−", "-", 1), 64)
	if err != nil || !(math.Abs(value) <= maxRating) || mark == ',' && !hasFraction && strings.Contains(whole, ".") {
		return 0, fmt.Errorf("%.40q must be a number like the others, such as 1500", cell)
	}
	return value, nil
}

func isGroupMark(r rune) bool { return strings.ContainsRune(".,'’", r) || unicode.IsSpace(r) }
