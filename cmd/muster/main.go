// Muster is a matchmaking service for games, driven by NATS.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/muster/muster/cmd/muster/internal/bench"
	"github.com/muster/muster/cmd/muster/internal/render"
	"github.com/muster/muster/service/embedded"
)

// version is set in a release with -ldflags "-X main.version=...".
var version string

// commands is the command line. A command's Run may take a context.Context, which ends on SIGINT or SIGTERM.
type commands struct {
	Version kong.VersionFlag `help:"Print the version."`

	Serve   serveCmd   `cmd:"" group:"Running" help:"Run the service, by default on an embedded NATS server."`
	Stats   statsCmd   `cmd:"" group:"Running" help:"Show the queues' counts."`
	Watch   watchCmd   `cmd:"" group:"Running" help:"Print events as they happen."`
	History historyCmd `cmd:"" group:"Running" help:"Print past matches and ended tickets, and what their waits were spent on."`
	Pause   pauseCmd   `cmd:"" group:"Running" help:"Have a queue take joins but form no match."`
	Drain   drainCmd   `cmd:"" group:"Running" help:"Have a queue match those who wait but refuse joins."`
	Resume  resumeCmd  `cmd:"" group:"Running" help:"Open a paused or draining queue."`
	Move    moveCmd    `cmd:"" group:"Running" help:"Give a queue to another shard."`
	Token   tokenCmd   `cmd:"" group:"Running" help:"Sign a player token, for trying things out."`
	Bench   benchCmd   `cmd:"" group:"Running" help:"Load a throwaway service, beside bare baselines."`

	Join   joinCmd   `cmd:"" group:"Tickets" help:"Put a player or a party in a queue."`
	Leave  leaveCmd  `cmd:"" group:"Tickets" help:"End a ticket."`
	Status statusCmd `cmd:"" group:"Tickets" help:"Show a ticket or a match."`
	ETA    etaCmd    `cmd:"" group:"Tickets" name:"eta" help:"Ask for the expected wait, without joining."`
	Remove removeCmd `cmd:"" group:"Tickets" help:"Take a waiting ticket out, or release matched players to queue again."`

	Accept   acceptCmd   `cmd:"" group:"Matches" help:"Say yes to a ready check."`
	Decline  declineCmd  `cmd:"" group:"Matches" help:"Say no to a ready check."`
	Swap     swapCmd     `cmd:"" group:"Matches" help:"Exchange two teammates' roles."`
	Assign   assignCmd   `cmd:"" group:"Matches" help:"Give a match its game server."`
	Requeue  requeueCmd  `cmd:"" group:"Matches" help:"Dissolve a match, so that its tickets wait again."`
	Backfill backfillCmd `cmd:"" group:"Matches" help:"Have a running game's open seats filled."`

	Check    checkCmd    `cmd:"" group:"Configs" help:"Validate a config and its scripts."`
	Replay   replayCmd   `cmd:"" group:"Configs" help:"Play a trace on a virtual clock and print its events."`
	Simulate simulateCmd `cmd:"" group:"Configs" help:"Try a config on generated or recorded traffic."`
	Tune     tuneCmd     `cmd:"" group:"Configs" help:"Find the rating_gap that gives a wanted wait with the closest matches."`
	Import   importCmd   `cmd:"" group:"Configs" help:"Turn another matchmaker's rules into a config."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	parser := newParser(ctx)
	command, err := parser.Parse(args)
	if err == nil {
		err = command.Run()
	} else {
		err = fmt.Errorf("%w; see %s --help", err, misusedCommand(err))
	}
	if err != nil {
		parser.Fatalf("%s", render.Safe(err.Error()))
	}
}

func misusedCommand(err error) string {
	if usage, ok := errors.AsType[*kong.ParseError](err); ok && usage.Context != nil && usage.Context.Selected() != nil {
		return "muster " + usage.Context.Selected().Name
	}
	return "muster"
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(new(commands),
		kong.Name("muster"),
		kong.Description("Matchmaking for games, driven by NATS. Start with: muster serve --demo"),
		kong.Vars{
			"version": "muster " + buildVersion(), "bench_rows": strings.Join(bench.Rows(), ", "),
			"default_listen": embedded.DefaultListen, "default_data": embedded.DefaultDataDir,
		},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
