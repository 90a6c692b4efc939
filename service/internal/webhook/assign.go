package webhook

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/internal/sleep"
)

// assignPatience is how long an assign is repeated before the whole event is, which costs the endpoint another call.
const assignPatience = 20 * time.Second

// assign gives a match the connection that a reply names, if it names one. Only an outage is an error:
// a match that the queue refuses to assign would be refused again.
func (e *endpoint) assign(ctx context.Context, match *codec.Match, reply []byte) error {
	connection, err := connectionIn(reply)
	if err != nil {
		e.log.Warn(`a match is not assigned: the reply must be JSON such as {"connection": "10.0.0.7:7777"}`, "match", match.ID, "cause", err)
	}
	if connection == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, assignPatience)
	defer cancel()
	for {
		refusal := e.request(ctx, match.Queue, &codec.Assign{Match: match.ID, Connection: connection})
		switch {
		case refusal == nil:
			return nil
		case refusal.Code != codec.Busy:
			e.log.Warn("a match is not assigned the connection of the reply", "match", match.ID, "cause", refusal)
			return nil
		case !sleep.For(ctx, outagePause):
			return fmt.Errorf("assign: %w", refusal)
		}
	}
}

// connectionIn takes a reply that does not mention a connection, such as "OK", for one that names none.
func connectionIn(reply []byte) (string, error) {
	if !bytes.Contains(reply, []byte(`"connection"`)) {
		return "", nil
	}
	var answer struct {
		Connection string `json:"connection"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(reply, []byte("\ufeff")), &answer); err != nil {
		return "", err
	}
	return answer.Connection, nil
}

// request returns the queue's refusal, or a busy if there was no reply.
func (e *endpoint) request(ctx context.Context, queue string, body codec.Body) *codec.Error {
	data, err := codec.JSON.Append(nil, body)
	if err != nil {
		return codec.Errorf(codec.Invalid, "%v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	options := e.dispatcher.options
	msg, err := options.JetStream.Conn().RequestWithContext(ctx, options.Prefix.Request(queue, body.Op()), data)
	var reply codec.Refusal
	if err == nil {
		err = codec.Unmarshal(msg.Data, &reply)
	}
	if err != nil {
		return codec.Errorf(codec.Busy, "%v", err)
	}
	return reply.Error
}
