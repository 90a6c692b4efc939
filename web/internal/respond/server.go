package respond

import (
	"net/http"
	"time"
)

const (
	readTimeout  = 10 * time.Second
	writeTimeout = 30 * time.Second // outlasts the client's retries
	idleTimeout  = 2 * time.Minute
	// maxHeaderBytes has room for the largest player token.
	maxHeaderBytes = 32 << 10
)

// NewServer returns a server with time-outs and a limit on headers.
func NewServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes}
}
