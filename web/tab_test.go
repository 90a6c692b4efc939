package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var closeBrowser = func() {}

func TestMain(m *testing.M) {
	// Parallel tests may not set a variable, and a webhook takes its secret from one.
	if err := os.Setenv("HOOK_SECRET", "whsec_dGhlIHNlY3JldCBvZiB0aGVzZSB0ZXN0cw=="); err != nil {
		panic(err)
	}
	m.Run()
	closeBrowser()
}

func findBrowser() string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// browser is one Chromium for all tests. In it, names under .test lead to loopback and no other name resolves.
// chromedp adds --no-sandbox only as root.
var browser = sync.OnceValues(func() (context.Context, error) {
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findBrowser()), chromedp.DisableGPU, chromedp.WindowSize(1440, 900),
		// The browser's own toolbar and its spare process would take a fifth of the tests' time.
		chromedp.Flag("disable-features", "Translate,InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeBrowser = func() { cancel(); release() }
	return ctx, chromedp.Do(ctx)
})

// tab is a page that fails its test on any script error or breach of the Content-Security-Policy.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) *tab {
	t.Helper()
	if findBrowser() == "" {
		if os.Getenv("MUSTER_REQUIRE_BROWSER") == "1" {
			t.Fatal("MUSTER_REQUIRE_BROWSER is set, but there is no chromium on PATH")
		}
		t.Skip("there is no chromium on PATH")
	}
	t.Parallel()
	ctx, cancel := chromedp.NewContext(must(browser()))
	ctx, expire := context.WithTimeout(ctx, 4*patience)
	messages := chromedp.Console(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the page reported: %s", message.Text)
			}
		}
	})
	t.Cleanup(func() { cancel(); expire(); watcher.Wait() })
	return &tab{t, ctx}
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func evaluate[T any](p *tab, script string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// shows waits until the visible elements that match the selector hold all the texts. It takes line breaks for spaces.
func (p *tab) shows(selector string, texts ...string) {
	p.t.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join(" ").replace(/\s+/g, " ")`, selector)
	deadline := time.Now().Add(patience)
	for _, want := range texts {
		for got := evaluate[string](p, script); !strings.Contains(got, want); got = evaluate[string](p, script) {
			if time.Now().After(deadline) {
				p.t.Fatalf("%s shows %q, want %q in it", selector, got, want)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func (p *tab) enter(selector, text string) {
	p.t.Helper()
	p.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.querySelector(%q).value = %q`, selector, text)), chromedp.SendKeys(chromedp.CSS(selector), "\n"))
}

const desktopWidth, phoneWidth = 1440, 360

// atEachWidth runs checks on the open page as a desktop and as a phone show it. Neither may scroll sideways.
func (p *tab) atEachWidth(checks func()) {
	p.t.Helper()
	for _, width := range []int64{desktopWidth, phoneWidth} {
		p.do(chromedp.EmulateViewport(width, 900))
		checks()
		eventually(p.t, fmt.Sprint("the page to fit a width of ", width), func() bool {
			return evaluate[bool](p, `document.documentElement.scrollWidth <= document.documentElement.clientWidth`)
		})
	}
}

// nothingIsCut checks that some elements match the selector, and that each has room for all its text.
func (p *tab) nothingIsCut(selector string) {
	p.t.Helper()
	cut := evaluate[[]string](p, fmt.Sprintf(`(all => all.length ? all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent) : ["no such element"])([...document.querySelectorAll(%q)])`, selector))
	if len(cut) > 0 {
		p.t.Errorf("%s cuts %q", selector, cut)
	}
}
