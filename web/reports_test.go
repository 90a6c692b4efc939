package web_test

import (
	"io"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

// The pages of simulate and tune draw with this folder's charts, and are tested here to share its browser.

func reportQueue(rules string) (*config.Config, error) {
	return config.Parse([]byte("queues: {q: {teams: [2, 2], tick: 1s, rating_gap: {0s: 60, 60s: .inf}, " + rules + "}}"))
}

func reportTraffic() simulate.Traffic {
	traffic := simulate.DefaultTraffic()
	traffic.Rate, traffic.Duration = 4, 3*time.Minute
	return traffic
}

// openReport saves a page and opens it as a file, at a phone's width.
func (p *tab) openReport(write func(io.Writer) error) {
	p.t.Helper()
	file := must(os.Create(filepath.Join(p.t.TempDir(), "report.html")))
	defer file.Close()
	if err := write(file); err != nil {
		p.t.Fatal(err)
	}
	p.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate((&url.URL{Scheme: "file", Path: file.Name()}).String()))
	equal(p.t, "sideways scrolling", evaluate[int](p, `document.documentElement.scrollWidth - document.documentElement.clientWidth`), 0)
}

// paintedCharts counts the charts that show data: axes and grids are nearly grey.
const paintedCharts = `[...document.querySelectorAll(".chart")].filter((chart) => {
	const canvas = chart.querySelector("canvas");
	return canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
		.some((alpha, i, data) => i % 4 === 3 && alpha > 128 && Math.max(Math.abs(data[i-3] - data[i-1]), Math.abs(data[i-2] - data[i-1])) > 50);
}).length`

func (p *tab) paints(charts int) {
	p.t.Helper()
	equal(p.t, "charts", evaluate[int](p, `document.querySelectorAll(".chart").length`), charts)
	eventually(p.t, "data on every chart", func() bool { return evaluate[int](p, paintedCharts) == charts })
}

func TestBrowserShowsTwoSimulationsWithNamesAsText(t *testing.T) {
	page := newTab(t)
	const markup = `</script><img src=x>`
	cfg := must(reportQueue("roles: [tank, '" + markup + "']"))
	experiment := simulate.Experiment{Config: cfg, Queue: "q", Source: reportTraffic().Suiting(cfg.Queues["q"].Rules)}
	now, next := must(simulate.Run(t.Context(), experiment)), must(simulate.Run(t.Context(), experiment))
	now.Name, next.Name = "now.yaml", markup
	page.openReport(func(w io.Writer) error { return simulate.WriteHTML(w, now, next) })
	page.shows("header", "q, simulated", "now.yaml", markup)
	page.shows("td", "tank", markup)
	page.paints(10)
	equal(t, "images", evaluate[int](page, `document.images.length`), 0)
}

func TestBrowserShowsASimulationThatMatchedNobody(t *testing.T) {
	page, traffic := newTab(t), reportTraffic()
	traffic.Parties = []float64{0, 0, 1}
	report := must(simulate.Run(t.Context(), simulate.Experiment{Config: must(reportQueue("")), Queue: "q", Source: traffic}))
	page.openReport(func(w io.Writer) error { return simulate.WriteHTML(w, report) })
	page.shows(".warning", "a party of 3 is too large")
	page.shows(".chart-empty", "Nobody was matched")
}

func TestBrowserShowsATuning(t *testing.T) {
	page := newTab(t)
	tuning := must(simulate.Tune(t.Context(), simulate.Search{
		Load:  func() (*config.Config, error) { return reportQueue("") },
		Queue: "q", Source: reportTraffic(), Goal: simulate.Goal{Wait: 5 * time.Second},
	}))
	page.openReport(tuning.WriteHTML)
	page.shows("main", "q, tuned for a mean wait of 5s", "rating_gap: {0s: ", "Wait against quality")
	page.paints(10)
}
