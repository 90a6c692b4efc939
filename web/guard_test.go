package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/muster/muster/web"
)

const browserAgent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

// refusesAll checks every path that reads or changes something, and that the health checks stay open.
func (s *site) refusesAll(who string, with headers, status int) {
	s.t.Helper()
	for _, call := range []string{
		"GET /join?id=in&score=1", "POST /join?id=in&score=1", "GET /status?id=a", "GET /leave?id=a", "GET /remove?id=a", "GET /stats",
		"GET /player_ids", "GET /player_in_queue_ids", "GET /group_player_ids", "GET /group_wait_time", "GET /group_player_details",
		"GET /player_distribute", "GET /metrics", "GET /v1/info", "POST /v1/queues/trio/stats", "GET /other",
	} {
		method, path, _ := strings.Cut(call, " ")
		if reply := s.send(method, path, "", with); reply.status != status || reply.header.Get("Access-Control-Allow-Origin") != "" {
			s.t.Errorf("%s, %s: got %d %v, want %d", who, call, reply.status, reply.header, status)
		}
	}
	for _, path := range []string{"/healthz", "/readyz"} {
		if reply := s.send(http.MethodGet, path, "", with); reply.status != http.StatusOK {
			s.t.Errorf("%s, %s: got %d", who, path, reply.status)
		}
	}
}

func TestToken(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{Token: "s3cret"})
	for _, given := range []string{"", "Bearer", "Bearer s3cre", "Bearer s3crets", "s3cret", "Basic czNjcmV0Og=="} {
		s.refusesAll(given, headers{"Authorization": given}, http.StatusUnauthorized)
	}
	equal(t, "the dashboard", s.get("/").status, http.StatusUnauthorized)
	for _, with := range []headers{
		{"Authorization": "Bearer s3cret"}, {"Authorization": "bearer s3cret"}, {"Authorization": "Basic OnMzY3JldA=="},
		{"Authorization": "Bearer s3cret", "Host": "muster.games.svc:8000"},
	} {
		equal(t, "with the token", s.send(http.MethodGet, "/player_ids", "", with).body, `{"code":0,"msg":"OK","data":[]}`)
	}
}

func TestPagesFromElsewhereAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{Hosts: []string{"muster"}})
	for who, with := range map[string]headers{
		"another site":               {"Sec-Fetch-Site": "cross-site"},
		"another port":               {"Sec-Fetch-Site": "same-site"},
		"a prefetch":                 {"Sec-Fetch-Site": "none", "Sec-Purpose": "prefetch"},
		"a fetch on plain HTTP":      {"Origin": "http://other.test"},
		"a sandboxed frame":          {"Origin": "null"},
		"an image on plain HTTP":     {"Referer": "http://127.0.0.1:1/"},
		"an image with no referrer":  {"User-Agent": browserAgent},
		"a rebound name":             {"Host": "other.test:8000", "Sec-Fetch-Site": "same-origin", "Origin": "http://other.test:8000"},
		"a name like an address":     {"Host": "127.0.0.1.other.test"},
		"a name like a listed one":   {"Host": "muster.other.test"},
		"a name that ends localhost": {"Host": "notlocalhost"},
	} {
		s.refusesAll(who, with, http.StatusForbidden)
	}
	equal(t, "players", data[[]string](s, "/player_ids"), []string{})
	equal(t, "the dashboard under another name", s.send(http.MethodGet, "/", "", headers{"Host": "other.test"}).status, http.StatusForbidden)
	equal(t, "a fetch of the dashboard", s.send(http.MethodGet, "/", "", headers{"Origin": "http://other.test"}).status, http.StatusForbidden)
	equal(t, "a link to the dashboard", s.send(http.MethodGet, "/", "", headers{"Sec-Fetch-Site": "cross-site"}).status, http.StatusOK)
}

func TestOrdinaryCallersAreAdmitted(t *testing.T) {
	s := listen(t, web.New(web.Options{Hosts: []string{"Muster:8000"}}))
	for who, with := range map[string]headers{
		"curl":                        {"User-Agent": "curl/8.5.0", "Host": "localhost:8000"},
		"Prometheus, by address":      {"User-Agent": "Prometheus/3.5.0", "Host": "10.1.2.3:8000"},
		"IPv6":                        {"Host": "[::1]:8000"},
		"a listed name":               {"Host": "MUSTER.:80"},
		"PowerShell":                  {"User-Agent": "Mozilla/5.0 (Windows NT 10.0; en-US) PowerShell/7.4.0"},
		"the address bar":             {"User-Agent": browserAgent, "Sec-Fetch-Site": "none"},
		"the dashboard":               {"User-Agent": browserAgent, "Sec-Fetch-Site": "same-origin"},
		"the dashboard on plain HTTP": {"User-Agent": browserAgent, "Host": "muster:8000", "Referer": "http://muster:8000/"},
	} {
		equal(t, who, s.send(http.MethodGet, "/metrics", "", with).status, http.StatusOK)
	}
}

func TestReadinessTellsItsCauseOnlyToTheAdmitted(t *testing.T) {
	s := listen(t, web.New(web.Options{Token: "s3cret"}))
	equal(t, "without the token", s.get("/readyz").body, "not ready\n")
	equal(t, "with it", s.send(http.MethodGet, "/readyz", "", headers{"Authorization": "Bearer s3cret"}).body, "not ready: busy: the service is starting\n")
}

func TestHugeHeadersAreRefused(t *testing.T) {
	s := listen(t, web.New(web.Options{}))
	equal(t, "status", s.get("/join?id="+strings.Repeat("x", 40<<10)).status, http.StatusRequestHeaderFieldsTooLarge)
}
