package web

import (
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/codec"
)

// Shared header values, so that a response allocates none.
var (
	jsonType = []string{"application/json"}
	noStore  = []string{"no-store"}
	noSniff  = []string{"nosniff"}
)

// An error's message may quote a config file or a request, which need not be UTF-8.
var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// writeHead forbids caching, since GET calls change state.
func writeHead(w http.ResponseWriter, status int, contentType []string) {
	header := w.Header()
	header["Content-Type"], header["Cache-Control"], header["X-Content-Type-Options"] = contentType, noStore, noSniff
	if status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	w.WriteHeader(status)
}

func writeBody(w http.ResponseWriter, status int, contentType []string, body []byte) int {
	writeHead(w, status, contentType)
	_, _ = w.Write(body) // fails only if the caller has gone
	return status
}

func writeJSON(w http.ResponseWriter, status int, body any) int {
	writeHead(w, status, jsonType)
	_ = json.MarshalWrite(w, body, jsonOptions) // fails only if the caller has gone
	return status
}

func refuse(w http.ResponseWriter, status int, err *codec.Error) int {
	return writeJSON(w, status, &codec.Refusal{Error: err})
}

func fail(w http.ResponseWriter, err error) int {
	refusal := refusalOf(err)
	return refuse(w, refusal.Code.Status(), refusal)
}

func unknownPath(w http.ResponseWriter, r *http.Request) int {
	return fail(w, codec.Errorf(codec.NotFound, "there is no path %.80q; requests go to POST /v1/queues/<queue>/<op>", r.URL.Path))
}
