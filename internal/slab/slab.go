// Package slab gives out short-lived values from blocks that are used again, which spares each its allocation.
package slab

// mostKept covers a full batch of requests. A larger block comes from an odd one, and is not worth keeping.
const mostKept = 4096

// Of holds the values given out of its latest block. The zero value is ready.
type Of[T any] struct{ block []T }

// Take returns n zero values, and never nil.
func (s *Of[T]) Take(n int) []T {
	if cap(s.block)-len(s.block) < n || s.block == nil {
		s.block = make([]T, 0, max(n, min(2*cap(s.block), mostKept)))
	}
	first := len(s.block)
	s.block = s.block[:first+n]
	return s.block[first : first+n : first+n]
}

// New returns one zero value.
func (s *Of[T]) New() *T { return &s.Take(1)[0] }

// Reuse ends the life of all the values that have been given out.
func (s *Of[T]) Reuse() {
	switch {
	case cap(s.block) > mostKept:
		s.block = nil
	case len(s.block) > 0:
		clear(s.block)
		s.block = s.block[:0]
	}
}
