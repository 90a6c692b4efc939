package webhook

import (
	"log/slog"
	"sync"
	"time"
)

const (
	warnEvery = 10 * time.Second
	// After a failure a sender rests for a step for each failure in a row, so a dead endpoint with a long backlog is not hammered.
	restStep    = 10 * time.Millisecond
	longestRest = time.Second
)

// health keeps an endpoint's status, metrics and warnings.
type health struct {
	dispatcher *Dispatcher
	log        *slog.Logger

	mu       sync.Mutex
	latest   Status
	rest     time.Duration
	warnedAt time.Time
}

func (h *health) status() Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

func (h *health) succeeded() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dispatcher.attempts.WithLabelValues(h.latest.Name, "ok").Inc()
	h.latest.Error, h.rest = "", 0
}

// failed returns how long the sender should rest.
func (h *health) failed(cause error) time.Duration {
	h.warn("an event was not taken, and will be sent again", cause)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dispatcher.attempts.WithLabelValues(h.latest.Name, "failed").Inc()
	h.latest.Failures++
	h.latest.Error, h.rest = cause.Error(), min(h.rest+restStep, longestRest)
	return h.rest
}

func (h *health) warn(message string, cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.warnedAt) >= warnEvery {
		h.warnedAt = time.Now()
		h.log.Warn(message, "cause", cause)
	}
}

func (h *health) setBacklog(events uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest.Backlog = events
	h.dispatcher.backlog.WithLabelValues(h.latest.Name).Set(float64(events))
	for _, result := range []string{"ok", "failed"} { // a series that starts at zero shows its first increase
		h.dispatcher.attempts.WithLabelValues(h.latest.Name, result)
	}
}

func (h *health) forgetBacklog() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest.Backlog = 0
	h.dispatcher.backlog.DeleteLabelValues(h.latest.Name)
}
