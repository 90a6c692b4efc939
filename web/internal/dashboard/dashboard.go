// Package dashboard owns the live dashboard: one page that carries its scripts, styles and font,
// and gets its data from the JSON API. The font is Inter, whose file and licence are in inter/.
package dashboard

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"strings"
	"sync"

	"github.com/muster/muster/internal/cause"
	"github.com/muster/muster/web/charts"
)

//go:embed page.html page.css *.js inter
var files embed.FS

// Page is the dashboard and the Content-Security-Policy to serve it under.
type Page struct {
	HTML []byte
	// Policy lets the page run its own script and style, call its own origin, and nothing else.
	Policy string
}

// Load returns the page, which it assembles on first use.
func Load() Page { return assembled() }

var assembled = sync.OnceValue(func() Page {
	font := "/*\n" + read("inter/LICENSE") + "*/\n@font-face { font-family: Inter; font-weight: 100 900; src: url(data:font/woff2;base64," +
		base64.StdEncoding.EncodeToString([]byte(read("inter/inter-latin-wght-normal.woff2"))) + "); }\n"
	style := asParsed(font + string(charts.Style()) + read("page.css"))
	causes, _ := json.Marshal(cause.All()) // a map of strings cannot fail
	script := asParsed(string(charts.Script()) + "const CAUSES = " + string(causes) + ";\n" +
		read("api.js", "words.js", "figures.js", "health.js", "controls.js", "scatter.js", "matches.js", "lookup.js", "main.js"))
	fill := strings.NewReplacer("<style></style>", "<style>"+style+"</style>", "<script></script>", "<script>"+script+"</script>")
	return Page{
		HTML: []byte(fill.Replace(read("page.html"))),
		Policy: "default-src 'none'; script-src " + hash(script) + "; style-src " + hash(style) +
			"; font-src data:; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'" +
			"; require-trusted-types-for 'script'",
	}
})

func read(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		data, err := files.ReadFile(name)
		if err != nil {
			panic(err) // the name is not in the embed pattern
		}
		text.Write(data)
	}
	return text.String()
}

// asParsed ends lines as a browser does before it hashes them, in case the files were checked out with CRLF.
func asParsed(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
