package simulate

import (
	"math"
	"strconv"
	"strings"
	"time"
)

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

// percentile is the least value that at least percent of them do not exceed, or zero for no values.
func percentile(sorted []float64, percent int) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[(len(sorted)*percent+99)/100-1]
}

// significant rounds to a number of digits.
func significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

// bins are ranges of equal width. The first and the last also take what lies beyond them.
type bins struct {
	first, width float64 // first is counted in widths from zero
	count        int
}

// roundBins covers low to high with about the wanted number of bins, whose edges are round numbers.
func roundBins(low, high float64, wanted int) bins {
	if high <= low {
		return bins{first: math.Floor(low), width: 1, count: 1}
	}
	ideal := (high - low) / float64(wanted)
	width := math.Pow(10, math.Floor(math.Log10(ideal)))
	for _, multiple := range []float64{1, 2, 2.5, 5, 10} {
		if width*multiple >= ideal {
			width *= multiple
			break
		}
	}
	first := math.Floor(low / width)
	return bins{first, width, int(math.Floor(high/width)-first) + 1}
}

func (b bins) index(value float64) int {
	return int(max(0, min(float64(b.count-1), math.Floor(value/b.width)-b.first)))
}

func (b bins) edge(i int) float64 {
	const exactDigits = 15
	return significant((b.first+float64(i))*b.width, exactDigits)
}

func (b bins) label(i int) string {
	from, to := formatExact(b.edge(i)), formatExact(b.edge(i+1))
	switch {
	case b.count == 1:
		return "all"
	case i == 0:
		return "under " + to
	case i == b.count-1:
		return from + " and up"
	}
	return from + " to " + to
}

func formatExact(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// formatNumber shows three digits, or all those before the point.
func formatNumber(value float64) string {
	value = significant(value, 3+max(0, int(math.Log10(math.Abs(value)+1))-2))
	if value == 0 {
		return "0"
	}
	return strconv.FormatFloat(value, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(value))))), 64)
}

func formatSeconds(seconds float64) string { return formatNumber(seconds) + "s" }

// formatShare never rounds a few to none, or most to all.
func formatShare(share float64) string {
	const least = 0.001
	switch {
	case share > 0 && share < least:
		return "<0.1%"
	case share < 1 && share > 1-least:
		return ">99.9%"
	}
	return formatExact(math.Round(share*1000)/10) + "%"
}

func formatCount(count int) string {
	digits := strconv.Itoa(count)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// formatDuration writes 1h for 1h0m0s.
func formatDuration(d time.Duration) string {
	return strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
}
