//go:build unix

package shipped

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

const unitPath = "deploy/systemd/muster.service"

func TestUnitIsValidAndConfined(t *testing.T) {
	t.Parallel()
	needs(t, "systemd-analyze")
	unit := rig.File(t, "muster.service", strings.ReplaceAll(read(t, root, unitPath), "/usr/bin/muster", rig.Binary(t)))
	run(t, nil, "systemd-analyze", "verify", "--recursive-errors=no", unit)
	run(t, nil, "systemd-analyze", "security", "--offline=true", "--threshold=15", unit)
}

func TestUnitRunsWithThePackagesSettings(t *testing.T) {
	t.Parallel()
	unit, folder := read(t, root, unitPath), t.TempDir()
	rig.Check(t, os.MkdirAll(folder+"/etc/muster", 0o700))
	// With /run moved too, the script finds no systemd to talk to.
	install := strings.NewReplacer("/etc/", folder+"/etc/", "/run/", folder+"/run/").Replace(read(t, root, "deploy/systemd/postinstall.sh"))
	run(t, nil, "sh", "-c", install)
	envFile := folder + settings(unit, "EnvironmentFile=")[0]
	made := read(t, envFile)
	run(t, nil, "sh", "-c", install)
	if info, err := os.Stat(envFile); err != nil || info.Mode() != 0o600 || read(t, envFile) != made {
		t.Fatalf("the token must be private and outlast an upgrade: %v, %v", info, err)
	}

	n := node{
		host: "muster", args: strings.Fields(settings(unit, "ExecStart=/usr/bin/muster ")[0]),
		env: map[string]string{}, files: map[string]string{}, volumes: []string{"/var/lib/" + settings(unit, "StateDirectory=")[0]},
	}
	n.setAll(strings.Fields(settings(unit, "Environment=")[0]))
	n.setAll(settings(made, `\b`))
	n.mount(t, filepath.Join(root, "deploy/examples"), "/etc/muster")
	r := exercise(t, n)[0]

	for _, line := range settings(unit, "ExecReload=") {
		line = strings.NewReplacer("/usr/bin/muster", rig.Binary(t), "$MAINPID", fmt.Sprint(r.command.Process.Pid)).Replace(line)
		run(t, r.localEnv, "sh", "-c", line)
	}
	r.await(`(?s)config reloaded.*config reloaded`)
}
