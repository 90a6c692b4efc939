package state

import (
	"github.com/muster/muster/codec"
)

// Handle carries out a request from a [codec.Decoder], and keeps nothing of it that [codec.Decoder.Reuse]
// ends. The reply is valid until the leader's next call. A refusal changes nothing.
func (l *Leader) Handle(request codec.Request, now int64) (codec.Reply, *codec.Error) {
	l.advance(now)
	return l.handle(request)
}

func (l *Leader) handle(request codec.Request) (codec.Reply, *codec.Error) {
	q := l.store.Queue(request.Queue)
	if q == nil {
		return nil, l.unknownQueue(request.Queue)
	}
	l.resolveIDs(request)
	actor := request.Player
	switch body := request.Body.(type) {
	case *codec.Join:
		return reply(l.join(q, body, actor, request.PickedID))
	case *codec.Leave:
		return reply(l.leave(q, codec.Target(*body), actor))
	case *codec.Status:
		return l.status(codec.Target(*body), actor)
	case *codec.Remove:
		return &codec.Removal{Removed: l.remove(codec.Target(*body), actor)}, nil
	case *codec.ETA:
		return reply(l.estimate(q, body, actor))
	case *codec.Stats:
		counts := l.counts(q)
		if actor != "" { // in a quiet queue these give an opponent's rating away
			counts.MeanDeviation, counts.MeanTeamGap = 0, 0
		}
		return &counts, nil
	case *codec.Accept:
		return reply(l.answer(codec.Target(*body), true, actor))
	case *codec.Decline:
		return reply(l.answer(codec.Target(*body), false, actor))
	case *codec.Swap:
		return reply(l.swap(body))
	case *codec.Assign:
		return reply(l.assign(body))
	case *codec.Requeue:
		return reply(l.requeue(body))
	case *codec.Backfill:
		return reply(l.backfill(q, body))
	case *codec.Inspect:
		return reply(l.inspect(q, body))
	case *codec.SetState:
		return reply(l.override(q, body))
	case *codec.Batch:
		return l.batch(request.Queue, body), nil
	}
	return nil, codec.Errorf(codec.Invalid, "unknown op %s", request.Body.Op())
}

// reply keeps a nil pointer out of the interface.
func reply[R codec.Reply](result R, err *codec.Error) (codec.Reply, *codec.Error) {
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (l *Leader) unknownQueue(name string) *codec.Error {
	var served []string
	for _, q := range l.queues {
		if l.runtimes[q] != nil {
			served = append(served, q.Name)
		}
	}
	const maxNamed = 20
	err := codec.Errorf(codec.NotFound, "there is no queue %.64q; this shard has %v", name, served[:min(len(served), maxNamed)])
	if codec.IsName(name) {
		err.Queue = name
	}
	return err
}

// maxBatchSeats bounds the matches in one batch's outcomes, as retried joins of matched tickets bring.
const maxBatchSeats = 256

// eachItem carries out a batch's requests in order, and passes on each outcome.
func (l *Leader) eachItem(queue string, batch *codec.Batch, carryOut func(codec.Request) codec.Reply, refuse func(codec.Request, *codec.Error)) {
	seats := 0
	for _, item := range batch.Requests {
		request := codec.Request{Queue: queue, Body: item.Body()}
		err := request.Body.Validate()
		if err == nil && seats > maxBatchSeats {
			err = codec.Errorf(codec.TooLarge, "not carried out, as the batch's reply is full; send it again")
		}
		if err != nil {
			refuse(request, err)
			continue
		}
		state, _ := carryOut(request).(*codec.TicketState)
		if state != nil && state.Match != nil {
			for _, team := range state.Match.Teams {
				seats += len(team.Players)
			}
		}
	}
}

func (l *Leader) batch(queue string, batch *codec.Batch) *codec.BatchReply {
	results := make([]codec.BatchResult, 0, len(batch.Requests))
	l.eachItem(queue, batch, func(request codec.Request) codec.Reply {
		l.store.Archive(l.keepLoaded) // but the earlier results must last
		answer, err := l.handle(request)
		state, _ := answer.(*codec.TicketState)
		results = append(results, codec.BatchResult{Result: state, Error: err})
		return answer
	}, func(_ codec.Request, err *codec.Error) { results = append(results, codec.BatchResult{Error: err}) })
	return &codec.BatchReply{Replies: results}
}

// Post carries out a request that has no reply subject. Its outcome is one ticket.* event.
func (l *Leader) Post(request codec.Request, now int64) {
	l.advance(now)
	switch body := request.Body.(type) {
	case *codec.Inspect:
		l.Reject(request, codec.Errorf(codec.Invalid, "inspect needs a reply subject"), now)
	case *codec.Batch:
		l.eachItem(request.Queue, body, l.post, func(item codec.Request, err *codec.Error) { l.Reject(item, err, now) })
	default:
		l.post(request)
	}
}

func (l *Leader) post(request codec.Request) codec.Reply {
	before := l.leaves
	answer, err := l.Handle(request, l.now)
	if err != nil {
		l.Reject(request, err, l.now)
	} else if l.leaves == before { // a leave that took effect has its ticket.left
		l.out.Event(l.outcome(request, answer))
	}
	return answer
}

// Reject announces the refusal of a request that has no reply subject.
func (l *Leader) Reject(request codec.Request, err *codec.Error, now int64) {
	l.advance(now)
	l.out.Event(Rejection(request, err, l.now))
}

// Rejection is the event that tells of a refusal. The request's body may be nil or not valid.
func Rejection(request codec.Request, err *codec.Error, now int64) *codec.TicketEvent {
	event := &codec.TicketEvent{Event: codec.TicketRejected, AtMS: now, Queue: request.Queue, Ticket: request.TicketID(), Error: err}
	if request.Body != nil {
		event.Op = request.Body.Op()
	}
	return event
}

func (l *Leader) outcome(request codec.Request, answer codec.Reply) *codec.TicketEvent {
	event := &codec.TicketEvent{
		Event: codec.TicketAnswered, AtMS: l.now, Queue: request.Queue, Ticket: request.TicketID(), Op: request.Body.Op(),
	}
	switch answer := answer.(type) {
	case *codec.TicketState:
		event.Ticket, event.Players = answer.Ticket, l.store.Ticket(answer.Ticket).PlayerIDs()
		if event.Op == codec.OpJoin && answer.State == codec.Queued {
			event.Event, event.Op, event.Queues = codec.TicketQueued, "", answer.Queues
			event.ETAMS, event.ETAHighMS = answer.ETAMS, answer.ETAHighMS
		} else {
			event.Status = answer
		}
	case *codec.Match:
		event.Match = answer
	case *codec.Removal:
		event.Removed = &answer.Removed
	case *codec.Estimate:
		event.ETAMS, event.ETAHighMS = &answer.ETAMS, &answer.ETAHighMS
	case *codec.Counts:
		event.Stats = answer
	case *codec.Game:
		event.Game = answer
	}
	return event
}
