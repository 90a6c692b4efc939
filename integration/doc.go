// Package integration holds black-box tests of Muster: the protocol on real embedded servers, and
// the promises of docs/guarantees.md on real processes that are killed, frozen and cut off.
package integration
