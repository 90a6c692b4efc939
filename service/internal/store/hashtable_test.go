package store

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheHashTableAgreesWithAListAsItGrowsAndShrinks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	index := newHashTable()
	var cells []cell
	// Few hashes, around the table's end, make long runs that wrap.
	someHash := func() uint32 { return uint32(random.IntN(3000) - 1500) }
	for step := range 12_000 {
		if growing := step < 5000; len(cells) == 0 || (random.IntN(5) > 0) == growing {
			cells = append(cells, cell{someHash(), Tag(1 + random.IntN(50))})
			index.insert(cells[len(cells)-1])
		} else {
			i := random.IntN(len(cells))
			index.remove(cells[i])
			cells = slices.Delete(cells, i, i+1)
		}
		hash := someHash()
		var want []Tag
		for _, c := range cells {
			if c.hash == hash {
				want = append(want, c.tag)
			}
		}
		slices.Sort(want)
		if found := slices.Sorted(index.find(hash)); !slices.Equal(found, want) {
			t.Fatalf("step %d: hash %d gave %v, want %v", step, hash, found, want)
		}
	}
	if len(index.cells) != minCells {
		t.Errorf("%d cells for %d hashes", len(index.cells), len(cells))
	}
}
