package client

import (
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/tinylib/msgp/msgp"

	"github.com/muster/muster/codec"
)

// framingBytes bounds what a batch adds around each item, and around them all.
const framingBytes = 32

var errNoResult = errors.New("it lacks a result")

// appendBatch writes a [codec.Batch] around bodies that their callers have already encoded, and so measured.
func appendBatch(dst []byte, format codec.Format, calls []*call) []byte {
	if format == codec.JSON {
		dst = append(dst, `{"requests":[`...)
		for _, one := range calls {
			dst = append(append(append(dst, `{"`...), one.op...), `":`...)
			dst = append(append(dst, one.data...), `},`...)
		}
		return append(dst[:len(dst)-len(",")], `]}`...)
	}
	dst = msgp.AppendArrayHeader(appendOnlyKey(dst, "requests"), uint32(len(calls)))
	for _, one := range calls {
		dst = append(appendOnlyKey(dst, string(one.op)), one.data...)
	}
	return dst
}

// appendOnlyKey starts a MessagePack map of one entry.
func appendOnlyKey(dst []byte, key string) []byte {
	return msgp.AppendString(msgp.AppendMapHeader(dst, 1), key)
}

func (c *transport) deliverBatch(p *pendingReply, msg *nats.Msg) {
	if err := refusalIn(msg); errors.Is(err, codec.Busy) {
		// A leave is served even in an overload, so it must not share the joins' fate.
		c.split(p.calls, err)
		return
	} else if err != nil {
		c.split(p.calls, errResend)
		return
	}
	reply := codec.BatchReply{Replies: make([]codec.BatchResult, 0, len(p.calls))}
	if err := codec.Unmarshal(msg.Data, &reply); err != nil {
		p.fail(unreadable(err))
		return
	}
	for i, one := range p.calls {
		switch {
		case i >= len(reply.Replies) || reply.Replies[i] == codec.BatchResult{}:
			one.deliver(outcome{err: unreadable(errNoResult)})
		case reply.Replies[i].Error != nil && reply.Replies[i].Error.Code == codec.TooLarge:
			c.split(p.calls[i:i+1], errResend) // the batch's reply had no room for it
		case reply.Replies[i].Error != nil:
			one.deliver(outcome{err: reply.Replies[i].Error})
		default:
			one.deliver(outcome{state: reply.Replies[i].Result})
		}
	}
}

// split has calls that were refused in a batch go alone, except for joins that met a busy service.
func (c *transport) split(calls []*call, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, one := range calls {
		one.batchable = one.op == codec.OpJoin && errors.Is(err, codec.Busy)
		one.deliver(outcome{err: err})
	}
}
