package store

import (
	"encoding/binary"
	"slices"

	"github.com/muster/muster/service/internal/coder"
)

// archive holds what is retained. A million ended tickets as Go values would keep the garbage collector
// busier than the matchers, so all but the most recently used are kept only as their snapshot records.
// Looking one up loads it, with its match. What is loaded is no part of the state, and differs between leader and standby.
type archive struct {
	slots numbered[slot, entry]
	// fresh holds the slots that have just been filled, and loaded those that look-ups have loaded, oldest first.
	fresh  []slot
	loaded []loadedSlot
	// loadedTickets counts what is in loaded.
	loadedTickets int
	// These are reused by unload.
	scratch coder.Coder
	tickets []*Ticket
	starts  []int
	// seated is reused by supersedeArchived.
	seated Ticket
}

// UsualLoaded is enough tickets for the matches whose players are asking for them or leaving them.
const UsualLoaded = 4096

type slot uint32

type entry struct {
	// item is nil while it is archived.
	item retainable
	// data is then its cells in the index, the tickets' own first; for a match, where in the record each
	// ticket starts; and its record. The fields after it describe it.
	data                 []byte
	cells, tickets, held uint16
	// matchIn is the queue of a match, and nil for a lone ticket.
	matchIn *Queue
}

type loadedSlot struct {
	slot    slot
	tickets int
}

const cellBytes, startBytes = 8, 4

func (e *entry) cell(i uint16) cell {
	both := binary.LittleEndian.Uint64(e.data[int(i)*cellBytes:])
	return cell{uint32(both >> 32), Tag(both)}
}

func (e *entry) starts() []byte {
	rest := e.data[int(e.cells)*cellBytes:]
	if e.matchIn == nil {
		return rest[:0]
	}
	return rest[:int(e.tickets)*startBytes]
}

func (e *entry) record() []byte { return e.data[int(e.cells)*cellBytes+len(e.starts()):] }

// weight is the entry's share of max_retained.
func (e *entry) weight() int {
	if e.item != nil {
		return e.item.weight()
	}
	return int(e.tickets)
}

// Archive turns what has ended into bytes, but for that many of the tickets that look-ups have loaded.
// The caller must hold no ended ticket or formed match that it will go on to use.
func (s *Shard) Archive(keep int) {
	a := &s.archive
	for _, at := range a.fresh {
		s.unload(at)
	}
	a.fresh = a.fresh[:0]
	for a.loadedTickets > keep {
		oldest := a.loaded[0]
		a.loaded, a.loadedTickets = a.loaded[1:], a.loadedTickets-oldest.tickets
		// The slot may have been emptied or used again since, and then this is early but harmless.
		s.unload(oldest.slot)
	}
}

// unload leaves alone all but a ticket and a match that stands.
func (s *Shard) unload(at slot) {
	a, x := &s.archive, &s.index
	var e entry
	var saved Record
	var m *Match
	a.tickets = a.tickets[:0]
	switch item := a.slots.at(at).item.(type) {
	case *Ticket:
		a.tickets, saved = append(a.tickets, item), (*savedTicket)(item)
	case *Match:
		for i := range item.Teams {
			a.tickets = append(a.tickets, item.Teams[i].Tickets...)
		}
		m, saved = item, (*savedMatch)(item)
	}
	if len(a.tickets) == 0 {
		return
	}

	c := &a.scratch
	c.Data, e.tickets = c.Data[:0], uint16(len(a.tickets))
	addCell := func(added cell) {
		c.Data = binary.LittleEndian.AppendUint64(c.Data, uint64(added.hash)<<32|uint64(added.tag))
		e.cells++
	}
	for _, t := range a.tickets {
		addCell(x.cell(ticketID, t.ID, t))
		*x.tickets.at(t.Tag) = location{archivedIn: at}
	}
	for _, t := range a.tickets {
		x.eachPlayerCell(t, addCell)
	}
	if m != nil {
		addCell(x.matchCell(m))
		e.matchIn, e.held = m.Queue, uint16(m.held)
		c.Data = append(c.Data, make([]byte, len(a.tickets)*startBytes)...)
	}
	recordAt := len(c.Data)
	a.starts = a.starts[:0]
	s.write(c, saved)
	e.data = slices.Clone(c.Data)
	for i, start := range a.starts {
		binary.LittleEndian.PutUint32(e.starts()[i*startBytes:], uint32(start-recordAt))
	}
	*s.archive.slots.at(at) = e
	s.usage.ArchiveBytes += len(e.data)
}

// load returns what is in a slot, as Go values.
func (s *Shard) load(at slot) retainable {
	a, e := &s.archive, s.archive.slots.at(at)
	if e.item != nil {
		return e.item
	}
	var restored uint16
	restore := func(t *Ticket) {
		t.epoch, t.Tag = s.epoch, e.cell(restored).tag
		restored++
		*s.index.tickets.at(t.Tag) = location{ticket: t}
	}
	var item retainable
	c := coder.Reader(coder.Version, e.record())
	switch r := s.read(&c).(type) {
	case *savedTicket:
		item = (*Ticket)(r)
		restore((*Ticket)(r))
	case *savedMatch:
		item, r.held = (*Match)(r), int(e.held)
		for t := range r.Tickets() {
			restore(t)
		}
	}
	s.usage.ArchiveBytes -= len(e.data)
	a.loaded, a.loadedTickets = append(a.loaded, loadedSlot{at, int(e.tickets)}), a.loadedTickets+int(e.tickets)
	*e = entry{item: item}
	return item
}

// discard forgets what is in a slot, which belongs to q.
func (s *Shard) discard(q *Queue, at slot) {
	s.unload(at) // so that tickets have one way out
	e := s.archive.slots.at(at)
	switch item := e.item.(type) {
	case *DissolvedMatch:
		delete(s.dissolved, item.ID)
		s.usage.Retained--
	case *Game:
		if item.weight() > 0 {
			delete(q.Games, item.ID)
			s.tallyGame(item, -1)
		}
	}
	for i := range e.cells {
		s.index.table.remove(e.cell(i))
	}
	for i := range e.tickets {
		s.index.tickets.remove(e.cell(i).tag)
	}
	s.usage.Retained -= int(e.tickets)
	s.usage.ArchiveBytes -= len(e.data)
	q.Gauges.HeldPlayers -= int(e.held)
	q.Gauges.HeldMatches -= min(int(e.held), 1)
	s.archive.slots.remove(at)
}
