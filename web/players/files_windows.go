package players

import "math"

// fileLimit is how many files the process may have open. Windows sets no such limit.
func fileLimit() uint64 { return math.MaxUint64 }
