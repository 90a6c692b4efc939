// Package coder is the binary format of all that the journal keeps: varints, and strings and lists after their lengths.
//
// One function describes a value for both writing and reading, so the two cannot drift apart.
// The values that such a function always codes are fixed once released. What comes later is added as
// one of its optional [Fields], which needs no new [Version].
package coder

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"unsafe"
)

const (
	// Version is the format that this build writes.
	Version = 3
	// OldestVersion is the earliest that it reads. That one has no optional fields.
	OldestVersion = 2
)

var errCutOff = errors.New("stored value is cut off")

// Coder writes values to bytes or, if made by [Reader], fills them from bytes.
type Coder struct {
	// Data is what has been written, or what is left to read.
	Data    []byte
	err     error
	version int
	reading bool
	// shares is set if Data is a string's, so that texts can be parts of it.
	shares bool
}

// Reader returns a Coder that reads data of the given format.
func Reader(version int, data []byte) Coder {
	return Coder{Data: data, version: version, reading: true}
}

// StringReader reads data of the present format. The texts that it gives are parts of data, not copies.
func StringReader(data string) Coder {
	return Coder{Data: unsafe.Slice(unsafe.StringData(data), len(data)), version: Version, reading: true, shares: true}
}

// Oldest reports whether the Coder reads [OldestVersion].
func (c *Coder) Oldest() bool { return c.version == OldestVersion }

// Reading reports whether the Coder fills values.
func (c *Coder) Reading() bool { return c.reading }

// Err returns the first failure. Values read after it are zero.
func (c *Coder) Err() error { return c.err }

// Fail stops the reading.
func (c *Coder) Fail(err error) {
	if c.err == nil {
		c.err, c.Data = err, nil
	}
}

// Number codes an integer.
func Number[N ~int | ~int32 | ~int64 | ~uint64 | ~uint8](c *Coder, n *N) {
	if !c.reading {
		c.Data = binary.AppendVarint(c.Data, int64(*n))
		return
	}
	value, size := binary.Varint(c.Data)
	if size <= 0 {
		c.Fail(errCutOff)
		return
	}
	*n, c.Data = N(value), c.Data[size:]
}

// Offset codes an integer by its distance from one that is known to be near.
func Offset(c *Coder, n *int64, near int64) {
	distance := *n - near
	Number(c, &distance)
	if c.reading {
		*n = near + distance
	}
}

// count codes the length of something whose every part takes at least a byte.
func (c *Coder) count(n int) int {
	if !c.reading {
		c.Data = binary.AppendVarint(c.Data, int64(n))
		return n
	}
	read, size := binary.Varint(c.Data)
	if size <= 0 || read < 0 || read > int64(len(c.Data)-size) {
		c.Fail(errCutOff)
		return 0
	}
	c.Data = c.Data[size:]
	return int(read)
}

// Bool codes a flag.
func Bool(c *Coder, flag *bool) {
	var n uint8
	if *flag {
		n = 1
	}
	Number(c, &n)
	if c.reading {
		*flag = n == 1
	}
}

// Choice codes one of a fixed list of values, by its index.
func Choice[T comparable](c *Coder, value *T, choices []T) {
	i := slices.Index(choices, *value)
	Number(c, &i)
	switch {
	case i < 0 || i >= len(choices):
		c.Fail(errors.New("stored value is not one of its choices"))
	case c.reading:
		*value = choices[i]
	}
}

// Word codes any text, and in one byte if it is one of the usual ones. That list can never change.
func Word(c *Coder, word *string, usual []string) {
	i := slices.Index(usual, *word)
	Number(c, &i)
	switch {
	case i < 0:
		Text(c, word)
	case i >= len(usual):
		c.Fail(errors.New("stored word is not one of the usual ones"))
	case c.reading:
		*word = usual[i]
	}
}

// Float codes a number exactly.
func Float(c *Coder, f *float64) {
	switch {
	case !c.reading:
		c.Data = binary.LittleEndian.AppendUint64(c.Data, math.Float64bits(*f))
	case len(c.Data) < 8:
		c.Fail(errCutOff)
	default:
		*f, c.Data = math.Float64frombits(binary.LittleEndian.Uint64(c.Data)), c.Data[8:]
	}
}

// Bytes codes a byte string. What it reads is a part of the Coder's data, not a copy.
func Bytes(c *Coder, b *[]byte) {
	if n := c.count(len(*b)); c.reading {
		*b, c.Data = c.Data[:n:n], c.Data[n:]
	} else {
		c.Data = append(c.Data, *b...)
	}
}

// Text codes a string.
func Text[S ~string](c *Coder, s *S) {
	if !c.reading {
		c.Data = append(binary.AppendVarint(c.Data, int64(len(*s))), *s...)
		return
	}
	if n := c.count(0); c.shares && n > 0 {
		*s, c.Data = S(unsafe.String(&c.Data[0], n)), c.Data[n:]
	} else {
		*s, c.Data = S(c.Data[:n]), c.Data[n:]
	}
}

// Texts codes a list of strings.
func Texts[L ~[]string](c *Coder, list *L) { List(c, list, Text[string]) }

// List codes a list. An empty one reads as nil. A reader uses the room that the list has, if that is enough.
func List[L ~[]T, T any](c *Coder, list *L, item func(*Coder, *T)) {
	switch n := c.count(len(*list)); {
	case !c.reading:
	case n > cap(*list):
		*list = make(L, n)
	default:
		*list = (*list)[:n]
	}
	for i := range *list {
		item(c, &(*list)[i])
	}
}

// Optional codes a value that may be missing.
func Optional[T any](c *Coder, pointer **T, value func(*Coder, *T)) {
	present := *pointer != nil
	Bool(c, &present)
	if present {
		value(c, Target(c, pointer))
	}
}

// Target returns what a pointer points to, which a reader makes first.
func Target[T any](c *Coder, pointer **T) *T {
	if c.reading {
		*pointer = new(T)
	}
	return *pointer
}

// Map codes a map in key order. An empty one reads as nil.
func Map[M ~map[string]V, V any](c *Coder, entries *M, value func(*Coder, *V)) {
	n := c.count(len(*entries))
	if n == 0 {
		return
	}
	var entry, none V
	if !c.reading {
		const usualKeys = 16
		keys := slices.AppendSeq(make([]string, 0, usualKeys), maps.Keys(*entries))
		slices.Sort(keys)
		for _, key := range keys {
			entry = (*entries)[key]
			Text(c, &key)
			value(c, &entry)
		}
		return
	}
	*entries = make(M, n)
	for range n {
		var key string
		Text(c, &key)
		value(c, &entry)
		(*entries)[key], entry = entry, none
	}
}
