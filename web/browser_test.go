package web_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/web"
)

// colouredDot finds a matched player on the scatter's canvas: everything else there is nearly grey.
const colouredDot = `(() => {
	const canvas = document.querySelector("#scatter canvas"), box = canvas.getBoundingClientRect();
	const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
	for (let i = data.length - 4; i >= 0; i -= 4) {
		const rgb = data.slice(i, i + 3), x = (i / 4) % width, y = Math.floor(i / 4 / width);
		if (data[i + 3] === 255 && Math.max(...rgb) - Math.min(...rgb) > 80) return [box.left + x - 4, box.top + y - 2];
	}
})()`

func TestBrowserShowsAQueueAsItFills(t *testing.T) {
	page, s := newTab(t), newSite(t, web.Options{})
	page.watch(s.url)
	page.shows("#scatter", "Nobody has joined “trio” yet")
	page.shows("#matches", "No matches yet")

	s.expect(0, "/join?id=lone&score=300", "/join?id=a&score=100", "/join?id=b&score=103", "/join?id=c&score=106")
	page.shows("#matches", "3 players", "100 to 106", "deviation 2.45", "b 103")
	page.shows("#headlines", "Players waiting 1 ", "Rating deviation 2.45", "1 in all")
	page.shows("#connection", "Live")
	eventually(t, "six charts", func() bool { return evaluate[int](page, `document.querySelectorAll(".uplot").length`) == 6 })

	page.enter("#lookup-id", "lone")
	page.shows("#lookup-result", "lone waiting", "1 of 3 players in range", "Expected to wait")

	page.do(chromedp.Click(chromedp.CSS("#freeze"))) // or the dot could move before the pointer reaches it
	page.shows("#connection", "Frozen")
	dot := evaluate[[2]float64](page, colouredDot)
	page.do(chromedp.MouseEvent(chromedp.MouseMoved, dot[0], dot[1]))
	page.shows("#scatter .chart-tip", "Match of 3 100 to 106")
	equal(t, "the match is lit", evaluate[bool](page, `document.querySelector(".chart-spotlight").checkVisibility()`), true)
	page.do(chromedp.MouseClickXY(dot[0], dot[1]))
	page.shows("#lookup-result", "matched", "3 players")

	page.enter("#lookup-id", "nobody")
	page.shows("#lookup-result", "No player, ticket or match “nobody”")
}

func TestBrowserShowsTeamsWithIDsAsTextOnAPhone(t *testing.T) {
	page, s := newTab(t), newSite(t, web.Options{})
	const markup = `<img src=x onerror="document.title='ran'">`
	s.matchLanes(markup, "</script><b>", strings.Repeat("long", 32), "d")
	page.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(s.url))
	page.shows("#queues", "lanes")
	page.do(chromedp.Click(chromedp.JSPath(`[...document.querySelectorAll("#queues button")].find(b => b.textContent === "lanes")`)))
	page.shows("#matches", "2 v 2", "1,590", "% to win", "tank", "healer")
	equal(t, "ids", evaluate[[]string](page, `[...document.querySelectorAll("#matches .seat button")].map((b) => b.textContent).filter((id) => id[0] === "<").sort()`), []string{"</script><b>", markup})
	page.enter("#lookup-id", markup)
	page.shows("#lookup-result", markup+" matched")

	equal(t, "images", evaluate[int](page, `document.images.length`), 0)
	equal(t, "title", evaluate[string](page, `document.title`), "lanes · Muster")
	equal(t, "sideways scrolling", evaluate[int](page, `document.documentElement.scrollWidth - document.documentElement.clientWidth`), 0)

	const background = `getComputedStyle(document.body).backgroundColor`
	before := evaluate[string](page, background)
	page.do(chromedp.Click(chromedp.CSS("#theme")), chromedp.Reload())
	if after := evaluate[string](page, background); after == before {
		t.Errorf("the background is still %s after a change of theme", after)
	}
}

func TestBrowserAsksForTheToken(t *testing.T) {
	page, s := newTab(t), newSite(t, web.Options{Token: "sécret"})
	page.do(chromedp.Navigate(strings.Replace(s.url, "127.0.0.1", "muster.test", 1)))
	page.shows("#sign-in", "needs its token")
	page.enter("#token", "wrong")
	page.shows("#sign-in", "That is not the token")
	page.enter("#token", "sécret")
	page.shows("#scatter", "Nobody has joined")
	page.do(chromedp.Reload())
	page.shows("#connection", "Live")
}

func TestBrowserReportsOutagesAndReloads(t *testing.T) {
	page, s := newTab(t), newSite(t, web.Options{})
	address, instead := s.intercepted()

	s.Service.Reload(nil, errors.New("moba.lua:3: <eof> expected"))
	page.watch(address)
	page.shows("#reload-failure", "moba.lua:3: <eof> expected")
	page.shows("#process", "main · leader", "reload failed")

	instead.Store(new(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })))
	page.shows("#connection", "Disconnected")
	page.shows("#outage", "The figures are of “trio” at")
	s.Service.Reload(must(config.Parse([]byte(queues+"  added: {teams: [2], rating_gap: 1}\n"))), nil)
	instead.Store(nil)
	page.shows("#process", "reloaded")
	page.shows("#queues", "added")
	equal(t, "banners", evaluate[int](page, `document.querySelectorAll(".banner:not([hidden])").length`), 0)
}

func TestBrowserSamplesACrowd(t *testing.T) {
	page, s := newTab(t), newSite(t, web.Options{})
	s.crowd(5000)
	page.do(chromedp.Navigate(s.url + "/#paused"))
	page.shows("#scatter-note", "of the 5,000 waiting")
	page.shows("#queue-state", "paused")
}

func TestBrowserOnAnotherPageChangesNothing(t *testing.T) {
	page, s := newTab(t), newSite(t, web.Options{Hosts: []string{"muster.test"}})
	named := func(url, name string) string { return strings.Replace(url, "127.0.0.1", name, 1) }
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>another page") }))
	defer other.Close()

	// Under a name, plain HTTP is not a secure context, and the browser sends no Sec-Fetch-Site.
	page.do(chromedp.Navigate(named(other.URL, "other.test")))
	for _, target := range []string{s.url, named(s.url, "muster.test")} {
		evaluate[bool](page, fmt.Sprintf(`(async (join) => {
			await fetch(join + "a", { mode: "no-cors" });
			await fetch(join + "b", { mode: "no-cors", referrerPolicy: "no-referrer" });
			await fetch(join + "c", { method: "POST" }).catch(() => {});
			await new Promise((onerror) => Object.assign(new Image(), { onerror, referrerPolicy: "no-referrer", src: join + "d" }));
			return true;
		})(%q)`, target+"/join?score=1&id="))
	}
	page.do(chromedp.Navigate(named(s.url, "other.test")))
	page.shows("body", "is not served")
	equal(t, "players", data[[]string](s, "/player_ids"), []string{})
	equal(t, "all eight arrived and were refused", strings.Contains(s.get("/metrics").body, `{code="403",route="/join"} 8`), true)

	page.do(chromedp.Navigate(named(s.url, "muster.test")))
	page.shows("#connection", "Live")
}
