package state

import "github.com/muster/muster/codec"

// Replayable restates a request that is about to be handled so that it means the same in a replay,
// where made-up ids differ: a match is named by its tickets, and a join is given its id now.
func (l *Leader) Replayable(request codec.Request) []codec.Request {
	l.resolveIDs(request)
	var restated []codec.Request
	add := func(body codec.Body) {
		restated = append(restated, codec.Request{Queue: request.Queue, Player: request.Player, Body: body})
	}
	switch body := request.Body.(type) {
	case *codec.Inspect, *codec.Stats, *codec.ETA: // they change nothing
	case *codec.Batch:
		for _, item := range body.Requests {
			if item.Body().Validate() == nil {
				restated = append(restated, l.Replayable(codec.Request{Queue: request.Queue, Body: item.Body()})...)
			}
		}
	case *codec.Join:
		if body.Ticket == "" {
			body.Ticket = l.newTicketID()
		}
		add(body)
	case *codec.Remove:
		m := l.store.Match(body.Match)
		if m == nil {
			add(l.asLeave(body, request.Player))
			break
		}
		for t := range m.Tickets() {
			add(l.asLeave(&codec.Remove{Ticket: t.ID}, request.Player))
		}
	default:
		add(l.namedByTicket(body))
	}
	return restated
}

// asLeave restates the remove of a live ticket, which under another config might release a matched one instead.
func (l *Leader) asLeave(body *codec.Remove, actor string) codec.Body {
	switch t, err := l.findTicket(codec.Target(*body), actor); {
	case err != nil || !t.Live():
		return body
	case t.State == codec.Proposed: // a leave that names a player would count as their decline
		return &codec.Leave{Ticket: t.ID}
	}
	return new(codec.Leave(*body))
}

func (l *Leader) namedByTicket(body codec.Body) codec.Body {
	rename := func(match, ticket *string, player string) {
		if m := l.store.Match(*match); m != nil {
			for t := range m.Tickets() {
				if player == "" || t.Has(player) {
					*match, *ticket = "", t.ID
					return
				}
			}
		}
	}
	switch original := body.(type) {
	case *codec.Accept:
		b := *original
		rename(&b.Match, &b.Ticket, b.Player)
		return &b
	case *codec.Decline:
		b := *original
		rename(&b.Match, &b.Ticket, b.Player)
		return &b
	case *codec.Swap:
		b := *original
		rename(&b.Match, &b.Ticket, "")
		return &b
	case *codec.Assign:
		b := *original
		rename(&b.Match, &b.Ticket, "")
		return &b
	case *codec.Requeue:
		b := *original
		rename(&b.Match, &b.Ticket, "")
		return &b
	}
	return body
}
