// Package cause puts the codes of waiting_on and waited_on into words, for the reports, the dashboard and the command line.
package cause

import (
	"cmp"
	"maps"
)

var words = map[string]string{
	"players":        "too few players in range",
	"attribute":      "no value in common",
	"region":         "no region in common",
	"tier":           "tiers too far apart",
	"role":           "a missing role",
	"side":           "a missing side",
	"rule":           "one of the queue's rules",
	"requirement":    "a ticket's own terms",
	"load_factor":    "gathering players to choose from",
	"teams":          "no fair teams",
	"script":         "the queue's script",
	"closer_match":   "holding for a closer match",
	"next_tick":      "the next tick",
	"paused":         "a paused queue",
	"delayed":        "the delay of a requeue",
	"ready_check":    "a ready check",
	"in_match":       "a match that was dissolved",
	"failover":       "a restart or failover",
	"config_changed": "a cause lost in a reload",
}

// InWords says what time under a code is spent on. A code that it does not know stands for itself.
func InWords(code string) string { return cmp.Or(words[code], code) }

// All returns the words of every code.
func All() map[string]string { return maps.Clone(words) }
