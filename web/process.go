package web

import (
	"net/http"
	"time"

	"github.com/muster/muster/service"
	"github.com/muster/muster/web/internal/dashboard"
	"github.com/muster/muster/web/internal/respond"
)

func writeText(w http.ResponseWriter, status int, text string) int {
	return respond.Body(w, status, respond.TextType, []byte(text+"\n"))
}

func health(w http.ResponseWriter, _ *http.Request) int { return writeText(w, http.StatusOK, "ok") }

// healthCheck is open to anyone, so it says why the process is not ready only to those whom the guard admits.
func (h *Handler) healthCheck(check func(Service) error) endpoint {
	return func(w http.ResponseWriter, r *http.Request) int {
		var cause error = errStarting
		if b := h.backend.Load(); b != nil {
			cause = check(b)
		}
		switch {
		case cause == nil:
			return health(w, r)
		case h.guard.knowsHost(r) && h.guard.hasToken(r):
			return writeText(w, http.StatusServiceUnavailable, "not ready: "+cause.Error())
		}
		return writeText(w, http.StatusServiceUnavailable, "not ready")
	}
}

// page serves the dashboard, which holds no data. So another site may link to it,
// and it is also the body of the 401, where it asks for the token.
func (h *Handler) page(w http.ResponseWriter, r *http.Request) int {
	if !h.guard.knowsHost(r) {
		return refuseHost(w, r)
	}
	if fromAnotherPage(r) && !isNavigation(r) {
		return respond.Refuse(w, http.StatusForbidden, errCrossOrigin)
	}
	status := http.StatusOK
	if !h.guard.hasToken(r) {
		status = http.StatusUnauthorized
		challenge(w)
	}
	page := dashboard.Load()
	w.Header().Set("Content-Security-Policy", page.Policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	return respond.Body(w, status, []string{"text/html; charset=utf-8"}, page.HTML)
}

// isNavigation tells a followed link from a script's fetch, which always names its origin.
func isNavigation(r *http.Request) bool { return r.Header.Get("Origin") == "" }

type processInfo struct {
	Shard             string                  `json:"shard"`
	Prefix            string                  `json:"prefix"`
	Role              string                  `json:"role"`
	NowMS             int64                   `json:"now_ms"`
	StartedMS         int64                   `json:"started_ms"`
	DefaultQueue      string                  `json:"default_queue"`
	Queues            []string                `json:"queues"`
	ReloadedMS        int64                   `json:"reloaded_ms,omitzero"`
	ReloadError       string                  `json:"reload_error,omitzero"`
	ConfigDifferences []string                `json:"config_differences,omitempty"`
	Version           string                  `json:"version"`
	ScriptErrors      map[string]uint64       `json:"script_errors"`
	Webhooks          []service.WebhookStatus `json:"webhooks"`
	Consumers         []consumerLag           `json:"consumers"`
}

type consumerLag struct {
	Name     string `json:"name"`
	Pending  uint64 `json:"pending"`
	OldestMS int64  `json:"oldest_ms"`
	Lost     uint64 `json:"lost"`
}

func (h *Handler) info(w http.ResponseWriter, _ *http.Request) int {
	b := h.backend.Load()
	if b == nil {
		return respond.Fail(w, errStarting)
	}
	info := b.Info()
	reply := processInfo{
		Shard: info.Shard, Prefix: string(info.Prefix), Role: string(info.Role), NowMS: time.Now().UnixMilli(), StartedMS: info.Started.UnixMilli(),
		ConfigDifferences: info.ConfigDifferences,
		DefaultQueue:      info.DefaultQueue, Queues: info.Queues, ReloadError: info.ReloadError, Version: info.Version, ScriptErrors: info.ScriptErrors,
		Webhooks: info.Webhooks,
	}
	for _, c := range info.Consumers {
		reply.Consumers = append(reply.Consumers, consumerLag{c.Name, c.Pending, c.Oldest.Milliseconds(), c.Lost})
	}
	if !info.ReloadedAt.IsZero() {
		reply.ReloadedMS = info.ReloadedAt.UnixMilli()
	}
	return respond.JSON(w, http.StatusOK, &reply)
}
