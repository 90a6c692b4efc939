//go:build unix

package shipped

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/integration/internal/rig"
)

// settings returns the values of a file's lines that start with a key.
func settings(text, key string) (values []string) {
	for _, line := range regexp.MustCompile(`(?m)^`+key+`(.*)$`).FindAllStringSubmatch(text, -1) {
		values = append(values, line[1])
	}
	return values
}

// fromImage is a container with only what the Dockerfile gives it.
func fromImage(t *testing.T, host string) node {
	t.Helper()
	dockerfile := read(t, root, "deploy/Dockerfile")
	n := node{host: host, env: map[string]string{}, files: map[string]string{}, probes: []string{"/readyz"}}
	n.setAll(strings.Fields(settings(dockerfile, "ENV ")[0]))
	rig.Check(t, json.Unmarshal([]byte(settings(dockerfile, "CMD ")[0]), &n.args))
	return n
}

func TestImage(t *testing.T) {
	t.Parallel()
	n := fromImage(t, "muster")
	n.volumes = settings(read(t, root, "deploy/Dockerfile"), "VOLUME ")
	refused(t, "without authentication", []string{"MUSTER_HTTP=" + n.env["MUSTER_HTTP"]}, rig.Binary(t), n.args[0])
	n.env["MUSTER_TOKEN"] = token
	exercise(t, n)
}

type composeService struct {
	Command     []string
	Environment map[string]string
	Volumes     []struct{ Type, Source, Target string }
	Healthcheck struct{ Test []string }
}

func fromCompose(t *testing.T, file string, env ...string) (nodes []node) {
	t.Helper()
	needs(t, "docker-compose")
	render := []string{"docker-compose", "--env-file", "/dev/null", "--file", file, "config", "--format", "json"}
	secrets := []string{"MUSTER_ROUTE_PASSWORD=" + routePassword, "MUSTER_TOKEN=" + token}
	refused(t, "MUSTER_TOKEN", secrets[:1], render...)

	var project struct{ Services map[string]composeService }
	rig.Check(t, json.Unmarshal([]byte(run(t, append(secrets, env...), render...)), &project))
	for _, name := range sortedKeys(project.Services) {
		service, n := project.Services[name], fromImage(t, name)
		n.args, n.healthcheck = service.Command, service.Healthcheck.Test[2:] // after CMD and the binary
		maps.Copy(n.env, service.Environment)
		for _, volume := range service.Volumes {
			if volume.Type == "bind" {
				n.mount(t, volume.Source, volume.Target)
			} else {
				n.volumes = append(n.volumes, volume.Target)
			}
		}
		nodes = append(nodes, n)
	}
	return nodes
}

func TestComposeWithOneNode(t *testing.T) {
	t.Parallel()
	exercise(t, fromCompose(t, "deploy/compose/compose.yaml")...)
}

func TestComposeWithThreeNodes(t *testing.T) {
	t.Parallel()
	all := exercise(t, fromCompose(t, "deploy/compose/cluster.yaml", "MUSTER_PLAYERS=on", "MUSTER_PLAYER_SECRET="+playerSecret)...)
	if len(all) != 3 {
		t.Fatalf("there are %d nodes", len(all))
	}
	all[2].checkPlayers(playerSecret)
}
