// Package shipped tests what ships beside the code: it starts the real binary as the files in deploy describe,
// and runs the manual's commands, configs and examples.
//
// A test skips if a tool that it needs is missing, and fails instead if MUSTER_REQUIRE_TOOLS is 1.
package shipped
