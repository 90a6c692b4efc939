package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"sync/atomic"
)

// logger passes nats-server's log to slog. Its traces, which hold message bodies, are dropped.
type logger struct {
	log *slog.Logger
	// fatal gets the reason why the server could not start.
	fatal   chan string
	started atomic.Bool
}

func newLogger(log *slog.Logger) *logger {
	return &logger{log: log.With("from", "nats"), fatal: make(chan string, 1)}
}

var urlCredentials = regexp.MustCompile(`://[^\s"']+@`)

func redact(text string) string { return urlCredentials.ReplaceAllString(text, "://***@") }

func (l *logger) print(level slog.Level, format string, args []any) {
	if l.log.Enabled(context.Background(), level) {
		l.log.Log(context.Background(), level, redact(fmt.Sprintf(format, args...)))
	}
}

func (l *logger) Tracef(string, ...any)              {}
func (l *logger) Debugf(string, ...any)              {}
func (l *logger) Noticef(format string, args ...any) { l.print(slog.LevelDebug, format, args) }
func (l *logger) Warnf(format string, args ...any)   { l.print(slog.LevelWarn, format, args) }
func (l *logger) Errorf(format string, args ...any)  { l.print(slog.LevelError, format, args) }

func (l *logger) Fatalf(format string, args ...any) {
	if l.started.Load() {
		l.Errorf(format, args...)
		return
	}
	select {
	case l.fatal <- redact(fmt.Sprintf(format, args...)):
	default: // the first reason is the cause
	}
}
