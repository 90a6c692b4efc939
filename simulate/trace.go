package simulate

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/codec"
)

// maxLineBytes is above a body's limit, so that a body which the service would refuse gets the same refusal.
const maxLineBytes = 16 << 20

// timedRequest is a request and when it arrives.
type timedRequest struct {
	atMS int64
	codec.Request
}

// asText drops a byte order mark, and decodes the UTF-16 that one may announce.
func asText(saved io.Reader) io.Reader {
	return transform.NewReader(saved, unicode.BOMOverride(transform.Nop))
}

// scanTrace calls visit for each request, with the refusal that its body earns, if any.
func scanTrace(name string, trace io.Reader, visit func(timedRequest, *codec.Error) error) error {
	lines := bufio.NewScanner(asText(trace))
	lines.Buffer(nil, maxLineBytes)
	number, latestMS := 1, int64(0)
	for ; lines.Scan(); number++ {
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		line, err := codec.ParseTraceLine(text)
		if err != nil {
			return fmt.Errorf("%s:%d: %w (a trace has one JSON request on each line)", name, number, err)
		}
		if line.AtMS < latestMS {
			return fmt.Errorf("%s:%d: at_ms goes back from %d to %d: a trace must be in time order", name, number, latestMS, line.AtMS)
		}
		latestMS = line.AtMS
		request, refusal := codec.DecodeRequest(line.Route, line.Body)
		if err := visit(timedRequest{line.AtMS, request}, refusal); err != nil {
			return err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is over the limit of %d bytes", name, number, maxLineBytes)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Trace is the joins and leaves of recorded traffic. The other requests answer matches
// that formed at the time, and mean nothing to a config that forms different ones.
type Trace struct {
	name   string
	endMS  int64
	queues map[string]*recordedQueue
}

type recordedQueue struct {
	requests []timedRequest
	joins    int
	// malformed holds the joins that no config would take.
	malformed Faults
}

// ReadTrace reads a whole trace. Its name is for errors and reports.
func ReadTrace(name string, trace io.Reader) (*Trace, error) {
	t := &Trace{name: name, queues: map[string]*recordedQueue{}}
	err := scanTrace(name, trace, func(request timedRequest, refusal *codec.Error) error {
		queue := t.queues[request.Queue]
		if queue == nil {
			queue = new(recordedQueue)
			t.queues[request.Queue] = queue
		}
		queue.add(request, refusal)
		t.endMS = request.atMS
		return nil
	})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(t.queues, func(_ string, queue *recordedQueue) bool { return queue.joins == 0 })
	if len(t.queues) == 0 {
		return nil, fmt.Errorf("%s: the trace has no joins", name)
	}
	return t, nil
}

func (q *recordedQueue) add(request timedRequest, refusal *codec.Error) {
	switch body := request.Body.(type) {
	case *codec.Join:
		if q.joins++; refusal != nil {
			q.malformed.add(refusal.Message)
			return
		}
		body.Again, body.Notify = true, false
		if body.Ticket == "" {
			body.Ticket = "unnamed-" + strconv.Itoa(q.joins)
		}
		q.requests = append(q.requests, request)
	case *codec.Leave:
		if refusal == nil {
			q.requests = append(q.requests, request)
		}
	case *codec.Batch:
		for _, item := range body.Requests {
			if refusal == nil {
				request.Body = item.Body()
				q.add(request, request.Body.Validate())
			}
		}
	}
}

// Queues lists the queues that have joins, busiest first.
func (t *Trace) Queues() []string {
	return slices.SortedFunc(maps.Keys(t.queues), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.queues[b].joins, t.queues[a].joins), cmp.Compare(a, b))
	})
}

func (t *Trace) open(queue string) (stream, error) {
	recorded := t.queues[queue]
	if recorded == nil {
		return stream{}, fmt.Errorf("%s has no joins for the queue %q, only for %q", t.name, queue, t.Queues())
	}
	if len(recorded.requests) == 0 {
		return stream{}, fmt.Errorf("%s: every join is malformed, the first because %s", t.name, recorded.malformed.First)
	}
	fromMS, untilMS := recorded.requests[0].atMS, recorded.requests[len(recorded.requests)-1].atMS+1
	length := time.Duration(untilMS-fromMS) * time.Millisecond
	description := fmt.Sprintf("%s of recorded traffic, %s joins", formatDuration(length.Round(time.Second)), formatCount(recorded.joins))
	if others := slices.DeleteFunc(t.Queues(), func(name string) bool { return name == queue }); len(others) > 0 {
		const mostNamed = 5
		description += fmt.Sprintf(", without those of other queues such as %s", strings.Join(others[:min(len(others), mostNamed)], ", "))
	}
	return stream{
		description: description,
		fromMS:      fromMS,
		untilMS:     untilMS,
		endMS:       t.endMS,
		requests:    slices.Values(recorded.requests),
		malformed:   recorded.malformed,
	}, nil
}
