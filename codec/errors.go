package codec

import (
	"fmt"
	"net/http"
)

// Code says why a request was refused. It is an error, so errors.Is(err, codec.Busy) works.
type Code string

// Only Busy is worth a retry of the same request.
const (
	Invalid        Code = "invalid"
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
	Code    Code   `json:"code" msgpack:"code"`
	Message string `json:"message" msgpack:"message"`
	Ticket  string `json:"ticket,omitzero" msgpack:"ticket,omitempty"`
	Queue   string `json:"queue,omitzero" msgpack:"queue,omitempty"`
	Match   string `json:"match,omitzero" msgpack:"match,omitempty"`
	// Connection is the winning address when an assign conflicts.
	Connection string `json:"connection,omitzero" msgpack:"connection,omitempty"`
	// Outage marks a busy that comes from a failover or a failed write, not from load. The request may have taken effect.
	Outage bool `json:"outage,omitzero" msgpack:"outage,omitempty"`
}

// Errorf makes a refusal.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// within says which part of a larger body the error is about.
func (e *Error) within(format string, args ...any) *Error {
	e.Message = fmt.Sprintf(format, args...) + "." + e.Message
	return e
}
