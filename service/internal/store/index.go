package store

import (
	"hash/maphash"

	"github.com/muster/muster/codec"
)

// index finds a ticket by its id, by the id of a player whose latest it is, or by its match's id.
type index struct {
	table   hashTable
	tickets numbered[Tag, location]
	seed    maphash.Seed
	// These wait for [Shard.ReadAhead].
	expectedHashes []uint32
	expectedTags   []Tag
}

// Tag is a ticket's number for as long as the ticket is known, so archiving it changes nothing in the table.
type Tag uint32

// location has a ticket, or the archive's slot that holds it.
type location struct {
	ticket     *Ticket
	archivedIn slot
}

// idKind keeps a ticket, a player and a match with one id apart.
type idKind uint32

const (
	ticketID idKind = iota * 0x51ed270b
	playerID
	matchID
)

func newIndex() index { return index{table: newHashTable(), seed: maphash.MakeSeed()} }

func (x *index) hash(kind idKind, id string) uint32 {
	return uint32(maphash.String(x.seed, id)) ^ uint32(kind)
}

func (x *index) cell(kind idKind, id string, t *Ticket) cell { return cell{x.hash(kind, id), t.Tag} }

// eachPlayerCell passes on the cells of the players whose latest ticket this is.
func (x *index) eachPlayerCell(t *Ticket, use func(cell)) {
	for i := range t.Players {
		if t.Hold(i) != HoldSuperseded {
			use(x.cell(playerID, t.Players[i].ID, t))
		}
	}
}

// matchCell leads to a match through its first ticket.
func (x *index) matchCell(m *Match) (first cell) {
	for t := range m.Tickets() {
		return x.cell(matchID, m.ID, t)
	}
	return first
}

func (x *index) add(t *Ticket) {
	t.Tag = x.tickets.add(location{ticket: t})
	x.table.insert(x.cell(ticketID, t.ID, t))
	x.eachPlayerCell(t, x.table.insert)
}

// find loads each ticket that an id's hash leads to, until one is the right one.
func (s *Shard) find(kind idKind, id string, isRight func(*Ticket) bool) *Ticket {
	for tag := range s.index.table.find(s.index.hash(kind, id)) {
		if at := s.index.tickets.at(tag).archivedIn; at != 0 {
			s.load(at)
		}
		if t := s.Tagged(tag); isRight(t) {
			return t
		}
	}
	return nil
}

// Tagged returns the live ticket that has a tag.
func (s *Shard) Tagged(tag Tag) *Ticket { return s.index.tickets.at(tag).ticket }

// Ticket returns a live or retained ticket, or nil.
func (s *Shard) Ticket(id string) *Ticket {
	return s.find(ticketID, id, func(t *Ticket) bool { return t.ID == id })
}

// Latest returns a player's latest ticket, live or not, or nil.
func (s *Shard) Latest(player string) *Ticket {
	return s.find(playerID, player, func(t *Ticket) bool { return t.Has(player) && t.Hold(t.IndexOf(player)) != HoldSuperseded })
}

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
	if t := s.find(matchID, id, func(t *Ticket) bool { return t.Match != nil && t.Match.ID == id }); t != nil {
		return t.Match
	}
	return nil
}
