//go:build unix

package shipped

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// snippetScope is what the manual's Go snippets take their reader to have.
const snippetScope = `package snippets

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
	"github.com/muster/muster/service/servicetest"
)

var (
	ctx         context.Context
	t           *testing.T
	start       time.Time
	muster      *client.Client
	ticket      *codec.TicketState
	show        func(*codec.TicketState)
	startServer func(context.Context, *codec.MatchEvent) error
	startGame   func([]matcher.Team)
)
`

// A snippet leaves out error checks, so its unused variables are no fault.
var harmlessComplaint = regexp.MustCompile(`(?m)^(# command-line-arguments|.*: declared and not used: \w+)\n`)

func TestGoSnippetsCompile(t *testing.T) {
	t.Parallel()
	var source strings.Builder
	source.WriteString(snippetScope)
	for _, b := range readPage(t, "docs/go.md").blocks {
		if b.language == "go" {
			fmt.Fprintf(&source, "func _() {\n%s}\n", b.code)
		}
	}
	folder := t.TempDir()
	write(t, source.String(), folder, "snippets.go")
	build := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-e", "-o", os.DevNull, filepath.Join(folder, "snippets.go"))
	build.Dir = root
	output, err := build.CombinedOutput()
	if faults := harmlessComplaint.ReplaceAll(output, nil); err != nil && (len(output) == 0 || len(faults) > 0) {
		t.Errorf("%v\n%s", err, faults)
	}
}
