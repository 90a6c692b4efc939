package state

import (
	"encoding/binary"
	"hash/maphash"
	"iter"
	"slices"

	"github.com/muster/muster/service/internal/stored"
)

// shelf holds what is retained. A million ended tickets as Go values would keep the garbage
// collector busier than the matchers, so all but the most recently used are frozen: written as
// their snapshot records and dropped from the maps. Looking one up thaws it, with its match.
// Whether a thing is frozen is not part of the state, and differs between leader and standby.
type shelf struct {
	// slots[0] is never used.
	slots []shelved
	free  []slot
	index coldIndex
	seed  maphash.Seed
	// frozenBytes adds up what is frozen.
	frozenBytes int

	// warm holds the slots that could be frozen, oldest first, and warmTickets counts what is in them.
	warm                   []warmed
	warmTickets, warmLimit int
	scratch                stored.Coder
}

// defaultWarmLimit covers the seconds after a match, when it is asked for most, and still fits a processor's cache.
const defaultWarmLimit = 4096

type slot uint32

type shelved struct {
	// item is nil while it is frozen.
	item retainable
	// frozen is the hashes of its ids, then its records. The fields after it describe it.
	frozen                []byte
	hashes, tickets, held uint16
	isMatch               bool
}

type warmed struct {
	slot    slot
	tickets uint32
}

const hashBytes = 4

// idSpace keeps a ticket, a player and a match with one id apart.
type idSpace uint32

const (
	ticketIDs idSpace = iota * 0x51ed270b
	playerIDs
	matchIDs
)

func (sh *shelf) hash(space idSpace, id string) uint32 {
	return uint32(maphash.String(sh.seed, id)) ^ uint32(space)
}

func (s *Shard) ticket(id string) *ticket { return find(s, s.tickets, ticketIDs, id) }
func (s *Shard) match(id string) *match   { return find(s, s.matches, matchIDs, id) }

// latestOf returns a player's latest ticket, live or not.
func (s *Shard) latestOf(player string) *ticket { return find(s, s.players, playerIDs, player) }

func find[T any](s *Shard, thawed map[string]*T, space idSpace, id string) *T {
	for {
		if found := thawed[id]; found != nil {
			return found
		}
		at := s.shelf.index.find(s.shelf.hash(space, id))
		if at == 0 {
			return nil
		}
		s.thaw(at)
	}
}

func (sh *shelf) put(item retainable) (at slot) {
	if last := len(sh.free) - 1; last >= 0 {
		at, sh.free = sh.free[last], sh.free[:last]
	} else {
		at, sh.slots = slot(len(sh.slots)), append(sh.slots, shelved{})
	}
	sh.setWarm(at, item)
	return at
}

func (sh *shelf) setWarm(at slot, item retainable) {
	sh.slots[at] = shelved{item: item}
	tickets := item.weight()
	sh.warm, sh.warmTickets = append(sh.warm, warmed{at, uint32(tickets)}), sh.warmTickets+tickets
}

// cool freezes down to a number of tickets. The caller must hold no ended ticket or formed match that it will go on to use.
func (s *Shard) cool(limit int) {
	sh := &s.shelf
	for sh.warmTickets > limit {
		oldest := sh.warm[0]
		sh.warm, sh.warmTickets = sh.warm[1:], sh.warmTickets-int(oldest.tickets)
		// The slot may have been emptied or used again since, and then this is early but harmless.
		switch item := sh.slots[oldest.slot].item.(type) {
		case *ticket:
			s.freeze(oldest.slot, slices.Values([]*ticket{item}), nil)
		case *match:
			if len(item.teams) > 0 {
				s.freeze(oldest.slot, item.tickets(), item)
			}
		}
	}
}

// freeze writes tickets, and their match if they have one.
func (s *Shard) freeze(at slot, tickets iter.Seq[*ticket], m *match) {
	sh := &s.shelf
	c, cold := &sh.scratch, shelved{isMatch: m != nil}
	c.Data = c.Data[:0]
	note := func(space idSpace, id string) {
		c.Data = binary.LittleEndian.AppendUint32(c.Data, sh.hash(space, id))
		cold.hashes++
	}
	for t := range tickets {
		cold.tickets++
		note(ticketIDs, t.id)
		for player := range t.currentPlayers() {
			note(playerIDs, player)
		}
		s.unindex(t)
	}
	if m != nil {
		note(matchIDs, m.id)
		delete(s.matches, m.id)
	}
	for t := range tickets {
		s.write(c, (*savedTicket)(t))
	}
	if m != nil {
		s.write(c, (*savedMatch)(m))
		cold.held = uint16(m.held)
	}
	cold.frozen = slices.Clone(c.Data)
	sh.slots[at], sh.frozenBytes = cold, sh.frozenBytes+len(cold.frozen)
	for i := range cold.hashes {
		sh.index.insert(cell{cold.hashAt(i), at})
	}
}

func (cold *shelved) hashAt(i uint16) uint32 {
	return binary.LittleEndian.Uint32(cold.frozen[int(i)*hashBytes:])
}

func (cold *shelved) records() []byte { return cold.frozen[int(cold.hashes)*hashBytes:] }

func (sh *shelf) unindex(at slot) {
	cold := &sh.slots[at]
	sh.frozenBytes -= len(cold.frozen)
	for i := range cold.hashes {
		sh.index.remove(cell{cold.hashAt(i), at})
	}
}

// thaw returns what is in a slot, as Go values that the shard's maps hold.
func (s *Shard) thaw(at slot) retainable {
	cold := s.shelf.slots[at]
	if cold.item != nil {
		return cold.item
	}
	s.shelf.unindex(at)
	var item retainable
	for c := stored.Reader(cold.records()); len(c.Data) > 0; {
		switch r := s.read(&c).(type) {
		case *savedTicket:
			item = (*ticket)(r)
			s.index((*ticket)(r))
		case *savedMatch:
			item, r.held = (*match)(r), int(cold.held)
			s.link((*match)(r))
		}
	}
	s.shelf.setWarm(at, item)
	return item
}

// weight is a slot's share of max_retained.
func (sh *shelf) weight(at slot) int {
	if item := sh.slots[at].item; item != nil {
		return item.weight()
	}
	return int(sh.slots[at].tickets)
}

// discard forgets what is in a slot, which belongs to q.
func (s *Shard) discard(q *queue, at slot) {
	sh := &s.shelf
	switch cold := &sh.slots[at]; {
	case cold.item == nil:
		sh.unindex(at)
		s.retained -= int(cold.tickets)
		q.gauges.heldPlayers -= int(cold.held)
		q.gauges.heldMatches -= min(int(cold.held), 1)
	case cold.item.weight() > 0:
		cold.item.forget(s)
	}
	sh.slots[at], sh.free = shelved{}, append(sh.free, at)
}
