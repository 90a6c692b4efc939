package lua

import (
	"math"
	"math/bits"
	"slices"
)

// maxUnindexed is the most entries that are searched one by one.
const maxUnindexed = 8

// Table is a Lua table. The keys 1 to n are in an array if over half of them are used, and all
// others in a list of entries, in the order in which they were added. The array is sized when and
// as Lua 5.1 sizes it, since that decides what # says of a list with holes.
type Table struct {
	object
	array   []Value
	entries []entry         // an entry that is set to nil stays until the next rehash, so that next can go on from it
	index   map[Value]int32 // positions in entries, if there are more than maxUnindexed
	room    int             // how many entries there may be before the next rehash
	meta    *Table
}

type entry struct{ key, value Value }

// NewTable returns an empty table.
func (s *State) NewTable() *Table { return s.NewList(nil) }

// NewList returns a table that owns the items.
func (s *State) NewList(items []Value) *Table {
	s.allocate(tableBytes + valueBytes*len(items))
	return &Table{array: items}
}

// NewRecord returns a table with room for that many named fields.
func (s *State) NewRecord(fields int) *Table {
	t := s.NewTable()
	t.reserve(fields)
	return t
}

func (t *Table) reserve(entries int) {
	t.entries, t.room = make([]entry, 0, entries), ceilPowerOfTwo(entries)
}

// Value returns t as a value.
func (t *Table) Value() Value { return Value{ref: t} }

// Field returns t[name], without metamethods.
func (s *State) Field(t *Table, name string) Value {
	if t.index != nil {
		return s.get(t, String(name))
	}
	for i := range t.entries {
		if key, ok := t.entries[i].key.AsString(); ok && key == name {
			return t.entries[i].value
		}
	}
	return Nil
}

// SetField sets t[name], without metamethods.
func (s *State) SetField(t *Table, name string, value Value) { s.set(t, s.NewString(name), value) }

// arrayIndex returns where a key is in the array, if it is there.
func (t *Table) arrayIndex(key Value) (int, bool) {
	i := int(key.number) // 0 for all but numbers
	return i - 1, uint(i-1) < uint(len(t.array)) && float64(i) == key.number
}

// find returns where a key is in the entries, or -1.
func (s *State) find(t *Table, key Value) int {
	text, _ := key.AsString()
	s.Charge(2 + len(text)/scannedPerStep)
	if t.index == nil {
		return slices.IndexFunc(t.entries, func(e entry) bool { return e.key == key })
	}
	if at, ok := t.index[key]; ok {
		return int(at)
	}
	return -1
}

func (s *State) get(t *Table, key Value) Value {
	if i, ok := t.arrayIndex(key); ok {
		return t.array[i]
	}
	if at := s.find(t, key); at >= 0 {
		return t.entries[at].value
	}
	return Nil
}

func (s *State) set(t *Table, key, value Value) {
	if i, ok := t.arrayIndex(key); ok {
		t.array[i] = value
		return
	}
	switch at := s.find(t, key); {
	case at >= 0:
		t.entries[at].value = value
	case key.IsNil():
		s.Raise("table index is nil")
	case math.IsNaN(key.number):
		s.Raise("table index is NaN")
	case value.IsNil():
	case len(t.entries) >= t.room:
		s.rehash(t, key)
		s.set(t, key, value)
	default:
		s.allocate(entryBytes)
		s.steps += bits.Len(uint(len(t.entries))) // a large index misses the cache
		t.entries = append(t.entries, entry{key, value})
		if t.index != nil {
			t.index[key] = int32(len(t.entries) - 1)
		} else if len(t.entries) > maxUnindexed {
			s.reindex(t)
		}
	}
}

func (s *State) reindex(t *Table) {
	t.index = nil
	if len(t.entries) > maxUnindexed {
		s.amortize(5 * len(t.entries))
		t.index = make(map[Value]int32, len(t.entries))
		for at, e := range t.entries {
			t.index[e.key] = int32(at)
		}
	}
}

