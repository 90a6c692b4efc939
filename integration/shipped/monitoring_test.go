//go:build unix

package shipped

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/integration/internal/rig"
)

const dashboardPath = "deploy/grafana/muster.json"

// serve starts Muster on free ports, and returns its NATS and HTTP URLs.
func serve(t *testing.T, config string, env []string) (p *process, natsURL, httpURL string) {
	t.Helper()
	args := []string{rig.Binary(t), "serve", "--listen", freeAddress(), "--http", freeAddress(), "--data", t.TempDir(), "--config", config}
	p = start(t, command(env, args...))
	return p, p.await(`NATS +(nats:\S+)\n`), p.await(`Dashboard +(\S+)\n`)
}

// scrapeEverything first causes the metrics that appear only once they have something to count.
func scrapeEverything(t *testing.T) (page string) {
	t.Helper()
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	queues := "queues: {duel: {teams: [1, 1], rating_gap: 100, script: rules.lua}}\n" +
		"webhooks: {allocator: {url: " + receiver.URL + ", events: [match.formed], secret_env: HOOK_SECRET}}"
	config := rig.File(t, "muster.yaml", queues)
	write(t, "function match() return true end", filepath.Dir(config), "rules.lua")
	p, natsURL, httpURL := serve(t, config, []string{"HOOK_SECRET=" + hookSecret, "MUSTER_PLAYER_SECRET=" + playerSecret, "MUSTER_PLAYER_HTTP=" + freeAddress()})
	env := []string{"NATS_URL=" + natsURL}
	run(t, env, rig.Binary(t), "join", "duel", "ana", "--rating", "1500")
	run(t, env, rig.Binary(t), "join", "duel", "bob", "--rating", "1500", "--wait")
	refused(t, "no ticket", env, rig.Binary(t), "status", "duel", "nobody")
	write(t, queues+"\n", config)
	p.await("config reloaded")
	rig.Eventually(t, "the leader's gauges", func() bool {
		_, page = get(t, httpURL+"/metrics", "")
		return strings.Contains(page, "muster_script_errors_total") && strings.Contains(page, "muster_webhook_backlog") &&
			strings.Contains(page, "muster_consumer_pending_events")
	})
	return page
}

func TestAlertsDashboardAndManualNameRealMetrics(t *testing.T) {
	t.Parallel()
	page, manual := scrapeEverything(t), read(t, root, "docs/operations.md")
	for _, file := range []string{"deploy/prometheus/alerts.yml", dashboardPath, "docs/operations.md"} {
		uses := regexp.MustCompile(`\b((?:muster|process)_\w+)(\{.*?\})?`).FindAllStringSubmatch(read(t, root, file), -1)
		if len(uses) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, use := range uses {
			sample := regexp.MustCompile(`(?m)^` + use[1] + `(_count)?\b.*`).FindString(page)
			if sample == "" {
				t.Errorf("%s: there is no metric %s", file, use[1])
			}
			for _, label := range regexp.MustCompile(`\w+=`).FindAllString(use[2], -1) {
				if fromTarget := label == "job=" || label == "shard="; !fromTarget && !strings.Contains(sample, label) {
					t.Errorf("%s: %s has no label %s", file, use[1], label)
				}
			}
		}
	}
	for _, family := range settings(page, "# TYPE muster_") {
		if name := "muster_" + strings.Fields(family)[0]; !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/operations.md does not list %s", name)
		}
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	t.Parallel()
	needs(t, "promtool")
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	rig.Check(t, json.Unmarshal([]byte(read(t, root, dashboardPath)), &dashboard))
	var rules []map[string]string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, map[string]string{"record": fmt.Sprint("query", len(rules)), "expr": strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")})
		}
	}
	text, err := yaml.Marshal(map[string]any{"groups": []map[string]any{{"name": "dashboard", "rules": rules}}})
	rig.Check(t, err)
	if report := run(t, nil, "promtool", "check", "rules", rig.File(t, "rules.yml", string(text))); len(rules) == 0 {
		t.Errorf("the dashboard has no queries: %s", report)
	}
}
