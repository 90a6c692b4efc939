package matcher

import "hash/maphash"

const (
	smallestIndex = 16
	// An index doubles when more than three slots in four are taken.
	fullNumerator, fullDenominator = 3, 4
)

// index finds waiting tickets by an id that they hold. Two built-in maps took
// half of the time from join to match and a third of a ticket's memory; this
// table stores no keys, and probes once to both check and claim an id.
type index struct {
	// holds reports whether a ticket holds an id.
	holds func(e *entry, id string) bool
	seed  maphash.Seed
	// hashes and entries are the slots, probed in a line. A hash of 0 marks a free one.
	hashes  []uint32
	entries []*entry
	len     int
	fetcher
}

func newIndex(holds func(*entry, string) bool) index {
	return index{holds: holds, seed: maphash.MakeSeed(), hashes: make([]uint32, smallestIndex), entries: make([]*entry, smallestIndex)}
}

func (x *index) hash(id string) uint32 { return max(1, uint32(maphash.String(x.seed, id))) }

func (x *index) mask() uint32 { return uint32(len(x.hashes) - 1) }

// warm starts fetching a hash's slot, so that in a large queue several cache misses overlap.
func (x *index) warm(hash uint32) {
	i := hash & x.mask()
	x.fetched = int(x.hashes[i]) + oneIf(x.entries[i] == nil)
}

// probe returns the id's slot, or the free one that it would take.
func (x *index) probe(id string, hash uint32) uint32 {
	mask := x.mask()
	for i := hash & mask; ; i = (i + 1) & mask {
		if h := x.hashes[i]; h == 0 || h == hash && x.holds(x.entries[i], id) {
			return i
		}
	}
}

// get returns the ticket that holds an id, or nil.
func (x *index) get(id string) *entry { return x.entries[x.probe(id, x.hash(id))] }

// claim files e under an id. If another ticket is filed there, it returns that one instead.
func (x *index) claim(id string, hash uint32, e *entry) (other *entry) {
	i := x.probe(id, hash)
	if x.hashes[i] != 0 {
		return x.entries[i]
	}
	x.hashes[i], x.entries[i] = hash, e
	if x.len++; x.len*fullDenominator > len(x.hashes)*fullNumerator {
		x.grow()
	}
	return nil
}

func (x *index) clear() {
	clear(x.hashes)
	clear(x.entries)
	x.len = 0
}

func (x *index) grow() {
	hashes, entries := x.hashes, x.entries
	x.hashes, x.entries = make([]uint32, 2*len(hashes)), make([]*entry, 2*len(hashes))
	mask := x.mask()
	for old, hash := range hashes {
		if hash == 0 {
			continue
		}
		i := hash & mask
		for x.hashes[i] != 0 {
			i = (i + 1) & mask
		}
		x.hashes[i], x.entries[i] = hash, entries[old]
	}
}

// release undoes a claim, and moves later slots back so that no probe ends too early.
func (x *index) release(id string, e *entry) {
	hash, mask := x.hash(id), x.mask()
	hole := hash & mask
	for x.hashes[hole] != hash || x.entries[hole] != e {
		hole = (hole + 1) & mask
	}
	for i := (hole + 1) & mask; x.hashes[i] != 0; i = (i + 1) & mask {
		if strayed := (i - x.hashes[i]) & mask; strayed >= (i-hole)&mask {
			x.hashes[hole], x.entries[hole], hole = x.hashes[i], x.entries[i], i
		}
	}
	x.hashes[hole], x.entries[hole] = 0, nil
	x.len--
}
