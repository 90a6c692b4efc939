package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/web"
)

func TestASharedListingShowsEachViewersOwnJoin(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{})
	var viewers sync.WaitGroup
	for viewer := range 20 {
		viewers.Go(func() {
			for round := range 10 {
				id := fmt.Sprint("p", viewer, "-", round)
				s.expect(0, "/join?queue=paused&score=1&id="+id)
				if !slices.Contains(data[[]string](s, "/player_ids?queue=paused"), id) {
					t.Errorf("%s is not listed", id)
				}
			}
		})
	}
	viewers.Wait()
}

func TestAViewerWhoLeavesFailsNoOther(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{})
	view := func(ctx context.Context) int {
		reply := httptest.NewRecorder()
		s.http.Config.Handler.ServeHTTP(reply, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/player_ids", nil))
		return reply.Code
	}
	var viewers sync.WaitGroup
	for viewer := range 20 {
		viewers.Go(func() {
			for range 20 {
				hasty, cancel := context.WithTimeout(t.Context(), time.Duration(viewer)*20*time.Microsecond)
				view(hasty)
				cancel()
				if status := view(t.Context()); status != http.StatusOK {
					t.Errorf("a patient viewer got %d", status)
				}
			}
		})
	}
	viewers.Wait()
}
