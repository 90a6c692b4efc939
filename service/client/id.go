package client

import (
	"bufio"
	"crypto/rand"
	"sync"
)

// entropy spares most ids a call to the system's generator.
var entropy = sync.Pool{New: func() any { return bufio.NewReader(rand.Reader) }}

// NewID returns a new ticket or swap id. Choose the id yourself to know it even if the call fails.
func NewID() string {
	// Players see each other's ticket ids, and without player tokens one who guessed the next could have it recorded as left.
	const hundredBits, digits = 20, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	source := entropy.Get().(*bufio.Reader)
	defer entropy.Put(source)
	var id [hundredBits]byte
	random, _ := source.Peek(len(id)) // the system's generator does not fail
	for i := range id {
		id[i] = digits[int(random[i])%len(digits)]
	}
	_, _ = source.Discard(len(id))
	return string(id[:])
}
