package store

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/muster/muster/codec"
)

// unpackFormat2 converts a join of format 2, which had a layout of its own: numbers of fixed width, little-endian.
// The format's records are otherwise today's, without optional fields.
func (s *Shard) unpackFormat2(j *Join) error {
	r := &format2Reader{rest: j.packed}
	idLength, players, notify, items := r.number(1), r.number(1), r.number(1), r.number(2)
	said := codec.Join{Ticket: r.take(int(idLength)), Notify: notify != 0}
	for range players {
		said.Players = append(said.Players, r.player())
	}
	if items > 0 {
		said.Attributes, said.Avoid = readFormat2Map(r, r.texts), r.texts()
	}
	if r.cutOff {
		return errors.New("a stored join is cut off")
	}
	s.pack(j, &said)
	return nil
}

type format2Reader struct {
	rest   string
	cutOff bool
}

func (r *format2Reader) player() codec.Player {
	const withRating, withTier, withData, withLists = 1, 2, 4, 8
	parts := r.number(1)
	p := codec.Player{ID: r.text()}
	if parts&withRating != 0 {
		p.Rating = new(r.float())
	}
	if parts&withTier != 0 {
		p.Tier = new(codec.Whole(int32(r.number(4))))
	}
	if parts&withData != 0 {
		p.Data = r.text()
	}
	if parts&withLists != 0 {
		r.take(2) // their length
		p.Roles, p.LatencyMS = r.texts(), readFormat2Map(r, r.float)
	}
	return p
}

func (r *format2Reader) take(bytes int) (part string) {
	if bytes > len(r.rest) {
		r.rest, r.cutOff = "", true
		return ""
	}
	part, r.rest = r.rest[:bytes], r.rest[bytes:]
	return part
}

func (r *format2Reader) number(bytes int) uint64 {
	var wide [8]byte
	copy(wide[:], r.take(bytes))
	return binary.LittleEndian.Uint64(wide[:])
}

func (r *format2Reader) float() float64 { return math.Float64frombits(r.number(8)) }

func (r *format2Reader) text() string { return r.take(int(r.number(2))) }

func (r *format2Reader) texts() (texts []string) {
	for range r.number(2) {
		texts = append(texts, r.text())
	}
	return texts
}

func readFormat2Map[V any](r *format2Reader, value func() V) map[string]V {
	entries := map[string]V{}
	for range r.number(2) {
		key := r.text()
		entries[key] = value()
	}
	return entries
}
