// Package storedconfig owns the copy of the config in force that a shard keeps in its journal.
//
// With it, a process that was started with a missing, older or different config can say how it
// differs from the leader, and can take over without losing anything: see takeover.go.
package storedconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/muster/muster/service/config"
)

// Config is stored as JSON. It leaves out the webhooks, whose URLs may hold passwords.
type Config struct {
	DefaultQueue     string           `json:"default_queue"`
	Queues           map[string]queue `json:"queues"`
	MaxWaiting       int              `json:"max_waiting"`
	MaxPending       int              `json:"max_pending"`
	MaxRetained      int              `json:"max_retained"`
	EventRetentionMS int64            `json:"event_retention_ms"`
	EventMaxBytes    int64            `json:"event_max_bytes"`
	// Scripts holds each script once, however many queues use it.
	Scripts [][]byte `json:"scripts"`
}

type queue struct {
	YAML string `json:"yaml"`
	// Script counts from 1 in Config.Scripts. Zero is none.
	Script int `json:"script,omitzero"`
	// RetainMS and State are those in force, which after a takeover may not be the YAML's.
	RetainMS  int64        `json:"retain_ms"`
	State     config.State `json:"state"`
	Removed   bool         `json:"removed,omitzero"`
	IsBuiltin bool         `json:"builtin,omitzero"`
}

// Of returns what is stored of a config.
func Of(cfg *config.Config) *Config {
	c := &Config{
		DefaultQueue: cfg.DefaultQueue, Queues: map[string]queue{},
		MaxWaiting: cfg.MaxWaiting, MaxPending: cfg.MaxPending, MaxRetained: cfg.MaxRetained,
		EventRetentionMS: cfg.EventRetention.Milliseconds(), EventMaxBytes: cfg.EventMaxBytes,
	}
	scripts := map[string]int{"": 0}
	for _, name := range slices.Sorted(maps.Keys(cfg.Queues)) {
		q := cfg.Queues[name]
		script := q.Definition.Script
		if _, isKnown := scripts[script]; !isKnown {
			c.Scripts = append(c.Scripts, []byte(script))
			scripts[script] = len(c.Scripts)
		}
		c.Queues[name] = queue{q.Definition.YAML, scripts[script], q.Retain.Milliseconds(), q.State, q.Removed, q.IsBuiltin}
	}
	return c
}

// Encode gives the same bytes for the same config.
func (c *Config) Encode() (string, error) {
	encoded, err := json.Marshal(c, json.Deterministic(true))
	return string(encoded), err
}

// Decode gives an empty config for no text, which is what a journal of format 2 has.
func Decode(encoded string) (*Config, error) {
	c := new(Config)
	if err := json.Unmarshal([]byte(cmp.Or(encoded, "{}")), c); err != nil {
		return nil, fmt.Errorf("the stored config: %w", err)
	}
	return c, nil
}

func (c *Config) definition(name string) config.Definition {
	q := c.Queues[name]
	definition := config.Definition{YAML: q.YAML}
	if q.Script > 0 && q.Script <= len(c.Scripts) {
		definition.Script = string(c.Scripts[q.Script-1])
	}
	return definition
}

// queue reads a queue's rules again.
func (c *Config) queue(name string) (config.Queue, error) {
	stored := c.Queues[name]
	if stored.YAML == "" {
		return config.Queue{}, errors.New("the journal does not have its rules")
	}
	q, err := c.definition(name).Parse()
	if err != nil {
		return q, fmt.Errorf("the journal's copy of its rules cannot be used (%w)", err)
	}
	q.Retain, q.State, q.Removed, q.IsBuiltin = milliseconds(stored.RetainMS), stored.State, stored.Removed, stored.IsBuiltin
	return q, nil
}

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

// Differences says, a line for each, how a process's own config differs from this one, which is in force.
func (c *Config) Differences(own *config.Config) (lines []string) {
	mine := Of(own)
	all := maps.Clone(mine.Queues)
	maps.Copy(all, c.Queues)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if line := queueDifference(name, mine, c); line != "" {
			lines = append(lines, line)
		}
	}
	return slices.DeleteFunc(append(lines,
		difference("default_queue", mine.DefaultQueue, c.DefaultQueue),
		difference("max_waiting", mine.MaxWaiting, c.MaxWaiting),
		difference("max_pending", mine.MaxPending, c.MaxPending),
		difference("max_retained", mine.MaxRetained, c.MaxRetained),
		difference("event_retention", own.EventRetention, milliseconds(c.EventRetentionMS)),
		difference("event_max_bytes", mine.EventMaxBytes, c.EventMaxBytes),
	), func(line string) bool { return line == "" })
}

func queueDifference(name string, mine, inForce *Config) string {
	own, isOwn := mine.Queues[name]
	other, isInForce := inForce.Queues[name]
	switch key := "queues." + name; {
	case !isOwn && other.Removed:
		return ""
	case !isOwn:
		return missingHere(name)
	case !isInForce || other.Removed:
		return key + " is here, but not in the config in force"
	case own.YAML != other.YAML:
		return key + " has other rules here than in force"
	case mine.definition(name) != inForce.definition(name):
		return key + " has another script here than in force"
	default:
		return difference(key+".retain", milliseconds(own.RetainMS), milliseconds(other.RetainMS))
	}
}

func missingHere(queue string) string { return "queues." + queue + " is in force, but missing here" }

// difference is the line for one key, or empty if its values are equal.
func difference[T comparable](key string, own, inForce T) string {
	if own == inForce {
		return ""
	}
	return fmt.Sprintf("%s is %v here, but %v in force", key, own, inForce)
}
