// Package attribute makes and reads the values of attributes, which are text or numbers.
//
// Both kinds are held in a string, so that lists of values are compared, sorted and stored in one way.
// Text stands for itself. A number starts with a byte that UTF-8 never has, so 7 and "7" are different values.
package attribute

import (
	"encoding/binary"
	"math"
	"strconv"
)

const (
	numberMark   = 0xff
	numberLength = 1 + 8
	signBit      = 1 << 63
)

// Number returns the value that stands for x. Numbers sort in their natural order, after all text.
func Number(x float64) string {
	if x == 0 {
		x = 0 // -0 equals 0, so it must give the same string
	}
	bits := math.Float64bits(x)
	if bits&signBit == 0 {
		bits |= signBit
	} else {
		bits = ^bits
	}
	value := [numberLength]byte{numberMark}
	binary.BigEndian.PutUint64(value[1:], bits)
	return string(value[:])
}

// AsNumber returns the number that a value stands for. It reports false for text.
func AsNumber(value string) (float64, bool) {
	if len(value) != numberLength || value[0] != numberMark {
		return 0, false
	}
	bits := binary.BigEndian.Uint64([]byte(value[1:]))
	if bits&signBit == 0 {
		return math.Float64frombits(^bits), true
	}
	return math.Float64frombits(bits &^ signBit), true
}

// Format returns a value as people would write it.
func Format(value string) string {
	if x, ok := AsNumber(value); ok {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return value
}
