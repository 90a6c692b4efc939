package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/web"
)

func TestABackendsLongPollEndsWithTheMatch(t *testing.T) {
	t.Parallel()
	s := newSite(t, web.Options{})
	s.expect(0, "/join?id=ana&score=1")
	replies := make(chan response)
	go func() {
		replies <- s.send(http.MethodPost, "/v1/queues/trio/status?wait=25s&seen=queued", `{"player": "ana"}`, nil)
	}()
	eventually(t, "the call to be held", func() bool {
		return strings.Contains(s.get("/metrics").body, `muster_long_polls{listener="backends"} 1`)
	})
	s.matchTrio("1", "bob", "cy")
	if got := decode[struct{ State codec.State }](s, <-replies, http.StatusOK); got.State != codec.Matched {
		t.Errorf("the ticket is %s", got.State)
	}
}
