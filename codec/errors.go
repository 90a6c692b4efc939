package codec

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Code says why a request was refused. It is an error, so errors.Is(err, codec.Busy) works.
type Code string

// Only Busy is worth a retry of the same request.
const (
	Invalid        Code = "invalid"
	Unauthorized   Code = "unauthorized"
	Forbidden      Code = "forbidden"
	NotFound       Code = "not_found"
	AlreadyQueued  Code = "already_queued"
	AlreadyMatched Code = "already_matched"
	Conflict       Code = "conflict"
	Closed         Code = "closed"
	TooLarge       Code = "too_large"
	Busy           Code = "busy"
)

// The headers of an error reply.
const (
	ErrorHeader     = "Nats-Service-Error"
	ErrorCodeHeader = "Nats-Service-Error-Code"
)

func (c Code) Error() string { return string(c) }

// Status is the code's number in [ErrorCodeHeader] and over HTTP.
func (c Code) Status() int {
	switch c {
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case AlreadyQueued, AlreadyMatched, Conflict, Closed:
		return http.StatusConflict
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case Busy:
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}

// Error is a refusal, with the ticket or match that stood in the way.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Ticket  string `json:"ticket,omitzero"`
	Queue   string `json:"queue,omitzero"`
	Match   string `json:"match,omitzero"`
	// Connection is the winning address when an assign conflicts.
	Connection string `json:"connection,omitzero"`
	// Outage marks a busy that comes from a failover or a failed write, not from load. The request may have taken effect.
	Outage bool `json:"outage,omitzero"`
}

// Errorf makes a refusal.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Header returns the headers of an error reply. NATS allows only printable ASCII in them, and some clients stop reading
// at anything else, so other characters are escaped as \u00e9. The body has the message as it is.
func (e *Error) Header() map[string][]string {
	var message strings.Builder
	for _, c := range e.Message {
		if c >= ' ' && c <= '~' {
			message.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&message, `\u%04x`, unit)
		}
	}
	return map[string][]string{ErrorHeader: {message.String()}, ErrorCodeHeader: {strconv.Itoa(e.Code.Status())}}
}

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// within says which part of a larger body the error is about.
func (e *Error) within(format string, args ...any) *Error {
	e.Message = fmt.Sprintf(format, args...) + "." + e.Message
	return e
}
