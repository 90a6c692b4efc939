// Package matcher owns one queue's waiting tickets and decides who plays with whom.
//
// It is pure and deterministic: time is an argument, measured from any origin,
// and results are values. It has no I/O, clock, goroutine or lock.
package matcher