// rehash makes room for a new key, in the array or in the entries.
func (s *State) rehash(t *Table, key Value) {
	s.amortize(4 + len(t.entries)/2)
	before := len(t.entries)
	t.entries = slices.DeleteFunc(t.entries, func(e entry) bool { return e.value.IsNil() })
	hadRemovals := len(t.entries) < before
	if hadRemovals {
		s.reindex(t)
	}
	s.resizeArray(t, s.bestArraySize(t, key))

	needed := len(t.entries)
	if _, inArray := t.arrayIndex(key); !inArray {
		needed++
	}
	if hadRemovals { // keys that come and go must not cause a rehash each
		needed = max(needed+needed/4, len(t.array)/8)
	}
	t.room = ceilPowerOfTwo(needed)
}

// bestArraySize returns the largest power of two such that over half of the keys up to it are used.
func (s *State) bestArraySize(t *Table, newKey Value) int {
	const maxBits = 26
	var byBits [maxBits + 1]int // keys, by the power of two that they need
	total := 0
	count := func(key float64) {
		if key >= 1 && key <= 1<<maxBits && key == math.Trunc(key) {
			byBits[bits.Len(uint(key)-1)]++
			total++
		}
	}
	count(newKey.number)
	for i := range t.entries {
		count(t.entries[i].key.number)
	}
	if total == 0 {
		return len(t.array)
	}
	s.amortize(len(t.array) / 2)
	for i := range t.array {
		if !t.array[i].IsNil() {
			count(float64(i + 1))
		}
	}
	size, used := 0, 0
	for b := 0; 1<<b/2 < total && b <= maxBits; b++ {
		used += byBits[b]
		if used > 1<<b/2 {
			size = 1 << b
		}
	}
	return size
}

// resizeArray moves keys between the array and the entries.
func (s *State) resizeArray(t *Table, size int) {
	old := t.array
	if size == len(old) {
		return
	}
	s.amortize(2 + size*valueBytes/allocatedPerStep)
	s.allocated += size * valueBytes
	t.array = make([]Value, size)
	copy(t.array, old)

	before := len(t.entries)
	t.entries = slices.DeleteFunc(t.entries, func(e entry) bool {
		i, inArray := t.arrayIndex(e.key)
		if inArray {
			t.array[i] = e.value
		}
		return inArray
	})
	for i := size; i < len(old); i++ {
		if !old[i].IsNil() {
			t.entries = append(t.entries, entry{Int(i + 1), old[i]})
		}
	}
	if len(t.entries) != before {
		s.reindex(t)
	}
}

func ceilPowerOfTwo(n int) int {
	if n == 0 {
		return 0
	}
	return 1 << bits.Len(uint(n-1))
}

// length returns an n such that t[n] is not nil and t[n+1] is, or 0.
func (s *State) length(t *Table) int {
	used, unused := 0, len(t.array)
	if unused == 0 || !t.array[unused-1].IsNil() {
		if len(t.entries) == 0 {
			return len(t.array)
		}
		used, unused = unused, unused+1
		for unused < 1<<52 && !s.get(t, Int(unused)).IsNil() {
			used, unused = unused, 2*unused
		}
	}
	s.steps += bits.Len(uint(unused-used)) / 2
	for unused-used > 1 {
		if middle := (used + unused) / 2; s.get(t, Int(middle)).IsNil() {
			unused = middle
		} else {
			used = middle
		}
	}
	return used
}

// entryFrom returns the first entry at or after a position, and the position that follows it.
// Positions run through the array and then the entries. At the end the key is nil.
func (s *State) entryFrom(t *Table, position int) (found entry, following int) {
	at := position
	for ; found.value.IsNil() && at < len(t.array)+len(t.entries); at++ {
		if at < len(t.array) {
			found = entry{Int(at + 1), t.array[at]}
		} else {
			found = t.entries[at-len(t.array)]
		}
	}
	s.Charge(2 + (at-position)/3)
	if found.value.IsNil() {
		return entry{}, at
	}
	return found, at
}

// positionAfter returns the position that follows a key. That of nil is the first.
func (s *State) positionAfter(t *Table, key Value) int {
	if key.IsNil() {
		return 0
	}
	if i, ok := t.arrayIndex(key); ok {
		return i + 1
	}
	at := s.find(t, key)
	if at < 0 {
		s.Raise("invalid key to 'next'")
	}
	return len(t.array) + at + 1
}
