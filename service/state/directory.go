package state

import (
	"hash/maphash"
	"iter"
)

// directory finds a ticket by its id, by the id of a player whose latest it is, or by its match's id.
// Each ticket has one handle for as long as it is known, so freezing it touches no id.
type directory struct {
	table   hashTable
	seed    maphash.Seed
	holders slab[handle, holder]
	// expected holds the hashes that fetch has yet to fetch.
	expected []uint32
	// fetched gives reads that only fill the cache a use, so that they are not compiled away.
	fetched uint32
}

type handle uint32

// holder has a ticket, or the shelf slot that it is frozen in.
type holder struct {
	ticket   *ticket
	frozenIn slot
}

// slab gives each value a small number, never zero, and uses the numbers of removed ones again.
type slab[N ~uint32, V any] struct {
	values []V
	free   []N
}

func (s *slab[N, V]) at(n N) *V { return &s.values[n-1] }

func (s *slab[N, V]) len() int { return len(s.values) - len(s.free) }

// next is the number that add will give out next.
func (s *slab[N, V]) next() N {
	if last := len(s.free) - 1; last >= 0 {
		return s.free[last]
	}
	return N(len(s.values) + 1)
}

// soonest lists the numbers that add will use again first.
func (s *slab[N, V]) soonest(count int) []N { return s.free[max(0, len(s.free)-count):] }

func (s *slab[N, V]) add(value V) N {
	n := s.next()
	if len(s.free) == 0 {
		s.values = append(s.values, value)
	} else {
		*s.at(n), s.free = value, s.free[:len(s.free)-1]
	}
	return n
}

func (s *slab[N, V]) remove(n N) {
	var none V
	*s.at(n), s.free = none, append(s.free, n)
}

// idSpace keeps a ticket, a player and a match with one id apart.
type idSpace uint32

const (
	ticketIDs idSpace = iota * 0x51ed270b
	playerIDs
	matchIDs
)

func (d *directory) hash(space idSpace, id string) uint32 {
	return uint32(maphash.String(d.seed, id)) ^ uint32(space)
}

func (d *directory) cell(space idSpace, id string, t *ticket) cell {
	return cell{d.hash(space, id), t.handle}
}

func (d *directory) expect(space idSpace, id string) {
	d.expected = append(d.expected, d.hash(space, id))
}

// fetch brings the expected ids' cells into the cache. In a tight loop the processor waits for many such reads at once.
func (d *directory) fetch() {
	const usualRun = 6 // a run of cells may reach into the next cache line
	cells, mask, sum := d.table.cells, d.table.mask(), uint32(0)
	for _, hash := range d.expected {
		sum += cells[hash&mask].hash + cells[(hash+usualRun)&mask].hash
	}
	d.expected, d.fetched = d.expected[:0], sum
}

// playerCells are those of the players whose latest ticket this is.
func (d *directory) playerCells(t *ticket) iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for p := t.members(); p.next(); {
			if t.hold(p.index) != holdSuperseded && !yield(d.cell(playerIDs, p.id, t)) {
				return
			}
		}
	}
}

// matchCell leads to a match through its first ticket.
func (d *directory) matchCell(m *match) cell {
	for t := range m.tickets() {
		return d.cell(matchIDs, m.id, t)
	}
	panic("state: match " + m.id + " has no ticket")
}

func (s *Shard) index(t *ticket) {
	d := &s.directory
	t.epoch, t.handle = s.epoch, d.holders.add(holder{ticket: t})
	s.lastPlace = max(s.lastPlace, t.place)
	d.table.insert(d.cell(ticketIDs, t.id(), t))
	for c := range d.playerCells(t) {
		d.table.insert(c)
	}
}

// candidates thaws and lists the tickets that an id may stand for.
func (s *Shard) candidates(space idSpace, id string) iter.Seq[*ticket] {
	return func(yield func(*ticket) bool) {
		d := &s.directory
		for h := range d.table.find(d.hash(space, id)) {
			if at := d.holders.at(h).frozenIn; at != 0 {
				s.thaw(at)
			}
			if !yield(d.holders.at(h).ticket) {
				return
			}
		}
	}
}

func (s *Shard) ticket(id string) *ticket {
	for t := range s.candidates(ticketIDs, id) {
		if t.id() == id {
			return t
		}
	}
	return nil
}

// latestOf returns a player's latest ticket, live or not.
func (s *Shard) latestOf(player string) *ticket {
	for t := range s.candidates(playerIDs, player) {
		if i := t.indexOf(player); i >= 0 && t.hold(i) != holdSuperseded {
			return t
		}
	}
	return nil
}

// match returns a proposed or formed match.
func (s *Shard) match(id string) *match {
	for t := range s.candidates(matchIDs, id) {
		if t.match != nil && t.match.id == id {
			return t.match
		}
	}
	return nil
}
