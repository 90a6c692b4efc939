package service

import (
	"io"
	"log/slog"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/state"
)

// recorder writes committed requests as a trace. A nil recorder does nothing.
type recorder struct {
	out io.Writer
	log *slog.Logger
	// lastMS is the time of the last line. shiftMS keeps the lines in order after a clock has gone back.
	lastMS, shiftMS int64
}

func newRecorder(out io.Writer, lastMS int64, log *slog.Logger) *recorder {
	if out == nil {
		return nil
	}
	return &recorder{out: out, log: log, lastMS: lastMS}
}

// append adds the lines for a request that is about to be handled.
func (r *recorder) append(trace []byte, leader *state.Leader, request codec.Request, now int64) []byte {
	if r == nil || !codec.IsName(request.Queue) {
		return trace
	}
	// A millisecond on, since the service ticks before the requests of a moment and a replay after them.
	at := now + 1
	r.shiftMS = max(r.shiftMS, r.lastMS-at)
	r.lastMS = at + r.shiftMS
	for _, restated := range leader.Replayable(request) {
		longer, err := codec.AppendTraceLine(trace, r.lastMS, restated)
		if err != nil {
			r.log.Error("cannot record a request", "cause", err)
			continue
		}
		trace = longer
	}
	return trace
}

// write gives up on a trace that cannot be written: matching matters more, and a trace with holes would mislead.
func (r *recorder) write(trace []byte) {
	if len(trace) == 0 {
		return
	}
	if _, err := r.out.Write(trace); err != nil {
		r.log.Error("recording stopped", "cause", err)
		r.out = io.Discard
	}
}
