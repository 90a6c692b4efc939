// Package state makes a shard's decisions, and shows their results. It has no I/O and no clock:
// time is an argument, in milliseconds.
//
//  1. A [Shard] is the stored state. A standby or a restart builds it with [Shard.Apply], which needs no config and no script.
//  2. [Shard.Lead] puts a [Leader] in charge of it. The leader adds what is not stored: a matcher for each queue, and timers.
//  3. The leader takes requests (handle.go) and ticks (tick.go). It commits each decision as a record of the
//     package service/internal/store, which is the only way that the shard changes.
//  4. Its caller must store those records before it passes on any reply or event.
//
// A ticket's life runs through join.go, places.go, chosen.go, proposal.go and formed.go, and ends in
// leave.go or dissolve.go. Running games are in backfill.go, and ticketids.go keeps apart the ids that players pick.
// The rules of matching are the matcher's alone.
package state
