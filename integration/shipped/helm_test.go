//go:build unix

package shipped

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/integration/internal/rig"
)

// manifest has the fields of a ConfigMap, Secret, Service or StatefulSet that decide how a pod's process starts.
type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		PublishNotReadyAddresses bool `yaml:"publishNotReadyAddresses"`

		Replicas    int
		ServiceName string     `yaml:"serviceName"`
		Claims      []manifest `yaml:"volumeClaimTemplates"`
		Template    struct {
			Spec struct {
				Containers []container
				Volumes    []struct {
					Name      string
					ConfigMap struct{ Name string } `yaml:"configMap"`
				}
			}
		}
	}
}

type probe struct {
	HTTPGet struct{ Path string } `yaml:"httpGet"`
}

type container struct {
	Args []string
	Env  []struct {
		Name, Value string
		From        struct {
			Secret struct{ Name, Key string } `yaml:"secretKeyRef"`
			Field  map[string]string          `yaml:"fieldRef"`
		} `yaml:"valueFrom"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

// release holds a rendered chart's manifests by kind/name.
type release map[string]manifest

var renderChart = []string{"helm", "template", "muster", "deploy/helm/muster"}

func render(t *testing.T, flags ...string) release {
	t.Helper()
	needs(t, "helm")
	manifests, decoder := release{}, yaml.NewDecoder(strings.NewReader(run(t, nil, append(renderChart, flags...)...)))
	for {
		var m manifest
		err := decoder.Decode(&m)
		if errors.Is(err, io.EOF) {
			return manifests
		}
		rig.Check(t, err)
		manifests[m.Kind+"/"+m.Metadata.Name] = m
	}
}

func (r release) pods(t *testing.T) (nodes []node) {
	t.Helper()
	set := r["StatefulSet/muster"].Spec
	if !r["Service/"+set.ServiceName].Spec.PublishNotReadyAddresses {
		t.Fatal("pods that are not ready have no names, so a cluster could never form")
	}
	for i := range set.Replicas {
		pod, c := fmt.Sprint("muster-", i), set.Template.Spec.Containers[0]
		if path := c.Readiness.HTTPGet.Path; path != "/servingz" {
			t.Errorf("with the probe %s, volumes that fill together would empty the Service", path)
		}
		n := fromImage(t, pod+"."+set.ServiceName)
		n.args, n.probes = c.Args, []string{c.Liveness.HTTPGet.Path, c.Readiness.HTTPGet.Path}
		r.setEnv(t, &n, c, pod)
		r.mountVolumes(&n, c)
		nodes = append(nodes, n)
	}
	return nodes
}

func (r release) setEnv(t *testing.T, n *node, c container, pod string) {
	t.Helper()
	var earlier []string
	for _, variable := range c.Env {
		value := strings.NewReplacer(earlier...).Replace(variable.Value)
		if from := variable.From.Secret; from.Name != "" {
			secret, err := base64.StdEncoding.DecodeString(r["Secret/"+from.Name].Data[from.Key])
			rig.Check(t, err)
			value = string(secret)
		} else if variable.From.Field["fieldPath"] == "metadata.name" {
			value = pod
		}
		n.env[variable.Name], earlier = value, append(earlier, "$("+variable.Name+")", value)
	}
}

func (r release) mountVolumes(n *node, c container) {
	set := r["StatefulSet/muster"].Spec
	for _, mount := range c.Mounts {
		for _, volume := range set.Template.Spec.Volumes {
			for name, text := range r["ConfigMap/"+volume.ConfigMap.Name].Data {
				if volume.Name == mount.Name {
					n.files[path.Join(mount.Path, name)] = text
				}
			}
		}
		for _, claim := range set.Claims {
			if claim.Metadata.Name == mount.Name {
				n.volumes = append(n.volumes, mount.Path)
			}
		}
	}
}

func TestChartMakesACluster(t *testing.T) {
	t.Parallel()
	chart := render(t, "--set", "auth.existingSecret=mine")
	encode := base64.StdEncoding.EncodeToString
	chart["Secret/mine"] = manifest{Data: map[string]string{"token": encode([]byte(token)), "route-password": encode([]byte(routePassword))}}
	if all := exercise(t, chart.pods(t)...); len(all) != 3 {
		t.Errorf("there are %d pods", len(all))
	}
	refused(t, "a cluster of 2", nil, append(renderChart, "--set", "replicas=2")...)
}

func TestChartWithOnePodAndAScript(t *testing.T) {
	t.Parallel()
	pod := exercise(t, render(t, "--set", "replicas=1,players.enabled=true",
		"--set-file", "config=deploy/examples/muster.yaml", "--set-file", `scripts.moba\.lua=deploy/examples/moba.lua`).pods(t)...)[0]
	pod.checkPlayers(pod.env["MUSTER_PLAYER_SECRET"])
}

func TestChartOnAnExistingNATS(t *testing.T) {
	t.Parallel()
	keys := rig.File(t, "keys.json", `{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}]}`)
	chart := render(t, "--set", "replicas=2,shard=eu,nats.url=nats://muster-nats:4222,players.enabled=true", "--set-file", "players.keys="+keys)
	pods, addresses := chart.pods(t), network{}
	system := fromImage(t, "muster-nats")
	system.volumes, system.env["MUSTER_PREFIX"], system.env["MUSTER_TOKEN"] = []string{"/data"}, "other", pods[0].env["MUSTER_TOKEN"]
	launch(t, system, addresses).awaitReady()
	for i, role := range []string{"leader", "standby"} {
		r := launch(t, pods[i], addresses)
		r.await("Muster is ready: shard eu, " + role)
		r.await("Players +http")
		r.call("join", "duel", role, "--rating", "1500")
	}
}
