package codec

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// DecodeRequest reads and checks a request. With an error, the body holds what could be read, or is nil.
func DecodeRequest(route Route, data []byte) (Request, *Error) {
	return new(Decoder).Request(route, data)
}

// Decoder reads requests into memory that it can use again. The zero value is ready.
type Decoder struct{ unpacker }

// Reuse ends the life of the bodies that the decoder has returned, and of their lists and optional numbers. Strings and maps may be kept.
func (d *Decoder) Reuse() { d.arena.reuse() }

// Request is [DecodeRequest], with a body that is valid until [Decoder.Reuse].
func (d *Decoder) Request(route Route, data []byte) (Request, *Error) {
	request := Request{Queue: route.Queue, Player: route.Player}
	if route.Op == OpJoin {
		request.Body = d.arena.joins.New()
	} else {
		request.Body = route.Op.NewBody()
	}
	if request.Body == nil {
		return request, Errorf(Invalid, "unknown op %.64q: use one of %v", route.Op, Ops())
	}
	if err := d.body(data, request.Body); err != nil {
		return request, err
	}
	if route.misspelt {
		return request, Errorf(Invalid, "the subject's player: %.80q must have %%XX, in upper case, for just those bytes outside A-Za-z0-9_-", route.Player)
	}
	if route.Player != "" {
		if err := request.confine(); err != nil {
			return request, err
		}
	}
	return request, request.Body.Validate()
}

// DecodeBody reads a request's body, but does not validate it.
func DecodeBody(data []byte, into Body) *Error { return new(Decoder).body(data, into) }

func (d *Decoder) body(data []byte, into Body) *Error {
	if len(data) > MaxBodyBytes {
		return Errorf(TooLarge, "the body has %d bytes; the limit is %d", len(data), MaxBodyBytes)
	}
	if FormatOf(data) == JSON && len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	d.strict = true
	return d.decode(data, into)
}

// TicketID returns the ticket that the request names, if it names a legal one.
func (r Request) TicketID() string {
	if id := ticketField(r.Body); id != nil && IsName(*id) {
		return *id
	}
	return ""
}

// SetTicketID changes the body of a request that names a ticket.
func (r Request) SetTicketID(id string) { *ticketField(r.Body) = id }

func ticketField(body Body) *string {
	switch body := body.(type) {
	case *Join:
		return &body.Ticket
	case *ETA:
		return &body.Ticket
	case *Swap:
		return &body.Ticket
	case *Assign:
		return &body.Ticket
	case *Requeue:
		return &body.Ticket
	case *Inspect:
		return &body.Ticket
	}
	if target := targetOf(body); target != nil {
		return &target.Ticket
	}
	return nil
}

func targetOf(body Body) *Target {
	switch body := body.(type) {
	case *Leave:
		return (*Target)(body)
	case *Status:
		return (*Target)(body)
	case *Remove:
		return (*Target)(body)
	case *Accept:
		return (*Target)(body)
	case *Decline:
		return (*Target)(body)
	}
	return nil
}

// confine refuses a body that names a player other than the subject's, and fills that player in where none is named.
func (r Request) confine() *Error {
	if err := CheckPlayerID("the subject's player", r.Player); err != nil {
		return err
	}
	switch body := r.Body.(type) {
	case *Stats:
		return nil
	case *ETA:
		body.Require, body.Avoid = nil, nil // with these, the answer would tell whether a named player waits, and at what rating
		return nil
	case *Join:
		// Whether it may hold others too depends on its token, which is for the service to judge.
		if !slices.ContainsFunc(body.Players, func(p Player) bool { return p.ID == r.Player }) {
			return Errorf(Invalid, "players: on this subject a ticket must hold %q", r.Player)
		}
		return nil
	}
	target, op := targetOf(r.Body), r.Body.Op()
	switch {
	case target == nil:
		return Errorf(Invalid, "%s is for backends: it is not served on a player's subject", op)
	case target.Player != "" && target.Player != r.Player:
		return Errorf(Invalid, "player: on this subject a request acts only for %q", r.Player)
	case *target == Target{}, op == OpAccept, op == OpDecline:
		target.Player = r.Player
	}
	return nil
}

// decode reads a body in either encoding. After an error, into holds what came before it.
func (u *unpacker) decode(data []byte, into any) *Error {
	v := reflect.ValueOf(into)
	l, err := layoutOf(v.Type().Elem())
	if err != nil {
		return faultAt("", err.Error())
	}
	var badJSON *Error
	if FormatOf(data) == JSON {
		t := transcoders.Get().(*transcoder)
		defer transcoders.Put(t)
		data, badJSON = t.transcode(data)
	}
	if f := u.message(data, l, v.UnsafePointer()); f != nil && badJSON == nil {
		return faultAt(f.path, f.cause)
	}
	return badJSON
}

// faultAt quotes a path that is not plain, since it is the sender's text and goes into headers and logs.
func faultAt(path, cause string) *Error {
	const maxPathBytes = 120
	path = strings.TrimPrefix(path[:min(len(path), maxPathBytes)], ".")
	if path == "" {
		return Errorf(Invalid, "body: %s", cause)
	}
	if quoted := strconv.Quote(path); len(quoted) > len(path)+len(`""`) {
		path = quoted
	}
	return Errorf(Invalid, "%s: %s", path, cause)
}
