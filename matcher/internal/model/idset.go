package model

import (
	"sort"
	"strings"
)

// IDSet is some players' ids. A nil one is empty.
//
// It keeps them in one string, since the garbage collector's work on 50 for each ticket of a large queue held up the others' replies.
type IDSet struct {
	// filter has a bit for each id's hash. It settles most questions, which halves the time of a large match.
	filter [8]uint64
	// text holds the ids in order, and the nth lies between bounds n and n+1.
	text   string
	bounds []int32
}

// NewIDSet returns the set of some ids.
func NewIDSet(ids []string) *IDSet {
	if len(ids) == 0 {
		return nil
	}
	ids = SortedSet(ids)
	s := &IDSet{text: strings.Join(ids, ""), bounds: make([]int32, len(ids)+1)}
	for i, id := range ids {
		word, bit := s.place(id)
		*word |= bit
		s.bounds[i+1] = s.bounds[i] + int32(len(id))
	}
	return s
}

func (s *IDSet) place(id string) (word *uint64, bit uint64) {
	const wordBits = 64
	h := Hash(0).WithText(id)
	return &s.filter[h/wordBits%Hash(len(s.filter))], 1 << (h % wordBits)
}

func (s *IDSet) nth(n int) string { return s.text[s.bounds[n]:s.bounds[n+1]] }

// Has reports whether an id is in the set.
func (s *IDSet) Has(id string) bool {
	if s == nil {
		return false
	}
	if word, bit := s.place(id); *word&bit == 0 {
		return false
	}
	_, found := sort.Find(len(s.bounds)-1, func(n int) int { return strings.Compare(id, s.nth(n)) })
	return found
}

// AnyOf returns the id of one of a ticket's players that is in the set, or "".
func (s *IDSet) AnyOf(e *Entry) string {
	for i := 0; s != nil && i < e.Size(); i++ {
		if id := e.PlayerID(i); s.Has(id) {
			return id
		}
	}
	return ""
}

// List returns the ids in order.
func (s *IDSet) List() (ids []string) {
	for n := 0; s != nil && n < len(s.bounds)-1; n++ {
		ids = append(ids, s.nth(n))
	}
	return ids
}

// WithIDs returns the hash after a set.
func (h Hash) WithIDs(s *IDSet) Hash {
	for n := 0; s != nil && n < len(s.bounds)-1; n++ {
		h = h.WithText(s.nth(n))
	}
	return h
}
