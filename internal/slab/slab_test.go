package slab

import (
	"slices"
	"testing"
)

func TestValuesAreZeroAndApartUntilReuse(t *testing.T) {
	var s Of[int]
	for range 3 {
		var taken [][]int
		for _, n := range []int{0, 1, 3, mostKept, 2, 5 * mostKept, 1} {
			values := s.Take(n)
			if values == nil || cap(values) != n || !slices.Equal(values, make([]int, n)) {
				t.Fatalf("Take(%d) = %v, with room for %d", n, values, cap(values))
			}
			copy(values, slices.Repeat([]int{len(taken)}, n))
			taken = append(taken, values)
		}
		for i, values := range taken {
			if !slices.Equal(values, slices.Repeat([]int{i}, len(values))) {
				t.Fatalf("take %d was written over", i)
			}
		}
		s.Reuse()
	}
}

func TestAReusedSlabAllocatesNothing(t *testing.T) {
	var s Of[int]
	if allocations := testing.AllocsPerRun(10, func() { s.Take(mostKept); s.Reuse() }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
