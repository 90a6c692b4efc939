package state

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// This file writes and reads the parts of a [card].

// A count is a varint. A negative one, which only a tier can be, takes ten bytes.
func packCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

func packFloat(b []byte, f float64) []byte {
	return binary.LittleEndian.AppendUint64(b, math.Float64bits(f))
}

func packText(b []byte, text string) []byte { return append(packCount(b, len(text)), text...) }

func packTexts(b []byte, texts []string) []byte {
	b = packCount(b, len(texts))
	for _, text := range texts {
		b = packText(b, text)
	}
	return b
}

func packMap[V any](b []byte, entries map[string]V, packValue func([]byte, V) []byte) []byte {
	if b = packCount(b, len(entries)); len(entries) == 0 {
		return b
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		b = packValue(packText(b, key), entries[key])
	}
	return b
}

// unpacker is what is left to read of a card. The texts that it returns are parts of the card, not copies.
type unpacker string

func (u *unpacker) take(bytes int) string {
	part := (*u)[:bytes]
	*u = (*u)[bytes:]
	return string(part)
}

func (u *unpacker) count() int {
	if first := (*u)[0]; first < oneByte {
		*u = (*u)[1:]
		return int(first)
	}
	return u.longCount()
}

// oneByte is where varints start to take two.
const oneByte = 0x80

func (u *unpacker) longCount() int {
	n, bytes := binary.Uvarint([]byte((*u)[:min(len(*u), binary.MaxVarintLen64)]))
	*u = (*u)[bytes:]
	return int(n)
}

func (u *unpacker) float() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64([]byte(u.take(8))))
}

func (u *unpacker) text() string { return u.take(u.count()) }

func (u *unpacker) appendTexts(texts []string) []string {
	count := u.count()
	texts = slices.Grow(texts, count)
	for range count {
		texts = append(texts, u.text())
	}
	return texts
}

func (u *unpacker) attributes() map[string][]string {
	count := u.count()
	if count == 0 {
		return nil
	}
	attributes := make(map[string][]string, count)
	for range count {
		name := u.text()
		attributes[name] = u.appendTexts(nil)
	}
	return attributes
}

func (u *unpacker) latencies() map[string]float64 {
	count := u.count()
	latencies := make(map[string]float64, count)
	for range count {
		region := u.text()
		latencies[region] = u.float()
	}
	return latencies
}
