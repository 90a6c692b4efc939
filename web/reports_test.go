package web_test

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

// The pages of simulate and tune draw with this folder's charts, and are tested here to share its browser.

const wideningGap = "rating_gap: {0s: 60, 60s: .inf}"

func reportQueue(rules string) (*config.Config, error) {
	return config.Parse([]byte("queues: {q: {teams: [2, 2], tick: 1s, " + rules + "}}"))
}

func reportTraffic() simulate.Traffic {
	traffic := simulate.DefaultTraffic()
	traffic.Rate, traffic.Duration = 4, 3*time.Minute
	return traffic
}

func (p *tab) simulate(name, rules string, traffic simulate.Traffic) *simulate.Report {
	cfg := must(reportQueue(rules))
	report := must(simulate.Run(p.t.Context(), simulate.Experiment{Config: cfg, Queue: "q", Source: traffic.Suiting(cfg.Queues["q"].Rules)}))
	report.Name = name
	return report
}

// openReport saves a page and opens it as a file.
func (p *tab) openReport(write func(io.Writer) error) {
	p.t.Helper()
	file := must(os.Create(filepath.Join(p.t.TempDir(), "report.html")))
	defer file.Close()
	if err := write(file); err != nil {
		p.t.Fatal(err)
	}
	p.do(chromedp.Navigate((&url.URL{Scheme: "file", Path: file.Name()}).String()))
}

// paintedCharts counts the canvases that show data: axes and grids are nearly grey.
const paintedCharts = `[...document.querySelectorAll(".chart")].filter((chart) => {
	const canvas = chart.querySelector("canvas");
	return canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
		.some((alpha, i, data) => i % 4 === 3 && alpha > 128 && Math.max(Math.abs(data[i-3] - data[i-1]), Math.abs(data[i-2] - data[i-1])) > 50);
}).length`

func (p *tab) paints(charts int) {
	p.t.Helper()
	equal(p.t, "plots", evaluate[int](p, `document.querySelectorAll(".chart:not(.flowing)").length`), charts)
	eventually(p.t, "data on every plot", func() bool { return evaluate[int](p, paintedCharts) == charts })
}

// pointAtPlayer moves the pointer to a dot of the first scatter whose match index passes a test.
func (p *tab) pointAtPlayer(test string) {
	p.t.Helper()
	at := evaluate[[2]float64](p, fmt.Sprintf(`(() => {
		const root = document.querySelector(".tall .chart"), spec = JSON.parse(root.dataset.chart), { x, y, match } = spec.players;
		root.scrollIntoView();
		const { plot } = Charts.draw(root, spec), box = plot.over.getBoundingClientRect();
		const i = match.findIndex((match, i) => x[i] > 1 && x[i] < spec.x.max - 1 && (%s));
		return [box.left + plot.valToPos(x[i], "x"), box.top + plot.valToPos(y[i], "y")];
	})()`, test))
	p.do(chromedp.MouseEvent(chromedp.MouseMoved, at[0], at[1]))
}

func TestBrowserShowsTwoSimulationsTrulyAtAnyWidth(t *testing.T) {
	page := newTab(t)
	const markup = `</script><img src=x>`
	const roles = ", roles: [frontline-tank, '" + markup + "']"
	strict, wide := page.simulate("now.yaml", "rating_gap: 4, max_wait: 20s"+roles, reportTraffic()), page.simulate(markup, wideningGap+roles, reportTraffic())
	page.openReport(func(w io.Writer) error { return simulate.WriteHTML(w, strict, wide) })
	page.paints(6)
	equal(t, "images", evaluate[int](page, `document.images.length`), 0)
	page.atEachWidth(func() {
		page.shows("header", "q, simulated", "now.yaml", markup)
		page.shows("header + .warning", "now.yaml: ", "of the players expire")
		page.shows(".tiles > :first-child", "Players lost")
		page.shows(".glossary", "Deviation Standard deviation of the ratings")
		page.shows(".chart-rows dt", "frontline-tank", markup, "100 to 125")
		page.nothingIsCut(".chart-rows dt, .names-row")
		equal(t, "row names scrolled out of view", evaluate[int](page, `[...document.querySelectorAll(".scrolls")].filter((table) => {
			table.scrollLeft = table.scrollWidth;
			return table.querySelector("td").getBoundingClientRect().left < table.getBoundingClientRect().left;
		}).length`), 0)

		page.pointAtPlayer("match >= 0")
		page.shows(".chart-tip", "Match of 4")
		page.pointAtPlayer("match === -2")
		page.shows(".chart-tip", "Expired")
	})
}

func TestBrowserShowsASimulationThatMatchedNobody(t *testing.T) {
	page, traffic := newTab(t), reportTraffic()
	traffic.Parties = []float64{0, 0, 1}
	report := page.simulate("", wideningGap, traffic)
	page.openReport(func(w io.Writer) error { return simulate.WriteHTML(w, report) })
	page.shows(".warning", "a party of 3")
	page.shows(".chart-empty", "Nobody was matched")
}

// spilling counts the plots and tables that reach out of their cards.
const spilling = `[...document.querySelectorAll(".chart canvas, table")].filter((part) =>
	part.getBoundingClientRect().right > part.closest(".card").getBoundingClientRect().right + 1).length`

func TestBrowserShowsATuningToCopyAndPrint(t *testing.T) {
	page := newTab(t)
	tuning := must(simulate.Tune(t.Context(), simulate.Search{
		Load:  func() (*config.Config, error) { return reportQueue(wideningGap) },
		Queue: "q", Source: reportTraffic(), Goal: simulate.Goal{Wait: 5 * time.Second},
	}))
	page.openReport(tuning.WriteHTML)
	page.paints(9)
	page.atEachWidth(func() {
		page.shows("main", "q, tuned for a mean wait of 5s", "Wait against quality", "current, no limit from 1m")
		page.nothingIsCut(".config pre")
		page.do(chromedp.Click(chromedp.CSS(".config button")))
		equal(t, "the selection", strings.TrimSpace(evaluate[string](page, `getSelection().toString()`)), strings.TrimSpace(tuning.Config()))
	})

	// Paper is narrower than the screen, and its layout must hold with no script to redraw the plots.
	const paperWidth = 700
	page.do(chromedp.EmulateViewport(desktopWidth, 900))
	evaluate[bool](page, `(() => {
		for (const plot of document.querySelectorAll(".chart-plot")) plot.replaceWith(plot.cloneNode(true));
		const rules = [...document.styleSheets].flatMap((sheet) => [...sheet.cssRules]);
		for (const rule of rules) if (rule.media?.mediaText === "print") rule.media.mediaText = "all";
		return true;
	})()`)
	page.do(chromedp.EmulateViewport(paperWidth, 900))
	equal(t, "parts that spill on paper", evaluate[int](page, spilling), 0)
}
