// Package attribute holds an attribute's value, which is text or a number, in a string.
// Values can then be compared, sorted and used as keys without regard to their type.
package attribute

import (
	"encoding/binary"
	"math"
	"strconv"
)

// numberMark starts a number. Valid UTF-8 never has this byte, so no text equals a number.
const numberMark = 0xff

// Number returns the value that stands for x.
func Number(x float64) string {
	if x == 0 {
		x = 0 // -0 equals 0, so it must give the same string
	}
	return string(binary.BigEndian.AppendUint64([]byte{numberMark}, math.Float64bits(x)))
}

// AsNumber returns the number that a value stands for, or false if it is text.
func AsNumber(value string) (float64, bool) {
	if len(value) != 9 || value[0] != numberMark {
		return 0, false
	}
	return math.Float64frombits(binary.BigEndian.Uint64([]byte(value[1:]))), true
}

// Format returns a value as people write it.
func Format(value string) string {
	if x, ok := AsNumber(value); ok {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return value
}
