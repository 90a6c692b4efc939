//go:build unix

package shipped

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

// block is a fenced block of code. A comment on the line before it can say "not run: why" or "file: name".
type block struct {
	language, code string
	notRun         bool
	file           string
}

type page struct {
	// path is from the top of the checkout.
	path   string
	prose  string
	blocks []block
}

var fenced = regexp.MustCompile("(?ms)^(?:<!-- (not run|file): ([^\n]+) -->\n)? *```(\\w*)\n(.*?)^ *```$")

func readPage(t *testing.T, path string) page {
	t.Helper()
	text := read(t, root, path)
	p := page{path: path, prose: fenced.ReplaceAllString(text, "")}
	for _, found := range fenced.FindAllStringSubmatch(text, -1) {
		b := block{language: found[3], code: found[4], notRun: found[1] == "not run"}
		if found[1] == "file" {
			b.file = found[2]
		}
		p.blocks = append(p.blocks, b)
	}
	return p
}

// eachPage runs a parallel subtest for every Markdown file of the project.
func eachPage(t *testing.T, test func(*testing.T, page)) {
	t.Helper()
	t.Parallel()
	rig.Check(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "dist", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".md") {
			t.Run(path, func(t *testing.T) {
				t.Parallel()
				test(t, readPage(t, path))
			})
		}
		return err
	}))
}

// anchors are the headings as GitHub spells them in links.
func (p page) anchors() (anchors []string) {
	for _, heading := range settings(p.prose, "#+ ") {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), "")
		anchors = append(anchors, strings.ReplaceAll(plain, " ", "-"))
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) { //nolint:thelper // a test, not a helper
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(p.prose, -1) {
			target := p.path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), link[1])
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("there is no %s", target)
			} else if anchor := link[2]; anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s has no heading #%s", target, anchor)
			}
		}
	})
}
