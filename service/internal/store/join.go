package store

import (
	"slices"
	"strings"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Join is what a join said of its ticket. It is encoded once, and records only copy those bytes. Its texts are parts
// of them, so it shares no memory with the request.
type Join struct {
	ID string
	// Players is empty for a ticket that was barred by a backend.
	Players []Player
	Notify  bool

	// terms is the rest of the join, still encoded: only a matcher needs it, so a look-up in the archive does not pay for it.
	// items counts the values in it.
	items         int32
	terms, packed string
}

// Player is what a match shows of a player.
type Player struct {
	ID, Data           string
	rating             float64
	tier               codec.Whole
	hasRating, hasTier bool
}

// Rating is nil if the join gave none.
func (p *Player) Rating() *float64 { return pointerIf(p.hasRating, &p.rating) }

// Tier is nil if the join gave none.
func (p *Player) Tier() *codec.Whole { return pointerIf(p.hasTier, &p.tier) }

func pointerIf[T any](present bool, value *T) *T {
	if present {
		return value
	}
	return nil
}

// pack fills a Join from a valid request.
func (s *Shard) pack(j *Join, said *codec.Join) {
	*j = Join{ID: said.Ticket, Players: j.Players[:0], Notify: said.Notify, items: countItems(said)}
	for i := range said.Players {
		from := &said.Players[i]
		p := Player{ID: from.ID, Data: from.Data}
		if from.Rating != nil {
			p.rating, p.hasRating = *from.Rating, true
		}
		if from.Tier != nil {
			p.tier, p.hasTier = *from.Tier, true
		}
		j.Players = append(j.Players, p)
	}
	c := &s.packer
	if j.items > 0 {
		c.Data = c.Data[:0]
		codeTerms(c, said)
		j.terms = string(c.Data)
	}
	c.Data = c.Data[:0]
	j.code(c)
	j.packed = string(c.Data)
	j.shareTexts()
}

// shareTexts replaces each text with its copy in packed, in a third of the time that unpacking would take.
func (j *Join) shareTexts() {
	rest := j.packed
	share := func(text *string) {
		start := strings.Index(rest, *text)
		end := start + len(*text)
		*text, rest = rest[start:end], rest[end:]
	}
	share(&j.ID)
	for i := range j.Players {
		share(&j.Players[i].ID)
		share(&j.Players[i].Data)
	}
	share(&j.terms)
}

func (s *Shard) unpack(j *Join) error {
	s.unpacker = coder.StringReader(j.packed)
	j.code(&s.unpacker)
	return s.unpacker.Err()
}

// Whole returns all that the join said of its ticket. It puts the players in room, which may be nil, if they fit.
func (j *Join) Whole(room []codec.Player) codec.Join {
	said, _ := j.decode(room) // a damaged one has been refused by Apply
	return said
}

func (j *Join) decode(room []codec.Player) (codec.Join, error) {
	said := codec.Join{Ticket: j.ID, Players: room[:0], Notify: j.Notify}
	for i := range j.Players {
		p := &j.Players[i]
		said.Players = append(said.Players, codec.Player{ID: p.ID, Rating: p.Rating(), Tier: p.Tier(), Data: p.Data})
	}
	if j.terms == "" {
		return said, nil
	}
	c := coder.StringReader(j.terms)
	codeTerms(&c, &said)
	return said, c.Err()
}

func (s *Shard) codePacked(c *coder.Coder, j *Join) {
	coder.Text(c, &j.packed)
	var err error
	switch {
	case c.Oldest():
		err = s.unpackFormat2(j)
	case c.Reading():
		err = s.unpack(j)
	}
	if err != nil {
		c.Fail(err)
	}
}

func (j *Join) code(c *coder.Coder) {
	coder.Text(c, &j.ID)
	coder.List(c, &j.Players, codePlayer)
	f := c.Fields()
	f.Flag(1, &j.Notify)
	if f.Has(2, j.items > 0) {
		coder.Number(c, &j.items)
		coder.Text(c, &j.terms)
	}
	f.End()
}

func codePlayer(c *coder.Coder, p *Player) {
	coder.Text(c, &p.ID)
	f := c.Fields()
	if f.Flag(1, &p.hasRating) {
		coder.Float(c, &p.rating)
	}
	if f.Flag(2, &p.hasTier) {
		coder.Number(c, &p.tier)
	}
	if f.Has(3, p.Data != "") {
		coder.Text(c, &p.Data)
	}
	f.End()
}

// codeTerms codes all of a join that a [Join] does not show. A reader's must have its players already.
func codeTerms(c *coder.Coder, j *codec.Join) {
	for i := range j.Players {
		p := &j.Players[i]
		coder.Texts(c, &p.Roles)
		coder.Map(c, &p.LatencyMS, coder.Float)
		codeAttributes(c, &p.Attributes)
		c.NoFields()
	}
	codeAttributes(c, &j.Attributes)
	coder.Texts(c, &j.Avoid)
	coder.List(c, &j.Require, codeRequirement)
	coder.Optional(c, &j.Fill, coder.Bool)
	coder.Number(c, &j.HeadStartMS)
	c.NoFields()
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
	return slices.IndexFunc(j.Players, func(p Player) bool { return p.ID == player })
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
	const plainBytes, playerBytes, itemBytes = 128, 250, 48
	return max(len(j.packed)-plainBytes, 0) + max(len(j.Players)-1, 0)*playerBytes + int(j.items)*itemBytes
}

// strip drops what only a match would need.
func (s *Shard) strip(j *Join) {
	if j.extraBytes() == 0 {
		return
	}
	bare := codec.Join{Ticket: j.ID, Notify: j.Notify}
	for _, p := range j.Players {
		bare.Players = append(bare.Players, codec.Player{ID: p.ID})
	}
	j.Players = nil // views and copies still point to the old ones
	s.pack(j, &bare)
}
