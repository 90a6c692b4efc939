package state

import (
	"fmt"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// record is one change to a shard. It holds an outcome, never an input, so applying it cannot fail.
type record interface {
	kind() kind
	// code writes or reads the record. Reading looks up the tickets and matches that it names.
	code(*coder.Coder, *Shard)
	apply(*Shard)
}

// announcer is a record that stands for a durable event. Every such event has one, so
// the journal need not hold it: any reader of the records can make it again.
type announcer interface {
	// event is called once the record has been applied.
	event(*canvas) codec.Event
}

// kind is stored: add new ones at the end.
type kind uint8

const (
	kindJoined kind = iota + 1
	kindEnded
	kindReturned
	kindReleased
	kindProposed
	kindFormed
	kindRevised
	kindDissolved
	kindGame
	kindForgotten
	kindSavedQueue
	kindSavedTicket
	kindSavedMatch
	kindSavedDissolved
	kindBarred
	kindAnnounced
)

func (k kind) newRecord() record {
	switch k {
	case kindJoined:
		return new(joined)
	case kindEnded:
		return new(ended)
	case kindReturned:
		return new(returned)
	case kindReleased:
		return new(released)
	case kindProposed:
		return new(proposed)
	case kindFormed:
		return new(formed)
	case kindRevised:
		return new(revised)
	case kindDissolved:
		return new(dissolved)
	case kindGame:
		return new(game)
	case kindForgotten:
		return new(forgotten)
	case kindSavedQueue:
		return new(savedQueue)
	case kindSavedTicket:
		return new(savedTicket)
	case kindSavedMatch:
		return new(savedMatch)
	case kindSavedDissolved:
		return new(dissolvedMatch)
	case kindBarred:
		return new(barred)
	case kindAnnounced:
		return new(announced)
	}
	return nil
}

func (s *Shard) write(c *coder.Coder, r record) {
	k := r.kind()
	coder.Number(c, &k)
	r.code(c, s)
}

// read returns a record that is of no use if the coder has failed.
func (s *Shard) read(c *coder.Coder) record {
	var k kind
	coder.Number(c, &k)
	r := k.newRecord()
	if r == nil {
		c.Fail(fmt.Errorf("unknown kind %d", k))
		return nil
	}
	r.code(c, s)
	return r
}

func (s *Shard) codeQueue(c *coder.Coder, q **queue) {
	if !c.Reading() {
		coder.Text(c, &(*q).name)
		return
	}
	var name []byte
	coder.Bytes(c, &name)
	if *q = s.queues[string(name)]; *q == nil {
		*q = s.queue(string(name))
	}
}

func (s *Shard) codeTicket(c *coder.Coder, t **ticket) {
	if c.Reading() {
		*t = lookUp(c, s.ticket)
	} else {
		id := (*t).id()
		coder.Text(c, &id)
	}
}

func (s *Shard) codeMatch(c *coder.Coder, m **match) {
	if c.Reading() {
		*m = lookUp(c, s.match)
	} else {
		coder.Text(c, &(*m).id)
	}
}

func lookUp[T any](c *coder.Coder, find func(id string) *T) *T {
	var id string
	coder.Text(c, &id)
	found := find(id)
	if found == nil {
		c.Fail(fmt.Errorf("it names %q, which no earlier record made", id))
	}
	return found
}
