package state

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// This file writes and reads the parts of a [card]. A request's limits keep every count and length within two bytes.

const countBytes, tierBytes, floatBytes = 2, 4, 8

func packCount(b []byte, n int) []byte { return binary.LittleEndian.AppendUint16(b, uint16(n)) }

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

func (u *unpacker) count() int { return int(binary.LittleEndian.Uint16([]byte(u.take(countBytes)))) }

func (u *unpacker) float() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64([]byte(u.take(floatBytes))))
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

// unpackMap returns nil for an empty map. unpackValue reads from u too.
func unpackMap[V any](u *unpacker, unpackValue func() V) map[string]V {
	count := u.count()
	if count == 0 {
		return nil
	}
	entries := make(map[string]V, count)
	for range count {
		key := u.text()
		entries[key] = unpackValue()
	}
	return entries
}
