// Package matcher owns one queue's waiting tickets and decides who plays with whom.
//
// It is pure and deterministic: time is an argument, measured from any origin,
// and results are values. It has no I/O, clock, goroutine or lock.
//
// To read it, start with tick.go for what happens when, and policy.go for what
// makes a match legal, ready and best. search.go leads to how that match is found,
// and draft.go has the quicker way that a flood of tickets with roles takes.
package matcher
