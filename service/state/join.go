package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/store"
)

func (l *Leader) join(q *store.Queue, body *codec.Join, actor string, pickedID bool) (*codec.TicketState, *codec.Error) {
	if known := l.store.Ticket(body.Ticket); known != nil {
		return l.retryJoin(known, body, actor)
	}
	replaced := l.visibleTicket(body.Replaces, actor)
	if replaced != nil && !replaced.Live() {
		replaced = nil
	}
	t := l.newTicket(q, *body)
	t.PickedID = pickedID
	if err := l.givePlaces(t, body.Also); err != nil {
		return nil, err
	}
	if err := l.admit(t, body.Again, replaced, actor); err != nil {
		return nil, err
	}

	if replaced != nil {
		l.replace(replaced, t)
	}
	var soonest soonestForecast
	for q := range l.queuesOf(t) {
		forecast, err := l.enter(q, t)
		if err != nil { // only in the first queue, with nothing changed: admit has asked all others
			return nil, invalid(err)
		}
		if t.WaitedOn != nil {
			q.carried[t] = t.WaitedOn
		}
		soonest.add(q, forecast)
	}
	t.PromisedMS = l.now - t.JoinedAt + soonest.ETA.Milliseconds()
	l.commit((*store.Joined)(t))
	l.keepAlive(t)
	l.notify(t)
	return l.queuedView(t, soonest.Forecast), nil
}

// replace ends a ticket. Its successor keeps its wait, if it joins through a queue that the old one was in.
func (l *Leader) replace(old, next *store.Ticket) {
	if old.In(next.Queue) || old.Queue == next.Queue {
		next.Order, next.JoinedAt, next.Since = old.Order, old.JoinedAt, min(l.resumedSince(old), l.now)
		next.WaitedOn = l.waitedOn(old)
	}
	l.withdraw(old, fate{codec.Left, codec.ReasonReplaced}, store.DissolvedMatch{Reason: codec.ReasonLeft})
}

func invalid(err error) *codec.Error { return codec.Errorf(codec.Invalid, "%s", err) }

func (l *Leader) retryJoin(known *store.Ticket, body *codec.Join, actor string) (*codec.TicketState, *codec.Error) {
	if barred := len(known.Players) == 0; !barred && !hasSamePlayers(known, body) {
		return nil, codec.Errorf(codec.Invalid, "ticket: %q belongs to other players; give each ticket its own id", known.ID)
	}
	l.keepAlive(known)
	return l.ticketView(known, actor), nil
}

func hasSamePlayers(t *store.Ticket, join *codec.Join) bool {
	return len(t.Players) == len(join.Players) && !slices.ContainsFunc(join.Players, func(p codec.Player) bool { return !t.Has(p.ID) })
}

// givePlaces gives a new ticket a place in each of its queues that is not draining.
func (l *Leader) givePlaces(t *store.Ticket, also []string) *codec.Error {
	queues, err := l.namedQueues(t.Queue, also, make([]*queueRuntime, 0, 1))
	if err != nil {
		return err
	}
	for _, q := range queues {
		if q.takesJoins() {
			t.Places = append(t.Places, store.Place{Queue: q.Queue})
		}
	}
	if len(t.Places) == 0 {
		return codec.Errorf(codec.Closed, "%s", l.runtimes[t.Queue].withReason("queue "+t.Queue.Name+" is draining and takes no new tickets"))
	}
	t.Shared = len(queues) > 1
	return nil
}

// namedQueues appends a request's queue, and then the others of its also.
func (l *Leader) namedQueues(q *store.Queue, also []string, queues []*queueRuntime) ([]*queueRuntime, *codec.Error) {
	first := l.runtimes[q]
	if first == nil {
		return nil, l.unknownQueue(q.Name)
	}
	queues = append(queues, first)
	for _, name := range also {
		other := l.runtimes[l.store.Queue(name)]
		if other == nil {
			return nil, codec.Errorf(codec.Invalid, "also: %s", l.unknownQueue(name).Message)
		}
		if !slices.Contains(queues, other) {
			queues = append(queues, other)
		}
	}
	return queues, nil
}

// admit checks all that could refuse a new ticket. It leaves the rules to the matcher's own
// refusal if nothing would have to be undone by then.
func (l *Leader) admit(t *store.Ticket, again bool, replaced *store.Ticket, actor string) *codec.Error {
	ticketOf := (*store.Shard).HeldBy
	if again { // a match is no obstacle, so none need be loaded
		ticketOf = (*store.Shard).LiveTicketOf
	}
	for i := range t.Players {
		player := t.Players[i].ID
		if held := ticketOf(l.store, player); held != nil && held != replaced && (held.Live() || held.State == codec.Matched) {
			return alreadyHeld(held, player, actor)
		}
	}
	if replaced != nil || t.Shared {
		if err := l.checkRules(t); err != nil {
			return err
		}
	}
	if replaced == nil {
		return l.checkRoom()
	}
	return nil
}

// alreadyHeld refuses a player who is on a live or matched ticket. An actor is told nothing of a ticket that is not theirs.
func alreadyHeld(held *store.Ticket, player, actor string) *codec.Error {
	code := codec.AlreadyMatched
	if held.Live() {
		code = codec.AlreadyQueued
	}
	switch {
	case actor != "" && !held.Has(actor):
		return codec.Errorf(code, "player %q is on another ticket", player)
	case held.Live():
		return blame(held, codec.Errorf(code,
			"player %q already waits in queue %s on ticket %s; leave it, or name it in replaces", player, queueOf(held), held.ID))
	}
	return blame(held, codec.Errorf(code,
		"player %q is in match %s; to play again, join with again: true or send remove first", player, held.Match.ID))
}

func (l *Leader) checkRules(t *store.Ticket) *codec.Error {
	offered := l.offered(t)
	for q := range l.queuesOf(t) {
		switch err := q.matcher.Check(offered); {
		case err == nil:
		case q.Queue == t.Queue:
			return invalid(err)
		default:
			return codec.Errorf(codec.Invalid, "also: in queue %s, %s", q.Name, err)
		}
	}
	return nil
}

// RefuseNew gives new tickets and backfills a busy with this cause, until it is called with none.
func (l *Leader) RefuseNew(cause error) { l.refusing = cause }

func (l *Leader) checkRoom() *codec.Error {
	usage, maxBytes := l.store.Usage(), byteLimit(l.config.MaxWaiting)
	switch {
	case l.refusing != nil:
		return codec.Errorf(codec.Busy, "%v", l.refusing)
	case usage.Live+usage.OpenGames >= l.config.MaxWaiting:
		return codec.Errorf(codec.Busy, "the shard is at its limit of %d waiting (max_waiting); try again later", l.config.MaxWaiting)
	case usage.LiveBytes >= maxBytes:
		return codec.Errorf(codec.Busy, "the waiting tickets take the %d MiB that max_waiting allows; try again later", maxBytes>>20)
	}
	return nil
}

// blame names a ticket as what stood in a request's way.
func blame(t *store.Ticket, err *codec.Error) *codec.Error {
	err.Ticket, err.Queue = t.ID, queueOf(t)
	if t.Match != nil {
		err.Match = t.Match.ID
	}
	return err
}

func (l *Leader) newTicket(q *store.Queue, body codec.Join) *store.Ticket {
	if body.Ticket == "" {
		body.Ticket = l.newTicketID()
	}
	return l.store.NewTicket(q, &body, l.now)
}

func (l *Leader) newTicketID() string {
	for {
		if id := l.newID("t"); l.store.Ticket(id) == nil {
			return id
		}
	}
}
