package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/muster/muster/web"
)

// A handler serves at once, so that probes are answered during a long recovery.
// It becomes ready after Attach.
func ExampleNew() {
	handler := web.New(web.Options{Token: "s3cret"})
	for _, path := range []string{"/healthz", "/readyz", "/stats"} {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Println(path, reply.Code)
	}
	// Output:
	// /healthz 200
	// /readyz 503
	// /stats 401
}
