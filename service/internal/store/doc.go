// Package store holds what a shard knows: its tickets, matches and backfill requests. It decides nothing,
// and has no I/O, clock or config. Times are in milliseconds.
//
//  1. A [Shard] changes only by applying a [Record]. A leader makes records and passes them to [Shard.Commit],
//     which also encodes them for the journal. A standby or a restart passes those bytes to [Shard.Apply].
//     Exported fields are therefore for reading only.
//  2. A record holds an outcome, never an input, so applying it cannot fail. One that comes from the
//     journal is first checked against the state, so that damage gives an error.
//  3. What has ended is retained until a [Forgotten] record. Most of it is archived: kept only as bytes, and loaded
//     again by a look-up. The index finds a ticket or a match by id, wherever it is.
//  4. A [Snapshot] is records too: those that build the present state from nothing.
//
// Each record is described by one code method, in the format of package coder. To store something
// new, add an optional field to that method. To add a kind of record, see record.go.
package store
