package model

import (
	"slices"
	"strconv"
	"testing"
)

// So many ids fill the filter, and some are the starts of others or of two together.
func TestAnIDSetHasJustItsIDs(t *testing.T) {
	var odd []string
	for n := 1; n < 3000; n += 2 {
		odd = append(odd, strconv.Itoa(n))
	}
	set := NewIDSet(slices.Concat(odd, odd[:9]))
	for n := range 3100 {
		if want := n%2 == 1 && n < 3000; set.Has(strconv.Itoa(n)) != want {
			t.Errorf("Has(%d) is not %v", n, want)
		}
	}
	if got := set.List(); !slices.Equal(got, SortedSet(odd)) {
		t.Errorf("it lists %d ids", len(got))
	}
	if none := NewIDSet(nil); none.Has("1") || none.List() != nil {
		t.Error("the empty set has an id")
	}
}
