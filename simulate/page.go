package simulate

import (
	_ "embed"
	"html/template"
	"io"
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
}

// tile is a headline figure, with a value for each report.
type tile struct {
	Name   string
	Values []string
}

type section struct {
	Title  string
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
	p := page{Title: reports[0].Queue + ", simulated", Traffic: reports[0].Traffic, Warnings: warnings(reports...)}
	for _, m := range applicable(reports, meanWaitMeasure, p95WaitMeasure, deviationMeasure, teamGapMeasure, etaErrorMeasure, matchedMeasure) {
		headline := tile{Name: m.name}
		for _, r := range reports {
			headline.Values = append(headline.Values, m.show(r.Overall))
		}
		p.Tiles = append(p.Tiles, headline)
	}
	scatters := section{Title: "Who played with whom", Tall: true}
	for _, r := range reports {
		p.Names = append(p.Names, r.Name)
		scatters.Cards = append(scatters.Cards, card{"From the middle of the run. Point at a player to see the match.", scatter(r)})
	}
	p.Sections = []section{scatters, {
		Title: "Overall",
		Cards: []card{
			{"Share of players by wait. The last bar takes all longer ones.", distribution(reports, "Waits", charts.Seconds, waitOf)},
			{"Share of players by deviation. The last bar takes all wider ones.", distribution(reports, "Match quality", "", deviationOf)},
			{"Players a second.", arrivalsOverTime(reports[0])},
			{"Mean wait, by time of joining.", waitsOverTime(reports)},
		},
		Table: overview(reports).transposed(),
	}}
	for _, b := range breakdowns {
		if len(b.labels(reports)) > 1 {
			p.Sections = append(p.Sections, section{
				Title: "By " + strings.ToLower(b.name),
				Cards: []card{
					{"From join to match.", b.bars(reports, meanWaitMeasure, charts.Seconds)},
					{"Of the ratings in a player's match.", b.bars(reports, deviationMeasure, "")},
				},
				Table: b.table(reports),
			})
		}
	}
	return p
}
