package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/servicetest"
	"github.com/muster/muster/web"
)

// newDashboard serves a config, and returns a tab that has yet to open it.
func newDashboard(t *testing.T, yaml string) (*tab, *site) {
	t.Helper()
	page := newTab(t)
	muster := servicetest.Start(t, yaml)
	return page, serve(t, muster, muster.Service, web.Options{})
}

// watch opens the dashboard, and has it refresh more often than it does for people.
func (p *tab) watch(address string) {
	p.t.Helper()
	p.do(chromedp.Navigate(address), chromedp.Evaluate[chromedp.Void](`Dashboard.POLL_MS = 150`))
	p.shows("#connection", "Live")
}

func (p *tab) click(selector, text string) {
	p.t.Helper()
	p.shows(selector, text)
	p.do(chromedp.Click(chromedp.JSPath(fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.textContent === %q)`, selector, text))))
}

func (s *site) must(queue string, op codec.Op, body string, values ...any) {
	s.t.Helper()
	decode[struct{}](s, s.post(queue, op, fmt.Sprintf(body, values...)), http.StatusOK)
}

// join gives each player a ticket of the same name.
func (s *site) join(queue string, rating float64, ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		s.must(queue, codec.OpJoin, `{"ticket": %q, "players": [{"id": %[1]q, "rating": %g}]}`, id, rating)
	}
}

// intercepted puts a proxy before the site. While a handler is set, it gets the requests for a queue.
func (s *site) intercepted() (address string, instead *atomic.Pointer[http.HandlerFunc]) {
	instead = new(atomic.Pointer[http.HandlerFunc])
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.url)))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if handler := instead.Load(); handler != nil && strings.HasPrefix(r.URL.Path, "/v1/queues/") {
			(*handler)(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(front.Close)
	return front.URL, instead
}

func TestBrowserFollowsATicketWithoutRenewingIt(t *testing.T) {
	page, s := newDashboard(t, "queues: {q: {teams: [1, 1], rating_gap: 10, tick: 10ms, ticket_ttl: 10m, max_wait: 1h}}")
	s.must("q", codec.OpJoin, `{"players": [{"id": "ana", "rating": 1500, "attributes": {"class": "medic"}}], "avoid": ["bob"], "head_start_ms": 5000,
		"require": [{"attribute": "id", "not_in": ["cy", "di"], "of": "opponents", "until_ms": 60000}]}`)
	page.watch(s.url)
	page.enter("#lookup-id", "ana")
	page.atEachWidth(func() {
		page.shows("#lookup-result", "ana waiting", "ana · rated 1,500 · class medic", "Never with bob", "A head start of 5s",
			"Only opponents whose id is not cy or di, for the first 1m")
	})

	evaluate[bool](page, `getSelection().selectAllChildren(document.querySelector("#lookup-result li")), true`)
	s.Advance(6 * time.Minute)
	page.shows("#lookup-result", "Waited 6m")
	page.shows("#findings", "Players have waited for 6m", "without any match forming")
	equal(t, "the selection", evaluate[string](page, `getSelection().toString()`), "ana · rated 1,500 · class medic")

	s.Advance(6 * time.Minute)
	page.shows("#lookup-result", "ana expired", "Its client stopped asking after it.", "The wait was spent on")
}

func TestBrowserFollowsAMatchThroughItsReadyCheckAndARequeue(t *testing.T) {
	page, s := newDashboard(t, "queues: {q: {teams: [1, 1], rating_gap: 10, tick: 10ms, accept_within: 5m}}")
	s.join("q", 1500, "ana", "bob")
	page.watch(s.url)
	page.enter("#lookup-id", "ana")
	page.shows("#lookup-result", "in a ready check", "0 of 2 accepted")
	page.click("#lookup-result .match header button", "1 v 1")
	s.must("q", codec.OpAccept, `{"ticket": "ana", "player": "ana"}`)
	page.atEachWidth(func() { page.shows("#lookup-result", "1 of 2 accepted", "Yet to answer bob") })
	s.must("q", codec.OpAccept, `{"ticket": "bob", "player": "bob"}`)
	page.shows("#lookup-result", "formed")
	s.must("q", codec.OpRequeue, `{"ticket": "ana", "without": ["bob"], "reason": "no_server"}`)
	page.shows("#lookup-result", "dissolved", "The reason given was “no_server”", "Dropped bob", "Waiting again ana")
}

func TestBrowserShowsNothingStaleAsLive(t *testing.T) {
	page, s := newDashboard(t, "queues: {q: {teams: [1, 1], rating_gap: 10, tick: 10ms}}")
	address, instead := s.intercepted()
	s.join("q", 1500, "ana")
	page.watch(address)

	instead.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })))
	page.enter("#lookup-id", "ana")
	page.shows("#lookup-result", "The look-up failed: HTTP 502")
	instead.Store(nil)
	page.shows("#lookup-result", "ana waiting")
	page.shows("#connection", "Live")

	instead.Store(new(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })))
	page.do(chromedp.Evaluate[chromedp.Void](`Dashboard.STALE_MS = 300`))
	page.shows("#connection", "Waiting for the service")
	page.shows("#board.stale", "ana waiting")
}

func TestBrowserKeepsRecentMatchesTrue(t *testing.T) {
	page, s := newDashboard(t, "queues: {q: {teams: [1, 1], rating_gap: 10, tick: 10ms, retain: 10m}}")
	for i := range 12 {
		s.join("q", float64(100*i), fmt.Sprint("a", i), fmt.Sprint("b", i))
	}
	page.watch(s.url)
	page.shows("#headlines", "12 in all")
	s.must("q", codec.OpRemove, `{"player": "a11"}`)
	page.atEachWidth(func() {
		page.enter("#lookup-id", "")
		page.click("#matches .seat button", "a11")
		page.shows("#lookup-result", "a11 matched", "b11")
	})

	evaluate[int](page, `document.querySelector("#matches").scrollTop = 100`)
	page.shows("#matches-note", "while you read")
	if err := s.Service.Stop(); err != nil {
		t.Fatal(err)
	}
	s.Advance(5 * time.Minute)
	s.StartService()
	page.shows("#matches time", "5m")

	page.do(chromedp.MouseEvent(chromedp.MouseMoved, 0, 0))
	evaluate[int](page, `document.querySelector("#matches").scrollTop = 0`)
	s.Advance(time.Hour)
	page.shows("#matches", "No recent matches")
	page.shows("#waits", "No recent matches")
	page.shows("#lookup-result", "no longer keeps “a11”")
}

// recordCharts keeps each chart that is drawn from now on in drawn, by its element's id.
const recordCharts = `(draw => { window.drawn = {}; Charts.draw = (root, spec) => (drawn[root.id] = draw(root, spec)); })(Charts.draw)`

// repeatedTicks lists the charts in which an axis writes two ticks alike.
const repeatedTicks = `Object.keys(drawn).filter((id) => drawn[id]?.plot?.axes.some(({ show, _values }) => show && _values && new Set(_values).size < _values.length))`

func TestBrowserShowsLongNamesPartiesAndEqualOrAbsentRatings(t *testing.T) {
	yaml := "default_queue: moba-ranked-eu\nqueues:\n  casual: {teams: [3], rating_gap: .inf, tick: 10ms}\n"
	for _, name := range []string{"ranked-eu", "ranked-us", "draft-eu", "draft-us", "blind-eu"} {
		yaml += "  moba-" + name + ": {teams: [5, 5], roles: [top, jungle, mid, bot, support], rating_gap: 10, tick: 10ms}\n"
	}
	page, s := newDashboard(t, yaml)
	for i := range 10 {
		s.join("moba-ranked-eu", 1500, fmt.Sprint(76561198000000100+i))
	}
	party := strings.NewReplacer("<", `{"rating": 1500, "id": "`, ">", `"}`).Replace("<a>, <b>, <c>, <d>, <e>")
	s.must("moba-ranked-eu", codec.OpJoin, `{"players": [%s]}`, party)
	for _, id := range []string{"u1", "u2", "u3", "u4"} {
		s.must("casual", codec.OpJoin, `{"players": [{"id": %q}]}`, id)
	}
	page.watch(s.url)
	page.do(chromedp.Evaluate[chromedp.Void](recordCharts))
	page.shows("#matches", "5 v 5", "all 1,500")
	eventually(t, "a party of five to count as five", func() bool {
		return evaluate[int](page, `drawn.depth?.spec.series[0].values.reduce((a, b) => a + b, 0) ?? 0`) == 5
	})
	page.atEachWidth(func() {
		page.nothingIsCut("#queues button, #matches .seat button")
		equal(t, "the ends of the ids", evaluate[int](page, `new Set([...document.querySelectorAll("#matches .seat button")].map((b) => b.lastChild.data)).size`), 10)
		equal(t, "charts with repeated ticks", evaluate[[]string](page, repeatedTicks), []string{})
	})

	page.click("#queues button", "casual")
	page.atEachWidth(func() {
		page.shows("#scatter-note", "Nobody has a rating")
		page.shows("#depth", "These players have no ratings")
		equal(t, "the rating axis", evaluate[bool](page, `drawn.scatter.plot.axes[1].show`), false)
	})
}
