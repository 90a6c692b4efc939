package config

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/matcher"
)

const (
	maxNameBytes = 64
	// maxDuration keeps every deadline far from overflowing.
	maxDuration = 10 * 365 * 24 * time.Hour
	// minStreamBytes is the size of the largest event.
	minStreamBytes = 1 << 20
	maxStreamBytes = 1 << 60
)

func text(v value) (string, error) {
	if v.node.Kind != yaml.ScalarNode || isNull(v.node) || v.node.Value == "" {
		return "", v.mustBe("text")
	}
	return v.node.Value, nil
}

// name reads the name of a role or an attribute.
func name(v value) (string, error) {
	if len(v.node.Value) > maxNameBytes {
		return "", v.errorf("is longer than %d bytes", maxNameBytes)
	}
	return text(v)
}

func oneOf[T any](choices map[string]T) func(value) (T, error) {
	return func(v value) (T, error) {
		choice, ok := choices[v.node.Value]
		if !ok {
			return choice, v.mustBe("one of " + sortedNames(choices))
		}
		return choice, nil
	}
}

// number reads decimals only: YAML would take 010 for 8.
func number(v value) (float64, error) {
	n, err := strconv.ParseFloat(v.node.Value, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, v.mustBe("a number such as 20 or 0.5")
	}
	return n, nil
}

func count(v value) (int, error) { return wholeFrom(1, v) }

func countOrZero(v value) (int, error) { return wholeFrom(0, v) }

func wholeFrom(least float64, v value) (int, error) {
	n, err := number(v)
	if err != nil || n != math.Trunc(n) || n < least || n > math.MaxInt32 {
		return 0, v.mustBe(fmt.Sprintf("a whole number from %v to %d", least, math.MaxInt32))
	}
	return int(n), nil
}

// parseWait reads a time of zero or more, which is v's value or its key.
func parseWait(v value, written string) (time.Duration, error) {
	wait, err := time.ParseDuration(written)
	if _, unitless := time.ParseDuration(written + "s"); err != nil && unitless == nil && !strings.HasPrefix(written, "-") {
		return 0, v.errorf("%s has no unit: write %[1]ss for seconds, or use ms, m or h", written)
	}
	switch {
	case err != nil:
		return 0, v.errorf("%.80q is not a time: write one such as 250ms, 90s, 1m30s or 24h", written)
	case wait < 0 || wait > maxDuration:
		return 0, v.errorf("%s is not between 0s and %.0fh", written, maxDuration.Hours())
	case wait%time.Millisecond != 0:
		return 0, v.errorf("%s is not a whole number of milliseconds", written)
	}
	return wait, nil
}

func duration(v value) (time.Duration, error) {
	if _, err := text(v); err != nil {
		return 0, v.mustBe("a time such as 90s")
	}
	d, err := parseWait(v, v.node.Value)
	if err == nil && d == 0 {
		return 0, v.mustBe("at least 1ms")
	}
	return d, err
}

func durationOrOff(v value) (time.Duration, error) {
	if v.node.Value == "off" {
		return 0, nil
	}
	return duration(v)
}

var (
	sizePattern = regexp.MustCompile(`^([0-9.]+) ?([A-Za-z]*)$`)
	sizeUnits   = map[string]float64{
		"": 1, "B": 1,
		"KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12,
		"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40,
	}
)

func streamSize(v value) (int64, error) {
	if parts := sizePattern.FindStringSubmatch(v.node.Value); parts != nil {
		n, err := strconv.ParseFloat(parts[1], 64)
		if size := n * sizeUnits[parts[2]]; err == nil && size >= minStreamBytes && size <= maxStreamBytes {
			return int64(size), nil
		}
	}
	return 0, v.mustBe("a size of at least 1MiB, such as 512MiB, 2GiB or 5GB")
}

// unlimited holds YAML's spellings of infinity, and the one that JSON writers use.
var unlimited = []string{".inf", ".Inf", ".INF", "+.inf", "Infinity"}

func limit(v value) (float64, error) {
	if slices.Contains(unlimited, v.node.Value) {
		return math.Inf(1), nil
	}
	n, err := number(v)
	if err != nil {
		return 0, v.mustBe("a number or .inf")
	}
	return n, nil
}

func curve(v value) (matcher.Curve, error) {
	return byWait(v, "a number, .inf, or a map from wait to limit such as {0s: 20, 85s: 300}")
}

func steps(v value) (matcher.Steps, error) {
	return byWait(v, "a number, or a map from wait to value such as {45s: 3, 90s: 2}")
}

// byWait reads the points of a curve or of steps, and sorts them.
func byWait(v value, wanted string) ([]matcher.Point, error) {
	if flat, err := limit(v); err == nil {
		return []matcher.Point{{Limit: flat}}, nil
	}
	entries, err := v.entries(wanted)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, v.errorf("needs at least one point, such as {0s: 20}")
	}
	points := make([]matcher.Point, len(entries))
	written := map[time.Duration]string{}
	for i, entry := range entries {
		point := &points[i]
		point.Wait, err = parseWait(entry, entry.name)
		if err != nil {
			return nil, err
		}
		if same, given := written[point.Wait]; given {
			return nil, entry.errorf("is the same wait as %s", same)
		}
		written[point.Wait] = entry.name
		point.Limit, err = limit(entry)
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(points, func(a, b matcher.Point) int { return cmp.Compare(a.Wait, b.Wait) })
	return points, nil
}
