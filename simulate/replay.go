package simulate

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/state"
)

// Replay plays a trace from time 0 until no ticket waits, and writes each event as a line of JSON.
// A request that the service would refuse gives a ticket.rejected event. A line that is no
// request at all ends the run with an error that gives name and the line. The warnings
// sum up what is easily missed among the events: rejected requests and script errors.
func Replay(ctx context.Context, cfg *config.Config, name string, trace io.Reader, events io.Writer) (warnings []string, err error) {
	printer := &eventPrinter{out: bufio.NewWriterSize(events, 64<<10)}
	shard := newVirtualShard(cfg, printer)
	err = scanTrace(name, trace, func(request timedRequest, refusal *codec.Error) error {
		if err := shard.advance(ctx, request.atMS); err != nil {
			return err
		}
		if refusal != nil {
			shard.Reject(request.Request, refusal, request.atMS)
		} else {
			shard.Post(request.Request, request.atMS)
		}
		return printer.err
	})
	if err == nil {
		err = shard.drain(ctx)
	}
	warnings = printer.rejected.warn(nil, "Requests rejected")
	for _, queue := range shard.queues {
		warnings = scriptErrors(cfg.Queues[queue].Rules).warn(warnings, "Script errors in "+queue)
	}
	return warnings, cmp.Or(err, printer.err, printer.out.Flush())
}

// eventPrinter is a [state.Output] that stops at its first error.
type eventPrinter struct {
	out      *bufio.Writer
	err      error
	rejected Faults
}

func (p *eventPrinter) Event(event codec.Event) {
	if p.err != nil {
		return
	}
	if ticket, ok := event.(*codec.TicketEvent); ok && ticket.Error != nil {
		p.rejected.add(ticket.Error.Message)
	}
	line, err := codec.JSON.Append(p.out.AvailableBuffer(), event)
	if err == nil {
		_, err = p.out.Write(append(line, '\n'))
	}
	p.err = err
}

func (*eventPrinter) Notify(string, *codec.TicketState) {}
func (*eventPrinter) Matched(state.Quality)             {}
