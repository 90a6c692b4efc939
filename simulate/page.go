package simulate

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/muster/muster/web/charts"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{"style": charts.Style, "script": charts.Script}).Parse(pageSource))

type page struct {
	Title, Traffic string
	Names          []string
	Warnings       []string
	Tiles          []tile
	Sections       []section
	Glossary       []tile
}

// tile is a figure and what it means, with a value for each report.
type tile struct {
	Name, Meaning string
	Values        []string
}

type section struct {
	Title, Note string
	// Config is YAML to copy.
	Config string
	// Tall gives each chart more room.
	Tall  bool
	Cards []card
	Table table
}

type card struct {
	Note  string
	Chart charts.Chart
}

// WriteHTML writes one report, or several of the same traffic side by side, as a page that needs no other file.
func WriteHTML(w io.Writer, reports ...*Report) error { return newPage(reports).write(w) }

func (p page) write(w io.Writer) error { return pageTemplate.Execute(w, p) }

func newPage(reports []*Report) page {
	p := page{
		Title: reports[0].Queue + ", simulated", Traffic: reports[0].Traffic, Warnings: warningsOf(reports...),
		Tiles: tiles(reports, headlineMeasures), Glossary: tiles(reports, overallMeasures),
	}
	scatters := section{Title: "Who played with whom", Tall: true}
	for _, r := range reports {
		p.Names = append(p.Names, r.Name)
		scatters.Cards = append(scatters.Cards, card{"From the middle of the run. Point at a player to see the match.", scatter(r)})
	}
	p.Sections = []section{overallSection(reports), scatters}
	for _, b := range breakdownsOf(reports) {
		p.Sections = append(p.Sections, b.section(reports))
	}
	return p
}

func tiles(reports []*Report, measures []measure) (all []tile) {
	for _, m := range applicable(reports, measures...) {
		figure := tile{Name: m.name, Meaning: m.meaning}
		for _, r := range reports {
			figure.Values = append(figure.Values, m.show(r.Overall))
		}
		all = append(all, figure)
	}
	return all
}

func overallSection(reports []*Report) section {
	cards := []card{
		{"Share of matched players by wait. The last bar takes all longer ones.", distribution(reports, "Waits", charts.Seconds, waitOf)},
		{"Share of all the time that players waited.", causeBars(reports)},
		{"Players a second.", arrivalsOverTime(reports[0])},
		{"Mean wait, by time of joining.", waitsOverTime(reports)},
	}
	if slices.ContainsFunc(reports, isRated) {
		cards = append(cards, card{"Share of matched players by deviation. The last bar takes all wider ones.", distribution(reports, "Match quality", "", deviationOf)})
	}
	return section{Title: "Overall", Cards: cards, Table: overview(reports).transposed()}
}

func (b breakdown) section(reports []*Report) section {
	s := section{Title: "By " + strings.ToLower(b.name), Table: b.table(reports)}
	if slices.ContainsFunc(reports, func(r *Report) bool { return r.Overall.lost() > notableLoss }) {
		s.Cards = append(s.Cards, b.card(reports, lostMeasure, charts.Share))
	}
	s.Cards = append(s.Cards, b.card(reports, meanWaitMeasure, charts.Seconds))
	if slices.ContainsFunc(reports, isRated) {
		s.Cards = append(s.Cards, b.card(reports, deviationMeasure, ""))
	}
	return s
}
