// Package charts owns the charts and the theme that the dashboard and the simulator's reports share.
// They are drawn in the browser by uPlot 1.6.32, whose published files and licence are in uplot/.
package charts

import (
	"embed"
	"encoding/json"
	"html/template"
	"strings"
)

var (
	//go:embed uplot/LICENSE
	uplotLicence string
	//go:embed uplot/uPlot.iife.min.js
	uplotScript string
	//go:embed uplot/uPlot.min.css
	uplotStyle string
	//go:embed *.js
	scripts embed.FS
	//go:embed theme.css
	theme string
)

// Script draws every [Chart.HTML] in a page once the page has loaded. It defines one name, Charts.
func Script() template.JS {
	var script strings.Builder
	script.WriteString("/*! uPlot\n" + uplotLicence + "*/\n" + uplotScript + "\nconst Charts = (() => {\n'use strict';\n")
	for _, name := range []string{"format.js", "dom.js", "axes.js", "series.js", "scatter.js", "chart.js"} {
		source, err := scripts.ReadFile(name)
		if err != nil {
			panic(err) // the name is not in the embed pattern
		}
		script.Write(source)
	}
	script.WriteString("return { draw, element, extent, format, matchColor, patch, rowBars, span, swatch };\n})();\n")
	return template.JS(script.String())
}

// Style is the light and dark theme, and what [Script] needs. The CSS variable --chart-height sizes a chart.
func Style() template.CSS { return template.CSS(uplotStyle + "\n" + theme) }

// Kind says which of a [Chart]'s fields hold its data.
type Kind string

// The kinds of chart.
const (
	Lines   Kind = "lines"   // Series over Xs
	Bars    Kind = "bars"    // Series side by side, over Labels or, as a histogram, between Edges
	Rows    Kind = "rows"    // Series as horizontal bars, a row for each of Labels, whose names are never cut
	Scatter Kind = "scatter" // Players and Matches
)

// Chart is one chart and its data.
type Chart struct {
	Kind Kind `json:"kind"`
	// Title is for screen readers; the page shows its own heading.
	Title string `json:"title"`
	// Empty is shown when there is no data.
	Empty string `json:"empty,omitzero"`
	X     Axis   `json:"x"`
	Y     Axis   `json:"y"`

	Series []Series  `json:"series,omitzero"`
	Xs     []float64 `json:"xs,omitzero"`
	Labels []string  `json:"labels,omitzero"`
	// Edges has one more entry than each series has values.
	Edges []float64 `json:"edges,omitzero"`

	Players Players `json:"players,omitzero"`
	Matches []Match `json:"matches,omitzero"`
	// Unrated says that the players have no ratings, so that a scatter has no vertical axis.
	Unrated bool `json:"unrated,omitzero"`
}

// Unit says how an axis writes its values. With none they are plain numbers.
type Unit string

// The units.
const (
	Seconds Unit = "seconds"
	Share   Unit = "share" // 0.25 is written as 25%
	Count   Unit = "count" // ticks fall on whole numbers
)

// Axis fits the data unless Min or Max is set.
type Axis struct {
	Label string   `json:"label,omitzero"`
	Unit  Unit     `json:"unit,omitzero"`
	Min   *float64 `json:"min,omitzero"`
	Max   *float64 `json:"max,omitzero"`
	// Log needs values above zero.
	Log bool `json:"log,omitzero"`
}

// LineStyle is how a series of [Lines] is drawn. With none it is a plain line.
type LineStyle string

// The line styles.
const (
	Area   LineStyle = "area"
	Marked LineStyle = "marked" // a line with a dot on each value
	Dots   LineStyle = "dots"   // large dots and no line
)

// Series is one line, or one colour of bars.
type Series struct {
	Name string `json:"name"`
	// Values has nil for a gap.
	Values []*float64 `json:"values"`
	// Xs, which must rise, replaces the chart's for this line.
	Xs    []float64 `json:"xs,omitzero"`
	Style LineStyle `json:"style,omitzero"`
	// Color names a variable of the theme, such as "series-1" or "waiting". By default each series has the next.
	Color string `json:"color,omitzero"`
	// UnlimitedFrom is the x from which a line is infinite.
	UnlimitedFrom *float64 `json:"unlimited_from,omitzero"`
}

// Players holds a scatter's dots, a column for each field.
type Players struct {
	Joined []float64 `json:"x"`
	Rating []float64 `json:"y"`
	// Match is an index into the chart's Matches, or else [Waiting], [Expired] or [Left].
	Match []int    `json:"match"`
	ID    []string `json:"id,omitzero"`
}

// What [Players.Match] holds for a player who has none.
const (
	Waiting = -1 - iota
	Expired
	Left
)

// Match is one colour of a scatter.
type Match struct {
	// Formed is a time on the same clock as [Players.Joined].
	Formed float64 `json:"formed"`
	// Players, Lowest and Highest are the whole match's size and ratings. Without them, its dots are taken to be all of it.
	Players int     `json:"players,omitzero"`
	Lowest  float64 `json:"lowest"`
	Highest float64 `json:"highest"`
}

// HTML is an element that [Script] turns into the chart. It fails on a number that is not finite.
func (c Chart) HTML() (template.HTML, error) {
	data, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	return template.HTML(`<div class="chart" data-chart="` + template.HTMLEscapeString(string(data)) + `"></div>`), nil
}
