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
	joins    int
	requests []timedRequest
	queues   map[string]*recordedQueue
}

type recordedQueue struct {
	joins int
	// The well-formed joins are from fromMS to before untilMS.
	fromMS, untilMS int64
	// malformed holds the joins that no config would take.
	malformed Faults
	// partners are the queues that share a ticket with this one.
	partners map[string]bool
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

func (t *Trace) queue(name string) *recordedQueue {
	if t.queues[name] == nil {
		t.queues[name] = &recordedQueue{partners: map[string]bool{}}
	}
	return t.queues[name]
}

func (t *Trace) addJoin(request timedRequest, join *codec.Join, refusal *codec.Error) {
	t.joins++
	if refusal != nil {
		q := t.queue(request.Queue)
		q.joins++
		q.malformed.add(refusal.Message)
		return
	}
	join.Again, join.Notify = true, false
	if join.Ticket == "" {
		join.Ticket = "unnamed-" + strconv.Itoa(t.joins)
	}
	names := append([]string{request.Queue}, join.Also...)
	for _, name := range names {
		q := t.queue(name)
		if q.untilMS == 0 {
			q.fromMS = request.atMS
		}
		q.joins, q.untilMS = q.joins+1, request.atMS+1
		for _, partner := range names {
			q.partners[partner] = true
		}
	}
	t.requests = append(t.requests, request)
}

// linked returns a queue and then all that compete with it for tickets, directly or through others.
func (t *Trace) linked(queue string) []string {
	names := []string{queue}
	for i := 0; i < len(names); i++ {
		for _, partner := range slices.Sorted(maps.Keys(t.queues[names[i]].partners)) {
			if !slices.Contains(names, partner) {
				names = append(names, partner)
			}
		}
	}
	return names
}

// affecting yields the queues' joins and all that can end their tickets. A ticket is found
// across the shard, so that includes other queues' leaves, and their joins that replace it.
func (t *Trace) affecting(queues []string) iter.Seq[timedRequest] {
	return func(yield func(timedRequest) bool) {
		for _, request := range t.requests {
			if !slices.Contains(queues, request.Queue) {
				if join, isJoin := request.Body.(*codec.Join); isJoin {
					if join.Replaces == "" {
						continue
					}
					request.Body = &codec.Leave{Ticket: join.Replaces}
				}
				request.Queue = queues[0]
			}
			if !yield(request) {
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
	played := t.linked(queue)
	if len(played) > 1 {
		description += ", with those of " + strings.Join(played[1:], " and ")
	}
	if others := slices.DeleteFunc(t.Queues(), func(name string) bool { return slices.Contains(played, name) }); len(others) > 0 {
		const mostNamed = 5
		description += fmt.Sprintf(", without those of other queues such as %s", strings.Join(others[:min(len(others), mostNamed)], ", "))
	}
	return stream{
		description: description,
		fromMS:      recorded.fromMS,
		untilMS:     recorded.untilMS,
		endMS:       t.endMS,
		dayMS:       fullDay.Milliseconds(),
		others:      played[1:],
		requests:    t.affecting(played),
		malformed:   recorded.malformed,
	}, nil
}
