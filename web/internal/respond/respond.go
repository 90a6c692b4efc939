// Package respond writes the replies of both HTTP listeners, and reads the bodies of their requests.
// Each writer returns the status that it wrote, which spares the metrics a wrapper around every response.
package respond

import (
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
)

// Shared header values, so that a response allocates none.
var (
	JSONType = []string{"application/json"}
	TextType = []string{"text/plain; charset=utf-8"}
	noStore  = []string{"no-store"}
	noSniff  = []string{"nosniff"}
)

// JSONOptions allow for an error's message, which may quote a config file or a request that is not UTF-8.
var JSONOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// head forbids caching, since GET calls change state.
func head(w http.ResponseWriter, status int, contentType []string) {
	header := w.Header()
	header["Content-Type"], header["Cache-Control"], header["X-Content-Type-Options"] = contentType, noStore, noSniff
	if status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		header.Set("Retry-After", "1")
	}
	w.WriteHeader(status)
}

// Body writes bytes that are already encoded.
func Body(w http.ResponseWriter, status int, contentType []string, body []byte) int {
	head(w, status, contentType)
	_, _ = w.Write(body) // fails only if the caller has gone
	return status
}

// JSON encodes a value.
func JSON(w http.ResponseWriter, status int, body any) int {
	head(w, status, JSONType)
	_ = json.MarshalWrite(w, body, JSONOptions) // fails only if the caller has gone
	return status
}

// Refuse writes a refusal under a status other than its code's own.
func Refuse(w http.ResponseWriter, status int, err *codec.Error) int {
	return JSON(w, status, &codec.Refusal{Error: err})
}

// Fail writes any error as a refusal.
func Fail(w http.ResponseWriter, err error) int {
	refusal := RefusalOf(err)
	return Refuse(w, refusal.Code.Status(), refusal)
}

// RefusalOf gives any error a code. Without a reply from the queue, the caller can only try again.
func RefusalOf(err error) *codec.Error {
	if refusal, ok := errors.AsType[*codec.Error](err); ok {
		return refusal
	}
	return codec.Errorf(codec.Busy, "%v", err)
}

// RefusalFrom is [RefusalOf] for the error of a call to a queue. If nobody answers for a queue that
// this process does not have either, there is no such queue.
func RefusalFrom(own interface{ Info() service.Info }, queue string, err error) *codec.Error {
	if errors.Is(err, client.ErrNotServed) && !slices.Contains(own.Info().Queues, queue) {
		return &codec.Error{Code: codec.NotFound, Message: err.Error(), Queue: queue}
	}
	return RefusalOf(err)
}

// UnknownPath answers a request that no route takes.
func UnknownPath(w http.ResponseWriter, r *http.Request) int {
	return Fail(w, codec.Errorf(codec.NotFound, "there is no path %.80q; requests go to POST /v1/queues/<queue>/<op>", r.URL.Path))
}

// ReadBody reads a request's body, up to the protocol's limit.
func ReadBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, codec.MaxBodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, codec.Errorf(codec.TooLarge, "the body is over the limit of %d bytes", codec.MaxBodyBytes)
	} else if err != nil {
		return nil, codec.Errorf(codec.Invalid, "body: %v", err)
	}
	return data, nil
}
