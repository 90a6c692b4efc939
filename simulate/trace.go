package simulate

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/codec"
)

// timedRequest is a request and when it arrives.
type timedRequest struct {
	atMS int64
	codec.Request
}

// Trace is the joins and leaves of recorded traffic. The other requests answer matches
// that formed at the time, and mean nothing to a config that forms different ones.
type Trace struct {
	name     string
	endMS    int64
	requests []timedRequest
	queues   map[string]*recordedQueue
}

type recordedQueue struct {
	joins int
	// The well-formed joins are from fromMS to before untilMS.
	fromMS, untilMS int64
	// malformed holds the joins that no config would take.
	malformed Faults
}

// ReadTrace reads a whole trace. Its name is for errors and reports.
func ReadTrace(name string, trace io.Reader) (*Trace, error) {
	t := &Trace{name: name, queues: map[string]*recordedQueue{}}
	err := scanTrace(name, trace, func(request timedRequest, refusal *codec.Error) error {
		t.add(request, refusal)
		t.endMS = request.atMS
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(t.queues) == 0 {
		return nil, fmt.Errorf("%s: the trace has no joins", name)
	}
	return t, nil
}

func (t *Trace) add(request timedRequest, refusal *codec.Error) {
	switch body := request.Body.(type) {
	case *codec.Join:
		t.addJoin(request, body, refusal)
	case *codec.Leave:
		if refusal == nil {
			t.requests = append(t.requests, request)
		}
	case *codec.Batch:
		for _, item := range body.Requests {
			if refusal == nil {
				request.Body = item.Body()
				t.add(request, request.Body.Validate())
			}
		}
	}
}

func (t *Trace) addJoin(request timedRequest, join *codec.Join, refusal *codec.Error) {
	q := t.queues[request.Queue]
	if q == nil {
		q = new(recordedQueue)
		t.queues[request.Queue] = q
	}
	if q.joins++; refusal != nil {
		q.malformed.add(refusal.Message)
		return
	}
	join.Again, join.Notify = true, false
	if join.Ticket == "" {
		join.Ticket = "unnamed-" + strconv.Itoa(q.joins)
	}
	if q.untilMS == 0 {
		q.fromMS = request.atMS
	}
	q.untilMS = request.atMS + 1
	t.requests = append(t.requests, request)
}

// affecting yields a queue's joins and all that can end its tickets. A ticket is found
// across the shard, so that includes other queues' leaves, and their joins that replace it.
func (t *Trace) affecting(queue string) iter.Seq[timedRequest] {
	return func(yield func(timedRequest) bool) {
		for _, request := range t.requests {
			if join, ok := request.Body.(*codec.Join); ok && request.Queue != queue {
				if join.Replaces == "" {
					continue
				}
				request.Body = &codec.Leave{Ticket: join.Replaces}
			}
			if request.Queue = queue; !yield(request) {
				return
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
	if recorded.malformed.Count == recorded.joins {
		return stream{}, fmt.Errorf("%s: every join is malformed, the first because %s", t.name, recorded.malformed.First)
	}
	length := time.Duration(recorded.untilMS-recorded.fromMS) * time.Millisecond
	description := fmt.Sprintf("%s of recorded traffic, %s joins", formatDuration(length.Round(time.Second)), formatCount(recorded.joins))
	if others := slices.DeleteFunc(t.Queues(), func(name string) bool { return name == queue }); len(others) > 0 {
		const mostNamed = 5
		description += fmt.Sprintf(", without those of other queues such as %s", strings.Join(others[:min(len(others), mostNamed)], ", "))
	}
	return stream{
		description: description,
		fromMS:      recorded.fromMS,
		untilMS:     recorded.untilMS,
		endMS:       t.endMS,
		requests:    t.affecting(queue),
		malformed:   recorded.malformed,
	}, nil
}
