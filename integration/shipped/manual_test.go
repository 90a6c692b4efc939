//go:build unix

package shipped

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service/config"
)

// readersFolder holds the example config, and the checkout's docs and deploy folders.
func readersFolder(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	rig.Check(t, os.CopyFS(folder, os.DirFS(filepath.Join(root, "deploy/examples"))))
	for _, name := range []string{"docs", "deploy"} {
		rig.Check(t, os.Symlink(filepath.Join(root, name), filepath.Join(folder, name)))
	}
	return folder
}

func TestConfigsLoadAndScriptsCompile(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) { //nolint:thelper // a test, not a helper
		folder := readersFolder(t)
		for _, b := range p.blocks {
			switch {
			case b.notRun:
				continue
			case b.language == "lua":
				write(t, b.code, folder, "moba.lua")
			case b.language == "yaml" && settings(b.code, "queues:") != nil:
				write(t, b.code, folder, "muster.yaml")
			default:
				continue
			}
			if _, err := config.Load(filepath.Join(folder, "muster.yaml")); err != nil {
				t.Errorf("%v\n%s", err, b.code)
			}
		}
	})
}

func (b block) commands() string {
	switch {
	case b.language == "console":
		return strings.Join(settings(b.code, `\$ `), "\n") + "\n"
	case slices.Contains([]string{"sh", "bash", "shell"}, b.language):
		return b.code
	}
	return ""
}

func TestCommandsThatAreNotRunHaveRealFlags(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) { //nolint:thelper // a test, not a helper
		for _, b := range p.blocks {
			if !b.notRun {
				continue
			}
			for _, args := range regexp.MustCompile(`(?m)^muster [^#|&>\\\n]*`).FindAllString(b.commands(), -1) {
				// The reader's files are not here, so only a complaint about the command line counts.
				output, _ := command(nil, "sh", "-c", fmt.Sprintf("%q %s --help", rig.Binary(t), strings.TrimPrefix(args, "muster "))).CombinedOutput()
				if !regexp.MustCompile(`Usage:|no such file`).Match(output) {
					t.Errorf("%s: %s", args, output)
				}
			}
		}
	})
}

var (
	// The session puts a server in the background itself, so that it can wait for it.
	serveInBackground = regexp.MustCompile(`(?m)(muster serve(?:.*\\\n)*.*?) &( +#.*)?$`)
	urlHost           = regexp.MustCompile(`://(?:[^@/\s]*@)?([\w.-]+)`)
	optionalTool      = regexp.MustCompile(`(?m)(?:^|[|(] ?)(curl|jq|nats|node|openssl|helm|promtool) `)
)

// script joins a page's commands, and those that save its named files.
func (p page) script() (script string) {
	for _, b := range p.blocks {
		if b.file != "" {
			script += fmt.Sprintf("cat >%s <<'END'\n%sEND\n", b.file, b.code)
		} else if !b.notRun {
			script += serveInBackground.ReplaceAllString(strings.ReplaceAll(b.commands(), "go run ./cmd/muster ", "muster "), "$1")
		}
	}
	return script
}

func TestCommandsRun(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) { //nolint:thelper // a test, not a helper
		addresses, folder := network{}, readersFolder(t)
		script := addresses.localize(p.script(), "reader")
		if script == "" {
			return
		}
		for _, url := range urlHost.FindAllStringSubmatch(script, -1) {
			if url[1] != "127.0.0.1" {
				t.Fatalf("a block that names the host %s must be marked <!-- not run: why -->", url[1])
			}
		}
		needs(t, "bash", "timeout")
		for _, tool := range optionalTool.FindAllStringSubmatch(script, -1) {
			if needs(t, tool[1]); tool[1] == "node" {
				needsNode(t)
			}
		}
		given, _ := os.ReadFile(filepath.Join("testdata", filepath.Base(p.path)+".sh")) // few pages need one
		write(t, read(t, "testdata/session.sh")+string(given)+script+"settle\n", folder, "session.sh")

		natsAddress := addresses.address("reader", "4222")
		session := command([]string{
			"checkout=" + root, "binary=" + rig.Binary(t), "TMPDIR=" + t.TempDir(),
			"NATS_URL=nats://" + natsAddress, "MUSTER_LISTEN=" + natsAddress, "MUSTER_HTTP=" + addresses.address("reader", "8000"),
		}, "bash", "session.sh")
		session.Dir = folder
		rig.Check(t, start(t, session).wait())
	})
}
