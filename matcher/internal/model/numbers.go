package model

import "slices"

// Spread is the range of some numbers. Its zero value holds none.
type Spread struct {
	Low, High float64
	Any       bool
}

// Add takes in a number.
func (s *Spread) Add(x float64) {
	if !s.Any {
		s.Low, s.High, s.Any = x, x, true
	}
	s.Low, s.High = min(s.Low, x), max(s.High, x)
}

// Width is the highest minus the lowest, or 0.
func (s *Spread) Width() float64 { return s.High - s.Low }

// Hash mixes numbers and text into 64 bits, the same in every run.
type Hash uint64

// With returns the hash after a number.
func (h Hash) With(x uint64) Hash {
	const odd = 0x9e3779b97f4a7c15
	mixed := (uint64(h) + x + 1) * odd
	mixed = (mixed ^ mixed>>32) * odd
	return Hash(mixed ^ mixed>>29)
}

// WithText returns the hash after some text.
func (h Hash) WithText(text string) Hash {
	const prime = 1099511628211
	for i := range len(text) {
		h = (h ^ Hash(text[i])) * prime
	}
	return h.With(uint64(len(text)))
}

// Code returns the hash as a number that a float holds exactly.
func (h Hash) Code() float64 { return float64(h >> 11) }

// CodeOf returns a number that stands for a text. Rules compare these, which takes a fifth off a search with regions and maps.
// Two texts share one by a chance of 1 in 2^53, and to forge one gains nothing over sending the text itself.
func CodeOf(text string) float64 { return Hash(0).WithText(text).Code() }

// Zeroed returns n zeros, in the memory of s if that is large enough.
func Zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// Emptied readies a slice for reuse without keeping alive what it pointed to.
func Emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
