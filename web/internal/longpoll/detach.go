package longpoll

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

const writeTimeout = 10 * time.Second

// detach takes a request's connection from the server, lets answer write the last response on it, and then calls done.
// The server's buffers and the handler's grown stack are most of what a waiting request would cost.
// A read of the connection that answer is given fails once the caller has hung up.
func detach(w http.ResponseWriter, r *http.Request, answer func(http.ResponseWriter, net.Conn), done func()) {
	response, controller := &lastResponse{header: w.Header()}, http.NewResponseController(w)
	conn, _, err := controller.Hijack()
	if err != nil { // HTTP/2 shares its connection, so a pipe stands in for it
		defer done()
		near, far := net.Pipe()
		context.AfterFunc(r.Context(), func() { _ = far.Close() }) // closing a pipe never fails
		_ = controller.SetWriteDeadline(time.Time{})               // a writer that cannot has none
		answer(w, near)
		return
	}
	go func() {
		defer done()
		answer(response, conn)
		response.send(conn)
	}()
}

// alarm lets a held call sleep in a read of its connection, so that one goroutine notices both a hint and a hang-up.
// It ignores the errors of setting a deadline, since the read of such a connection fails too.
type alarm struct {
	mu   sync.Mutex
	conn net.Conn
	rang bool
}

// ring ends the present sleep, or else the next.
func (a *alarm) ring() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rang = true
	if a.conn != nil {
		_ = a.conn.SetReadDeadline(time.Now())
	}
}

// sleep reports whether the caller still waits.
func (a *alarm) sleep(conn net.Conn, pause time.Duration) bool {
	a.mu.Lock()
	if a.rang {
		pause = 0
	}
	a.conn = conn
	_ = conn.SetReadDeadline(time.Now().Add(pause))
	a.mu.Unlock()

	_, err := conn.Read(make([]byte, 1))

	a.mu.Lock()
	defer a.mu.Unlock()
	a.rang = false
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// lastResponse is an [http.ResponseWriter] for a connection that is closed after it.
type lastResponse struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *lastResponse) Header() http.Header { return r.header }

func (r *lastResponse) WriteHeader(status int) { r.status = status }

// send ignores errors, which mean that the caller has gone.
func (r *lastResponse) send(conn net.Conn) {
	defer conn.Close()
	var message bytes.Buffer
	response := http.Response{
		StatusCode: r.status, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header: r.header, ContentLength: int64(r.Len()), Body: io.NopCloser(&r.Buffer),
	}
	_ = response.Write(&message)
	_ = conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, _ = message.WriteTo(conn)
}
