// Package simulate runs a config on a virtual clock, through the same state code as the service.
//
// [Replay] plays a trace and writes its events. [Run] measures waits and matches on generated
// [Traffic] or a recorded [Trace], and [Tune] searches for the curve that gives a wanted wait.
// The same input always gives the same result.
package simulate
