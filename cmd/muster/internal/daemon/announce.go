package daemon

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
)

// Announce says where the process listens, and gives a command that works against it.
func Announce(out io.Writer, options Options, at Endpoints) error {
	store := cmp.Or(at.DataDir, "on the NATS system")
	if options.Demo {
		store = "a throwaway store, with simulated players"
	}
	players := ""
	if at.PlayerHTTP != "" {
		players = "\n  Players    http://" + at.PlayerHTTP
	}
	_, err := fmt.Fprintf(out, `Muster is ready: shard %s, %s
  Queues     %s
  NATS       %s
  Dashboard  http://%s%s
  Data       %s
Try: %s
`, at.Info.Shard, at.Info.Role, strings.Join(at.Info.Queues, ", "), at.NATS, at.HTTP, players, store, suggestion(options, at.Info, at.NATS))
	return err
}

func suggestion(options Options, info service.Info, url string) string {
	command := "muster stats"
	if options.Demo {
		command = "muster watch"
	} else if queue := simplestQueue(options, info); queue != "" {
		command = "muster join " + queue + " ana --rating 1500"
	}
	if url != nats.DefaultURL {
		command += " --server " + url
	}
	if prefix := info.Prefix; prefix != codec.DefaultPrefix {
		command += " --prefix " + string(prefix)
	}
	if options.NATS.Token != "" {
		command += " --token TOKEN"
	}
	return command
}

// simplestQueue is the first in which a rating is all that a ticket needs, if there is one.
func simplestQueue(options Options, info service.Info) string {
	for _, name := range info.Queues {
		queue, known := options.Service.Config.Queues[name]
		if rules := queue.Rules; known && rules.TierGap == nil && rules.LatencyMS == nil && len(rules.Shared) == 0 {
			return name
		}
	}
	return ""
}
