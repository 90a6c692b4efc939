package store

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/muster/muster/codec"
)

// index finds a ticket by its id, by the id of a player whose latest it is, or by its match's id.
// Its map holds hashes and numbers but no pointers, so the garbage collector never walks it.
type index struct {
	tags    map[key]Tag
	tickets slab[Tag, location]
	seeds   [2]maphash.Seed
}

// Tag is a ticket's number for as long as the ticket is known, archived or not.
type Tag uint32

// location has a ticket, or the archive's slot that holds it.
type location struct {
	ticket     *Ticket
	archivedIn slot
}

// key is a kind of id and 88 bits of the id's hash. With ten million ids known and a million
// new ones a second, two would be the same once in a million years.
type key [keyBytes]byte

const keyBytes = 12

const (
	ticketID byte = iota
	playerID
	matchID
)

func newIndex() index {
	return index{tags: map[key]Tag{}, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

func (x *index) key(kind byte, id string) (k key) {
	binary.LittleEndian.PutUint64(k[:], maphash.String(x.seeds[0], id))
	binary.LittleEndian.PutUint32(k[8:], uint32(maphash.String(x.seeds[1], id))<<8|uint32(kind))
	return k
}

// eachKey passes on the keys that lead to a ticket, its own id's first.
func (x *index) eachKey(t *Ticket, use func(key)) {
	use(x.key(ticketID, t.ID))
	for i := range t.Players {
		if t.Hold(i) != HoldSuperseded {
			use(x.key(playerID, t.Players[i].ID))
		}
	}
}

func (x *index) add(t *Ticket) {
	t.Tag = x.tickets.add(location{ticket: t})
	x.eachKey(t, func(k key) { x.tags[k] = t.Tag })
}

// addMatch lets a match be found through its first ticket.
func (x *index) addMatch(m *Match) {
	for t := range m.Tickets() {
		x.tags[x.key(matchID, m.ID)] = t.Tag
		break
	}
}

func (x *index) removeMatch(m *Match) { delete(x.tags, x.key(matchID, m.ID)) }

// remove drops a key, and with a ticket's own key its tag.
func (x *index) remove(k key) {
	if k[8] == ticketID {
		x.tickets.remove(x.tags[k])
	}
	delete(x.tags, k)
}

func (s *Shard) find(kind byte, id string) *Ticket {
	tag, known := s.index.tags[s.index.key(kind, id)]
	if !known {
		return nil
	}
	if at := s.index.tickets.at(tag).archivedIn; at != 0 {
		s.load(at)
	}
	return s.Tagged(tag)
}

// Tagged returns the live ticket that has a tag.
func (s *Shard) Tagged(tag Tag) *Ticket { return s.index.tickets.at(tag).ticket }

// Ticket returns a live or retained ticket, or nil.
func (s *Shard) Ticket(id string) *Ticket { return s.find(ticketID, id) }

// Latest returns a player's latest ticket, live or not, or nil.
func (s *Shard) Latest(player string) *Ticket { return s.find(playerID, player) }

// HeldBy is [Shard.Latest], unless a remove has released the player from that ticket.
func (s *Shard) HeldBy(player string) *Ticket {
	t := s.Latest(player)
	if t != nil && t.State == codec.Matched && t.Hold(t.IndexOf(player)) == HoldReleased {
		return nil
	}
	return t
}

// Match returns a proposed or formed match, or nil.
func (s *Shard) Match(id string) *Match {
	if t := s.find(matchID, id); t != nil {
		return t.Match
	}
	return nil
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
