package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/muster/muster/service/internal/coder"
)

// Record is one change to a shard.
type Record interface {
	// code writes or reads the record. Reading looks up the tickets and matches that it names.
	code(*coder.Coder, *Shard)
	// fits reports whether a record that has been read could follow the shard's present state.
	fits(*Shard) bool
	apply(*Shard)
}

// recordTypes gives each kind of record its stored number. Add new ones at the end.
var recordTypes = []reflect.Type{
	1:  reflect.TypeFor[*Joined](),
	2:  reflect.TypeFor[*Ended](),
	3:  reflect.TypeFor[*Returned](),
	4:  reflect.TypeFor[*Released](),
	5:  reflect.TypeFor[*Proposed](),
	6:  reflect.TypeFor[*Formed](),
	7:  reflect.TypeFor[*Revised](),
	8:  reflect.TypeFor[*Dissolved](),
	9:  reflect.TypeFor[*Game](),
	10: reflect.TypeFor[*Forgotten](),
	11: reflect.TypeFor[*savedQueue](),
	12: reflect.TypeFor[*savedTicket](),
	13: reflect.TypeFor[*savedMatch](),
	14: reflect.TypeFor[*DissolvedMatch](),
	15: reflect.TypeFor[*Barred](),
	16: reflect.TypeFor[*Announced](),
	17: reflect.TypeFor[*Accepted](),
	18: reflect.TypeFor[*Withdrawn](),
	19: reflect.TypeFor[*Waited](),
	20: reflect.TypeFor[*Configured](),
	21: reflect.TypeFor[*Overridden](),
}

// Commit writes a leader's record to journal, and applies it.
func (s *Shard) Commit(journal *coder.Coder, r Record) {
	s.write(journal, r)
	r.apply(s)
}

// Apply applies the records of a journal entry or of a snapshot's part, and passes each on once it
// has been applied. After an error the shard is of no use.
func (s *Shard) Apply(version int, records []byte, applied func(Record)) error {
	c := coder.Reader(version, records)
	for len(c.Data) > 0 {
		r := s.read(&c)
		if c.Err() != nil {
			return fmt.Errorf("bad record: %w", c.Err())
		}
		if !r.fits(s) {
			return fmt.Errorf("bad record: a %s does not fit the records before it", reflect.TypeOf(r).Elem().Name())
		}
		r.apply(s)
		applied(r)
		if _, formed := r.(*Formed); !formed { // its announcement would load it again
			s.Archive(UsualLoaded)
		}
	}
	if s.unseated != 0 {
		return errors.New("bad record: a match is dissolved, but its tickets neither end nor return")
	}
	return nil
}

func (s *Shard) write(c *coder.Coder, r Record) {
	kind := slices.Index(recordTypes, reflect.TypeOf(r))
	coder.Number(c, &kind)
	r.code(c, s)
}

// read returns a record that is of no use if the coder has failed.
func (s *Shard) read(c *coder.Coder) Record {
	var kind int
	coder.Number(c, &kind)
	if kind < 1 || kind >= len(recordTypes) {
		c.Fail(fmt.Errorf("unknown kind %d", kind))
		return nil
	}
	r := reflect.New(recordTypes[kind].Elem()).Interface().(Record)
	r.code(c, s)
	return r
}

func (s *Shard) codeQueue(c *coder.Coder, q **Queue) {
	if !c.Reading() {
		coder.Text(c, &(*q).Name)
		return
	}
	var name []byte
	coder.Bytes(c, &name)
	*q = s.queues[string(name)]
	if *q == nil {
		*q = s.EnsureQueue(string(name))
	}
}

func (s *Shard) codeTicketID(c *coder.Coder, t **Ticket) {
	if c.Reading() {
		*t = lookUp(c, s.Ticket)
	} else {
		coder.Text(c, &(*t).ID)
	}
}

func (s *Shard) codeMatchID(c *coder.Coder, m **Match) {
	if c.Reading() {
		*m = lookUp(c, s.Match)
	} else {
		coder.Text(c, &(*m).ID)
	}
}

func lookUp[T any](c *coder.Coder, find func(id string) *T) *T {
	var id string
	coder.Text(c, &id)
	found := find(id)
	if found == nil {
		c.Fail(fmt.Errorf("it names %.64q, which no earlier record made", id))
	}
	return found
}
