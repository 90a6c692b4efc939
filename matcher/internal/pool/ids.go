package pool

import (
	"hash/maphash"

	"github.com/muster/muster/matcher/internal/model"
)

const (
	smallestTable = 16
	// A table doubles when more than three slots in four are taken.
	fullNumerator, fullDenominator = 3, 4
)

// idTable finds waiting tickets by an id that they hold. Two built-in maps took
// half of the time from join to match and a third of a ticket's memory; this
// table stores no keys, and probes once to both check and claim an id.
type idTable struct {
	// holds reports whether a ticket holds an id.
	holds func(e *model.Entry, id string) bool
	seed  maphash.Seed
	// hashes and entries are the slots, probed in a line. A hash of 0 marks a free one.
	hashes  []uint32
	entries []*model.Entry
	len     int
}

func newIDTable(holds func(*model.Entry, string) bool) idTable {
	return idTable{holds: holds, seed: maphash.MakeSeed(), hashes: make([]uint32, smallestTable), entries: make([]*model.Entry, smallestTable)}
}

func (t *idTable) hash(id string) uint32 { return max(1, uint32(maphash.String(t.seed, id))) }

func (t *idTable) mask() uint32 { return uint32(len(t.hashes) - 1) }

// probe returns the id's slot, or the free one that it would take.
func (t *idTable) probe(id string, hash uint32) uint32 {
	mask := t.mask()
	for i := hash & mask; ; i = (i + 1) & mask {
		if h := t.hashes[i]; h == 0 || h == hash && t.holds(t.entries[i], id) {
			return i
		}
	}
}

// get returns the ticket that holds an id, or nil.
func (t *idTable) get(id string) *model.Entry { return t.entries[t.probe(id, t.hash(id))] }

// claim files e under an id. If another ticket is filed there, it returns that one instead.
func (t *idTable) claim(id string, hash uint32, e *model.Entry) (other *model.Entry) {
	i := t.probe(id, hash)
	if t.hashes[i] != 0 {
		return t.entries[i]
	}
	t.hashes[i], t.entries[i] = hash, e
	t.len++
	if t.len*fullDenominator > len(t.hashes)*fullNumerator {
		t.grow()
	}
	return nil
}

func (t *idTable) grow() {
	hashes, entries := t.hashes, t.entries
	t.hashes, t.entries = make([]uint32, 2*len(hashes)), make([]*model.Entry, 2*len(hashes))
	mask := t.mask()
	for old, hash := range hashes {
		if hash == 0 {
			continue
		}
		i := hash & mask
		for t.hashes[i] != 0 {
			i = (i + 1) & mask
		}
		t.hashes[i], t.entries[i] = hash, entries[old]
	}
}

// release undoes a claim, and moves later slots back so that no probe ends too early.
func (t *idTable) release(hash uint32, e *model.Entry) {
	mask := t.mask()
	hole := hash & mask
	for t.hashes[hole] != hash || t.entries[hole] != e {
		hole = (hole + 1) & mask
	}
	for i := (hole + 1) & mask; t.hashes[i] != 0; i = (i + 1) & mask {
		if strayed := (i - t.hashes[i]) & mask; strayed >= (i-hole)&mask {
			t.hashes[hole], t.entries[hole], hole = t.hashes[i], t.entries[i], i
		}
	}
	t.hashes[hole], t.entries[hole] = 0, nil
	t.len--
}
