package config

import (
	"fmt"
	"strings"
)

// Error is a fault in a config, and where it stands. Parts that are not known are zero.
type Error struct {
	File string
	Line int
	// Key is the path from the top of the file: "queues.royale.max_wait".
	Key   string
	Cause string
}

// Error reads "file:line: key: cause", which editors can jump to.
func (e *Error) Error() string {
	var parts []string
	switch {
	case e.File != "" && e.Line > 0:
		parts = append(parts, fmt.Sprintf("%s:%d", e.File, e.Line))
	case e.File != "":
		parts = append(parts, e.File)
	case e.Line > 0:
		parts = append(parts, fmt.Sprintf("line %d", e.Line))
	}
	if e.Key != "" {
		parts = append(parts, e.Key)
	}
	return strings.Join(append(parts, e.Cause), ": ")
}
