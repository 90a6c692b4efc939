package store

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Join is what a join said of its ticket. It is encoded once, and records only copy those bytes. Its texts are parts
// of them, so it shares no memory with the request.
type Join struct {
	ID string
	// Players have only their ID, Rating, Tier and Data. [Join.Whole] gives the rest.
	// A ticket that was barred by a backend has none.
	Players []codec.Player
	Notify  bool

	// items counts all that only Whole decodes.
	items  int32
	packed string
}

// Pack keeps a valid join.
func (s *Shard) Pack(said *codec.Join) Join {
	s.packer.Data = s.packer.Data[:0]
	codeJoin(&s.packer, said, new(countItems(said)), true)
	j, _ := s.unpack(string(s.packer.Data)) // it has just been written
	return j
}

func (s *Shard) unpack(packed string) (Join, error) {
	var said codec.Join
	var items int32
	s.unpacker = coder.StringReader(packed)
	codeJoin(&s.unpacker, &said, &items, false)
	return Join{said.Ticket, said.Players, said.Notify, items, packed}, s.unpacker.Err()
}

// Whole returns all that the join said of its ticket. It decodes the lists anew, so that look-ups in the archive need not.
func (j *Join) Whole() codec.Join {
	said, _ := j.decode() // a damaged one has been refused by Apply
	return said
}

func (j *Join) decode() (codec.Join, error) {
	if j.items == 0 {
		return codec.Join{Ticket: j.ID, Players: j.Players, Notify: j.Notify}, nil
	}
	var said codec.Join
	c := coder.StringReader(j.packed)
	codeJoin(&c, &said, new(int32), true)
	return said, c.Err()
}

func (s *Shard) codePacked(c *coder.Coder, j *Join) {
	coder.Text(c, &j.packed)
	var err error
	switch {
	case c.Oldest():
		*j, err = s.packFormat2(j.packed)
	case c.Reading():
		*j, err = s.unpack(j.packed)
	}
	if err != nil {
		c.Fail(err)
	}
}

// codeJoin skips the lists and terms unless whole is set.
func codeJoin(c *coder.Coder, j *codec.Join, items *int32, whole bool) {
	coder.Text(c, &j.Ticket)
	coder.Number(c, items)
	coder.List(c, &j.Players, func(c *coder.Coder, p *codec.Player) { codePlayer(c, p, whole) })
	f := c.Fields()
	f.Flag(1, &j.Notify)
	if whole && f.Has(2, len(j.Attributes) > 0) {
		codeAttributes(c, &j.Attributes)
	}
	if whole && f.Has(3, len(j.Avoid) > 0) {
		coder.Texts(c, &j.Avoid)
	}
	if whole && f.Has(4, len(j.Require) > 0) {
		coder.List(c, &j.Require, codeRequirement)
	}
	if whole && f.Has(5, j.Fill != nil) {
		coder.Bool(c, coder.Target(c, &j.Fill))
	}
	if whole && f.Has(6, j.HeadStartMS != 0) {
		coder.Number(c, &j.HeadStartMS)
	}
	f.End()
}

func codeRequirement(c *coder.Coder, r *codec.Requirement) {
	coder.Text(c, &r.Attribute)
	coder.Texts(c, &r.In)
	coder.Texts(c, &r.NotIn)
	coder.Optional(c, &r.Min, coder.Float)
	coder.Optional(c, &r.Max, coder.Float)
	coder.Text(c, &r.Of)
	coder.Number(c, &r.UntilMS)
	c.NoFields()
}

func codePlayer(c *coder.Coder, p *codec.Player, whole bool) {
	coder.Text(c, &p.ID)
	f := c.Fields()
	if f.Has(1, p.Rating != nil) {
		coder.Float(c, coder.Target(c, &p.Rating))
	}
	if f.Has(2, p.Tier != nil) {
		coder.Number(c, coder.Target(c, &p.Tier))
	}
	if f.Has(3, p.Data != "") {
		coder.Text(c, &p.Data)
	}
	if whole && f.Has(4, len(p.Roles) > 0) {
		coder.Texts(c, &p.Roles)
	}
	if whole && f.Has(5, len(p.LatencyMS) > 0) {
		coder.Map(c, &p.LatencyMS, coder.Float)
	}
	if whole && f.Has(6, len(p.Attributes) > 0) {
		codeAttributes(c, &p.Attributes)
	}
	f.End()
}

func codeAttributes(c *coder.Coder, a *codec.Attributes) { coder.Map(c, a, coder.Texts[[]string]) }

func countItems(j *codec.Join) int32 {
	items := len(j.Avoid) + countValues(j.Attributes)
	for i := range j.Players {
		p := &j.Players[i]
		items += len(p.Roles) + len(p.LatencyMS) + countValues(p.Attributes)
	}
	for i := range j.Require {
		items += 1 + len(j.Require[i].In) + len(j.Require[i].NotIn)
	}
	if j.Fill != nil || j.HeadStartMS != 0 {
		items++
	}
	return int32(items)
}

func countValues(attributes codec.Attributes) (items int) {
	for _, values := range attributes {
		items += 1 + len(values)
	}
	return items
}

// IndexOf returns a player's index in Players, or -1.
func (j *Join) IndexOf(player string) int {
	return slices.IndexFunc(j.Players, func(p codec.Player) bool { return p.ID == player })
}

// Has reports whether a player is on the ticket.
func (j *Join) Has(player string) bool { return j.IndexOf(player) >= 0 }

// PlayerIDs returns a new list.
func (j *Join) PlayerIDs() codec.PlayerIDs {
	ids := make(codec.PlayerIDs, len(j.Players))
	for i := range ids {
		ids[i] = j.Players[i].ID
	}
	return ids
}

// extraBytes is about the memory that a live ticket takes beyond what a plain one does.
func (j *Join) extraBytes() int {
	const plainBytes, playerBytes, itemBytes = 128, 300, 48
	return max(len(j.packed)-plainBytes, 0) + max(len(j.Players)-1, 0)*playerBytes + int(j.items)*itemBytes
}

// strip drops what only a match would need.
func (s *Shard) strip(j Join) Join {
	if j.extraBytes() == 0 {
		return j
	}
	bare := codec.Join{Ticket: j.ID, Notify: j.Notify}
	for _, p := range j.Players {
		bare.Players = append(bare.Players, codec.Player{ID: p.ID})
	}
	return s.Pack(&bare)
}
