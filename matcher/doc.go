// Package matcher owns one queue's waiting tickets and decides who plays with whom.
//
// It is pure and deterministic: time is an argument, measured from any origin,
// and results are values. It has no I/O, clock, goroutine or lock.
//
// This package has the public names, and the order of a tick. To read it, start with tick.go
// for what happens when, turn.go for one ticket's turn, and budget.go for what bounds the work.
// The rest is under internal, where each package opens with an account of itself and imports
// only those below it:
//
//	search   finds the best lineup around a ticket
//	eta      forecasts waits
//	rule     has one file for each rule, the judge that asks them, and the cost of a match
//	pool     holds the waiting tickets and their indexes
//	traffic  remembers who has lately joined
//	model    has the nouns: ticket, curve, team shape, lineup, match
package matcher
