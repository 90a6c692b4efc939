package state

// coldIndex finds the shelf slots that may hold an id, by the id's hash. It is an open-addressed
// table with no pointers, so that the garbage collector never looks at it. A hash may be in it many times.
type coldIndex struct {
	// cells has a power of two of them, at most half in use.
	cells []cell
	used  int
}

// cell is empty while its slot is zero.
type cell struct {
	hash uint32
	slot slot
}

const minCells = 1 << 10

func (x *coldIndex) mask() uint32 { return uint32(len(x.cells) - 1) }

// find returns a slot that has the hash, or zero.
func (x *coldIndex) find(hash uint32) slot {
	if x.used == 0 {
		return 0
	}
	i := hash & x.mask()
	for x.cells[i].slot != 0 && x.cells[i].hash != hash {
		i = (i + 1) & x.mask()
	}
	return x.cells[i].slot
}

func (x *coldIndex) insert(c cell) {
	if x.used++; 2*x.used > len(x.cells) {
		x.resize(max(minCells, 2*len(x.cells)))
	}
	x.place(c)
}

func (x *coldIndex) place(c cell) {
	i := c.hash & x.mask()
	for x.cells[i].slot != 0 {
		i = (i + 1) & x.mask()
	}
	x.cells[i] = c
}

func (x *coldIndex) resize(cells int) {
	old := x.cells
	x.cells = make([]cell, cells)
	for _, c := range old {
		if c.slot != 0 {
			x.place(c)
		}
	}
}

// remove takes out a cell that is there, and moves later ones back so that no search stops short of them.
func (x *coldIndex) remove(c cell) {
	mask := x.mask()
	hole := c.hash & mask
	for x.cells[hole] != c {
		hole = (hole + 1) & mask
	}
	for i := (hole + 1) & mask; x.cells[i].slot != 0; i = (i + 1) & mask {
		if fromHome := (i - x.cells[i].hash) & mask; fromHome >= (i-hole)&mask {
			x.cells[hole], hole = x.cells[i], i
		}
	}
	x.cells[hole] = cell{}
	const sparse = 16
	if x.used--; len(x.cells) > minCells && x.used*sparse < len(x.cells) {
		x.resize(len(x.cells) / 2)
	}
}
