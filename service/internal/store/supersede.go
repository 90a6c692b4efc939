package store

import (
	"encoding/binary"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Most players who join have played before, and so have a seat in an archived match. This file reads and rewrites
// only their own ticket there. With the whole match loaded, such a join took four times the CPU in rooms of 100.

// LiveTicketOf returns a player's queued or proposed ticket, or nil. It loads nothing.
func (s *Shard) LiveTicketOf(player string) *Ticket {
	for tag := range s.index.table.find(s.index.hash(playerID, player)) {
		if t := s.Tagged(tag); t != nil && t.Live() && t.Has(player) {
			return t
		}
	}
	return nil
}

// supersede ends the hold of a player's latest ticket, if they have one.
func (s *Shard) supersede(player string) {
	hash := s.index.hash(playerID, player)
	for tag := range s.index.table.find(hash) {
		at := s.index.tickets.at(tag).archivedIn
		if at != 0 && s.archive.slots.at(at).matchIn != nil && s.supersedeArchived(s.archive.slots.at(at), cell{hash, tag}, player) {
			return
		}
	}
	if older := s.Latest(player); older != nil {
		s.index.table.remove(cell{hash, older.Tag})
		s.setHold(older, older.IndexOf(player), HoldSuperseded)
	}
}

// supersedeArchived reports whether a cell of an archived match is the player's, and not another id's with the same hash.
func (s *Shard) supersedeArchived(e *entry, found cell, player string) bool {
	number := e.indexOf(0, func(c cell) bool { return c.tag == found.tag })
	start := len(e.data) - len(e.record()) + int(binary.LittleEndian.Uint32(e.starts()[number*startBytes:]))
	t, in := &s.archive.seated, coder.Reader(coder.Version, e.data[start:])
	*t = Ticket{State: codec.Matched}
	s.codeSeated(&in, t, e.matchIn, 0) // its times are only written back, so any base serves
	seat := t.IndexOf(player)
	if seat < 0 || t.Hold(seat) == HoldSuperseded {
		return false
	}
	if t.Hold(seat) == HoldKept {
		e.held--
		e.matchIn.Gauges.HeldPlayers--
		e.matchIn.Gauges.HeldMatches -= 1 - min(int(e.held), 1)
	}
	t.Ending = t.endingWith(seat, HoldSuperseded)
	out := &s.archive.scratch
	out.Data = out.Data[:0]
	s.codeSeated(out, t, e.matchIn, 0)

	// The bytes are replaced and not changed, as a snapshot may have yet to write them.
	old, end := e.data, len(e.data)-len(in.Data)
	cellAt := e.indexOf(int(e.tickets), func(c cell) bool { return c == found }) * cellBytes
	e.data, e.cells = slices.Concat(old[:cellAt], old[cellAt+cellBytes:start], out.Data, old[end:]), e.cells-1
	grown := uint32(len(out.Data) - (end - start))
	for later := range slices.Chunk(e.starts()[(number+1)*startBytes:], startBytes) {
		binary.LittleEndian.PutUint32(later, binary.LittleEndian.Uint32(later)+grown)
	}
	s.usage.ArchiveBytes += len(e.data) - len(old)
	s.index.table.remove(found)
	return true
}

// indexOf finds a cell that the entry has, from an index on.
func (e *entry) indexOf(from int, isWanted func(cell) bool) int {
	for !isWanted(e.cell(uint16(from))) {
		from++
	}
	return from
}
