// Muster is a matchmaking service for games, driven by NATS.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set in a release with -ldflags "-X main.version=...".
var version string

// commands is the command line. A command's Run may take a context.Context, which ends on SIGINT or SIGTERM.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Check    checkCmd    `cmd:"" group:"Configs" help:"Validate a config and its scripts."`
	Replay   replayCmd   `cmd:"" group:"Configs" help:"Play a trace on a virtual clock and print its events."`
	Simulate simulateCmd `cmd:"" group:"Configs" help:"Try a config on generated or recorded traffic."`
	Tune     tuneCmd     `cmd:"" group:"Configs" help:"Find the rating_gap that gives a wanted wait with the closest matches."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	parser := kong.Must(new(commands),
		kong.Name("muster"),
		kong.Description("Matchmaking for games, driven by NATS. Start with: muster serve --demo"),
		kong.Vars{"version": "muster " + buildVersion()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(command.Run())
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
