package state

import (
	"encoding/binary"

	"github.com/muster/muster/codec"
)

// card is all that a join said of its ticket, packed into one string. As Go values it took five
// allocations, and had to be encoded anew for the journal and for the shelf; a card is only copied.
//
// It is stored. In order it holds: its head, the ticket's id, each player and, if its lists have
// any items, the attributes and the avoid list.
type card string

// The bytes of a card's head.
const (
	idLengthAt = iota
	sizeAt
	notifyAt
	itemsAt // counts the items of all its lists, in two bytes
	_
	headBytes
)

// A player's first byte says which parts follow the id.
const (
	withRating byte = 1 << iota
	withTier
	withData
	withLists // roles and latencies, after their length
)

// member steps through a card's players. An iterator function would put each on the heap.
type member struct {
	rest unpacker
	// index is that of the player whom the fields after it describe.
	index, size int
	id, data    string
	rating      float64
	tier        codec.Whole
	parts       byte
	lists       unpacker
}

func (p *member) has(part byte) bool { return p.parts&part != 0 }

// newCard packs a valid join, by way of a buffer that it reuses.
func newCard(buffer *[]byte, join *codec.Join) card {
	items := len(join.Avoid)
	for i := range join.Players {
		items += len(join.Players[i].Roles) + len(join.Players[i].LatencyMS)
	}
	for _, values := range join.Attributes {
		items += 1 + len(values)
	}
	b := (*buffer)[:0]
	b = append(b, byte(len(join.Ticket)), byte(len(join.Players)), partIf(join.Notify, 1))
	b = append(packCount(b, items), join.Ticket...)
	for i := range join.Players {
		b = packPlayer(b, &join.Players[i])
	}
	if items > 0 {
		b = packTexts(packMap(b, join.Attributes, packTexts), join.Avoid)
	}
	*buffer = b
	return card(b)
}

func partIf(present bool, part byte) byte {
	if present {
		return part
	}
	return 0
}

func packPlayer(b []byte, p *codec.Player) []byte {
	parts := partIf(p.Rating != nil, withRating) | partIf(p.Tier != nil, withTier) | partIf(p.Data != "", withData) |
		partIf(len(p.Roles)+len(p.LatencyMS) > 0, withLists)
	b = packText(append(b, parts), p.ID)
	if parts&withRating != 0 {
		b = packFloat(b, *p.Rating)
	}
	if parts&withTier != 0 {
		b = binary.LittleEndian.AppendUint32(b, uint32(*p.Tier))
	}
	if parts&withData != 0 {
		b = packText(b, p.Data)
	}
	if start := len(b); parts&withLists != 0 {
		b = packMap(packTexts(packCount(b, 0), p.Roles), p.LatencyMS, packFloat)
		binary.LittleEndian.PutUint16(b[start:], uint16(len(b)-start-countBytes))
	}
	return b
}

// next moves to the next player, or the first, and reports whether there is one.
func (p *member) next() bool {
	if p.index++; p.index >= p.size {
		return false
	}
	u := p.rest
	p.parts, p.rating, p.tier, p.data = u.take(1)[0], 0, 0, ""
	p.id = u.text()
	if p.has(withRating) {
		p.rating = u.float()
	}
	if p.has(withTier) {
		p.tier = codec.Whole(int32(binary.LittleEndian.Uint32([]byte(u.take(tierBytes)))))
	}
	if p.has(withData) {
		p.data = u.text()
	}
	if p.has(withLists) {
		p.lists = unpacker(u.text())
	}
	p.rest = u
	return true
}

func (c card) id() string { return string(c[headBytes : headBytes+int(c[idLengthAt])]) }

// size counts the players. A ticket that was barred by a backend has none.
func (c card) size() int { return int(c[sizeAt]) }

func (c card) notifies() bool { return c[notifyAt] != 0 }

func (c card) items() int { return new(unpacker(c[itemsAt:])).count() }

// members starts before the first player.
func (c card) members() member {
	return member{rest: unpacker(c[headBytes+int(c[idLengthAt]):]), index: -1, size: c.size()}
}

func (c card) indexOf(player string) int {
	for p := c.members(); p.next(); {
		if p.id == player {
			return p.index
		}
	}
	return -1
}

func (c card) has(player string) bool { return c.indexOf(player) >= 0 }

func (c card) playerIDs() codec.PlayerIDs {
	ids := make(codec.PlayerIDs, c.size())
	for p := c.members(); p.next(); {
		ids[p.index] = p.id
	}
	return ids
}

func (c card) wishes() wishes {
	if c.items() == 0 {
		return wishes{}
	}
	p := c.members()
	for p.next() {
		continue
	}
	texts := func() []string { return p.rest.appendTexts(nil) }
	attributes := unpackMap(&p.rest, texts)
	return wishes{attributes, texts()}
}

// bulk is about the memory that a live ticket takes beyond what a plain one does.
func (c card) bulk() int {
	const plainBytes, playerBytes, itemBytes = 128, 200, 48
	return max(len(c)-plainBytes, 0) + max(c.size()-1, 0)*playerBytes + c.items()*itemBytes
}

// stripped drops what only a match would need.
func (c card) stripped() card {
	if c.bulk() == 0 {
		return c
	}
	join := codec.Join{Ticket: c.id(), Players: make([]codec.Player, c.size()), Notify: c.notifies()}
	for p := c.members(); p.next(); {
		join.Players[p.index].ID = p.id
	}
	return newCard(new([]byte), &join)
}
