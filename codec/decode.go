package codec

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/vmihailenco/msgpack/v5"
)

// DecodeRequest reads and checks a request. With an error, the body holds what could be read, or is nil.
func DecodeRequest(route Route, data []byte) (Request, *Error) {
	d := decoders.Get().(*Decoder)
	defer d.abandon()
	return d.Request(route, data)
}

// Decoder reads requests into memory that it can use again. The zero value is ready.
type Decoder struct{ room room }

// decoders are for one message each, and keep nothing of it.
var decoders = sync.Pool{New: func() any { return new(Decoder) }}

func (d *Decoder) abandon() {
	*d = Decoder{}
	decoders.Put(d)
}

// Reuse ends the life of the bodies that the decoder has returned, and of their lists. Strings and maps may be kept.
func (d *Decoder) Reuse() {
	r := &d.room
	r.joins.reuse()
	r.leaves.reuse()
	r.players.reuse()
	r.batchItems.reuse()
	r.numbers.reuse()
	r.wholes.reuse()
	r.texts.reuse()
}

// Request is [DecodeRequest], with a body that is valid until [Decoder.Reuse].
func (d *Decoder) Request(route Route, data []byte) (Request, *Error) {
	request := Request{Queue: route.Queue, Player: route.Player}
	if route.Op == OpJoin {
		request.Body = &d.room.joins.take(1)[0]
	} else {
		request.Body = route.Op.NewBody()
	}
	if request.Body == nil {
		return request, Errorf(Invalid, "unknown op %.64q: use one of %v", route.Op, Ops())
	}
	if len(data) > MaxBodyBytes {
		return request, Errorf(TooLarge, "the body has %d bytes; the limit is %d", len(data), MaxBodyBytes)
	}
	if len(bytes.TrimSpace(data)) > 0 {
		if err := decode(data, request.Body, true, &d.room); err != nil {
			return request, err
		}
	}
	if route.Player != "" {
		if err := request.confine(); err != nil {
			return request, err
		}
	}
	return request, request.Body.Validate()
}

// TicketID returns the ticket that the request names, if it names a legal one.
func (r Request) TicketID() string {
	var id string
	switch body := r.Body.(type) {
	case *Join:
		id = body.Ticket
	case *ETA:
		id = body.Ticket
	case *Swap:
		id = body.Ticket
	case *Assign:
		id = body.Ticket
	case *Requeue:
		id = body.Ticket
	default:
		if target := targetOf(body); target != nil {
			id = target.Ticket
		}
	}
	if !IsName(id) {
		return ""
	}
	return id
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
	if err := checkName("the subject's player", r.Player); err != nil {
		return err
	}
	switch body := r.Body.(type) {
	case *ETA, *Stats:
		return nil
	case *Join:
		if len(body.Players) != 1 || body.Players[0].ID != r.Player {
			return Errorf(Invalid, "players: on this subject a ticket holds only %q", r.Player)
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

type unpacker struct {
	in   bytes.Reader
	pack *msgpack.Decoder
}

var unpackers = sync.Pool{New: func() any {
	d := new(unpacker)
	d.pack = msgpack.NewDecoder(&d.in)
	return d
}}

func decode(data []byte, into any, strict bool, r *room) *Error {
	if FormatOf(data) == JSON {
		return explainJSON(json.Unmarshal(data, into, json.RejectUnknownMembers(strict)))
	}
	if decodeQuickly(data, into, strict, r) {
		return nil
	}
	return decodeByLibrary(data, into, strict)
}

func decodeByLibrary(data []byte, into any, strict bool) *Error {
	if err := checkMessagePack(data); err != nil {
		return err
	}
	if offset, err := unpack(data, into, strict); err != nil {
		return explainMessagePack(data, offset, err)
	}
	return nil
}

// unpack decodes a value that has been scanned, and says how far it got.
func unpack(data []byte, into any, strict bool) (offset int, err error) {
	d := unpackers.Get().(*unpacker)
	defer unpackers.Put(d)
	d.in.Reset(data)
	d.pack.DisallowUnknownFields(strict)
	err = d.pack.Decode(into)
	return len(data) - d.in.Len(), err
}

func explainJSON(err error) *Error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return faultAt(fieldPath(syntax.JSONPointer), "the JSON is cut off")
		}
		return faultAt(fieldPath(syntax.JSONPointer), "bad JSON at byte "+strconv.FormatInt(syntax.ByteOffset, 10)+": "+syntax.Err.Error())
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return faultAt("", err.Error())
	}
	cause := "must be " + describe(meaning.GoType)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		cause = "unknown field"
	case errors.Is(err, strconv.ErrRange):
		cause = "the number is too large"
	}
	return faultAt(fieldPath(meaning.JSONPointer), cause)
}

func explainMessagePack(data []byte, offset int, err error) *Error {
	cause := "has the wrong type"
	switch {
	case errors.Is(err, errNotWhole):
		cause = err.Error()
	case strings.HasPrefix(err.Error(), "msgpack: unknown field"):
		cause = "unknown field"
	}
	return faultAt(pathAt(data, offset), cause)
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

func fieldPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return path.String()
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
