// Package config reads, checks and watches the file that describes a shard's queues.
package config

import (
	"time"

	"github.com/muster/muster/matcher"
)

// Config describes a shard. Get one from [Load], [Parse] or [Builtin], which fill in the defaults.
type Config struct {
	// DefaultQueue serves HTTP calls that name no queue. It may be empty.
	DefaultQueue string
	Queues       map[string]Queue
	Webhooks     map[string]Webhook

	// MaxWaiting bounds the shard's live tickets and open backfills; joins past it get busy.
	MaxWaiting int
	// MaxPending bounds the requests that wait for the journal; joins past it get busy.
	MaxPending int
	// MaxRetained bounds the ended tickets that the shard remembers.
	MaxRetained int
	// EventRetention and EventMaxBytes bound the stream of events.
	EventRetention time.Duration
	EventMaxBytes  int64

	// path and sources are what [Load] read, for [Watch] to compare with.
	path    string
	sources sources
}

// Queue is one queue's rules and the timing of what happens around its matches.
type Queue struct {
	Rules matcher.Rules
	// Retain is how long an ended ticket and its match are remembered.
	Retain time.Duration
	// AcceptWithin is the length of the ready check. Zero turns it off.
	AcceptWithin time.Duration
	// TicketTTL expires a ticket after this long without a status call. Zero turns it off.
	TicketTTL time.Duration
	State     State

	// Definition is empty in a queue that a program has built itself.
	Definition Definition
	// Removed marks a queue that the config no longer lists. It refuses joins, and drains under its last rules.
	Removed bool
	// IsBuiltin is set in the queues of [Builtin].
	IsBuiltin bool
}

// State says whether a queue takes joins and forms matches.
type State string

// Paused takes joins but forms no match; Draining matches but refuses joins.
const (
	Open     State = "open"
	Paused   State = "paused"
	Draining State = "draining"
)
