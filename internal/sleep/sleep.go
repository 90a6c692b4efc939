// Package sleep is [time.Sleep] that a context can cut short.
package sleep

import (
	"context"
	"time"
)

// For reports whether ctx outlived the pause.
func For(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
