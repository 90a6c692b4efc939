package simulate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The words by which a column is known, whatever their case and whatever joins them.
var (
	ratingWords = []string{"rating", "ratings", "mmr", "elo", "skill", "sr", "glicko", "trueskill", "mu"}
	// derivedWords mark a column that is about ratings but does not hold them.
	derivedWords = []string{"diff", "delta", "change", "gain", "deviation", "dev", "rd", "sigma", "volatility", "date", "time", "id", "rank", "count"}
	binWords     = []string{"bin", "bucket", "band", "range"}
	fromWords    = []string{"from", "min", "low", "lower", "start"}
	toWords      = []string{"to", "max", "high", "upper", "end"}
	countWords   = []string{"count", "counts", "players", "users", "accounts", "frequency", "freq", "n"}
	// countFillers may go with a count word: player_count counts players, and game_count does not.
	countFillers = []string{"player", "user", "account", "num", "number", "no", "of", "total", "active"}

	wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\pL+`)
)

// columnName is the words of a column's name, in lower case.
type columnName []string

func splitName(name string) columnName {
	words := wordPattern.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func (n columnName) has(words []string) bool {
	return slices.ContainsFunc(n, func(word string) bool { return slices.Contains(words, word) })
}

// only reports that the name has no word from outside the lists.
func (n columnName) only(lists ...[]string) bool {
	allowed := slices.Concat(lists...)
	return !slices.ContainsFunc(n, func(word string) bool { return !slices.Contains(allowed, word) })
}

func (n columnName) isPlainRating() bool { return slices.Equal(n, columnName{"rating"}) }
func (n columnName) isRating() bool      { return n.has(ratingWords) && !n.has(derivedWords) }
func (n columnName) isBin() bool         { return n.isRating() || n.has(binWords) }
func (n columnName) isFrom() bool {
	return n.has(fromWords) && n.only(fromWords, ratingWords, binWords)
}
func (n columnName) isTo() bool    { return n.has(toWords) && n.only(toWords, ratingWords, binWords) }
func (n columnName) isCount() bool { return n.has(countWords) && n.only(countWords, countFillers) }

// header is the names of a table's columns.
type header []string

// matching returns the columns that pass the first test which any passes.
func (h header) matching(tests ...func(columnName) bool) (columns []int) {
	for _, passes := range tests {
		for i, name := range h {
			if passes(splitName(name)) {
				columns = append(columns, i)
			}
		}
		if len(columns) > 0 {
			break
		}
	}
	return columns
}

// choose returns the column that a flag names, or else the only one that matches.
func (h header) choose(what, flag, given string, tests ...func(columnName) bool) (int, error) {
	if given != "" {
		isGiven := func(name string) bool { return strings.EqualFold(name, strings.TrimSpace(given)) }
		switch column := slices.IndexFunc(h, isGiven); {
		case column < 0:
			return 0, fmt.Errorf("%s %q is none of the columns %s", flag, given, h)
		case slices.ContainsFunc(h[column+1:], isGiven):
			return 0, fmt.Errorf("two columns are named %.40q", given)
		default:
			return column, nil
		}
	}
	columns := h.matching(tests...)
	if len(columns) == 1 {
		return columns[0], nil
	}
	var likely header
	for _, column := range columns {
		likely = append(likely, h[column])
	}
	if len(likely) > 0 {
		return 0, fmt.Errorf("the columns are %s, and the %s could be in %s; choose with %s", h, what, likely, flag)
	}
	return 0, fmt.Errorf("the columns are %s; say with %s which holds the %s", h, flag, what)
}

func (h header) String() string {
	const mostListed = 60
	if len(h) > mostListed {
		return fmt.Sprintf("%s and %d more", h[:mostListed], len(h)-mostListed)
	}
	return fmt.Sprintf("%.40q", []string(h))
}
