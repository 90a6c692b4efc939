package state

import (
	"encoding/binary"
	"slices"

	"github.com/muster/muster/service/internal/coder"
)

// shelf holds what is retained. A million ended tickets as Go values would keep the garbage
// collector busier than the matchers, so all but the most recently used are frozen: kept only
// as their snapshot records. Looking one up thaws it, with its match.
// Whether a thing is frozen is not part of the state, and differs between leader and standby.
type shelf struct {
	slots       slab[slot, shelved]
	frozenBytes int

	// fresh holds the slots that have just been filled. They are frozen first, while they are still in the cache.
	fresh []slot
	// warm holds the slots that have been thawed, oldest first, and warmTickets counts what is in them.
	warm                   []warmed
	warmTickets, warmLimit int

	scratch coder.Coder
	tickets []*ticket
}

// defaultWarmLimit covers the matches whose players are asking for them or leaving them, and still fits a processor's cache.
const defaultWarmLimit = 4096

type slot uint32

type shelved struct {
	// item is nil while it is frozen.
	item retainable
	// frozen is its cells in the directory, the tickets' own first, and then its record. The fields after it describe it.
	frozen               []byte
	cells, tickets, held uint16
	isMatch              bool
}

type warmed struct {
	slot    slot
	tickets uint32
}

const cellBytes = 8

func (cold *shelved) cell(i uint16) cell {
	both := binary.LittleEndian.Uint64(cold.frozen[int(i)*cellBytes:])
	return cell{uint32(both >> 32), handle(both)}
}

func appendCell(data []byte, c cell) []byte {
	return binary.LittleEndian.AppendUint64(data, uint64(c.hash)<<32|uint64(c.handle))
}

func (cold *shelved) record() []byte { return cold.frozen[int(cold.cells)*cellBytes:] }

func (sh *shelf) put(item retainable) slot {
	at := sh.slots.add(shelved{item: item})
	sh.fresh = append(sh.fresh, at)
	return at
}

func (sh *shelf) setWarm(at slot, item retainable) {
	*sh.slots.at(at) = shelved{item: item}
	tickets := item.weight()
	sh.warm, sh.warmTickets = append(sh.warm, warmed{at, uint32(tickets)}), sh.warmTickets+tickets
}

// cool freezes all but a number of thawed tickets. The caller must hold no ended ticket or formed match that it will go on to use.
func (s *Shard) cool(limit int) {
	sh := &s.shelf
	for _, at := range sh.fresh {
		s.freeze(at)
	}
	for sh.fresh = sh.fresh[:0]; sh.warmTickets > limit; {
		oldest := sh.warm[0]
		sh.warm, sh.warmTickets = sh.warm[1:], sh.warmTickets-int(oldest.tickets)
		// The slot may have been emptied or used again since, and then this is early but harmless.
		s.freeze(oldest.slot)
	}
}

// freeze leaves alone all but a ticket and a match that stands.
func (s *Shard) freeze(at slot) {
	sh, d := &s.shelf, &s.directory
	tickets := sh.tickets[:0]
	m, _ := sh.slots.at(at).item.(*match)
	if t, isTicket := sh.slots.at(at).item.(*ticket); isTicket {
		tickets = append(tickets, t)
	} else if m != nil {
		for i := range m.teams {
			tickets = append(tickets, m.teams[i].tickets...)
		}
	}
	if sh.tickets = tickets; len(tickets) == 0 {
		return
	}

	c, cold := &sh.scratch, shelved{tickets: uint16(len(tickets)), isMatch: m != nil}
	c.Data = d.appendCells(c.Data[:0], tickets, m)
	cold.cells = uint16(len(c.Data) / cellBytes)
	for _, t := range tickets {
		*d.holders.at(t.handle) = holder{frozenIn: at}
	}
	if m == nil {
		s.write(c, (*savedTicket)(tickets[0]))
	} else {
		s.write(c, (*savedMatch)(m))
		cold.held = uint16(m.held)
	}
	cold.frozen = slices.Clone(c.Data)
	*sh.slots.at(at), sh.frozenBytes = cold, sh.frozenBytes+len(cold.frozen)
}

func (d *directory) appendCells(data []byte, tickets []*ticket, m *match) []byte {
	for _, t := range tickets {
		data = appendCell(data, d.cell(ticketIDs, t.id(), t))
	}
	for _, t := range tickets {
		for c := range d.playerCells(t) {
			data = appendCell(data, c)
		}
	}
	if m != nil {
		data = appendCell(data, d.matchCell(m))
	}
	return data
}

// thaw returns what is in a slot, as Go values.
func (s *Shard) thaw(at slot) retainable {
	cold := *s.shelf.slots.at(at)
	if cold.item != nil {
		return cold.item
	}
	var item retainable
	c, woken := coder.Reader(coder.Version, cold.record()), uint16(0)
	wake := func(t *ticket) {
		t.epoch, t.handle = s.epoch, cold.cell(woken).handle
		*s.directory.holders.at(t.handle) = holder{ticket: t}
		woken++
	}
	switch r := s.read(&c).(type) {
	case *savedTicket:
		item = (*ticket)(r)
		wake((*ticket)(r))
	case *savedMatch:
		item, r.held = (*match)(r), int(cold.held)
		for t := range (*match)(r).tickets() {
			wake(t)
		}
	}
	s.shelf.frozenBytes -= len(cold.frozen)
	s.shelf.setWarm(at, item)
	return item
}

// weight is a slot's share of max_retained.
func (sh *shelf) weight(at slot) int {
	held := sh.slots.at(at)
	if held.item != nil {
		return held.item.weight()
	}
	return int(held.tickets)
}

// fetchCells brings into the cache what discard will need for the first few of a list, and says how many those are.
func (s *Shard) fetchCells(due []retention) (count int) {
	const enoughCells = 256
	d := &s.directory
	for ; count < len(due) && len(d.expected) < enoughCells; count++ {
		cold := s.shelf.slots.at(due[count].slot)
		for i := range cold.cells {
			d.expected = append(d.expected, cold.cell(i).hash)
		}
	}
	d.fetch()
	return count
}

// discard forgets what is in a slot, which belongs to q. Tickets go the one way, frozen.
func (s *Shard) discard(q *queue, at slot) {
	s.freeze(at)
	cold := s.shelf.slots.at(at)
	switch item := cold.item.(type) {
	case *dissolvedMatch:
		delete(s.dissolved, item.id)
		s.retained--
	case *game:
		if item.weight() > 0 {
			delete(q.games, item.id)
			s.tallyGame(item, -1)
		}
	}
	for i := range cold.cells {
		s.directory.table.remove(cold.cell(i))
	}
	for i := range cold.tickets {
		s.directory.holders.remove(cold.cell(i).handle)
	}
	s.retained -= int(cold.tickets)
	q.gauges.heldPlayers -= int(cold.held)
	q.gauges.heldMatches -= min(int(cold.held), 1)
	s.shelf.frozenBytes -= len(cold.frozen)
	s.shelf.slots.remove(at)
}
