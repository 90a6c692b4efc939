package store

import "iter"

// hashTable finds the tickets that an id may stand for, by the id's hash. It is open-addressed and
// has no pointers, so that the garbage collector never looks at it. A hash may be in it many times.
// With a Go map here, and a ticket's players and places allocated apart, the service took 15% more CPU for a join.
type hashTable struct {
	// cells has a power of two of them.
	cells []cell
	used  int
}

// cell is empty while its tag is zero.
type cell struct {
	hash uint32
	tag  Tag
}

const (
	minCells = 1 << 10
	// The table doubles past this many eighths in use, and halves below half of one.
	maxEighths = 5
)

func newHashTable() hashTable { return hashTable{cells: make([]cell, minCells)} }

func (x *hashTable) mask() uint32 { return uint32(len(x.cells) - 1) }

func (x *hashTable) find(hash uint32) iter.Seq[Tag] {
	return func(yield func(Tag) bool) {
		for i := hash & x.mask(); x.cells[i].tag != 0; i = (i + 1) & x.mask() {
			if x.cells[i].hash == hash && !yield(x.cells[i].tag) {
				return
			}
		}
	}
}

func (x *hashTable) insert(c cell) {
	x.used++
	if 8*x.used > maxEighths*len(x.cells) {
		x.resize(2 * len(x.cells))
	}
	x.place(c)
}

func (x *hashTable) place(c cell) {
	i := c.hash & x.mask()
	for x.cells[i].tag != 0 {
		i = (i + 1) & x.mask()
	}
	x.cells[i] = c
}

func (x *hashTable) resize(cells int) {
	old := x.cells
	x.cells = make([]cell, cells)
	for _, c := range old {
		if c.tag != 0 {
			x.place(c)
		}
	}
}

// remove takes out a cell that is there, and moves later ones back so that no search stops short of them.
func (x *hashTable) remove(c cell) {
	mask := x.mask()
	hole := c.hash & mask
	for x.cells[hole] != c {
		hole = (hole + 1) & mask
	}
	for i := (hole + 1) & mask; x.cells[i].tag != 0; i = (i + 1) & mask {
		if fromHome := (i - x.cells[i].hash) & mask; fromHome >= (i-hole)&mask {
			x.cells[hole], hole = x.cells[i], i
		}
	}
	x.cells[hole] = cell{}
	x.used--
	if len(x.cells) > minCells && 16*x.used < len(x.cells) {
		x.resize(len(x.cells) / 2)
	}
}
