// Package bench is muster bench. Each row starts a fresh service in a second process, loads it, and
// sends the same load to a bare responder in that process, so that a ratio means the same on any machine.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/muster/muster/cmd/muster/internal/dial"
	"github.com/muster/muster/codec"
)

// maxDuration keeps a row's unmatchable tickets from reaching their max_wait.
const maxDuration = 2 * time.Minute

// Options configure a run.
type Options struct {
	// Rows names what to measure; none means all but ops.
	Rows     []string
	Duration time.Duration
	// Waiting is how many unmatchable tickets wait during the latency, polls and ops rows.
	Waiting int
	// HostCommand starts a process that calls [Host] with the settings on its standard input.
	HostCommand []string
	// NATS names an existing system to measure on, if any.
	NATS dial.Flags
	// ProfileDir, if set, gets a CPU profile of the service for each row.
	ProfileDir string
	JSON       bool
	Out        io.Writer
}

// Result is one measurement and its baseline.
type Result struct {
	Name     string  `json:"name"`
	Unit     string  `json:"unit"`
	Muster   float64 `json:"muster"`
	Baseline float64 `json:"baseline"`
	Ratio    float64 `json:"ratio"`
	Note     string  `json:"note,omitzero"`
}

type row struct {
	name    string
	measure func(context.Context, *rig) error
}

const latencyRow, gameRow, clusterRow, opsRow = "latency", "game", "cluster", "ops"

var rows = []row{
	{"royale", throughput("royale", codec.MessagePack)},
	{"duel", throughput("duel", codec.MessagePack)},
	{"moba", throughput("moba", codec.MessagePack)},
	{"json", throughput("royale", codec.JSON)},
	{"client", goClient},
	{"client-3", fewCallers},
	{"http", httpJoins(queryJoin, callers)},
	{"http-1000", httpJoins(queryJoin, manyConnections)},
	{"v1", httpJoins(v1Join, callers)},
	{"v1-1000", httpJoins(v1Join, manyConnections)},
	{signedRow, signedJoins},
	{pollsRow, longPolls},
	{gameRow, liveGame},
	{clusterRow, liveGame},
	{latencyRow, latency},
	{"idle", idle},
	{opsRow, everyOp},
}

// Rows lists the names that [Options.Rows] takes.
func Rows() []string {
	names := make([]string, len(rows))
	for i, r := range rows {
		names[i] = r.name
	}
	return names
}

const layout = "%-34s %12s %12s %7s  %s\n"

// Run prints each result as it comes.
func Run(ctx context.Context, options Options) error {
	if options.Duration <= 0 || options.Duration > maxDuration {
		return fmt.Errorf("--duration must be above 0 and at most %v", maxDuration)
	}
	if slices.Contains(options.Rows, clusterRow) && options.NATS.Server != "" {
		return errors.New("the cluster row starts its own servers; to measure on yours, run the game row")
	}
	if !options.JSON {
		if _, err := fmt.Fprintf(options.Out, layout, "WORK", "MUSTER", "BASELINE", "RATIO", "NOTE"); err != nil {
			return err
		}
	}
	for _, r := range rows {
		isDefault := r.name != opsRow && (r.name != clusterRow || options.NATS.Server == "")
		if slices.Contains(options.Rows, r.name) || len(options.Rows) == 0 && isDefault {
			if err := withRig(ctx, options, r); err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	return nil
}

func (r *rig) report(result Result) error {
	result.Ratio = result.Muster / result.Baseline
	if r.JSON {
		line, err := codec.JSON.Append(nil, result)
		if err == nil {
			_, err = fmt.Fprintf(r.Out, "%s\n", line)
		}
		return err
	}
	figure := func(value float64) string {
		if result.Unit == perSecond {
			return fmt.Sprintf("%.0f%s", value, result.Unit)
		}
		return fmt.Sprintf("%.2f %s", value, result.Unit)
	}
	_, err := fmt.Fprintf(r.Out, layout, result.Name, figure(result.Muster), figure(result.Baseline), fmt.Sprintf("%.3f", result.Ratio), result.Note)
	return err
}
