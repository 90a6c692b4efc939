package web

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web/internal/respond"
)

// The codes of refusals that only HTTP has.
const (
	codeUnauthorized codec.Code = "unauthorized"
	codeForbidden    codec.Code = "forbidden"
)

var (
	errNoToken     = codec.Errorf(codeUnauthorized, "send the service's token as the header Authorization: Bearer <token>")
	errCrossOrigin = codec.Errorf(codeForbidden, "a browser may call this only from the dashboard; use a program such as curl")
)

// guard keeps out callers without the token, and the web pages that an operator's browser happens to show.
type guard struct {
	token []byte
	hosts []string
}

func newGuard(options Options) guard {
	g := guard{token: []byte(options.Token), hosts: []string{"localhost", ""}} // HTTP/1.0 may name none; a browser always does
	for _, host := range options.Hosts {
		g.hosts = append(g.hosts, hostName(host))
	}
	return g
}

func (g guard) protect(serve endpoint) endpoint {
	return func(w http.ResponseWriter, r *http.Request) int {
		switch {
		case !g.knowsHost(r):
			return refuseHost(w, r)
		case fromAnotherPage(r):
			return respond.Refuse(w, http.StatusForbidden, errCrossOrigin)
		case !g.hasToken(r):
			challenge(w)
			return respond.Refuse(w, http.StatusUnauthorized, errNoToken)
		}
		return serve(w, r)
	}
}

func challenge(w http.ResponseWriter) { w.Header().Set("WWW-Authenticate", `Bearer realm="muster"`) }

func refuseHost(w http.ResponseWriter, r *http.Request) int {
	return respond.Refuse(w, http.StatusForbidden,
		codec.Errorf(codeForbidden, "the host name %.80q is not served: list it with --http-host, or set --token", hostName(r.Host)))
}

// hasToken also takes the token as a Basic password, for clients in which only the URL can be changed.
func (g guard) hasToken(r *http.Request) bool {
	if len(g.token) == 0 {
		return true
	}
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		_, given, _ = r.BasicAuth()
	}
	return subtle.ConstantTimeCompare([]byte(given), g.token) == 1
}

// knowsHost stops DNS rebinding, in which a page's own name is pointed at this server.
// An IP address cannot be rebound, and such a page cannot know a token.
func (g guard) knowsHost(r *http.Request) bool {
	if len(g.token) > 0 {
		return true
	}
	name := hostName(r.Host)
	if slices.Contains(g.hosts, name) {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil
}

func hostName(host string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
}

// fromAnotherPage reports whether a browser sent the request for a page other than the dashboard.
// [http.CrossOriginProtection] would not do: it lets every GET through.
func fromAnotherPage(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin":
		return false
	case "none": // typed into the address bar, unless it is a prefetch, which any page can ask for
		return r.Header.Get("Sec-Purpose") != ""
	case "": // a program, or a browser on plain HTTP beyond localhost
	default:
		return true
	}
	for _, header := range [...]string{"Origin", "Referer"} {
		if source := r.Header.Get(header); source != "" {
			page, err := url.Parse(source)
			return err != nil || !strings.EqualFold(page.Host, r.Host)
		}
	}
	// A page can have an image or a link sent with neither header, but not under another User-Agent.
	// Every browser's says "Gecko", and the dashboard always sends a Referer.
	return strings.Contains(r.UserAgent(), "Gecko")
}
